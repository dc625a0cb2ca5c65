#include "compiler/hls/conversion/ArithToEmitHLS.h"

#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/lowering/AffineExprUtils.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cstdint>
#include <utility>

using namespace mlir;
using namespace mlird::emithls;

namespace mlird::hls {
namespace {

using Results = SmallVector<Value, 2>;
using BinaryLoweringFn = Value (*)(EmitHLSBuilder &, Value, Value);

template <typename Op>
Value lowerBinaryOp(EmitHLSBuilder &b, Value lhs, Value rhs) {
  return b.createBinaryOp<Op>(lhs, rhs);
}

template <BinaryLoweringFn Compute>
Value lowerAsUnsigned(EmitHLSBuilder &b, Value lhs, Value rhs) {
  Value left = b.castToUnsigned(lhs);
  return b.createCast(Compute(b, left, b.castToUnsigned(rhs)), lhs.getType());
}

bool isPositiveConstant(Value value) {
  auto number = dyn_cast_if_present<IntegerAttr>(getConstantAttr(value));
  return number && number.getValue().isStrictlyPositive();
}

/// Returns `condition` as 0 or 1 of `type`.
Value convertBoolToInteger(EmitHLSBuilder &b, Value condition, Type type) {
  return b.createCast(b.castToUnsigned(condition), type);
}

/// Returns `lhs / rhs`, rounded up if `direction` is `gt` and down if it is
/// `lt`. Unlike `(a + b - 1) / b`, the computation never overflows.
Value createRoundedQuotient(EmitHLSBuilder &b, Value lhs, Value rhs,
                            Predicate direction, bool isDivisorPositive) {
  Value quotient = b.createBinaryOp<DivOp>(lhs, rhs),
        remainder = b.createBinaryOp<RemOp>(lhs, rhs);
  bool roundsUp = direction == Predicate::gt;
  Value needsCorrection;
  if (isDivisorPositive) {
    needsCorrection = b.createCompare(direction, remainder, 0);
  } else {
    Value isInexact = b.createCompare(Predicate::ne, remainder, 0);
    Value isNegative =
        b.createCompare(Predicate::lt, b.createBinaryOp<XorOp>(lhs, rhs), 0);
    needsCorrection = b.createBinaryOp<AndOp>(
        isInexact, roundsUp ? b.createNot(isNegative) : isNegative);
  }
  Value correction = convertBoolToInteger(b, needsCorrection, lhs.getType());
  return roundsUp ? b.createBinaryOp<AddOp>(quotient, correction)
                  : b.createBinaryOp<SubOp>(quotient, correction);
}

template <Predicate Direction>
Value lowerRoundedDivision(EmitHLSBuilder &b, Value lhs, Value rhs) {
  return createRoundedQuotient(b, lhs, rhs, Direction,
                               lhs.getType().isUnsignedInteger() ||
                                   isPositiveConstant(rhs));
}

/// Returns `base` raised to the absolute value of `exponent`, computed by
/// repeated squaring.
Value createPowerBySquaring(EmitHLSBuilder &b, Value base, Value exponent) {
  Value one = b.getOrCreateConstant(base.getType(), 1);
  if (auto constantExponent =
          dyn_cast_if_present<IntegerAttr>(getConstantAttr(exponent))) {
    Value power = one;
    for (APInt bits = constantExponent.getValue().abs(); !bits.isZero();) {
      if (bits[0])
        power = power == one ? base : b.createBinaryOp<MulOp>(power, base);
      if (bits.lshrInPlace(1); !bits.isZero())
        base = b.createBinaryOp<MulOp>(base, base);
    }
    return power;
  }
  Value isNegative = b.createCompare(Predicate::lt, exponent, 0);
  Value magnitude =
      b.createSelect(isNegative, NegOp::create(b, exponent), exponent);
  Value power = b.createVariable("power", one),
        square = b.createVariable("square", base);
  b.createBitLoop(magnitude, [&](Value, Value isSet) {
    b.createAssignment(
        power,
        b.createSelect(isSet, b.createBinaryOp<MulOp>(power, square), power));
    b.createAssignment(square, b.createBinaryOp<MulOp>(square, square));
  });
  return power;
}

Value lowerIntegerPower(EmitHLSBuilder &b, Value base, Value exponent) {
  Type type = base.getType();
  Value power = createPowerBySquaring(b, base, exponent), inverse;
  auto constantExponent =
      dyn_cast_if_present<IntegerAttr>(getConstantAttr(exponent));
  if (constantExponent && constantExponent.getValue().isNonNegative())
    return power;
  if (isa<FloatType>(type)) {
    inverse = b.createBinaryOp<DivOp>(b.getOrCreateConstant(type, 1), power);
  } else {
    Value isOne = b.createCompare(Predicate::eq, base, 1);
    Value isUnit =
        b.createBinaryOp<OrOp>(isOne, b.createCompare(Predicate::eq, base, -1));
    inverse = b.createSelect(isUnit, power, b.getOrCreateConstant(type, 0));
  }
  return constantExponent
             ? inverse
             : b.createSelect(b.createCompare(Predicate::lt, exponent, 0),
                              inverse, power);
}

/// Returns the IEEE 754 maximum or minimum of `lhs` and `rhs`: a NaN
/// propagates, and -0 is less than +0.
template <bool IsMaximum>
Value lowerFloatMinMax(EmitHLSBuilder &b, Value lhs, Value rhs) {
  if (getConstantAttr(lhs))
    std::swap(lhs, rhs);
  auto constantOperand = dyn_cast_if_present<FloatAttr>(getConstantAttr(rhs));
  if (constantOperand && !constantOperand.getValue().isNaN()) {
    bool selectsConstantOnTie =
        constantOperand.getValue().isNegative() != IsMaximum;
    Predicate selectsConstant =
        IsMaximum ? (selectsConstantOnTie ? Predicate::le : Predicate::lt)
                  : (selectsConstantOnTie ? Predicate::ge : Predicate::gt);
    return b.createSelect(b.createCompare(selectsConstant, lhs, rhs), rhs, lhs);
  }
  Value isLhsExtremum =
      b.createCompare(IsMaximum ? Predicate::gt : Predicate::lt, lhs, rhs);
  Value isNan = b.createMathPredicate("isnan", lhs);
  Value isEqual = b.createCompare(Predicate::eq, lhs, rhs);
  Value selectsLhsOnTie = b.createBinaryOp<AndOp>(
      isEqual, b.createMathPredicate("signbit", IsMaximum ? rhs : lhs));
  return b.createSelect(
      LogicalOrOp::create(b, b.getI1Type(),
                          ValueRange{isLhsExtremum, isNan, selectsLhsOnTie}),
      lhs, rhs);
}

BinaryLoweringFn lookupBinaryLowering(StringRef name) {
  return llvm::StringSwitch<BinaryLoweringFn>(name)
      .Cases({"addi", "addf", "add"}, lowerBinaryOp<AddOp>)
      .Cases({"subi", "subf", "sub"}, lowerBinaryOp<SubOp>)
      .Cases({"muli", "mulf", "mul"}, lowerBinaryOp<MulOp>)
      .Cases({"divsi", "divf", "divs"}, lowerBinaryOp<DivOp>)
      .Cases({"remsi", "remf", "rems"}, lowerBinaryOp<RemOp>)
      .Cases({"andi", "and"}, lowerBinaryOp<AndOp>)
      .Cases({"ori", "or"}, lowerBinaryOp<OrOp>)
      .Cases({"xori", "xor"}, lowerBinaryOp<XorOp>)
      .Cases({"shli", "shl"}, lowerBinaryOp<ShlOp>)
      .Cases({"shrsi", "shrs"}, lowerBinaryOp<ShrOp>)
      .Cases({"minsi", "mins"}, lowerBinaryOp<MinOp>)
      .Cases({"maxsi", "maxs"}, lowerBinaryOp<MaxOp>)
      .Cases({"divui", "divu"}, lowerAsUnsigned<lowerBinaryOp<DivOp>>)
      .Cases({"remui", "remu"}, lowerAsUnsigned<lowerBinaryOp<RemOp>>)
      .Cases({"shrui", "shru"}, lowerAsUnsigned<lowerBinaryOp<ShrOp>>)
      .Cases({"minui", "minu"}, lowerAsUnsigned<lowerBinaryOp<MinOp>>)
      .Cases({"maxui", "maxu"}, lowerAsUnsigned<lowerBinaryOp<MaxOp>>)
      .Cases({"floordivsi", "floordivs"}, lowerRoundedDivision<Predicate::lt>)
      .Cases({"ceildivsi", "ceildivs"}, lowerRoundedDivision<Predicate::gt>)
      .Cases({"ceildivui", "ceildivu"},
             lowerAsUnsigned<lowerRoundedDivision<Predicate::gt>>)
      .Case("maximumf", lowerFloatMinMax<true>)
      .Case("minimumf", lowerFloatMinMax<false>)
      .Cases({"ipowi", "fpowi"}, lowerIntegerPower)
      .Default(nullptr);
}

/// Returns the <cmath> function that computes the op `name`, or an empty string
/// if there is none.
StringRef lookupMathFunction(StringRef name) {
  return llvm::StringSwitch<StringRef>(name)
      .Case("absf", "fabs")
      .Case("maxnumf", "fmax")
      .Case("minnumf", "fmin")
      .Case("powf", "pow")
      .Case("roundeven", "nearbyint")
      .Cases({"acos",  "acosh",    "asin",  "asinh",    "atan",     "atan2",
              "atanh", "cbrt",     "ceil",  "copysign", "cos",      "cosh",
              "erf",   "erfc",     "exp",   "exp2",     "expm1",    "floor",
              "fma",   "isfinite", "isinf", "isnan",    "isnormal", "log",
              "log10", "log1p",    "log2",  "round",    "sin",      "sinh",
              "sqrt",  "tan",      "tanh",  "trunc"},
             name)
      .Default("");
}

/// Compares `lhs` and `rhs` with the arith or index predicate `name`, such as
/// "eq" or "ult".
Value lowerIntegerCompare(EmitHLSBuilder &b, StringRef name, Value lhs,
                          Value rhs) {
  if (name.starts_with("u")) {
    lhs = b.castToUnsigned(lhs);
    rhs = b.castToUnsigned(rhs);
  }
  return b.createCompare(*symbolizePredicate(name.take_back(2)), lhs, rhs);
}

Value lowerFloatCompare(EmitHLSBuilder &b, arith::CmpFPredicate predicate,
                        Value lhs, Value rhs) {
  using enum arith::CmpFPredicate;
  auto lowerNegatedCompare = [&](arith::CmpFPredicate other) {
    return b.createNot(lowerFloatCompare(b, other, lhs, rhs));
  };
  switch (predicate) {
  case AlwaysFalse:
  case AlwaysTrue:
    return b.getOrCreateConstant(b.getI1Type(), predicate == AlwaysTrue);
  case UNO:
    return lhs == rhs ? b.createMathPredicate("isnan", lhs)
                      : b.createMathPredicate("isunordered", {lhs, rhs});
  case ONE: {
    Value isLess = b.createCompare(Predicate::lt, lhs, rhs);
    return b.createBinaryOp<OrOp>(isLess,
                                  b.createCompare(Predicate::gt, lhs, rhs));
  }
  case ORD:
    return lowerNegatedCompare(UNO);
  case UEQ:
    return lowerNegatedCompare(ONE);
  case UGT:
    return lowerNegatedCompare(OLE);
  case UGE:
    return lowerNegatedCompare(OLT);
  case ULT:
    return lowerNegatedCompare(OGE);
  case ULE:
    return lowerNegatedCompare(OGT);
  default:
    return b.createCompare(
        *symbolizePredicate(stringifyEnum(predicate).take_back(2)), lhs, rhs);
  }
}

Results lowerExtendedMultiply(EmitHLSBuilder &b, Value lhs, Value rhs,
                              Type type) {
  unsigned width = getIntegerWidth(type);
  Type wideType = b.getIntegerType(2 * width);
  Value left = b.createCast(lhs, wideType);
  Value product = b.createBinaryOp<MulOp>(left, b.createCast(rhs, wideType));
  return {b.createCast(product, type),
          b.createCast(b.createBinaryOp<ShrOp>(product, width), type)};
}

/// Returns a count that starts at `initial`. For each set bit of `value`,
/// `onBit` computes the next count from the previous count and the bit
/// position.
Value lowerBitCount(EmitHLSBuilder &b, Value value, int64_t initial,
                    function_ref<Value(Value, Value)> onBit) {
  Value total = b.createVariable(
      "count", b.getOrCreateConstant(value.getType(), initial));
  b.createBitLoop(value, [&](Value position, Value isSet) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToEnd(IfOp::create(b, isSet).getBody());
    b.createAssignment(total,
                       b.createCast(onBit(total, position), value.getType()));
  });
  return total;
}

class AffineLowering {
public:
  AffineLowering(EmitHLSBuilder &b, ValueRangeAnalysis &ranges, Operation *op,
                 AffineMap map, ValueRange operands)
      : b(b), ranges(ranges),
        source{map, llvm::to_vector<2>(op->getOperands())}, operands(operands) {
  }

