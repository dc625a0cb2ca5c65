#include "compiler/transforms/LoopDistribution.h"

#include "compiler/analysis/LoopForms.h"
#include "compiler/analysis/LoopInvariantAnalysis.h"
#include "compiler/analysis/MemoryEffects.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/transforms/CountedLoopUtils.h"
#include "compiler/transforms/LoopPragmaUtils.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"

#include <algorithm>
#include <iterator>

using namespace mlir;

namespace mlird {
namespace {

/// Limits the pairs of segments whose dependences are analyzed.
constexpr size_t maxSegmentCount = 16;

/// Returns the ops of `block` that `ops` use, transitively, in program order.
/// `ops` must be in another block.
SmallVector<Operation *> collectOperandOps(ArrayRef<Operation *> ops,
                                           Block *block) {
  SetVector<Operation *> found;
  auto addOperands = [&](Operation *user) {
    for (Value operand : user->getOperands())
      if (Operation *op = operand.getDefiningOp();
          op && op->getBlock() == block)
        found.insert(op);
  };
  for (Operation *op : ops)
    op->walk(addOperands);
  for (size_t next = 0; next < found.size(); ++next)
    addOperands(found[next]);
  SmallVector<Operation *> sorted(found.begin(), found.end());
  llvm::sort(sorted,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  return sorted;
}

/// Moves `ops`, the last ops in the body of `loop`, into a new loop directly
/// after it.
void splitLoop(RewriterBase &rewriter, const CountedLoop &loop,
               ArrayRef<Operation *> ops) {
  Block *oldBody = loop.getBody();
  Value oldIndex = loop.getInductionVar();
  rewriter.setInsertionPointAfter(loop.getOp());
  Operation *newLoop = rewriter.cloneWithoutRegions(*loop.getOp());
  Block *newBody = rewriter.createBlock(&newLoop->getRegion(0), {},
                                        oldIndex.getType(), oldIndex.getLoc());
  for (Operation &op : loop.getBodyOps())
    if (isLoopPragma(&op))
      rewriter.clone(op);
  for (Operation *op : ops)
    rewriter.moveOpBefore(op, newBody, newBody->end());
  if (loop.getBodyOps().end() != oldBody->end())
    rewriter.clone(oldBody->back());

  auto replaceInNewLoop = [&](ValueRange from, ValueRange to) {
    rewriter.replaceUsesWithIf(from, to, [&](OpOperand &use) {
      return newLoop->isAncestor(use.getOwner());
    });
  };
  SmallVector<Operation *> operandOps = collectOperandOps(ops, oldBody);
  rewriter.setInsertionPoint(ops.front());
  for (Operation *op : operandOps)
    rewriter.clone(*op);
  Operation *clone = ops.front();
  for (Operation *op : llvm::reverse(operandOps)) {
    clone = clone->getPrevNode();
    replaceInNewLoop(op->getResults(), clone->getResults());
    if (op->use_empty())
      rewriter.eraseOp(op);
  }
  replaceInNewLoop(oldIndex, newBody->getArguments());
}

} // namespace

LoopDistribution::LoopDistribution(const Selection &selection)
    : selection(selection), loop(*CountedLoop::get(selection.op)) {
  createSegments();
  if (segments.size() > 1)
    legality = checkLegality();
}

/// Divides the body before and after each inner loop that is a statement, or
/// after each statement if there is no such loop.
void LoopDistribution::createSegments() {
  SmallVector<Operation *> statements;
  for (Operation &op : loop.getBodyOps())
    if (!emithls::isPragma(&op) && !isReadOnly(&op, *selection.resolver))
      statements.push_back(&op);
  bool hasInnerLoop = llvm::any_of(statements, isModeledLoop);
  segments.emplace_back();
  ArrayRef<Operation *> remaining = statements;
  for (Operation &op : loop.getBodyOps()) {
    if (isLoopPragma(&op))
      continue;
    segments.back().ops.push_back(&op);
    segmentIndices[&op] = segments.size() - 1;
    if (remaining.empty() || remaining.front() != &op)
      continue;
    segments.back().statements.push_back(&op);
    remaining = remaining.drop_front();
    if (!remaining.empty() && segments.size() < maxSegmentCount &&
        (!hasInnerLoop || isModeledLoop(&op) ||
         isModeledLoop(remaining.front())))
      segments.emplace_back();
  }
}

LegalityResult LoopDistribution::checkLegality() {
  Operation *op = loop.getOp();
  if (LegalityResult result = checkRestructuringLegality(op); !result)
    return result;
  if (op->getNumResults() > 0)
    return LegalityResult::illegal("the loop has the result " +
                                   selection.name(op->getResult(0)));
  if (!isGuaranteedToContinue(op, *selection.resolver))
    return LegalityResult::illegal(
        "the loop may stop the program, or access unknown memory");

  DependenceAnalysis dependences(op, *selection.resolver);
  for (Segment &segment : segments) {
    std::vector<MemoryAccess> accesses;
    for (Operation *member : segment.ops)
      llvm::append_range(accesses,
                         collectMemoryAccesses(member, *selection.resolver));
    for (const MemoryAccess &access : accesses)
      if (access.kind == MemoryAccess::Kind::Dequeue ||
          access.kind == MemoryAccess::Kind::Enqueue)
        return LegalityResult::illegal(
            "reordering the accesses to the stream " +
            selection.name(access.memory) + " may cause a deadlock");
    segment.earlierAccesses = dependences.groupAccesses(accesses, 0);
    segment.laterAccesses = dependences.groupAccesses(accesses, 1);
  }
  mergeByMemoryDependences(dependences);
  mergeByValueUses(dependences);
  return getLoopCount() > 1 ? LegalityResult::legal()
                            : LegalityResult::illegal(segments[1].mergeReason);
}

/// Keeps the segments from `first` to `last` in one loop, because of `reason`.
void LoopDistribution::mergeSegments(size_t first, size_t last,
                                     const std::string &reason) {
  for (size_t index = first + 1; index <= last; ++index)
    if (segments[index].startsLoop())
      segments[index].mergeReason = reason;
}

/// Merges two segments if the first depends on an earlier iteration of the
/// second.
void LoopDistribution::mergeByMemoryDependences(
    DependenceAnalysis &dependences) {
  Constraints order = {dependences.getInductionVar(loop, 1) -
                       dependences.getInductionVar(loop, 0) - 1};
  for (size_t first = 0; first < segments.size(); ++first)
    for (size_t last = segments.size() - 1; last > first; --last)
      if (auto found = dependences.findDependence(
              segments[last].earlierAccesses, segments[first].laterAccesses,
              order)) {
        mergeSegments(first, last,
                      found->formatReason(
                          selection.name,
                          "may be used by an earlier statement at a later " +
                              selection.name(loop.getInductionVar())));
        break;
      }
}

/// Merges the segments between each op that cannot be cloned and its last user.
void LoopDistribution::mergeByValueUses(DependenceAnalysis &dependences) {
  // For each op, the last segment that contains it or a clone of it.
  DenseMap<Operation *, size_t> lastSegments;
  for (size_t index = segments.size(); index-- > 0;)
    for (Operation *op : llvm::reverse(segments[index].ops)) {
      size_t lastUser = index;
      for (Operation *user : op->getUsers())
        lastUser = std::max(
            lastUser,
            lastSegments.lookup(loop.getBody()->findAncestorOpInBlock(*user)));
      lastSegments[op] = lastUser;
      if (lastUser == index || canClone(op, lastUser, dependences))
        continue;
      lastSegments[op] = index;
      mergeSegments(index, lastUser,
                    "a later statement uses " +
                        selection.name(op->getResult(0)) +
                        ", which cannot be recomputed");
    }
}

/// Returns true if a clone of `op` has the same results at the start of any
/// segment up to `lastUser`, also in a separate loop.
bool LoopDistribution::canClone(Operation *op, size_t lastUser,
                                DependenceAnalysis &dependences) const {
  if (op->getNumRegions() > 0 || !isReadOnly(op, *selection.resolver) ||
      llvm::any_of(op->getResults(), isReadAtUse))
    return false;
  DependenceAnalysis::AccessGroups reads = dependences.groupAccesses(
      collectMemoryAccesses(op, *selection.resolver), 0);
  LinearExpr distance = dependences.getInductionVar(loop, 1) -
                        dependences.getInductionVar(loop, 0);
  for (auto [index, segment] : llvm::enumerate(segments)) {
    auto isWritten = [&](const Constraints &order) {
      return dependences.findDependence(reads, segment.laterAccesses, order)
          .has_value();
    };
    bool isPassed = segmentIndices.lookup(op) <= index && index < lastUser;
    if (isPassed ? isWritten({})
                 : isWritten({distance - 1}) ||
                       isWritten({LinearExpr(-1) - distance}))
      return false;
  }
  return true;
}

size_t LoopDistribution::getLoopCount() const {
  return llvm::count_if(
      segments, [](const Segment &segment) { return segment.startsLoop(); });
}

bool LoopDistribution::createsPerfectNest() const {
  if (!legality)
    return false;
  for (auto [index, segment] : llvm::enumerate(segments))
    if (segment.startsLoop() && segment.statements.size() == 1 &&
        segment.statements.front()->getName() == loop.getOp()->getName() &&
        (index + 1 == segments.size() || segments[index + 1].startsLoop()))
      return true;
  return false;
}

void LoopDistribution::apply(RewriterBase &rewriter) const {
  // Split from the end. A split may erase ops of the earlier segments, so a
  // segment is located by the statement that precedes it.
  for (size_t index = segments.size() - 1; index > 0; --index) {
    if (!segments[index].startsLoop())
      continue;
    SmallVector<Operation *> ops;
    Operation *previous = segments[index - 1].statements.back();
    for (Operation &op : llvm::make_range(std::next(previous->getIterator()),
                                          loop.getBodyOps().end()))
      if (!isLoopPragma(&op))
        ops.push_back(&op);
    splitLoop(rewriter, loop, ops);
  }
}

} // namespace mlird
