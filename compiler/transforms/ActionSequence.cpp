#include "compiler/transforms/ActionSequence.h"

#include "compiler/support/Assert.h"

#include <utility>

using namespace mlir;

namespace mlird {
namespace {

/// Applies `step` with the remaining members of `selection`.
llvm::Error applyActionStep(const ActionStep &step, OpHandleTable &handles,
                            Selection selection) {
  for (const auto &[name, value] : step.arguments)
    if (!step.action->findParameter(name))
      return llvm::createStringError("the action has no parameter '" + name +
                                     "'");
  selection.arguments = step.arguments;
  if (llvm::Error error = handles.resolveHandle(step.op).moveInto(selection.op))
    return error;
  selection.last = nullptr;
  if (step.lastOp) {
    if (llvm::Error error =
            handles.resolveHandle(*step.lastOp).moveInto(selection.last))
      return error;
    if (!selection.op->getBlock() ||
        selection.last->getBlock() != selection.op->getBlock() ||
        selection.last->isBeforeInBlock(selection.op))
      return llvm::createStringError(
          "'op' and 'lastOp' do not delimit a range in one block");
  }

  ActionPlan plan = planAction(*step.action, selection);
  if (plan.getLegality().isIllegal())
    return llvm::createStringError(plan.getLegality().getReason());
  if (!plan)
    return llvm::createStringError("the action is not applicable to '" +
                                   selection.op->getName().getStringRef() +
                                   "'");
  Operation *function =
      selection.op->getParentWithTrait<OpTrait::IsIsolatedFromAbove>();
  IRRewriter rewriter(selection.op, &handles);
  plan.apply(rewriter);
  selection.resolver->invalidate(function);
  return llvm::Error::success();
}

} // namespace

OpHandle OpHandleTable::createHandle(Operation *op) {
  MLIRD_ASSERT(op, "'op' must not be null");
  unsigned index = entries.size();
  entries.push_back({op, {}});
  indicesByOp[op].push_back(index);
  return OpHandle(index);
}

llvm::Expected<Operation *>
OpHandleTable::resolveHandle(OpHandle handle) const {
  unsigned index = std::to_underlying(handle);
  MLIRD_ASSERT(index < entries.size(), "'handle' must belong to this table");
  const Entry &entry = entries[index];
  if (!entry.op)
    return llvm::createStringError("handle " + Twine(index) +
                                   " is invalid: " + entry.invalidationReason);
  return entry.op;
}

OpHandleTable OpHandleTable::mapToClone(const IRMapping &mapping) const {
  OpHandleTable table;
  for (const Entry &entry : entries) {
    if (!entry.op)
      table.entries.push_back(entry);
    else if (Operation *clone = mapping.lookupOrNull(entry.op))
      table.createHandle(clone);
    else
      table.entries.push_back(
          {nullptr, ("its op '" + entry.op->getName().getStringRef() +
                     "' was not cloned")
                        .str()});
  }
  return table;
}

void OpHandleTable::notifyOperationErased(Operation *op) {
  updateHandles(op, nullptr);
  ForwardingListener::notifyOperationErased(op);
}

void OpHandleTable::notifyOperationReplaced(Operation *op,
                                            Operation *replacement) {
  updateHandles(op, replacement);
  ForwardingListener::notifyOperationReplaced(op, replacement);
}

void OpHandleTable::notifyOperationReplaced(Operation *op, ValueRange values) {
  Operation *replacement =
      values.empty() ? nullptr : values.front().getDefiningOp();
  if (replacement && replacement->getName() == op->getName() &&
      llvm::all_of(values, [&](Value value) {
        return value.getDefiningOp() == replacement;
      }))
    updateHandles(op, replacement);
  ForwardingListener::notifyOperationReplaced(op, values);
}

void OpHandleTable::updateHandles(Operation *op, Operation *replacement) {
  SmallVector<unsigned, 1> indices = indicesByOp.lookup(op);
  indicesByOp.erase(op);
  for (unsigned index : indices) {
    entries[index].op = replacement;
    if (replacement)
      indicesByOp[replacement].push_back(index);
    else
      entries[index].invalidationReason =
          ("its op '" + op->getName().getStringRef() + "' was erased").str();
  }
}

llvm::Error applyActionSequence(ArrayRef<ActionStep> steps,
                                OpHandleTable &handles,
                                const Selection &context) {
  for (auto [index, step] : llvm::enumerate(steps)) {
    MLIRD_ASSERT(step.action, "each step must have an action");
    if (llvm::Error error = applyActionStep(step, handles, context))
      return llvm::createStringError("step " + Twine(index) + " (" +
                                     step.action->getId() +
                                     "): " + llvm::toString(std::move(error)));
  }
  return llvm::Error::success();
}

} // namespace mlird
