// SyncUnits.cpp - Synchronizes a chunk's units with the syntax tree.
//
// Compares versions, and updates only the units whose text changed. The syntax
// node of a unit that is being erased is already freed, and must not be read.

#include "compiler/support/Assert.h"
#include "lsp/syntax/NestingLimit.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/worker/incremental/AliasTable.h"
#include "lsp/worker/incremental/CrashSafeContext.h"
#include "lsp/worker/incremental/IncrementalChunk.h"
#include "lsp/worker/incremental/ParseUnit.h"
#include "lsp/worker/incremental/ScopeTables.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <memory>
#include <string>
#include <vector>

using namespace mlir;

namespace mlird::incremental {
namespace {

void eraseDeferred(IncrementalChunk &chunk, std::unique_ptr<ParseUnit> unit);

void eraseDeferred(IncrementalChunk &chunk, std::unique_ptr<UnitBlock> body) {
  // Erase users before their definitions, which avoids queueing them.
  for (auto &unit : llvm::reverse(body->units))
    eraseDeferred(chunk, std::move(unit));
  body->units.clear();
  setArguments(chunk, *body, {});
  body->block->dropAllUses();
  if (body->block->getParent())
    body->block->erase();
  else
    delete body->block;
  body->isErased = true;
  chunk.getWorklist().deferDeletion(std::move(body));
}

void eraseScopes(IncrementalChunk &chunk, SplitUnitState &splitState,
                 size_t keptCount) {
  for (auto &scope : llvm::drop_begin(
           splitState.scopes, std::min(keptCount, splitState.scopes.size()))) {
    for (auto &body : scope->blocks)
      eraseDeferred(chunk, std::move(body));
    scope->blocks.clear();
    chunk.getWorklist().deferDeletion(std::move(scope));
  }
  splitState.scopes.resize(keptCount);
}

/// Discards the parsed IR of `unit` and of its nested units.
void resetUnit(IncrementalChunk &chunk, ParseUnit &unit) {
  if (unit.splitState)
    eraseScopes(chunk, *unit.splitState, 0);
  unregisterUnit(chunk, unit);
  unit.splitState.reset();
}

void eraseDeferred(IncrementalChunk &chunk, std::unique_ptr<ParseUnit> unit) {
  MLIRD_ASSERT(!unit->isErased, "expected a unit to be erased once");
  resetUnit(chunk, *unit);
  unit->isErased = true;
  chunk.getWorklist().deferDeletion(std::move(unit));
}

std::string getHeaderText(const IncrementalChunk &chunk, const syntax::Op &op) {
  std::string text;
  for (Span part : getHeaderSpans(op)) {
    chunk.getDocument().getText().appendTo(text, part);
    text += '\0';
  }
  return text;
}

/// Synchronizes `scope` with `region`. Returns true if the blocks and their
/// order are unchanged.
bool syncRegion(IncrementalChunk &chunk, UnitScope &scope,
                const syntax::Region &region) {
  SmallVector<const syntax::Block *> blocks = collectNonEmptyBlocks(region);
  bool isSame = blocks.size() == scope.blocks.size();
  if (!isSame) {
    DenseMap<uint64_t, size_t> byFirstOp;
    for (auto [index, block] : llvm::enumerate(blocks))
      if (!block->getOps().empty())
        byFirstOp[block->getOps().front()->getVersion()] = index;
    std::vector<std::unique_ptr<UnitBlock>> bodies(blocks.size());
    for (auto &body : scope.blocks) {
      auto found = body->versions.empty()
                       ? byFirstOp.end()
                       : byFirstOp.find(body->versions.front());
      if (found == byFirstOp.end())
        eraseDeferred(chunk, std::move(body));
      else
        bodies[found->second] = std::move(body);
    }
    scope.blocks = std::move(bodies);
  }
  for (auto [body, block] : llvm::zip_equal(scope.blocks, blocks)) {
    if (!body)
      body = std::make_unique<UnitBlock>(UnitBlock{&scope});
    syncUnits(chunk, *body, *block);
  }
  return isSame;
}

bool syncRegions(IncrementalChunk &chunk, ParseUnit &unit) {
  ArrayRef<const syntax::Region *> regions = unit.syntax->getRegions();
  bool isSame = regions.size() == unit.splitState->scopes.size();
  eraseScopes(chunk, *unit.splitState, regions.size());
  for (auto [scope, region] :
       llvm::zip_equal(unit.splitState->scopes, regions)) {
    if (!scope)
      scope = std::make_unique<UnitScope>(&unit);
    isSame &= syncRegion(chunk, *scope, *region);
  }
  return isSame;
}

/// Returns true if `unit` can be reused for `op`, preserving its nested units.
bool canReuseUnit(const IncrementalChunk &chunk, const ParseUnit &unit,
                  const syntax::Op &op) {
  return unit.splitState && unit.splitState->isLarge && isLargeOp(op) &&
         !exceedsNestingLimit(op) &&
         unit.splitState->opName == chunk.internName(op.getNameSpan());
}

void reuseUnit(IncrementalChunk &chunk, ParseUnit &unit, const syntax::Op &op) {
  unit.syntax = &op;
  bool isSame = syncRegions(chunk, unit);
  std::string headerText = getHeaderText(chunk, op);
  if (isSame && headerText == unit.splitState->headerText) {
    chunk.getWorklist().enqueueVerify(&unit);
    return;
  }
  unit.splitState->headerText = std::move(headerText);
  unregisterUnit(chunk, unit);
  unit.needsParse = true;
}

/// Replaces the units `old` with units for `ops`, which are appended to
/// `units`. The two ranges have no op in common.
void replaceUnitRange(IncrementalChunk &chunk, UnitBlock &body,
                      MutableArrayRef<std::unique_ptr<ParseUnit>> old,
                      ArrayRef<const syntax::Op *> ops,
                      std::vector<std::unique_ptr<ParseUnit>> &units) {
  auto *candidate = old.begin();
  for (const syntax::Op *op : ops) {
    auto *reusedUnit =
        !isLargeOp(*op)
            ? old.end()
            : std::find_if(candidate, old.end(), [&](const auto &unit) {
                return canReuseUnit(chunk, *unit, *op);
              });
    if (reusedUnit != old.end()) {
      reuseUnit(chunk, **reusedUnit, *op);
      units.push_back(std::move(*reusedUnit));
      candidate = reusedUnit + 1;
      continue;
    }
    units.push_back(std::make_unique<ParseUnit>(ParseUnit{op, &body}));
    units.back()->needsParse = true;
    if (op->getKind() == syntax::Op::Kind::Alias)
      chunk.getAliases().invalidateUsers(chunk.internName(op->getNameSpan()));
  }
  for (auto &unit : llvm::reverse(old))
    if (unit)
      eraseDeferred(chunk, std::move(unit));
}

template <typename T>
void replaceRange(std::vector<T> &into, size_t first, size_t end,
                  std::vector<T> items) {
  size_t shared = std::min(end - first, items.size());
  std::move(items.begin(), items.begin() + shared, into.begin() + first);
  into.erase(into.begin() + first + shared, into.begin() + end);
  into.insert(into.begin() + first + shared,
              std::make_move_iterator(items.begin() + shared),
              std::make_move_iterator(items.end()));
}

} // namespace

void syncUnits(IncrementalChunk &chunk, UnitBlock &body,
               const syntax::Block &block) {
  body.syntax = &block;
  ArrayRef<const syntax::Op *> ops = block.getOps();
  size_t first = 0, oldEnd = body.versions.size(), end = ops.size();
  while (first < std::min(oldEnd, end) &&
         body.versions[first] == ops[first]->getVersion())
    ++first;
  while (first < std::min(oldEnd, end) &&
         body.versions[oldEnd - 1] == ops[end - 1]->getVersion())
    --oldEnd, --end;
  if (first == oldEnd && first == end)
    return;
  if (!body.scope->owner->body && oldEnd == first + 1 && end == oldEnd &&
      ops[first]->getKind() == syntax::Op::Kind::Alias)
    chunk.getAliases().saveEditedValue(
        chunk.internName(ops[first]->getNameSpan()), *body.units[first]);

  DenseMap<uint64_t, size_t> oldIndex;
  for (size_t index = first; index < oldEnd; ++index)
    oldIndex[body.versions[index]] = index;
  std::vector<std::unique_ptr<ParseUnit>> units;
  std::vector<uint64_t> versions;
  size_t oldRangeBegin = first, rangeBegin = first;
  for (size_t index = first; index <= end; ++index) {
    size_t keptIndex = oldEnd;
    if (index < end) {
      versions.push_back(ops[index]->getVersion());
      auto found = oldIndex.find(versions.back());
      if (found == oldIndex.end())
        continue;
      keptIndex = found->second;
    }
    MLIRD_ASSERT(keptIndex >= oldRangeBegin,
                 "expected an edit to preserve the order of the unchanged ops");
    replaceUnitRange(chunk, body,
                     MutableArrayRef(body.units)
                         .slice(oldRangeBegin, keptIndex - oldRangeBegin),
                     ops.slice(rangeBegin, index - rangeBegin), units);
    if (index < end) {
      chunk.getWorklist().enqueueVerify(body.units[keptIndex].get());
      units.push_back(std::move(body.units[keptIndex]));
    }
    oldRangeBegin = keptIndex + 1;
    rangeBegin = index + 1;
  }
  replaceRange(body.units, first, oldEnd, std::move(units));
  replaceRange(body.versions, first, oldEnd, std::move(versions));
  MLIRD_ASSERT(body.units.size() == ops.size() &&
                   body.versions.size() == ops.size(),
               "expected one unit and one version for each op of the block");
  chunk.getWorklist().enqueueParse(body, first, end);
}

void splitUnit(IncrementalChunk &chunk, ParseUnit &unit) {
  MLIRD_ASSERT(!unit.splitState && !unit.op,
               "expected an unparsed unit that is not yet split");
  unit.splitState = std::make_unique<SplitUnitState>();
  unit.splitState->opName = chunk.internName(unit.syntax->getNameSpan());
  unit.splitState->isLarge = isLargeOp(*unit.syntax);
  if (unit.splitState->isLarge)
    unit.splitState->headerText = getHeaderText(chunk, *unit.syntax);
  syncRegions(chunk, unit);
}

void reparseAliasUsers(IncrementalChunk &chunk) {
  AliasTable &aliases = chunk.getAliases();
  aliases.revalidateEditedValue([&] { parseQueuedUnits(chunk); });
  while (InternedName name = aliases.takeInvalidatedName()) {
    for (ParseUnit *unit : aliases.getUsers(name)) {
      if (unit->isErased)
        continue;
      // A small enclosing op may now parse as one unit.
      while (unit->getParent()->body && !unit->getParent()->splitState->isLarge)
        unit = unit->getParent();
      if (unit->splitState && unit->splitState->isLarge)
        unregisterUnit(chunk, *unit);
      else
        resetUnit(chunk, *unit);
      unit->needsParse = true;
      chunk.getWorklist().enqueueParse(*unit->body, 0,
                                       unit->body->units.size());
    }
  }
}

} // namespace mlird::incremental
