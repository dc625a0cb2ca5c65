#include "compiler/hls/conversion/EmitHLSBuilder.h"

#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/support/ir/SourceLocations.h"

#include "llvm/ADT/APSInt.h"

#include <optional>

using namespace mlir;
using namespace mlird::emithls;

namespace mlird::hls {

EmitHLSBuilder::EmitHLSBuilder(FuncOp function)
    : ImplicitLocOpBuilder(function.getLoc(), function.getContext()),
      function(function) {
  setInsertionPointToEnd(function.getBody());
}

Value EmitHLSBuilder::getOrCreateConstant(TypedAttr literal) {
  if (VariableOp existing = constants.lookup(literal))
    return existing;
  InsertionGuard guard(*this);
  if (constants.empty())
    setInsertionPointToStart(function.getBody());
  else
    setInsertionPointAfter(constants.back().second);
  return constants[literal] = VariableOp::create(*this, literal);
}

Value EmitHLSBuilder::getOrCreateConstant(Type type, int64_t number) {
  if (isa<FloatType>(type))
    return getOrCreateConstant(getFloatAttr(type, double(number)));
  return getOrCreateConstant(getIntegerAttr(
      type,
      APInt(64, number, /*isSigned=*/true).sextOrTrunc(getIntegerWidth(type))));
}

void EmitHLSBuilder::eraseUnusedConstants() {
  for (VariableOp constant : llvm::make_second_range(constants))
    if (constant->use_empty())
      constant.erase();
  constants.clear();
}

Value EmitHLSBuilder::createCompare(Predicate predicate, Value lhs, Value rhs) {
  return CmpOp::create(*this, getI1Type(), predicate, lhs, rhs);
}

Value EmitHLSBuilder::createCompare(Predicate predicate, Value lhs,
                                    int64_t rhs) {
  return createCompare(predicate, lhs, getOrCreateConstant(lhs.getType(), rhs));
}

Value EmitHLSBuilder::createSelect(Value condition, Value ifTrue,
                                   Value ifFalse) {
  return SelectOp::create(*this, ifTrue.getType(), condition, ifTrue, ifFalse);
}

Value EmitHLSBuilder::createNot(Value condition) {
  return createBinaryOp<XorOp>(condition, 1);
}

Value EmitHLSBuilder::createMathCall(StringRef name, ValueRange inputs) {
  return MathOp::create(*this, inputs.front().getType(), name, inputs);
}

Value EmitHLSBuilder::createMathPredicate(StringRef name, ValueRange inputs) {
  return MathOp::create(*this, getI1Type(), name, inputs);
}

Value EmitHLSBuilder::createCast(Value value, Type type) {
  if (value.getType() == type)
    return value;
  auto number = dyn_cast_if_present<IntegerAttr>(getConstantAttr(value));
  if (!number || !type.isIntOrIndex())
    return CastOp::create(*this, type, value);
  APSInt bits(number.getValue(), value.getType().isUnsignedInteger());
  return getOrCreateConstant(
      getIntegerAttr(type, bits.extOrTrunc(getIntegerWidth(type))));
}

Value EmitHLSBuilder::castToUnsigned(Value value) {
  return createCast(value, getIntegerType(getIntegerWidth(value.getType()),
                                          /*isSigned=*/false));
}

Value EmitHLSBuilder::createVariable(StringRef name, Value init) {
  return VariableOp::create(*this, withValueName(getLoc(), name),
                            init.getType(), init);
}

void EmitHLSBuilder::createAssignment(Value variable, Value value) {
  UpdateOp::create(*this, variable, value);
}

Value EmitHLSBuilder::createSnapshot(Value variable) {
  Location location = getLoc();
  if (std::optional<StringRef> name = getSourceName(variable))
    location = withValueName(location, "old_" + *name);
  return VariableOp::create(*this, location, variable.getType(), variable,
                            Attribute(), true);
}

void EmitHLSBuilder::createBitLoop(Value value,
                                   function_ref<void(Value, Value)> body) {
  auto loop = ForOp::create(*this, 0, getIntegerWidth(value.getType()));
  Value position = loop.getInductionVariable();
  position.setLoc(withValueName(getLoc(), "bit"));
  InsertionGuard guard(*this);
  setInsertionPointToEnd(loop.getBody());
  UnrollOp::create(*this, IntegerAttr());
  Value shifted =
      createBinaryOp<ShrOp>(value, createCast(position, value.getType()));
  body(position, createCast(shifted, getI1Type()));
}

} // namespace mlird::hls
