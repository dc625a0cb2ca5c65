// FuseOperator.cpp - Rewrites updates of a variable into compound assignments.
//
//   Before:  v = v + x        After:  v += x
//
// The value that was last stored in a variable is treated as that variable. `v
// = x - v` has no compound form.

#include "compiler/analysis/MemoryEffects.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/hls/transforms/Passes.h"

#include <array>
#include <optional>
#include <utility>

using namespace mlir;
using namespace mlird::emithls;

namespace mlird::hls {
namespace {

/// A value and, if it is mutable, its version. Equal pairs denote equal
/// numbers.
using VersionedValue = std::pair<Value, unsigned>;

std::optional<FusedKind> getFusedKind(Operation *op) {
  if (!isa_and_present<AddOp, SubOp, MulOp>(op))
    return std::nullopt;
  return isa<AddOp>(op)   ? FusedKind::add
         : isa<SubOp>(op) ? FusedKind::sub
                          : FusedKind::mul;
}

/// Tracks the values of the variables through one block, and fuses their
/// updates.
class OperatorFuser {
public:
  void run(Block &block) {
    for (Operation &op : llvm::make_early_inc_range(block)) {
      if (getFusedKind(&op))
        operandVersions[&op] = {getVersionedValue(op.getOperand(0)),
                                getVersionedValue(op.getOperand(1))};
      auto update = dyn_cast<UpdateOp>(op);
      if (update && update->getNumOperands() == 2 &&
          isMutableScalar(update.getTarget()) &&
          update.getTarget().getDefiningOp<VariableOp>())
        visitUpdate(update);
      else
        invalidateWrittenVariables(&op);
    }
    for (Value unused : replaced)
      eraseIfDead(unused);
  }

private:
  VersionedValue getVersionedValue(Value value) {
    if (isStable(value))
      return {value, 0};
    if (value.getDefiningOp<ExprOp>())
      return {value, version};
    return currentValues.try_emplace(value, value, version).first->second;
  }

  void invalidateWrittenVariables(Operation *op) {
    for (const MemoryAccess &access : collectMemoryAccesses(op)) {
      if (!access.writes)
        continue;
      ++version;
      if (access.memory)
        currentValues.erase(access.memory);
      else
        currentValues.clear();
    }
  }

  /// Returns a value that currently equals `content`, the earlier version of
  /// the operand `value`, or null.
  Value findCurrentSource(Value value, VersionedValue content) {
    Value variable = variablesByValue.lookup(content);
    if (variable && isStable(value) && !getConstantAttr(value) &&
        getVersionedValue(variable) == content)
      return variable;
    return getVersionedValue(value) == content ? value : nullptr;
  }

  /// Returns the operator and the operand with which `update` combines its
  /// target, if it is a compound assignment.
  std::optional<std::pair<FusedKind, Value>>
  matchCompoundAssignment(UpdateOp update) {
    auto expr = update.getSource().getDefiningOp<ExprOp>();
    Operation *op =
        (expr ? expr.getYielded() : update.getSource()).getDefiningOp();
    std::optional<FusedKind> kind = getFusedKind(op);
    bool isEvaluatedHere = kind && expr && op->getParentOp() == expr;
    if (!kind ||
        (isEvaluatedHere ? !expr->hasOneUse() || mayWriteBetween(op, nullptr)
                         : !operandVersions.contains(op)))
      return std::nullopt;
    for (unsigned targetIndex = 0;
         targetIndex < (kind == FusedKind::sub ? 1 : 2); ++targetIndex) {
      Value other = op->getOperand(1 - targetIndex);
      if (isEvaluatedHere &&
          op->getOperand(targetIndex) == update.getTarget()) {
        expr.getBody()->getTerminator()->setOperand(0, other);
        eraseIfDead(op->getResult(0));
        bool isSingleOp = llvm::hasSingleElement(*expr.getBody());
        return {{*kind, isSingleOp ? other : expr}};
      }
      if (!expr && operandVersions[op][targetIndex] ==
                       getVersionedValue(update.getTarget()))
        if (Value source =
                findCurrentSource(other, operandVersions[op][1 - targetIndex]))
          return {{*kind, source}};
    }
    return std::nullopt;
  }

  void visitUpdate(UpdateOp update) {
    Value target = update.getTarget(), source = update.getSource();
    VersionedValue stored = getVersionedValue(source);
    auto fusion = matchCompoundAssignment(update);
    invalidateWrittenVariables(update);
    currentValues[target] = stored;
    variablesByValue[stored] = target;
    if (!fusion)
      return;
    OpBuilder builder(update);
    FusedOp::create(builder, update.getLoc(), fusion->first, target,
                    fusion->second);
    update.erase();
    if (source.use_empty())
      replaced.insert(source);
  }

  unsigned version = 1;
  DenseMap<Value, VersionedValue> currentValues;
  DenseMap<VersionedValue, Value> variablesByValue;
  DenseMap<Operation *, std::array<VersionedValue, 2>> operandVersions;
  SetVector<Value> replaced;
};

} // namespace

void fuseOperators(FuncOp function) {
  function.walk([](Block *block) { OperatorFuser().run(*block); });
}

} // namespace mlird::hls
