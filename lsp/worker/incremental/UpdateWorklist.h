// UpdateWorklist.h - The pending work of an incremental update of one chunk.
//
// The queues are drained in the order parse, link, verify. Each holds an entry
// at most once.

#pragma once

#include "compiler/support/Assert.h"
#include "lsp/worker/incremental/ParseUnit.h"

#include <memory>
#include <utility>
#include <vector>

namespace mlird::incremental {

class UpdateWorklist {
public:
  /// Enqueues the units of `body` with an index in [`first`, `end`).
  void enqueueParse(UnitBlock &body, size_t first, size_t end);
  /// Enqueues `unit` for name resolution. Ignores null and the root.
  void enqueueLink(ParseUnit *unit);
  /// Enqueues `unit` and its ancestors. Ignores null and the root.
  void enqueueVerify(ParseUnit *unit);
  /// Enqueues the units in `unit` whose validity may depend on its header.
  void enqueueDependents(ParseUnit &unit);
  /// Enqueues `scope`, which is about to record a new name or new CFG edges.
  void enqueueChangedScope(UnitScope &scope);

  /// Makes the next update link and verify `unit`, wherever its edit is.
  void deferUnit(ParseUnit &unit) { deferredUnits.insert(&unit); }
  void cancelDeferredUnit(ParseUnit &unit) { deferredUnits.erase(&unit); }
  void enqueueDeferredUnits();

  /// Calls `parse` on each queued block, including those that it enqueues.
  void drainParseQueue(llvm::function_ref<void(UnitBlock &)> parse);
  /// Calls `link` on each queued unit that has an op.
  void drainLinkQueue(llvm::function_ref<void(ParseUnit &)> link);
  /// Empties the verify queue, and returns its units that are not erased.
  std::vector<ParseUnit *> takeVerifyQueue();
  size_t getVerifyQueueSize() const { return verifyQueue.size(); }
  llvm::ArrayRef<UnitScope *> getChangedScopes() const { return changedScopes; }
  std::vector<UnitScope *> takeChangedScopes() {
    return std::exchange(changedScopes, {});
  }

  /// Owns `node` until `finishUpdate`, because a queue may still point to it.
  void deferDeletion(std::shared_ptr<void> node) {
    erasedNodes.push_back(std::move(node));
  }
  /// Deletes the nodes passed to `deferDeletion`. All queues must be empty.
  void finishUpdate();

private:
  std::vector<UnitBlock *> parseQueue;
  std::vector<ParseUnit *> linkQueue, verifyQueue;
  std::vector<UnitScope *> changedScopes;
  llvm::DenseSet<ParseUnit *> deferredUnits;
  std::vector<std::shared_ptr<void>> erasedNodes;
};

} // namespace mlird::incremental