  template <typename MinOrMax>
  Value reduceResults() {
    Value result;
    for (AffineExpr expr : source.map.getResults())
      result = result ? b.createBinaryOp<MinOrMax>(result, lowerExpr(expr))
                      : lowerExpr(expr);
    return result;
  }

private:
  template <typename Op>
  Value createNonWrappingOp(Value lhs, AffineExpr rhs, AffineExpr resultExpr) {
    Value result = b.createBinaryOp<Op>(lhs, lowerExpr(rhs));
    if (ranges.getRange(resultExpr, source).getMinSignedBits() > 32)
      result.getDefiningOp()->setAttr(noWrapAttribute, b.getUnitAttr());
    return result;
  }

  Value lowerExpr(AffineExpr expr) {
    if (auto number = dyn_cast<AffineConstantExpr>(expr))
      return b.getIndexConstant(number.getValue());
    if (auto dim = dyn_cast<AffineDimExpr>(expr))
      return operands[dim.getPosition()];
    if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
      return operands[source.map.getNumDims() + symbol.getPosition()];
    AffineExpr lhs = cast<AffineBinaryOpExpr>(expr).getLHS();
    AffineExpr rhs = cast<AffineBinaryOpExpr>(expr).getRHS();
    if (expr.getKind() == AffineExprKind::Mul)
      return createNonWrappingOp<MulOp>(lowerExpr(lhs), rhs, expr);
    if (expr.getKind() != AffineExprKind::Add)
      return lowerDivision(expr.getKind(), lhs, lowerExpr(rhs));
    AffineAddOrSub sum = decomposeAddition(expr);
    return sum.isSubtraction
               ? createNonWrappingOp<SubOp>(lowerExpr(sum.lhs), sum.rhs, expr)
               : createNonWrappingOp<AddOp>(lowerExpr(sum.lhs), sum.rhs, expr);
  }

