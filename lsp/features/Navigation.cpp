// Navigation.cpp - Implements editor navigation on top of the syntax tree's
// name lookup.

#include "lsp/features/Navigation.h"

#include "lsp/features/Documentation.h"
#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/TextBuffer.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

#include <functional>

namespace mlird::features {
namespace {

using namespace syntax;
using Kind = Token::Kind;

std::optional<Occurrence> getSymbolOccurrence(const Op *op) {
  std::optional<Name> name = op ? findDefinedSymbol(*op) : std::nullopt;
  return name ? std::optional(Occurrence{*name, op}) : std::nullopt;
}

const Op *findEnclosingSymbolOp(const Op *op) {
  while (op && !findDefinedSymbol(*op))
    op = op->getParentOp();
  return op;
}

bool isUndefined(const Occurrence &occurrence) {
  return !findDefinition(occurrence);
}

/// Returns true if the argument `occurrence` shadows a value. MLIR forbids
/// that, so it may actually be a use.
bool shadowsValue(const Occurrence &occurrence) {
  if (occurrence.name.role != Name::Role::Argument)
    return false;
  std::optional<Occurrence> outer =
      lookupNameAt(occurrence, occurrence.getIdentifier());
  return outer && outer->name.span < occurrence.name.span &&
         outer->op != occurrence.op;
}

/// Returns the last occurrence of an undefined value in the header of an
/// enclosing unregistered op, whose custom syntax presumably binds it.
std::optional<Occurrence> findBindingOccurrence(const Occurrence &occurrence) {
  if (occurrence.name.kind != Name::Kind::Value)
    return std::nullopt;
  for (const Op *op = occurrence.op; op; op = op->getParentOp()) {
    if (op->getRegions().empty() || findOpRecord(*op))
      continue;
    for (auto names = op->getHeaderNames(); Name name : llvm::reverse(names))
      if (name.span <= occurrence.name.span &&
          name.span < op->getRegions().back()->getSpan() &&
          Occurrence{name, op}.getIdentifier() == occurrence.getIdentifier()) {
        name.role = Name::Role::Argument;
        return Occurrence{name, op};
      }
  }
  return std::nullopt;
}

/// Returns the occurrences of a symbol that its chunk defines exactly once. An
/// unregistered op may reference it from outside its symbol table, as
/// `calyx.enable` does.
std::optional<OccurrenceSet> findUniqueSymbol(const Occurrence &occurrence) {
  auto isUnrelatedUse = [](const Occurrence &candidate) {
    return isUndefined(candidate) && findOpRecord(*candidate.op);
  };
  if (occurrence.name.kind != Name::Kind::Symbol || isUnrelatedUse(occurrence))
    return std::nullopt;
  std::vector<Occurrence> sameNameOccurrences =
      findOccurrencesByName(occurrence);
  auto definitions = llvm::make_filter_range(
      sameNameOccurrences, std::mem_fn(&Occurrence::isDefinition));
  if (!llvm::hasSingleElement(definitions))
    return std::nullopt;
  Occurrence uniqueDefinition = *definitions.begin();
  llvm::erase_if(sameNameOccurrences, [&](const Occurrence &candidate) {
    return candidate.isDefinition() || isUnrelatedUse(candidate);
  });
  return OccurrenceSet{uniqueDefinition, std::move(sameNameOccurrences)};
}

using CallSites = llvm::MapVector<const Op *, std::vector<Span>>;

std::vector<CallEdge> createCallEdges(CallSites sites) {
  std::vector<CallEdge> calls;
  for (auto &[other, spans] : sites)
    calls.push_back({other, std::move(spans)});
  return calls;
}

std::string unescapeString(llvm::StringRef string) {
  std::string bytes;
  string = string.drop_front();
  string.consume_back("\"");
  while (!string.empty()) {
    char byte = string.front();
    string = string.drop_front();
    if (byte == '\\' && !string.empty()) {
      uint8_t code = string.front();
      bool isHex = string.size() > 1 &&
                   llvm::tryGetHexFromNibbles(string[0], string[1], code);
      byte = char(code);
      string = string.drop_front(isHex ? 2 : 1);
    }
    bytes += byte;
  }
  return bytes;
}

/// Parses the `:line:column` after the file name token `file`, and sets `end`
/// to its end. The column is optional.
std::optional<FileLocation> parseFileLocation(const Token &file, Lexer rest,
                                              Offset &end) {
  auto parseNumber = [&](uint32_t &number) {
    if (!rest.lexToken().is(Kind::Colon))
      return false;
    Token digits = rest.lexToken();
    if (digits.text.getAsInteger(10, number))
      return false;
    end = digits.span.end;
    return true;
  };
  FileLocation fileLocation{"", 1, 1};
  if (!file.is(Kind::String) || !parseNumber(fileLocation.line))
    return std::nullopt;
  parseNumber(fileLocation.column);
  fileLocation.file = unescapeString(file.text);
  return fileLocation;
}

/// Returns the span of the `loc(...)` at `offset` in the header of `op`.
std::optional<Span> findEnclosingLocationSpan(const Op &op, Offset offset) {
  const TextBuffer &text = op.getParent().getText();
  Offset begin = op.getSpan().begin;
  if (const Region *region = op.findRegionAt(offset)) {
    const Block *block = region->findBlockAt(offset);
    begin = block && block->getLabelSpan().containsInclusive(offset)
                ? block->getLabelSpan().begin
                : region->getSpan().end;
  }
  for (Lexer lexer(text, {begin, op.getSpan().end});
       Token token = lexer.lexToken();) {
    if (token.span.begin > offset)
      break;
    if (!token.isWord("loc") || !lexer.peekTokenOnLine().is(Kind::LeftParen))
      continue;
    Span span = token.span;
    for (int parenDepth = 0; (token = lexer.lexToken());) {
      span.end = token.span.end;
      parenDepth += token.is(Kind::LeftParen) - token.is(Kind::RightParen);
      if (parenDepth == 0)
        break;
    }
    if (span.containsInclusive(offset))
      return span;
  }
  return std::nullopt;
}

} // namespace

std::optional<Occurrence> findDefinition(const Document &document,
                                         const Occurrence &occurrence) {
  std::optional<Occurrence> found = findDefinition(occurrence);
  if (!found)
    found = findBindingOccurrence(occurrence);
  if (!found)
    found = findUniqueSymbol(occurrence).value_or({}).definition;
  const Chunk &currentChunk = document.getChunkAt(occurrence.name.span.begin);
  if (found || occurrence.name.kind != Name::Kind::Symbol ||
      currentChunk.getDumpTitleSpan().size() == 0)
    return found;
  auto searchChunks = [&](auto &&chunks) {
    for (const Chunk *chunk : chunks)
      if (!found)
        found = getSymbolOccurrence(
            lookupSymbol(chunk->getBody(), occurrence.getIdentifier()));
  };
  llvm::ArrayRef<const Chunk *> precedingChunks =
      document.getChunks().take_until(
          [&](const Chunk *chunk) { return chunk == &currentChunk; });
  searchChunks(llvm::reverse(precedingChunks));
  searchChunks(document.getChunks().drop_front(precedingChunks.size()));
  return found;
}

bool isDefinitionUncertain(const Occurrence &occurrence) {
  if (occurrence.name.kind != Name::Kind::Value)
    return false;
  std::optional<Occurrence> definition = findDefinition(occurrence);
  return !definition || shadowsValue(*definition);
}

OccurrenceSet findOccurrences(const Occurrence &occurrence) {
  if (std::optional<OccurrenceSet> unique = findUniqueSymbol(occurrence))
    return std::move(*unique);
  OccurrenceSet found{findDefinition(occurrence)};
  if (found.definition) {
    found.uses = findUses(*found.definition);
    return found;
  }
  found.uses = findOccurrencesByName(occurrence);
  if (llvm::any_of(found.uses, std::mem_fn(&Occurrence::isDefinition)))
    llvm::erase_if(found.uses, std::not_fn(isUndefined));
  if ((found.definition = findBindingOccurrence(occurrence)))
    llvm::erase_if(found.uses, [&](const Occurrence &use) {
      return use.name.span == found.definition->name.span ||
             findBindingOccurrence(use) != found.definition;
    });
  return found;
}

bool areOccurrencesUncertain(const Occurrence &occurrence) {
  return isDefinitionUncertain(occurrence) ||
         (occurrence.name.kind == Name::Kind::Value &&
          llvm::any_of(findOccurrencesByName(occurrence), shadowsValue));
}

OccurrenceSet resolveOccurrencesAt(const Document &document,
                                   llvm::ArrayRef<Offset> offsets) {
  OccurrenceSet found;
  for (Offset offset : offsets) {
    std::optional<Occurrence> occurrence = findOccurrenceAt(document, offset);
    if (!occurrence)
      continue;
    if (found.definition) {
      occurrence->name.role = Name::Role::Use;
      found.uses.push_back(*occurrence);
      continue;
    }
    if (!occurrence->isDefinition())
      occurrence->name.role = Name::Role::Argument;
    found.definition = occurrence;
  }
  return found;
}

std::vector<Occurrence> collectReferences(const Occurrence &occurrence,
                                          OccurrenceSet occurrences) {
  std::vector<Occurrence> found = std::move(occurrences.uses);
  if (!occurrences.definition)
    return found;
  Span definition = occurrences.definition->name.span;
  if (occurrence.name.span != definition)
    llvm::erase_if(found, [&](const Occurrence &use) {
      return use.name.number != occurrence.name.number;
    });
  found.insert(llvm::partition_point(found,
                                     [&](const Occurrence &use) {
                                       return use.name.span < definition;
                                     }),
               *occurrences.definition);
  return found;
}

const Op *findCallableAt(const Document &document, Offset offset) {
  std::optional<Occurrence> occurrence = findOccurrenceAt(document, offset);
  if (!occurrence || occurrence->name.kind != Name::Kind::Symbol)
    return findEnclosingSymbolOp(document.findOpAt(offset));
  occurrence = findDefinition(document, *occurrence);
  return occurrence ? occurrence->op : nullptr;
}

std::vector<CallEdge> findCallers(const Op &callee) {
  CallSites sites;
  if (std::optional<Occurrence> definition = getSymbolOccurrence(&callee))
    for (const Occurrence &use : findUses(*definition))
      if (const Op *caller = findEnclosingSymbolOp(use.op))
        sites[caller].push_back(use.name.span);
  return createCallEdges(std::move(sites));
}

std::vector<CallEdge> findCallees(const Document &document, const Op &caller) {
  CallSites sites;
  walk(caller, [&](const Op &op) {
    if (&op != &caller && findDefinedSymbol(op))
      return false;
    for (const Name &name : op.getHeaderNames()) {
      // The `@module` of `@module::@kernel` is only a qualifier.
      if (name.kind != Name::Kind::Symbol || name.role != Name::Role::Use ||
          document.getText().getViewFrom(name.span.end).starts_with("::"))
        continue;
      if (auto callee = findDefinition(document, {name, &op}))
        sites[callee->op].push_back(name.span);
    }
    return true;
  });
  return createCallEdges(std::move(sites));
}

std::vector<FileLocation> findFileLocations(const Document &document,
                                            Offset offset) {
  const Op *op = document.findOpAt(offset);
  std::optional<Span> location =
      op ? findEnclosingLocationSpan(*op, offset) : std::nullopt;
  if (!location)
    return {};
  std::vector<FileLocation> fileLocations;
  llvm::DenseSet<const Op *> visitedAliases;
  std::vector<Lexer> lexerStack{Lexer(document.getText(), *location)};
  while (!lexerStack.empty()) {
    Token token = lexerStack.back().lexToken();
    Span span = token.span;
    if (!token) {
      lexerStack.pop_back();
    } else if (auto fileLocation =
                   parseFileLocation(token, lexerStack.back(), span.end)) {
      if (span.containsInclusive(offset))
        return {std::move(*fileLocation)};
      fileLocations.push_back(std::move(*fileLocation));
    } else if (token.is(Kind::Attribute)) {
      const Op *alias = lookupAlias(document.getChunkAt(offset), token.text);
      if (alias && visitedAliases.insert(alias).second)
        lexerStack.emplace_back(document.getText(), alias->getSpan());
    }
  }
  return fileLocations;
}

} // namespace mlird::features
