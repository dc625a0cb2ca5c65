// FoldExpression.cpp - Moves the arithmetic of a compare to its constant side.
//
// Before:  30 - %i >= 0        After:  %i <= 30
//
// An ordering is rewritten only where the arithmetic provably doesn't wrap.

#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/hls/analysis/Interval.h"
#include "compiler/hls/conversion/EmitHLSBuilder.h"
#include "compiler/hls/transforms/Passes.h"

#include <optional>
#include <string>

using namespace mlir;
using namespace mlird::emithls;

namespace mlird::hls {
namespace {

/// The expression `sign * value + offset`, modulo the range of its type.
struct SignedOffsetExpr {
  Value value;
  int sign = 1;
  Integer offset{0};
};

Integer convertToInteger(const APInt &bits, Type type) {
  unsigned width = bits.getBitWidth() + 1;
  return Integer(type.isUnsignedInteger() ? bits.zext(width)
                                          : bits.sext(width));
}

std::optional<Integer> getConstantInteger(Value value) {
  auto literal = dyn_cast_if_present<IntegerAttr>(getConstantAttr(value));
  return literal ? std::optional(
                       convertToInteger(literal.getValue(), value.getType()))
                 : std::nullopt;
}

/// Folds the op that defines `expr.value` into `expr`, if it has a constant
/// operand and `compare` may use its other operand. Returns true on success.
bool peelConstantOperand(SignedOffsetExpr &expr, Operation *compare) {
  Operation *op = expr.value.getDefiningOp();
  if (!isa_and_present<AddOp, SubOp, MulOp, NegOp>(op))
    return false;
  Value inner = op->getOperand(0);
  int sign = -1;
  Integer offset(0);
  if (!isa<NegOp>(op)) {
    bool isReversed = !getConstantInteger(op->getOperand(1));
    std::optional<Integer> number =
        getConstantInteger(op->getOperand(!isReversed));
    inner = op->getOperand(isReversed);
    if (!number || (isa<MulOp>(op) && abs(*number) != 1))
      return false;
    sign = (isa<MulOp>(op) && *number < 0) || (isa<SubOp>(op) && isReversed)
               ? -1
               : 1;
    if (!isa<MulOp>(op))
      offset = isa<SubOp>(op) && !isReversed ? -*number : *number;
  }
  if (!isUnchangedBetween(inner, op, compare))
    return false;
  expr = {inner, expr.sign * sign, expr.offset + offset * expr.sign};
  return true;
}

Predicate getSwappedPredicate(Predicate predicate) {
  using enum Predicate;
  constexpr Predicate swapped[] = {eq, ne, gt, ge, lt, le};
  return swapped[static_cast<unsigned>(predicate)];
}

template <typename Number>
bool evaluatePredicate(Predicate predicate, const Number &a, const Number &b) {
  bool results[] = {a == b, a != b, a<b, a <= b, a> b, a >= b};
  return results[static_cast<unsigned>(predicate)];
}

std::optional<bool> evaluateConstantCompare(CmpOp compare) {
  auto x = dyn_cast_if_present<FloatAttr>(getConstantAttr(compare.getLhs()));
  auto y = dyn_cast_if_present<FloatAttr>(getConstantAttr(compare.getRhs()));
  if (x && y)
    return evaluatePredicate(compare.getPredicate(), x.getValue(),
                             y.getValue());
  std::optional<Integer> a = getConstantInteger(compare.getLhs()),
                         b = getConstantInteger(compare.getRhs());
  if (a && b)
    return evaluatePredicate(compare.getPredicate(), *a, *b);
  return std::nullopt;
}

Interval getInterval(Value value) {
  Type type = value.getType();
  llvm::ConstantRange range =
      isStable(value) ? ValueRangeAnalysis().getRange(value)
                      : llvm::ConstantRange::getFull(getIntegerWidth(type));
  if (type.isUnsignedInteger())
    return {convertToInteger(range.getUnsignedMin(), type),
            convertToInteger(range.getUnsignedMax(), type)};
  return {convertToInteger(range.getSignedMin(), type),
          convertToInteger(range.getSignedMax(), type)};
}

Value createIntegerConstant(EmitHLSBuilder &builder, Type type,
                            const Integer &number) {
  std::string digits;
  llvm::raw_string_ostream(digits) << number;
  unsigned width = getIntegerWidth(type);
  return builder.getOrCreateConstant(
      builder.getIntegerAttr(type, APInt(width + 1, digits, 10).trunc(width)));
}

void foldCompare(EmitHLSBuilder &builder, CmpOp compare) {
  Type type = compare.getLhs().getType();
  // C++ orders `bool` differently from a signed 1-bit integer.
  if (getIntegerWidth(type) == 1)
    return;
  if (std::optional<bool> result = evaluateConstantCompare(compare)) {
    compare.replaceAllUsesWith(
        builder.getOrCreateConstant(compare.getType(), *result));
    return compare.erase();
  }
  bool isReversed = !getConstantInteger(compare.getRhs());
  std::optional<Integer> limit =
      getConstantInteger(compare->getOperand(!isReversed));
  Value operand = compare->getOperand(isReversed);
  SignedOffsetExpr expr{operand};
  while (limit && peelConstantOperand(expr, compare)) {
  }
  if (expr.value == operand)
    return;

  Predicate predicate = compare.getPredicate();
  Interval typeRange =
      Interval::getForType(getIntegerWidth(type), !type.isUnsignedInteger());
  Integer moved = (*limit - expr.offset) * expr.sign;
  if (predicate == Predicate::eq || predicate == Predicate::ne)
    moved = typeRange.wrap(moved);
  else if (Integer sign(expr.sign);
           !typeRange.contains(getInterval(expr.value) * Interval{sign, sign} +
                               Interval{expr.offset, expr.offset}) ||
           !typeRange.contains({moved, moved}))
    return;
  compare.setPredicate(isReversed != (expr.sign < 0)
                           ? getSwappedPredicate(predicate)
                           : predicate);
  compare->setOperands(
      {expr.value, createIntegerConstant(builder, type, moved)});
  eraseIfDead(operand);
}

} // namespace

void foldExpressions(FuncOp function) {
  EmitHLSBuilder builder(function);
  function.walk([&](CmpOp compare) { foldCompare(builder, compare); });
}

} // namespace mlird::hls
