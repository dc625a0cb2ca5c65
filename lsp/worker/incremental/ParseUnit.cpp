#include "lsp/worker/incremental/ParseUnit.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <cstdlib>

namespace mlird::incremental {

Offset TextOrder::getBeginOffset(const ParseUnit *unit) {
  return unit->syntax->getSpan().begin;
}

UnitScope *UnitScope::getParentScope() const {
  return owner->body ? owner->body->scope : nullptr;
}

llvm::SmallVector<UnitBlock *> ParseUnit::collectBlocks() const {
  llvm::SmallVector<UnitBlock *> all;
  if (splitState)
    for (const auto &scope : splitState->scopes)
      for (const auto &body : scope->blocks)
        all.push_back(body.get());
  return all;
}

/// Returns `maxLeafBytes`, or the override that tests set in the environment.
static Offset readMaxLeafSize() {
  const char *text = std::getenv("MLIRD_MAX_LEAF_SIZE");
  Offset size = 0;
  return text && llvm::to_integer(text, size) ? size : maxLeafBytes;
}

bool isLargeOp(const syntax::Op &op) {
  static const Offset maxLeafSize = readMaxLeafSize();
  return !op.getRegions().empty() && op.getSpan().size() > maxLeafSize;
}

llvm::SmallVector<const syntax::Block *>
collectNonEmptyBlocks(const syntax::Region &region) {
  return llvm::filter_to_vector(
      region.getBlocks(), [](const syntax::Block *block) {
        return block->getLabelSpan().size() != 0 || !block->getOps().empty();
      });
}

llvm::SmallVector<Span> getHeaderSpans(const syntax::Op &op) {
  llvm::SmallVector<Span> parts;
  Span opSpan = op.getSpan();
  Offset begin = opSpan.begin;
  for (const syntax::Region *region : op.getRegions())
    for (const syntax::Block *block : collectNonEmptyBlocks(*region)) {
      bool hasOps = !block->getOps().empty();
      parts.push_back({begin, hasOps ? block->getOps().front()->getSpan().begin
                                     : block->getLabelSpan().end});
      begin = hasOps ? block->getOps().back()->getSpan().end
                     : block->getLabelSpan().end;
    }
  parts.push_back({begin, std::max(begin, opSpan.end)});
  return parts;
}

// Unit offsets skip one between spans, to distinguish the end of a span from
// the start of the next.
Offset mapToDocumentOffset(const ParseUnit &unit, UnitOffset offset) {
  Span opSpan = unit.syntax->getSpan();
  if (!unit.splitState)
    return std::min(opSpan.begin + offset, opSpan.end);
  for (Span part : getHeaderSpans(*unit.syntax)) {
    if (offset <= part.size())
      return part.begin + offset;
    offset -= part.size() + 1;
  }
  return opSpan.end;
}

UnitOffset getNameOffset(const ParseUnit &unit) {
  Span name = unit.syntax->getNameSpan();
  return name.size() == 0 ? 0 : name.begin - unit.syntax->getSpan().begin;
}

std::optional<syntax::Name>
findFirstName(const syntax::Op &op,
              llvm::function_ref<bool(const syntax::Name &)> predicate) {
  std::optional<syntax::Name> found;
  syntax::walk(op, [&](const syntax::Op &inner) {
    if (found)
      return false;
    for (const syntax::Name &name : inner.getNames())
      if (predicate(name)) {
        found = name;
        break;
      }
    return true;
  });
  return found;
}

} // namespace mlird::incremental