  /// Lowers the `mod`, `floordiv` or `ceildiv` of `lhs` by `divisor`, which is
  /// always positive in an affine expression.
  Value lowerDivision(AffineExprKind kind, AffineExpr lhs, Value divisor) {
    Value dividend = lowerExpr(lhs);
    bool isMod = kind == AffineExprKind::Mod;
    if (kind == AffineExprKind::CeilDiv)
      return createRoundedQuotient(b, dividend, divisor, Predicate::gt, true);
    if (ranges.getRange(lhs, source).isAllNonNegative())
      return isMod ? b.createBinaryOp<RemOp>(dividend, divisor)
                   : b.createBinaryOp<DivOp>(dividend, divisor);
    if (int64_t number = getConstantIndex(divisor).value_or(0);
        number > 0 && llvm::isPowerOf2_64(number))
      return isMod ? b.createBinaryOp<AndOp>(dividend, number - 1)
                   : b.createBinaryOp<ShrOp>(dividend, llvm::Log2_64(number));
    if (!isMod)
      return createRoundedQuotient(b, dividend, divisor, Predicate::lt, true);
    return b.createBinaryOp<RemOp>(
        b.createBinaryOp<AddOp>(b.createBinaryOp<RemOp>(dividend, divisor),
                                divisor),
        divisor);
  }

