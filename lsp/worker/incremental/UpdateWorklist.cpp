#include "lsp/worker/incremental/UpdateWorklist.h"

#include <algorithm>

namespace mlird::incremental {

void UpdateWorklist::enqueueParse(UnitBlock &body, size_t first, size_t end) {
  MLIRD_ASSERT(!body.isErased, "expected a live block");
  MLIRD_ASSERT(first <= end && end <= body.units.size(),
               "expected a range of the block's units");
  if (!std::exchange(body.isQueued, true)) {
    parseQueue.push_back(&body);
    body.firstPending = first;
    body.endPending = end;
  }
  body.firstPending = std::min(body.firstPending, first);
  body.endPending = std::max(body.endPending, end);
}

void UpdateWorklist::enqueueLink(ParseUnit *unit) {
  if (!unit || !unit->body || unit->needsResolve)
    return;
  unit->needsResolve = true;
  linkQueue.push_back(unit);
}

void UpdateWorklist::enqueueVerify(ParseUnit *unit) {
  for (; unit && unit->body && !unit->needsVerify; unit = unit->getParent()) {
    unit->needsVerify = true;
    verifyQueue.push_back(unit);
  }
}

void UpdateWorklist::enqueueDependents(ParseUnit &unit) {
  for (UnitBlock *body : unit.collectBlocks())
    for (const auto &child : body->units) {
      if (!child->isSelfContained || child->mayHaveSuppressedError)
        enqueueLink(child.get());
      if (child->splitState)
        enqueueDependents(*child);
    }
}

void UpdateWorklist::enqueueChangedScope(UnitScope &scope) {
  if (scope.newNames.empty() && !scope.hasNewEdges)
    changedScopes.push_back(&scope);
}

void UpdateWorklist::enqueueDeferredUnits() {
  for (ParseUnit *unit : std::exchange(deferredUnits, {})) {
    MLIRD_ASSERT(!unit->isErased, "expected retiring to cancel the deferral");
    enqueueLink(unit);
  }
}

void UpdateWorklist::drainParseQueue(
    llvm::function_ref<void(UnitBlock &)> parse) {
  // `parse` may append to `parseQueue`, which invalidates iterators.
  for (size_t index = 0; index < parseQueue.size(); ++index) {
    UnitBlock &body = *parseQueue[index];
    body.isQueued = false;
    if (!body.isErased)
      parse(body);
  }
  parseQueue.clear();
}

void UpdateWorklist::drainLinkQueue(
    llvm::function_ref<void(ParseUnit &)> link) {
  MLIRD_ASSERT(parseQueue.empty(), "expected parsing to precede linking");
  for (ParseUnit *unit : std::exchange(linkQueue, {})) {
    unit->needsResolve = false;
    if (!unit->isErased && unit->op)
      link(*unit);
  }
}

std::vector<ParseUnit *> UpdateWorklist::takeVerifyQueue() {
  MLIRD_ASSERT(linkQueue.empty(), "expected linking to precede verification");
  std::erase_if(verifyQueue, [](ParseUnit *unit) -> bool {
    MLIRD_ASSERT(unit->isErased || !unit->needsParse,
                 "expected a unit to be parsed before its verification");
    unit->needsVerify = false;
    return unit->isErased;
  });
  return std::exchange(verifyQueue, {});
}

void UpdateWorklist::finishUpdate() {
  MLIRD_ASSERT(parseQueue.empty() && linkQueue.empty() && verifyQueue.empty() &&
                   changedScopes.empty(),
               "expected no pending work at the end of an update");
  erasedNodes.clear();
}

} // namespace mlird::incremental
