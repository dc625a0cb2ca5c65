#include "compiler/hls/emitter/ExpressionInlining.h"

#include "compiler/lowering/ValueNameUtils.h"
#include "compiler/support/ir/SourceLocations.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlird::emithls;

namespace mlird::hls {
namespace {

/// The limit on cloned ops. If each expression uses the previous one twice, the
/// count doubles at each level.
constexpr size_t maxClonedOps = 500'000;

bool isStorage(Value value) {
  return isMutableScalar(value) || isa<ArrayType, PointerType>(value.getType());
}

Value getStorage(Value value) {
  return value.getDefiningOp<VariableOp>() ? value : nullptr;
}

/// Returns whether `op` only computes a scalar value.
bool isExpression(Operation *op) {
  return op->getNumResults() == 1 &&
         !isa<VariableOp, GetGlobalOp, StreamReadOp, CallOp>(op);
}

} // namespace

LogicalResult ExpressionInliningAnalysis::expandOperands(Operation *user) {
  OpBuilder builder(user);
  llvm::SmallDenseMap<Value, Value> values;
  for (OpOperand &operand : user->getOpOperands()) {
    auto expr = operand.get().getDefiningOp<ExprOp>();
    if (!expr)
      continue;
    bool isAssigned = isa<UpdateOp>(user) && operand.getOperandNumber() == 0;
    Value value = values.lookup(expr);
    if (!value) {
      // The body was expanded before its users, so its nested `expr` ops have
      // no uses.
      IRMapping mapping;
      bool mayReadStream = false;
      for (Operation &op : expr.getBody()->without_terminator())
        if (!isa<ExprOp>(op)) {
          builder.clone(op, mapping);
          mayReadStream |= isa<StreamReadOp, CallOp>(op);
          ++clonedOpCount;
        }
      value = mapping.lookupOrDefault(expr.getYielded());
      if (auto name = getSourceName(expr); name && value != expr.getYielded())
        value.setLoc(withValueName(value.getLoc(), *name));
      if (!mayReadStream && !isAssigned)
        values[expr] = value;
    }
    operand.set(value);
    if (isAssigned)
      markAssignmentTarget(value);
  }
  if (clonedOpCount > maxClonedOps)
    return emitError(user->getLoc(),
                     "can't emit C++: expanding each 'emithls.expr' at its "
                     "uses exceeds the limit of ")
           << maxClonedOps << " ops";
  return success();
}

void ExpressionInliningAnalysis::markAssignmentTarget(Value value) {
  while (isa_and_present<DataRangeOp, ArrayReadOp, PointerReadOp>(
      value.getDefiningOp())) {
    targets.insert(value.getDefiningOp());
    value = value.getDefiningOp()->getOperand(0);
  }
}

void ExpressionInliningAnalysis::collectWrites(Operation *op) {
  llvm::SmallDenseSet<Storage, 2> storages;
  if (isa<UpdateOp, FusedOp>(op)) {
    Value target = op->getOperand(0);
    while (isAssignmentTarget(target.getDefiningOp()))
      target = target.getDefiningOp()->getOperand(0);
    storages.insert(getStorage(target));
  } else if (isa<ArrayWriteOp, PointerWriteOp>(op)) {
    storages.insert(getStorage(op->getOperand(1)));
  } else if (isa<CallOp>(op)) {
    storages.insert(nullptr);
    for (Value argument : op->getOperands())
      if (isa<ArrayType>(argument.getType()))
        storages.insert(getStorage(argument));
  }
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      if (auto found = writtenStorage.find(&inner);
          found != writtenStorage.end())
        storages.insert_range(found->second);
  if (!storages.empty())
    writtenStorage[op] = std::move(storages);
}

void ExpressionInliningAnalysis::analyzeInlining(Block &block) {
  // Ops are numbered from the end, so a greater number is an earlier op.
  struct Statement {
    size_t number;
    /// Whether the C++ code evaluates the expression again in each loop
    /// iteration.
    bool isReevaluated;
  };
  DenseMap<Operation *, Statement> statementByOp;
  DenseMap<Storage, size_t> nextWrite;
  size_t number = 0;
  for (Operation &op : llvm::reverse(block)) {
    Statement statement{++number, false};
    if (isExpression(&op) && op.hasOneUse() &&
        op.user_begin()->getBlock() == &block) {
      OpOperand &use = *op.use_begin();
      Statement user = statementByOp.lookup(use.getOwner());
      user.isReevaluated |=
          isa<DynamicForOp>(use.getOwner()) && use.getOperandNumber() > 0;
      bool isStale = llvm::any_of(op.getOperands(), [&](Value operand) {
        return isStorage(operand) &&
               (user.isReevaluated ||
                nextWrite.lookup(getStorage(operand)) > user.number);
      });
      if (!isStale) {
        inlinableOps.insert(&op);
        statement = user;
      }
    }
    statementByOp[&op] = statement;
    if (auto found = writtenStorage.find(&op); found != writtenStorage.end())
      for (Storage storage : found->second)
        nextWrite[storage] = number;
  }
}

LogicalResult ExpressionInliningAnalysis::analyzeInlining(FuncOp function) {
  WalkResult result = function.walk(
      [&](Operation *op) -> WalkResult { return expandOperands(op); });
  if (result.wasInterrupted())
    return failure();
  function.walk([](ExprOp expr) { expr.erase(); });
  function.walk([&](Operation *op) { collectWrites(op); });
  function.walk([&](Block *block) { analyzeInlining(*block); });
  return success();
}

bool ExpressionInliningAnalysis::mayWrite(Operation *op, Value variable) const {
  auto found = writtenStorage.find(op);
  return found != writtenStorage.end() && found->second.contains(variable);
}

} // namespace mlird::hls
