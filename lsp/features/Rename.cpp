// Rename.cpp - Validates a new name against MLIR's grammar and scoping rules.

#include "lsp/features/Rename.h"

#include "lsp/syntax/SyntaxTree.h"
#include "lsp/syntax/TextBuffer.h"

#include "llvm/ADT/StringExtras.h"

#include <optional>
#include <string>

namespace mlird::features {
namespace {

using namespace syntax;
using Role = Name::Role;
using llvm::StringRef;

/// In the order of `Name::Kind`.
constexpr StringRef sigils = "%^@#!";

llvm::Error createRenameError(const llvm::Twine &reason) {
  return llvm::createStringError(reason);
}

bool isBareIdentifierChar(char c) {
  return llvm::isAlnum(c) || StringRef("_$.").contains(c);
}
bool isSuffixIdentifierChar(char c) {
  return isBareIdentifierChar(c) || c == '-';
}

/// Returns an error with the reason if `name`, without its sigil, is not a
/// valid name of `kind`.
llvm::Error validateName(Name::Kind kind, StringRef name) {
  if (name.empty())
    return createRenameError("a name must not be empty");
  if (kind == Name::Kind::Symbol) {
    if (name.size() > 2 && name.starts_with('"') && name.ends_with('"'))
      return name.drop_front().drop_back().find_first_of("\"\\\n\r\v\f") ==
                     StringRef::npos
                 ? llvm::Error::success()
                 : createRenameError("a quoted name must not contain quotes, "
                                     "backslashes or line breaks");
    if (llvm::all_of(name, isBareIdentifierChar) &&
        (llvm::isAlpha(name[0]) || name[0] == '_'))
      return llvm::Error::success();
    return createRenameError("an unquoted name must be a letter or _ followed "
                             "by letters, digits or _$.");
  }
  if (!llvm::all_of(name, isSuffixIdentifierChar))
    return createRenameError(
        "a name may contain only ASCII letters, digits and _$.-");
  if (llvm::isDigit(name[0]) && !llvm::all_of(name, llvm::isDigit))
    return createRenameError(
        "a name that begins with a digit must be a number");
  if (kind >= Name::Kind::Attribute && name.contains('.'))
    return createRenameError("names with a dot are reserved for dialects");
  if (kind >= Name::Kind::Attribute && name.ends_with('-'))
    return createRenameError("a name must not end in '-'");
  return llvm::Error::success();
}

bool bindsArguments(const Op &op, Span part) {
  return llvm::any_of(op.getHeaderNames(), [&](const Name &name) {
    return name.role == Role::Argument && part.contains(name.span.begin);
  });
}

/// Returns the span in which `definition` is visible.
Span getVisibilitySpan(const Occurrence &definition) {
  const Op &op = *definition.op;
  Span name = definition.name.span;
  bool isInOp = definition.name.role == Role::Argument ||
                definition.name.kind == Name::Kind::Block;
  if (!isInOp) {
    const Block &block = op.getParent();
    return block.getParent() ? block.getParent()->getSpan()
                             : Span{0, block.getOps().back()->getSpan().end};
  }
  const Region *enclosingRegion = op.findRegionAt(name.begin);
  if (enclosingRegion && enclosingRegion->getSpan().contains(name.begin))
    return enclosingRegion->getSpan();
  // A header's arguments are visible in the following regions that have no
  // entry block label.
  llvm::ArrayRef<const Region *> regions = op.getRegions().drop_while(
      [&](const Region *region) { return region->getSpan() < name; });
  if (regions.empty())
    return op.getSpan();
  Span visibilitySpan = regions.consume_front()->getSpan();
  for (const Region *region : regions) {
    if (bindsArguments(op, {visibilitySpan.end, region->getSpan().begin}))
      break;
    if (!region->getBlocks().empty() &&
        region->getBlocks()[0]->getLabelSpan().size() == 0)
      visibilitySpan.end = region->getSpan().end;
  }
  return visibilitySpan;
}

bool containsSpan(Span outer, Span inner) {
  return outer.begin <= inner.begin && inner.end <= outer.end;
}

/// Returns true if two definitions cannot share a name. The visibility span of
/// `outer` must contain that of `inner`. A region may reuse the name of a value
/// that is neither defined nor used until after the region.
bool haveNameConflict(const Occurrence &outer,
                      llvm::ArrayRef<Occurrence> outerUses,
                      const Occurrence &inner) {
  Span visibilitySpan = getVisibilitySpan(inner);
  if (getVisibilitySpan(outer) == visibilitySpan)
    return true;
  if (outer.name.kind == Name::Kind::Block)
    return false;
  if (outer.name.kind == Name::Kind::Symbol)
    return llvm::any_of(outerUses, [&](const Occurrence &use) {
      return containsSpan(visibilitySpan, use.name.span);
    });
  return outer.name.role == Role::Argument ||
         outer.op->getSpan().end <= visibilitySpan.begin ||
         (!outerUses.empty() &&
          outerUses[0].name.span.begin < visibilitySpan.end);
}

std::optional<Occurrence>
findConflictingDefinition(const Occurrence &definition,
                          llvm::ArrayRef<Occurrence> uses,
                          StringRef identifier) {
  std::vector<Occurrence> others =
      collectOccurrences(getScopeOps(definition), identifier);
  if (std::optional<Occurrence> outer = lookupNameAt(definition, identifier))
    others.push_back(*outer);
  Span visibilitySpan = getVisibilitySpan(definition);
  for (const Occurrence &other : others) {
    if (!other.isDefinition() || other == definition)
      continue;
    if (containsSpan(visibilitySpan, getVisibilitySpan(other))
            ? haveNameConflict(definition, uses, other)
            : containsSpan(getVisibilitySpan(other), visibilitySpan) &&
                  haveNameConflict(other, findUses(other), definition))
      return other;
  }
  return std::nullopt;
}

} // namespace

llvm::Error checkRenamable(const Occurrence &occurrence,
                           const OccurrenceSet &occurrences) {
  if (occurrences.definition)
    return llvm::Error::success();
  StringRef identifier = occurrence.getIdentifier();
  if (occurrence.name.kind >= Name::Kind::Attribute && identifier.contains('.'))
    return createRenameError("'" + identifier + "' belongs to a dialect");
  return createRenameError("'" + identifier + "' has no definition here");
}

llvm::Expected<std::vector<TextEdit>>
computeRenameEdits(const OccurrenceSet &occurrences, StringRef newName) {
  const Occurrence &definition = *occurrences.definition;
  llvm::ArrayRef<Occurrence> uses = occurrences.uses;
  Name::Kind kind = definition.name.kind;
  StringRef sigil = sigils.substr(size_t(kind), 1);
  StringRef name = newName.trim();
  name.consume_front(sigil);
  if (llvm::Error error = validateName(kind, name))
    return createRenameError(
        "'" + newName + "' is not a valid name: " + toString(std::move(error)));
  std::string identifier = (sigil + name).str();

  const TextBuffer &text = definition.op->getParent().getText();
  if (std::optional<Occurrence> other =
          findConflictingDefinition(definition, uses, identifier))
    return createRenameError(
        "'" + identifier + "' is already defined on line " +
        llvm::Twine(text.getLineNumber(other->name.span.begin) + 1));

  std::vector<TextEdit> edits;
  for (const Occurrence &occurrence :
       llvm::concat<const Occurrence>(llvm::ArrayRef(definition), uses)) {
    Span span = occurrence.name.span;
    edits.push_back(
        {span, occurrence.getIdentifier().starts_with('"')
                   ? ("\"" + getBareSymbolName(identifier) + "\"").str()
                   : identifier});
    // A number or a closing quote ends a name where a letter would not: `%0->`.
    StringRef next = text.getViewFrom(span.end).take_front();
    if (!next.empty() &&
        (kind == Name::Kind::Symbol ? isBareIdentifierChar
                                    : isSuffixIdentifierChar)(next[0]))
      edits.back().text += ' ';
  }
  llvm::sort(edits, [](const TextEdit &a, const TextEdit &b) {
    return a.span < b.span;
  });
  return edits;
}

} // namespace mlird::features