  EmitHLSBuilder &b;
  ValueRangeAnalysis &ranges;
  BoundMap source;
  ValueRange operands;
};

Value lowerSingleResultOp(EmitHLSBuilder &b, ValueRangeAnalysis &ranges,
                          Operation *op, ValueRange operands) {
  Type type = op->getResult(0).getType();
  if (isa_and_present<arith::ArithDialect, index::IndexDialect,
                      math::MathDialect>(op->getDialect())) {
    StringRef name = op->getName().stripDialect();
    if (BinaryLoweringFn binary = lookupBinaryLowering(name))
      return binary(b, operands[0], operands[1]);
    if (StringRef function = lookupMathFunction(name); !function.empty())
      return MathOp::create(b, type, function, operands);
  }
  int64_t width = getIntegerWidth(type);
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](index::SizeOfOp) { return b.getIndexConstant(64); })
      .Case<arith::CmpIOp>([&](auto compare) {
        return lowerIntegerCompare(b, stringifyEnum(compare.getPredicate()),
                                   operands[0], operands[1]);
      })
      .Case([&](index::CmpOp compare) {
        return lowerIntegerCompare(b, stringifyEnum(compare.getPred()),
                                   operands[0], operands[1]);
      })
      .Case([&](arith::CmpFOp compare) {
        return lowerFloatCompare(b, compare.getPredicate(), operands[0],
                                 operands[1]);
      })
      .Case([&](arith::SelectOp) {
        return b.createSelect(operands[0], operands[1], operands[2]);
      })
      .Case([&](arith::NegFOp) { return NegOp::create(b, operands[0]); })
      .Case<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp, index::CastSOp,
            arith::ExtFOp, arith::SIToFPOp, arith::FPToSIOp>(
          [&](Operation *) { return b.createCast(operands[0], type); })
      .Case<arith::ExtUIOp, arith::IndexCastUIOp, index::CastUOp,
            arith::UIToFPOp>([&](Operation *) {
        return b.createCast(b.castToUnsigned(operands[0]), type);
      })
      .Case([&](arith::FPToUIOp) {
        return b.createCast(
            b.createCast(operands[0],
                         b.getIntegerType(width, /*isSigned=*/false)),
            type);
      })
      .Case([&](arith::TruncFOp truncate) {
        auto nearest = arith::RoundingMode::to_nearest_even;
        return truncate.getRoundingmode().value_or(nearest) == nearest
                   ? b.createCast(operands[0], type)
                   : nullptr;
      })
      .Case([&](arith::BitcastOp) -> Value {
        return operands[0].getType() == type
                   ? operands[0]
                   : BitcastOp::create(b, type, operands[0]);
      })
      .Case([&](math::AbsIOp) {
        Value isNegative = b.createCompare(Predicate::lt, operands[0], 0);
        return b.createSelect(isNegative, NegOp::create(b, operands[0]),
                              operands[0]);
      })
      .Case([&](math::RsqrtOp) {
        return b.createBinaryOp<DivOp>(b.getOrCreateConstant(type, 1),
                                       b.createMathCall("sqrt", operands));
      })
      .Case([&](math::ClampFOp) {
        return lowerFloatMinMax<true>(
            b, lowerFloatMinMax<false>(b, operands[0], operands[2]),
            operands[1]);
      })
      .Case([&](math::CtPopOp) {
        return lowerBitCount(b, operands[0], 0, [&](Value total, Value) {
          return b.createBinaryOp<AddOp>(total, 1);
        });
      })
      .Case([&](math::CountLeadingZerosOp) {
        return lowerBitCount(b, operands[0], width, [&](Value, Value position) {
          return b.createBinaryOp<SubOp>(b.getIndexConstant(width - 1),
                                         position);
        });
      })
      .Case([&](math::CountTrailingZerosOp) {
        return lowerBitCount(
            b, operands[0], width, [&](Value total, Value position) {
              return b.createBinaryOp<MinOp>(
                  b.createCast(b.castToUnsigned(total), b.getIndexType()),
                  position);
            });
      })
      .Case<affine::AffineApplyOp, affine::AffineMaxOp>([&](auto apply) {
        return AffineLowering(b, ranges, op, apply.getMap(), operands)
            .reduceResults<MaxOp>();
      })
      .Case([&](affine::AffineMinOp min) {
        return AffineLowering(b, ranges, op, min.getMap(), operands)
            .reduceResults<MinOp>();
      })
      .Default(Value());
}

} // namespace

Results lowerArithmetic(EmitHLSBuilder &b, ValueRangeAnalysis &ranges,
                        Operation *op, ValueRange operands) {
  if (op->getNumResults() == 1) {
    Value result = lowerSingleResultOp(b, ranges, op, operands);
    return result ? Results{result} : Results();
  }
  if (isa<math::SincosOp>(op))
    return {b.createMathCall("sin", operands),
            b.createMathCall("cos", operands)};
  if (isa<arith::MulSIExtendedOp>(op))
    return lowerExtendedMultiply(b, operands[0], operands[1],
                                 operands[0].getType());
  if (isa<arith::MulUIExtendedOp>(op)) {
    Value lhs = b.castToUnsigned(operands[0]);
    return lowerExtendedMultiply(b, lhs, b.castToUnsigned(operands[1]),
                                 operands[0].getType());
  }
  if (isa<arith::AddUIExtendedOp>(op)) {
    Value sum = b.createBinaryOp<AddOp>(operands[0], operands[1]);
    return {sum, lowerIntegerCompare(b, "ult", sum, operands[0])};
  }
  return {};
}

} // namespace mlird::hls
