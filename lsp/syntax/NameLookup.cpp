// NameLookup.cpp - Searches outwards from a use, and inwards from a definition.

#include "lsp/syntax/NameLookup.h"

#include "lsp/syntax/DefinitionTable.h"
#include "lsp/syntax/TextBuffer.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"

#include <algorithm>

namespace mlird::syntax {
namespace {

using Role = Name::Role;
using llvm::StringRef;

bool matchesIdentifier(const Occurrence &occurrence, StringRef identifier) {
  if (occurrence.name.kind != Name::Kind::Symbol)
    return occurrence.getIdentifier() == identifier;
  return (identifier.starts_with("@") || identifier.starts_with("\"")) &&
         getBareSymbolName(occurrence.getIdentifier()) ==
             getBareSymbolName(identifier);
}

const Block &getTopLevelBlock(const Block &block) {
  const Block *top = &block;
  while (top->getParent())
    top = &top->getParent()->getParent().getParent();
  return *top;
}

/// Returns the result, symbol or alias `identifier` that an op of `block`
/// defines.
std::optional<Occurrence> findDefinitionInOps(const Block &block,
                                              StringRef identifier,
                                              size_t nearIndex) {
  std::optional<Occurrence> found;
  DefinitionTable::findDefiningOp(
      block, identifier, nearIndex, [&](const Op &op) {
        for (const Name &name : op.getHeaderNames())
          if ((name.role == Role::Result || name.role == Role::Definition) &&
              matchesIdentifier({name, &op}, identifier))
            found = {name, &op};
        return found.has_value();
      });
  return found;
}

std::optional<Occurrence> findDefinitionInLabel(const Block &block,
                                                StringRef identifier,
                                                NameFilter filter) {
  if (block.mayContainName(filter))
    for (const Name &name : block.getNames())
      if (name.role != Role::Use &&
          block.getText().getView(name.span) == identifier)
        return Occurrence{name, &block.getParent()->getParent()};
  return std::nullopt;
}

/// Returns the last argument called `identifier` that the op header binds
/// before `region`.
std::optional<Occurrence> findDefinitionInHeader(const Region &region,
                                                 StringRef identifier,
                                                 NameFilter filter) {
  const Op &op = region.getParent();
  if (op.mayContainName(filter))
    for (auto names = op.getHeaderNames();
         const Name &name : llvm::reverse(names))
      if (name.role == Role::Argument && name.span < region.getSpan() &&
          matchesIdentifier({name, &op}, identifier))
        return Occurrence{name, &op};
  return std::nullopt;
}

std::optional<Occurrence> findValue(const Op &user, StringRef identifier) {
  NameFilter filter(identifier);
  for (const Op *op = &user; op; op = op->getParentOp()) {
    const Block &parentBlock = op->getParent();
    if (auto found = findDefinitionInLabel(parentBlock, identifier, filter))
      return found;
    const Region *region = parentBlock.getParent();
    auto headerArgument =
        region ? findDefinitionInHeader(*region, identifier, filter)
               : std::nullopt;
    // A header argument avoids searching a long body, unless a label shadows
    // it.
    if (headerArgument && region == region->getParent().getRegions()[0])
      return headerArgument;
    if (auto found =
            findDefinitionInOps(parentBlock, identifier, op->getIndex()))
      return found;
    if (!region)
      break;
    for (const Block *block : region->getBlocks()) {
      if (block == &parentBlock)
        continue;
      if (auto found = findDefinitionInLabel(*block, identifier, filter))
        return found;
      if (auto found = findDefinitionInOps(*block, identifier, 0))
        return found;
    }
    if (headerArgument)
      return headerArgument;
  }
  // A signature may reference its own arguments, as in `@f(%a: t) -> %a`.
  if (findDefinedSymbol(user))
    for (const Name &name : user.getHeaderNames())
      if (name.role == Role::Argument &&
          matchesIdentifier({name, &user}, identifier))
        return Occurrence{name, &user};
  return std::nullopt;
}

std::optional<Occurrence> findBlock(const Op &user, StringRef identifier) {
  NameFilter filter(identifier);
  if (const Region *region = user.getParent().getParent())
    for (const Block *block : region->getBlocks())
      if (auto found = findDefinitionInLabel(*block, identifier, filter))
        return found;
  return std::nullopt;
}

std::optional<Occurrence> findNestedSymbol(const Op &table,
                                           StringRef identifier) {
  for (const Region *region : table.getRegions())
    for (const Block *block : region->getBlocks())
      if (auto found = findDefinitionInOps(*block, identifier, 0))
        return found;
  return std::nullopt;
}

std::optional<Occurrence> findSymbol(const Block &start, StringRef identifier) {
  for (const Block *block = &start;;) {
    if (auto found = findDefinitionInOps(*block, identifier, 0))
      return found;
    if (block->getParent()) {
      block = &block->getParent()->getParent().getParent();
      continue;
    }
    // An alias is defined outside the module whose symbols it references.
    if (block == &start)
      for (const Op *op : block->getOps())
        if (!op->getRegions().empty() && op->isModule())
          return findNestedSymbol(*op, identifier);
    return std::nullopt;
  }
}

/// Returns the qualifiers of `use`: `@a` and `@b` for the `@c` of `@a::@b::@c`.
llvm::SmallVector<StringRef> collectQualifiers(const Occurrence &use) {
  const TextBuffer &text = use.op->getParent().getText();
  llvm::SmallVector<StringRef> path;
  Offset begin = use.name.span.begin;
  if (begin == 0 || !StringRef(": ").contains(text.getView({begin - 1, begin})))
    return path;
  for (auto names = use.op->getHeaderNames();
       const Name &name : llvm::reverse(names)) {
    if (name.span.begin >= begin)
      continue;
    if (name.kind != Name::Kind::Symbol || begin - name.span.end > 8 ||
        StringRef(text.copyText({name.span.end, begin})).trim() != "::")
      break;
    path.push_back(text.getView(name.span));
    begin = name.span.begin;
  }
  std::ranges::reverse(path);
  return path;
}

std::optional<Occurrence> findQualifiedSymbol(const Occurrence &use,
                                              StringRef identifier) {
  llvm::SmallVector<StringRef> path = collectQualifiers(use);
  path.push_back(identifier);
  std::optional<Occurrence> found = findSymbol(use.op->getParent(), path[0]);
  // Some ops reference a symbol in their own body.
  if (!found)
    found = findNestedSymbol(*use.op, path[0]);
  for (StringRef nested : llvm::drop_begin(path))
    if (found)
      found = findNestedSymbol(*found->op, nested);
  return found;
}

const Op *getOpOrNull(const std::optional<Occurrence> &occurrence) {
  return occurrence ? occurrence->op : nullptr;
}

/// Returns the innermost block that contains `offset`.
const Block &findEnclosingBlock(const Document &document, Offset offset) {
  const Block *block = &document.getChunkAt(offset).getBody();
  while (size_t count = block->countOpsBefore(offset)) {
    const Region *region = block->getOps()[count - 1]->findRegionAt(offset - 1);
    if (!region || (region->isClosed() && offset >= region->getSpan().end) ||
        !region->findBlockAt(offset))
      break;
    block = region->findBlockAt(offset);
  }
  return *block;
}

} // namespace

Span Occurrence::getSpanWithResultNumber() const {
  StringRef rest = op->getParent().getText().getViewFrom(name.span.end);
  if (name.kind != Name::Kind::Value || !rest.consume_front("#"))
    return name.span;
  return {name.span.begin,
          Offset(name.span.end + 1 + rest.take_while(llvm::isDigit).size())};
}

StringRef getBareSymbolName(StringRef identifier) {
  identifier.consume_front("@");
  if (identifier.consume_front("\""))
    identifier.consume_back("\"");
  return identifier;
}

std::optional<Name> findDefinedSymbol(const Op &op) {
  for (const Name &name : op.getHeaderNames())
    if (name.kind == Name::Kind::Symbol && name.role == Role::Definition)
      return name;
  return std::nullopt;
}

const Op *lookupSymbol(const Block &block, StringRef identifier) {
  return getOpOrNull(
      findSymbol(block, "@" + getBareSymbolName(identifier).str()));
}

const Op *lookupNestedSymbol(const Op &table, StringRef identifier) {
  return getOpOrNull(
      findNestedSymbol(table, "@" + getBareSymbolName(identifier).str()));
}

const Op *lookupAlias(const Chunk &chunk, StringRef identifier) {
  return getOpOrNull(findDefinitionInOps(chunk.getBody(), identifier, 0));
}

std::optional<Occurrence> findOccurrenceAt(const Document &document,
                                           Offset offset) {
  const Op *op = document.findOpAt(offset);
  if (!op)
    return std::nullopt;
  const Region *region = op->findRegionAt(offset);
  const Block *block = region ? region->findBlockAt(offset) : nullptr;
  llvm::SmallVector<Name> names =
      block && block->getLabelSpan().containsInclusive(offset)
          ? block->getNames()
          : op->getHeaderNames();
  for (const Name &name : llvm::reverse(names)) {
    if (name.span.begin > offset)
      continue;
    if (offset <= Occurrence{name, op}.getSpanWithResultNumber().end)
      return Occurrence{name, op};
    break;
  }
  return std::nullopt;
}

std::optional<Occurrence> lookupNameAt(const Occurrence &occurrence,
                                       StringRef identifier) {
  switch (occurrence.name.kind) {
  case Name::Kind::Value:
    return findValue(*occurrence.op, identifier);
  case Name::Kind::Block:
    return findBlock(*occurrence.op, identifier);
  case Name::Kind::Symbol:
    return findQualifiedSymbol(occurrence, identifier);
  default:
    // Only a dialect's types and attributes have a dot or a body.
    if (identifier.contains('.') || occurrence.op->getParent()
                                        .getText()
                                        .getViewFrom(occurrence.name.span.end)
                                        .starts_with("<"))
      return std::nullopt;
    return findDefinitionInOps(getTopLevelBlock(occurrence.op->getParent()),
                               identifier, 0);
  }
}

std::optional<Occurrence> findDefinition(const Occurrence &occurrence) {
  return occurrence.isDefinition()
             ? occurrence
             : lookupNameAt(occurrence, occurrence.getIdentifier());
}

std::vector<Occurrence> collectOccurrences(llvm::ArrayRef<const Op *> ops,
                                           StringRef identifier) {
  std::vector<Occurrence> occurrences;
  NameFilter filter(identifier);
  walk(ops, [&](const Op &op) {
    auto collectMatches = [&](llvm::ArrayRef<Name> names) {
      for (const Name &name : names)
        if (matchesIdentifier({name, &op}, identifier))
          occurrences.push_back({name, &op});
    };
    if (op.mayContainName(filter))
      collectMatches(op.getHeaderNames());
    for (const Region *region : op.getRegions())
      for (const Block *block : region->getBlocks())
        if (block->mayContainName(filter))
          collectMatches(block->getNames());
    return true;
  });
  llvm::sort(occurrences, [](const Occurrence &a, const Occurrence &b) {
    return a.name.span < b.name.span;
  });
  return occurrences;
}

std::vector<Occurrence> findOccurrencesByName(const Occurrence &occurrence) {
  const Op *function =
      occurrence.name.kind <= Name::Kind::Block ? occurrence.op : nullptr;
  while (function && !function->isFunction())
    function = function->getParentOp();
  return collectOccurrences(
      function ? llvm::ArrayRef(function)
               : getTopLevelBlock(occurrence.op->getParent()).getOps(),
      occurrence.getIdentifier());
}

llvm::ArrayRef<const Op *> getScopeOps(const Occurrence &definition) {
  const Op *op = definition.op;
  if (definition.name.kind > Name::Kind::Block)
    return getTopLevelBlock(op->getParent()).getOps();
  if (definition.name.role == Role::Result) {
    const Region *region = op->getParent().getParent();
    if (!region || region->getBlocks().size() == 1)
      return op->getParent().getOps();
    op = op->getParentOp();
  }
  return op->getParent().getOps().slice(op->getIndex(), 1);
}

std::vector<Occurrence> findUses(const Occurrence &definition) {
  std::vector<Occurrence> uses =
      collectOccurrences(getScopeOps(definition), definition.getIdentifier());
  // Between two definitions of a value, all its uses in a block resolve
  // identically, as do all uses of a label in a region.
  llvm::DenseMap<const void *, bool> mismatchCache;
  llvm::DenseSet<const Op *> definingOps;
  llvm::erase_if(uses, [&](const Occurrence &use) {
    if (use.isDefinition()) {
      mismatchCache.erase(&use.op->getParent());
      definingOps.insert(use.op);
      return true;
    }
    if (use.name.kind > Name::Kind::Block || definingOps.contains(use.op))
      return findDefinition(use) != definition;
    const Block &block = use.op->getParent();
    auto [cacheEntry, isNew] =
        use.name.kind == Name::Kind::Block
            ? mismatchCache.try_emplace(block.getParent())
            : mismatchCache.try_emplace(&block);
    if (isNew)
      cacheEntry->second = findDefinition(use) != definition;
    return cacheEntry->second;
  });
  return uses;
}

std::vector<Occurrence> collectVisibleDefinitions(const Document &document,
                                                  Offset offset,
                                                  Name::Kind kind, size_t limit,
                                                  StringRef prefix) {
  std::vector<Occurrence> found;
  llvm::DenseSet<StringRef> seen;
  auto addDefinitions = [&](const Op &op, llvm::ArrayRef<Name> names,
                            auto &&predicate) {
    for (const Name &name : names)
      if (name.kind == kind && name.role != Role::Use && predicate(name) &&
          found.size() < limit &&
          document.getText().getView(name.span).starts_with(prefix) &&
          seen.insert(document.getText().getView(name.span)).second)
        found.push_back({name, &op});
  };
  auto acceptAll = [](const Name &) { return true; };
  auto addOps = [&](auto &&ops) {
    for (const Op *op : ops) {
      if (found.size() >= limit)
        return;
      if (kind > Name::Kind::Symbol && op->getKind() != Op::Kind::Alias)
        continue;
      // Searching the result list's bytes is much faster than collecting the
      // op's names.
      if (kind == Name::Kind::Value && !prefix.empty() &&
          !document.getText()
               .getViewFrom(op->getSpan().begin)
               .take_front(op->getNameSpan().begin - op->getSpan().begin)
               .contains(prefix))
        continue;
      if (kind != Name::Kind::Value || op->getSpan().end < offset)
        addDefinitions(*op, op->getHeaderNames(), [](const Name &name) {
          return name.role != Role::Argument;
        });
    }
  };

  const Block *block = kind > Name::Kind::Symbol
                           ? &document.getChunkAt(offset).getBody()
                           : &findEnclosingBlock(document, offset);
  while (true) {
    const Region *region = block->getParent();
    if (kind >= Name::Kind::Symbol || (kind == Name::Kind::Value && !region)) {
      size_t precedingCount = block->countOpsBefore(offset);
      addOps(llvm::reverse(block->getOps().take_front(precedingCount)));
      addOps(block->getOps().drop_front(precedingCount));
    }
    if (!region)
      return found;
    const Op &owner = region->getParent();
    if (kind == Name::Kind::Block) {
      for (const Block *target : region->getBlocks())
        addDefinitions(owner, target->getNames(), acceptAll);
      return found;
    }
    if (kind == Name::Kind::Value) {
      for (const Block *earlier : llvm::reverse(region->getBlocks())) {
        if (earlier->getLabelSpan().begin > offset)
          continue;
        addOps(llvm::reverse(
            earlier->getOps().take_front(earlier->countOpsBefore(offset))));
        addDefinitions(owner, earlier->getNames(), acceptAll);
      }
      addDefinitions(owner, owner.getHeaderNames(), [&](const Name &name) {
        return name.role == Role::Argument && name.span < region->getSpan();
      });
      if (owner.isFunction() || owner.isModule())
        return found;
    }
    block = &owner.getParent();
  }
}

} // namespace mlird::syntax
