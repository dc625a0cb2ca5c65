#include "compiler/transforms/ActionDriver.h"

using namespace mlir;

namespace mlird {
namespace {

/// The ops that a traversal has not visited yet.
class Worklist final : public RewriterBase::ForwardingListener {
public:
  Worklist(TraversalOrder traversal, RewriterBase::Listener *next)
      : ForwardingListener(next),
        dropsChanged(traversal == TraversalOrder::OuterFirst) {}

  void notifyOperationErased(Operation *op) override {
    ops.erase(op);
    ForwardingListener::notifyOperationErased(op);
  }
  void notifyOperationModified(Operation *op) override {
    if (dropsChanged)
      ops.erase(op);
    ForwardingListener::notifyOperationModified(op);
  }
  void notifyOperationInserted(Operation *op,
                               OpBuilder::InsertPoint previous) override {
    // A new op may have the address of an erased one.
    if (!previous.isSet())
      ops.erase(op);
    ForwardingListener::notifyOperationInserted(op, previous);
  }

  DenseSet<Operation *> ops;

private:
  bool dropsChanged;
};

} // namespace

ActionDriverResult applyEverywhere(const Action &action, const Selection &scope,
                                   RewriterBase::Listener *listener) {
  TraversalOrder traversal = action.getTraversalOrder();
  Worklist worklist(traversal, listener);
  IRRewriter rewriter(scope.op->getContext(), &worklist);
  ActionDriverResult result;
  unsigned appliedBefore = 0;
  do {
    appliedBefore = result.applicationCount;
    result.failures.clear();
    std::vector<Operation *> order;
    auto addOp = [&](Operation *op) {
      if (op != scope.op)
        order.push_back(op);
    };
    if (traversal == TraversalOrder::InnerFirst)
      scope.op->walk(addOp);
    else
      scope.op->walk<WalkOrder::PreOrder>(addOp);
    worklist.ops = {order.begin(), order.end()};

    Selection selection = scope;
    for (Operation *op : order)
      while (worklist.ops.contains(op)) {
        selection.op = op;
        ActionPlan plan = planAction(action, selection);
        if (plan.getLegality().isIllegal())
          result.failures.push_back(
              {op->getLoc(), plan.getLegality().getReason()});
        if (!plan || traversal != TraversalOrder::UntilFixedPoint)
          worklist.ops.erase(op);
        if (!plan)
          break;
        Operation *function =
            op->getParentWithTrait<OpTrait::IsIsolatedFromAbove>();
        rewriter.setInsertionPoint(op);
        plan.apply(rewriter);
        selection.resolver->invalidate(function);
        ++result.applicationCount;
      }
  } while (traversal == TraversalOrder::UntilFixedPoint &&
           result.applicationCount > appliedBefore);
  return result;
}

} // namespace mlird
