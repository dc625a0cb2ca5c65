// EmitOperators.cpp - Emits C++ operators and calls, and computes the ranges of
// their results.

#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/hls/analysis/Interval.h"
#include "compiler/hls/emitter/CppExpression.h"
#include "compiler/hls/emitter/ExpressionEmitter.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <tuple>

using namespace mlir;
using llvm::formatv;

namespace mlird::hls {
namespace {

using Kind = CppExpression::Kind;

Interval computeResultRange(Operator op, const Interval &a, const Interval &b) {
  switch (op) {
  case Operator::Add:
    return a + b;
  case Operator::Sub:
    return a - b;
  case Operator::Mul:
    return a * b;
  case Operator::Div:
    return a / b;
  case Operator::Rem:
    return a % b;
  case Operator::And:
    return a & b;
  default:
    return a | b;
  }
}

/// Returns an expression with the result type of the `ap_int` operator `op` on
/// `a` and `b`.
CppExpression inferApIntResultType(Operator op, const CppExpression &a,
                                   const CppExpression &b) {
  CppExpression result{.kind = Kind::ArbitraryPrecision,
                       .isSigned = a.isSigned || b.isSigned,
                       .hasExplicitType = false};
  unsigned common = std::max(a.width + (b.isSigned && !a.isSigned),
                             b.width + (a.isSigned && !b.isSigned));
  result.width = op == Operator::Add || op == Operator::Sub ? common + 1
                 : op == Operator::Mul                      ? a.width + b.width
                 : op == Operator::Div ? a.width + b.isSigned
                 : op == Operator::Rem
                     ? std::min(a.width, b.width + (a.isSigned && !b.isSigned))
                     : common;
  if (op == Operator::Sub || op == Operator::Rem)
    result.isSigned = op == Operator::Sub || a.isSigned;
  return result;
}

/// Rewrites `mask` in hexadecimal if it is a literal outside [-16, 9] and
/// `width` is at most 64.
void formatAsMask(CppExpression &mask, unsigned width) {
  if (!mask.isLiteral || !mask.isBuiltIn() ||
      createInterval(-16, 9).contains(mask.range) || width > 64)
    return;
  Integer bits = Interval::getForType(width, false).wrap(mask.range.low);
  mask = createBuiltInExpr(bits <= INT32_MAX   ? Kind::Int
                           : bits <= INT64_MAX ? Kind::Long
                                               : Kind::UnsignedLong);
  // Without the suffix, a 32-bit hexadecimal literal would have type
  // `unsigned`.
  mask.text = formatv(
      "{0:X}{1}", uint64_t(int64_t(Interval::getForType(64, true).wrap(bits))),
      bits > INT32_MAX && bits <= UINT32_MAX ? "LL" : "");
  mask.range = {bits, bits};
  mask.isLiteral = true;
}

} // namespace

/// Casts an unsigned operand to `type` if the other operand may be negative. At
/// 32 bits or more, `ap_int` compares and divides operands of mixed signedness
/// as unsigned.
void ExpressionEmitter::matchSignedness(CppExpression &lhs, CppExpression &rhs,
                                        Type type) {
  for (auto [first, second] : {std::tie(lhs, rhs), std::tie(rhs, lhs)})
    if (!first.isSigned && first.kind != Kind::Bool &&
        second.range.mayBeNegative())
      first = castToExactType(first, type);
}

CppExpression ExpressionEmitter::emitArithmetic(Operator op, CppExpression lhs,
                                                CppExpression rhs, Type type,
                                                bool cannotWrap) {
  unsigned width = getIntegerWidth(type);
  Interval range = computeResultRange(op, lhs.range, rhs.range);
  if (!lhs.isBuiltIn() || !rhs.isBuiltIn()) {
    if (op == Operator::Mul &&
        lhs.width + rhs.width > std::max(128u, 2 * width))
      for (CppExpression *factor : {&lhs, &rhs})
        if (factor->width > width && !factor->isLiteral)
          *factor = castToApInt(*factor, type);
    CppExpression result = inferApIntResultType(op, lhs, rhs);
    result.range = computeResultRange(op, lhs.range, rhs.range);
    required.maxIntegerWidth = std::max(required.maxIntegerWidth, result.width);
    return createInfixExpr(result, lhs, op, rhs);
  }

  CppExpression result = createBuiltInExpr(getPromotedKind(lhs, rhs));
  bool isDivision = op == Operator::Div || op == Operator::Rem;
  Interval intermediateRange = isDivision ? lhs.range / rhs.range : range;
  if (result.range.contains(intermediateRange) ||
      (result.kind == Kind::Long && (cannotWrap || isDivision))) {
    result.range = range.clampTo(result.range);
  } else if (result.kind != Kind::UnsignedLong || width > 64) {
    CppExpression &widened = lhs.isLiteral && !rhs.isLiteral ? rhs : lhs;
    bool fitsLong =
        cannotWrap ||
        createBuiltInExpr(Kind::Long).range.contains(intermediateRange);
    widened = !type.isIndex() ? castToApInt(widened, type)
              : fitsLong ? emitCast(widened, Kind::Long, 64, true)
                         : emitCast(widened, Kind::UnsignedLong, 64, false);
    return emitArithmetic(op, lhs, rhs, type, cannotWrap);
  }
  return createInfixExpr(result, lhs, op, rhs);
}

CppExpression ExpressionEmitter::emitWideDivision(Operator op,
                                                  const CppExpression &lhs,
                                                  const CppExpression &rhs,
                                                  Type type) {
  CppExpression result{.kind = Kind::ArbitraryPrecision,
                       .width = getIntegerWidth(type) + 1,
                       .range = computeResultRange(op, lhs.range, rhs.range)};
  required.wideDivide = required.apInt = true;
  required.maxIntegerWidth =
      std::max(required.maxIntegerWidth, 2 * result.width + 1);
  result.text = formatv("wide_{0}<{1}>({2}, {3})",
                        op == Operator::Div ? "quotient" : "remainder",
                        result.width, lhs.text, rhs.text);
  return result;
}

CppExpression ExpressionEmitter::emitShift(Operator op, CppExpression value,
                                           CppExpression amount, Type type) {
  unsigned width = getIntegerWidth(type);
  bool isLeft = op == Operator::Shl;
  amount = emitExactValue(amount, type);
  value = isLeft ? materializeOperand(value) : emitExactValue(value, type);
  auto getShiftedRange = [&] {
    return (isLeft ? shiftLeft : shiftRight)(value.range, amount.range,
                                             std::max(width, value.width));
  };
  if (value.isBuiltIn()) {
    // C++ defines a shift only if the amount is less than the width, and a left
    // shift of a signed value only if that value is non-negative and the result
    // does not overflow.
    CppExpression result = createBuiltInExpr(std::max(Kind::Int, value.kind));
    bool isInRange = amount.isBuiltIn() &&
                     createInterval(0, result.width - 1).contains(amount.range);
    if (isInRange && (!isLeft || (!value.range.mayBeNegative() &&
                                  result.range.contains(getShiftedRange())))) {
      result.range = getShiftedRange();
      return createInfixExpr(result, value, op, amount);
    }
    value = castToApInt(value, type);
  }
  if (isLeft && value.width < width &&
      !getCppTypeRange(value).contains(getShiftedRange()))
    value = castToApInt(value, type);
  CppExpression result = value;
  result.hasExplicitType = false;
  result.range = getCppTypeRange(value).contains(getShiftedRange())
                     ? getShiftedRange()
                     : getCppTypeRange(value);
  return createInfixExpr(result, value, op, amount);
}

CppExpression ExpressionEmitter::emitMinMax(Operator op, CppExpression lhs,
                                            CppExpression rhs, Type type) {
  required.algorithm = true;
  auto isExactInt = [&](const CppExpression &value) {
    return value.kind == Kind::Int && value.hasExplicitType &&
           getTypeRange(type).contains(value.range);
  };
  CppExpression result = createLValue("", type);
  std::string templateArgument;
  if (isa<FloatType>(type)) {
    lhs = materializeOperand(lhs);
    rhs = materializeOperand(rhs);
  } else {
    for (CppExpression *value : {&lhs, &rhs})
      if (value->isLiteral)
        *value = emitExactValue(*value, type);
    if (isExactInt(lhs) && isExactInt(rhs)) {
      result = createBuiltInExpr(Kind::Int);
    } else {
      result = type.isIndex() ? result : castToApInt(result, type);
      if (!hasType(lhs, type) || !hasType(rhs, type))
        templateArgument = "<" + getTypeName(result) + ">";
    }
    Interval a = emitExactValue(lhs, type).range,
             b = emitExactValue(rhs, type).range;
    result.range =
        op == Operator::Min
            ? Interval{std::min(a.low, b.low), std::min(a.high, b.high)}
            : Interval{std::max(a.low, b.low), std::max(a.high, b.high)};
  }
  result.text =
      formatv("std::{0}{1}({2}, {3})", op == Operator::Min ? "min" : "max",
              templateArgument, lhs.text, rhs.text);
  return result;
}

CppExpression ExpressionEmitter::emitLogicalOp(Operator op, CppExpression lhs,
                                               CppExpression rhs) {
  lhs = convertToBool(lhs);
  rhs = convertToBool(rhs);
  if (op == Operator::Xor && rhs.text == "true")
    return emitLogicalNot(lhs);
  CppExpression result = createBuiltInExpr(Kind::Bool);
  return op == Operator::And
             ? createInfixExpr(result, lhs, "&&", rhs, Precedence::And)
         : op == Operator::Or
             ? createInfixExpr(result, lhs, "||", rhs, Precedence::Or)
             : createInfixExpr(result, lhs, "!=", rhs, Precedence::Equality);
}

CppExpression ExpressionEmitter::emitBinaryOp(Operator op, CppExpression lhs,
                                              CppExpression rhs, Type type,
                                              bool cannotWrap) {
  if (op == Operator::Min || op == Operator::Max)
    return emitMinMax(op, lhs, rhs, type);
  if (isa<FloatType>(type)) {
    if (op == Operator::Rem)
      return emitMathCall("fmod", {lhs, rhs}, type, type);
    CppExpression result = createLValue("", type);
    result.hasExplicitType = !type.isF16();
    return createInfixExpr(result, materializeOperand(lhs), op,
                           materializeOperand(rhs));
  }
  if (op == Operator::Shl || op == Operator::Shr)
    return emitShift(op, lhs, rhs, type);
  if (op == Operator::Div || op == Operator::Rem) {
    lhs = emitExactValue(lhs, type);
    rhs = emitExactValue(rhs, type);
    if (lhs.range.getMaxMagnitude() >= getPowerOfTwo(64) &&
        rhs.range.getMaxMagnitude() >= getPowerOfTwo(32))
      return emitWideDivision(op, lhs, rhs, type);
    matchSignedness(lhs, rhs, type);
    return emitArithmetic(op, lhs, rhs, type, cannotWrap);
  }

  lhs = lhs.isLiteral ? emitExactValue(lhs, type) : materializeOperand(lhs);
  rhs = rhs.isLiteral ? emitExactValue(rhs, type) : materializeOperand(rhs);
  if (op == Operator::And || op == Operator::Or || op == Operator::Xor) {
    if (type.isInteger(1))
      return emitLogicalOp(op, lhs, rhs);
    if (op == Operator::Xor && rhs.isLiteral && rhs.range.low == -1 &&
        lhs.isSigned) {
      CppExpression result = lhs;
      result.hasExplicitType = lhs.isBuiltIn();
      result.range = rhs.range - lhs.range;
      return createPrefixExpr(result, "~", lhs);
    }
    formatAsMask(lhs, getIntegerWidth(type));
    formatAsMask(rhs, getIntegerWidth(type));
  } else if (op != Operator::Mul && rhs.isLiteral && rhs.range.low < 0 &&
             rhs.range.low > INT64_MIN) {
    op = op == Operator::Add ? Operator::Sub : Operator::Add;
    rhs = emitIntegerLiteral(-rhs.range.low);
  }
  return emitArithmetic(op, lhs, rhs, type, cannotWrap);
}

CppExpression ExpressionEmitter::emitNegation(CppExpression value, Type type) {
  value = materializeOperand(value);
  if (isa<FloatType>(type)) {
    CppExpression result = value;
    result.hasExplicitType = !type.isF16();
    return createPrefixExpr(result, "-", value);
  }
  Interval range = createInterval(0, 0) - value.range;
  if (value.isBuiltIn() &&
      (!value.isSigned || !getCppTypeRange(value).contains(range)))
    return emitBinaryOp(Operator::Sub, emitIntegerLiteral(Integer(0)), value,
                        type);
  CppExpression result =
      value.isBuiltIn()
          ? value
          : inferApIntResultType(Operator::Sub, createBuiltInExpr(Kind::Bool),
                                 value);
  result.range = range;
  return createPrefixExpr(result, "-", value);
}

CppExpression ExpressionEmitter::emitComparison(emithls::Predicate predicate,
                                                CppExpression lhs,
                                                CppExpression rhs, Type type) {
  bool isEquality = predicate <= emithls::Predicate::ne;
  if (isEquality && isa<IntegerType>(type)) {
    // Equality does not depend on signedness, so choose the signedness that
    // needs fewer casts.
    Type oppositeSignType = IntegerType::get(
        type.getContext(), getIntegerWidth(type),
        isSignedType(type) ? IntegerType::Unsigned : IntegerType::Signed);
    auto countCasts = [&](Type candidateType) {
      return (!lhs.isLiteral &&
              !getTypeRange(candidateType).contains(lhs.range)) +
             (!rhs.isLiteral &&
              !getTypeRange(candidateType).contains(rhs.range));
    };
    if (countCasts(oppositeSignType) < countCasts(type))
      type = oppositeSignType;
  }
  lhs = emitExactValue(lhs, type);
  rhs = emitExactValue(rhs, type);
  matchSignedness(lhs, rhs, type);
  return createRelationalExpr(predicate, lhs, rhs);
}

CppExpression ExpressionEmitter::emitConditional(CppExpression conditionExpr,
                                                 CppExpression ifTrue,
                                                 CppExpression ifFalse,
                                                 Type type) {
  CppExpression result = createLValue("", type);
  for (CppExpression *arm : {&ifTrue, &ifFalse})
    *arm = type.isInteger(1) ? convertToBool(*arm)
           : arm->isLiteral  ? emitExactValue(*arm, type)
                             : materializeOperand(*arm);
  if (result.kind != Kind::Float && result.kind != Kind::Bool) {
    Kind common = getPromotedKind(ifTrue, ifFalse);
    bool haveSameType =
        common == Kind::ArbitraryPrecision && ifTrue.kind == ifFalse.kind &&
        ifTrue.hasExplicitType && ifFalse.hasExplicitType &&
        ifTrue.width == ifFalse.width && ifTrue.isSigned == ifFalse.isSigned;
    if (common <= Kind::Long) {
      result = createBuiltInExpr(common);
      result.hasExplicitType = false;
    } else if (haveSameType) {
      result = {
          .kind = common, .width = ifTrue.width, .isSigned = ifTrue.isSigned};
    } else {
      ifTrue = castToExactType(ifTrue, type);
      ifFalse = castToExactType(ifFalse, type);
    }
    result.range = ifTrue.range.unionWith(ifFalse.range);
  }
  result.text =
      formatv("{0} ? {1} : {2}",
              formatOperand(convertToBool(conditionExpr),
                            Precedence::Conditional, /*isRight=*/true),
              formatOperand(ifTrue, Precedence::Conditional, /*isRight=*/true),
              ifFalse.text);
  result.precedence = Precedence::Conditional;
  return result;
}

CppExpression ExpressionEmitter::emitSlice(CppExpression value, Type type,
                                           CppExpression high,
                                           CppExpression low, Type result) {
  if (type.isIndex() || !hasType(value, type))
    value = castToApInt(value, type);
  Type index = IndexType::get(type.getContext());
  CppExpression bits{
      .kind = Kind::Slice, .width = getIntegerWidth(result), .isSigned = false};
  bits.text = formatv(
      "{0}.range({1}, {2})", formatOperand(value, Precedence::Primary),
      emitExactValue(high, index).text, emitExactValue(low, index).text);
  Integer count = std::min((high.range - low.range).getMaxMagnitude() + 1,
                           Integer(getIntegerWidth(type)));
  bits.range = Interval::getForType(int64_t(count), false);
  return bits;
}

CppExpression ExpressionEmitter::emitMathCall(StringRef function,
                                              ArrayRef<CppExpression> arguments,
                                              Type type, Type result) {
  required.cmath = true;
  // <cmath> has no `half` overloads. The product of two `half` values is exact
  // in a double, but not in a float.
  Type wideType = !type.isF16() ? type
                  : function == "fma"
                      ? Type(Float64Type::get(type.getContext()))
                      : Float32Type::get(type.getContext());
  auto texts =
      llvm::map_to_vector(arguments, [&](const CppExpression &argument) {
        return emitConversion(argument, type, wideType).text;
      });
  if (type.isF16() && function == "isnormal") {
    CppExpression magnitude =
        emitMathCall("fabs", emitConversion(arguments.front(), type, wideType),
                     wideType, wideType);
    auto compareMagnitude = [&](emithls::Predicate predicate, double limit) {
      return emitComparison(predicate, magnitude,
                            emitLiteral(FloatAttr::get(wideType, limit)),
                            wideType);
    };
    return emitLogicalOp(Operator::And,
                         compareMagnitude(emithls::Predicate::ge, 0x1p-14),
                         compareMagnitude(emithls::Predicate::le, 65504));
  }
  std::string text =
      formatv("std::{0}({1})", function, llvm::join(texts, ", "));
  return isa<FloatType>(result)
             ? emitConversion(createLValue(text, wideType), wideType, result)
             : createLValue(text, result);
}

} // namespace mlird::hls
