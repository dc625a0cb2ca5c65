// ExpandOps.cpp - Applies the expansions until every op converts correctly.

#include "compiler/spirv/Expansions.h"
#include "compiler/spirv/ExpressionBuilder.h"
#include "compiler/spirv/Passes.h"
#include "compiler/spirv/TargetEnvironment.h"

#include "mlir/Dialect/Index/IR/IndexDialect.h"

#include <vector>

using namespace mlir;

namespace mlird::vulkan {
namespace {

struct Worklist final : OpBuilder::Listener {
  void add(Operation *op) {
    if (isa<arith::ArithDialect, math::MathDialect, index::IndexDialect>(
            op->getDialect()))
      ops.push_back(op);
  }
  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override {
    add(op);
  }

  std::vector<Operation *> ops;
};

// Before SPIR-V 1.4, a select of vectors needs a condition for each lane.
void broadcastCondition(ExpressionBuilder &builder, arith::SelectOp select) {
  auto type = dyn_cast<VectorType>(select.getType());
  if (type && !isa<VectorType>(select.getCondition().getType()))
    select.getConditionMutable().assign(builder.createFromLanes(
        type.clone(builder.getI1Type()),
        ExprValues(type.getNumElements(), builder.getOperand(0))));
}

} // namespace

void replaceWithWiderOp(ExpressionBuilder &builder, Operation *op,
                        function_ref<ExprValue(ExprValue)> widen,
                        function_ref<Type(Type)> widerType,
                        function_ref<ExprValue(ExprValue, Type)> narrow) {
  SmallVector<Value> operands;
  for (ExprValue operand : builder.wrapValues(op->getOperands()))
    operands.push_back(widen(operand));
  Operation *wide = builder.clone(*op);
  wide->setLoc(builder.getLoc());
  wide->setOperands(operands);
  // The overflow flags of the narrow op are not valid for the wide one.
  if (auto flagged = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(wide))
    wide->setAttr(flagged.getIntegerOverflowAttrName(),
                  builder.getAttr<arith::IntegerOverflowFlagsAttr>(
                      arith::IntegerOverflowFlags::none));
  ExprValues results;
  for (ExprValue result : builder.wrapValues(wide->getResults())) {
    Type type = result.getType();
    result.setType(widerType(type));
    results.push_back(result.getType() == type ? result : narrow(result, type));
  }
  builder.replaceWith(results);
}

bool hasFastMathFlags(Operation *op, arith::FastMathFlags flags) {
  auto flagged = dyn_cast<arith::ArithFastMathInterface>(op);
  return flagged && flagged.getFastMathFlagsAttr() &&
         bitEnumContainsAll(flagged.getFastMathFlagsAttr().getValue(), flags);
}

LogicalResult expandOps(ModuleOp module) {
  TargetEnvironment environment(module);
  Worklist worklist;
  module.walk([&](Operation *op) { worklist.add(op); });
  bool hasError = false;
  for (size_t next = 0; next < worklist.ops.size(); ++next) {
    Operation *op = worklist.ops[next];
    ExpressionBuilder builder(op, environment, &worklist);
    if (auto select = dyn_cast<arith::SelectOp>(op))
      broadcastCondition(builder, select);
    expandIntegerOp(builder, op);
    if (!builder.hasReplaced())
      expandFloatOp(builder, op);
    if (!builder.hasReplaced())
      hasError |= failed(expandMathFunction(builder, op));
  }
  return failure(hasError);
}

} // namespace mlird::vulkan
