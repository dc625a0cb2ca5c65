#include "compiler/hls/analysis/HLSUtils.h"

#include "mlir/IR/Matchers.h"

#include <algorithm>

using namespace mlir;

namespace mlird::hls {

bool isHlsLoop(Operation *op) {
  return isa<emithls::ForOp, emithls::DynamicForOp, emithls::WhileOp>(op);
}

std::optional<int64_t> getConstantInt(Value value) {
  IntegerAttr literal;
  if (auto variable = value.getDefiningOp<emithls::VariableOp>();
      variable && variable.getIsConst())
    literal = dyn_cast_if_present<IntegerAttr>(variable.getInitNumberAttr());
  else
    matchPattern(value, m_Constant(&literal));
  if (!literal)
    return std::nullopt;
  bool isUnsigned =
      value.getType().isUnsignedInteger() || value.getType().isInteger(1);
  APInt number = literal.getValue();
  return (isUnsigned ? number.zext(number.getBitWidth() + 1) : number)
      .trySExtValue();
}

std::optional<emithls::LoopBounds> getConstantBounds(Operation *loop) {
  if (auto counted = dyn_cast<emithls::ForOp>(loop))
    return counted.getBounds();
  auto dynamic = dyn_cast<emithls::DynamicForOp>(loop);
  if (!dynamic)
    return std::nullopt;
  std::optional<int64_t> lower = getConstantInt(dynamic.getLowerBound()),
                         upper = getConstantInt(dynamic.getUpperBound()),
                         step = getConstantInt(dynamic.getStep());
  if (!lower || !upper || step.value_or(0) <= 0)
    return std::nullopt;
  return emithls::LoopBounds{*lower, std::max(*lower, *upper), *step};
}

bool isTopLevelPort(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  return argument &&
         isa<FunctionOpInterface>(argument.getOwner()->getParentOp()) &&
         !argument.getOwner()->getOps<emithls::TopInterfaceOp>().empty();
}

} // namespace mlird::hls
