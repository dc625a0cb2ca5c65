// ExpandFloats.cpp - Expands the float ops whose results MLIR defines exactly.
//
// Signs, NaNs, rounding and remainders are computed on a float's bits, where
// the result is driver-independent. An emulated f16 or bf16 op runs in f32 and
// is rounded back; f32 has enough precision that the double rounding equals a
// single one.

#include "compiler/spirv/Expansions.h"
#include "compiler/spirv/ExpressionBuilder.h"
#include "compiler/spirv/TargetEnvironment.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <cstdint>
#include <limits>
#include <optional>
#include <string>

using namespace mlir;
using arith::FastMathFlags;
using arith::RoundingMode;

namespace mlird::vulkan {
namespace {

/// The fields of an IEEE 754 format.
struct FloatFormat {
  explicit FloatFormat(Type type) {
    auto scalar = cast<FloatType>(getElementTypeOrSelf(type));
    width = scalar.getWidth();
    fraction = scalar.getFPMantissaWidth() - 1;
    bias = APFloat::semanticsMaxExponent(scalar.getFloatSemantics());
    sign = uint64_t{1} << (width - 1);
    smallestNormal = uint64_t{1} << fraction;
    infinity = sign - smallestNormal;
    quietNan = infinity | smallestNormal >> 1;
  }

  /// Returns the biased exponent of the magnitude `bits`. A subnormal has the
  /// exponent 1.
  ExprValue extractExponent(ExprValue bits) const {
    return (bits >> fraction).createMax(1);
  }
  ExprValue extractSignificand(ExprValue bits) const {
    return bits - ((extractExponent(bits) - 1) << fraction);
  }

  int width, fraction, bias;
  uint64_t sign, smallestNormal, infinity, quietNan;
};

ExprValue extractMagnitudeBits(ExprValue x) {
  return x.bitcastToInteger() & (FloatFormat(x.getType()).sign - 1);
}

ExprValue createCopySign(ExprValue magnitude, ExprValue sign) {
  return (extractMagnitudeBits(magnitude) |
          (sign.bitcastToInteger() & FloatFormat(sign.getType()).sign))
      .bitcastTo(sign.getType());
}

ExprValue decodeHalf(const ExprValues &arguments) {
  ExpressionBuilder &builder = arguments[0].getBuilder();
  FloatFormat half(builder.getF16Type()), single(builder.getF32Type());
  ExprValue bits =
      arguments[0].bitcastToInteger().zextOrTrunc(builder.getI32Type());
  ExprValue magnitude = bits & (half.sign - 1);
  ExprValue aligned = magnitude << (single.fraction - half.fraction);
  ExprValue subnormal =
      builder.createValue<arith::UIToFPOp>(builder.getF32Type(), magnitude) *
      0x1p-24;
  ExprValue finite = createSelect(
      magnitude < half.smallestNormal, subnormal.bitcastToInteger(),
      aligned + ((single.bias - half.bias) << single.fraction));
  return (createSelect(magnitude < half.infinity, finite,
                       aligned | single.infinity) |
          ((bits & half.sign) << 16))
      .bitcastTo(builder.getF32Type());
}

ExprValue extendToF32(ExprValue x) {
  ExpressionBuilder &builder = x.getBuilder();
  if (getElementTypeOrSelf(x).isF16())
    return builder.createHelperCall("extend", {x}, decodeHalf);
  return (x.bitcastToInteger().zextOrTrunc(builder.getI32Type()) << 16)
      .bitcastTo(builder.getF32Type());
}

ExprValue roundToType(ExprValue x, Type type, RoundingMode mode) {
  FloatFormat from(x.getType()), to(type);
  ExprValue magnitude = extractMagnitudeBits(x),
            negative = x.bitcastToInteger() < 0;
  ExprValue significand = from.extractSignificand(magnitude);
  ExprValue exponent = from.extractExponent(magnitude) - (from.bias - to.bias);
  ExprValue droppedBits =
      ((-exponent + 1).createMax(0) + (from.fraction - to.fraction))
          .createMin(from.fraction + 2);
  ExprValue keptBits = significand >> droppedBits;
  ExprValue remainder = significand - (keptBits << droppedBits);
  ExprValue half = remainder.createConstant(1) << (droppedBits - 1);
  ExprValue truncated = ((exponent - 1).createMax(0) << to.fraction) + keptBits;

  auto roundUpIf = [&](ExprValue condition) {
    return createSelect(condition, truncated + 1, truncated)
        .createMin(to.infinity);
  };
  auto roundDirected = [&](ExprValue awayFromZero) {
    return createSelect(awayFromZero, roundUpIf(remainder.notEquals(0)),
                        truncated.createMin(to.infinity - 1));
  };
  ExprValue finite = [&] {
    switch (mode) {
    case RoundingMode::to_nearest_even:
      return roundUpIf(remainder + (keptBits & 1) > half);
    case RoundingMode::to_nearest_away:
      return roundUpIf(remainder >= half);
    case RoundingMode::upward:
      return roundDirected(~negative);
    case RoundingMode::downward:
      return roundDirected(negative);
    case RoundingMode::toward_zero:
      return truncated.createMin(to.infinity - 1);
    }
    llvm_unreachable("every mode is handled");
  }();
  ExprValue special =
      createSelect(magnitude > from.infinity,
                   finite.createConstant(to.quietNan), to.infinity);
  ExprValue result = createSelect(magnitude < from.infinity, finite, special);
  return createSelect(negative, result | to.sign, result).bitcastTo(type);
}

void expandTruncation(ExpressionBuilder &builder, arith::TruncFOp op) {
  ExprValue x = builder.getOperand(0);
  Type type = getElementTypeOrSelf(op.getType());
  std::optional<RoundingMode> mode = op.getRoundingmode();
  // Drivers convert f64 to f16 through f32, which rounds twice. Vulkan has no
  // instruction with a rounding mode.
  if (!mode && builder.environment.isNative(type) &&
      x.getWidth() == 2 * type.getIntOrFloatBitWidth())
    return;
  std::string name;
  llvm::raw_string_ostream(name)
      << type << '_' << (mode ? stringifyEnum(*mode) : "rounded") << "_from";
  builder.replaceWith(
      builder.createHelperCall(name, {x}, [&](const ExprValues &arguments) {
        return roundToType(arguments[0], type,
                           mode.value_or(RoundingMode::to_nearest_even));
      }));
}

// Converts the integer `x` to bf16 through f32. The bits that f32 cannot
// represent are first merged into a sticky bit, so that only the conversion to
// bf16 rounds.
ExprValue convertIntegerToBF16(ExprValue x, bool isSigned) {
  ExpressionBuilder &builder = x.getBuilder();
  ExprValue magnitude = isSigned ? x.abs() : x;
  ExprValue droppedBits =
      (-builder.createValue<math::CountLeadingZerosOp>(magnitude) +
       (x.getWidth() - FloatFormat(builder.getF32Type()).fraction - 1))
          .createMax(0);
  ExprValue low = (x.createConstant(1) << droppedBits) - 1;
  ExprValue sticky = (magnitude | ((magnitude & low) + low)) & ~low;
  ExprValue exact = builder.createValue<arith::UIToFPOp>(
      getTypeWithSameShape(x.getType(), builder.getF32Type()), sticky);
  return (isSigned ? createSelect(x < 0, -exact, exact) : exact)
      .extendOrRound(builder.getBF16Type());
}

// Computes the remainder of the two `arguments` by long division of the
// significands. OpFRem may be x - y * trunc(x / y), which is inaccurate for a
// large quotient.
ExprValue createExactRemainder(const ExprValues &arguments) {
  ExprValue x = arguments[0], y = arguments[1];
  ExpressionBuilder &builder = x.getBuilder();
  FloatFormat format(x.getType());
  int spareBits = format.width - format.fraction - 1;
  ExprValue a = extractMagnitudeBits(x), b = extractMagnitudeBits(y);
  ExprValue divisor = format.extractSignificand(b).createMax(1);
  ExprValue exponent = format.extractExponent(b);
  ExprValue remainder = builder.createWhile(
      {format.extractSignificand(a) % divisor,
       format.extractExponent(a) - exponent},
      [](const ExprValues &state) { return state[1] > 0; },
      [&](const ExprValues &state) -> ExprValues {
        ExprValue digits = state[1].createMin(spareBits);
        return {(state[0] << digits) % divisor, state[1] - digits};
      })[0];
  ExprValue shift =
      (builder.createValue<math::CountLeadingZerosOp>(remainder) - spareBits)
          .createMin(exponent - 1);
  ExprValue normalized =
      ((exponent - 1 - shift) << format.fraction) + (remainder << shift);
  ExprValue magnitude = createSelect(
      a < b, a, createSelect(remainder.equals(0), remainder, normalized));
  ExprValue defined =
      b.notEquals(0) & (a < format.infinity) & (b <= format.infinity);
  return createSelect(defined, magnitude | (x.bitcastToInteger() & format.sign),
                      format.quietNan)
      .bitcastTo(x.getType());
}

// Returns the maximum or minimum of `a` and `b`. FMax and FMin may return
// either zero, and may drop a NaN.
ExprValue createMinOrMax(ExprValue a, ExprValue b, bool isMaximum) {
  ExprValue tied = (isMaximum ? a.bitcastToInteger() & b.bitcastToInteger()
                              : a.bitcastToInteger() | b.bitcastToInteger())
                       .bitcastTo(a.getType());
  ExprValue takeFirst = (isMaximum ? a > b : a < b) | a.isNan();
  return createSelect(a.equals(b), tied, createSelect(takeFirst, a, b));
}

/// Creates a rounding `Op` of `x` that is not expanded again. The sign of a
/// zero result depends on the driver.
template <typename Op>
ExprValue createNativeRounding(ExprValue x) {
  ExpressionBuilder &builder = x.getBuilder();
  OpBuilder::Listener *listener = builder.getListener();
  builder.setListener(nullptr);
  ExprValue rounded = builder.createValue<Op>(x);
  builder.setListener(listener);
  return rounded;
}

/// Returns `rounded`, the rounding of `x` or of its magnitude, with the sign of
/// `x`, also if it is zero.
ExprValue restoreSign(ExprValue rounded, ExprValue x) {
  ExpressionBuilder &builder = x.getBuilder();
  if (builder.environment.isNative(builder.getIntegerType(x.getWidth())))
    return rounded.copySign(x);
  // Without Int64 the bits of an f64 are inaccessible; its f32 has its sign.
  ExprValue narrow = x.extendOrRound(builder.getF32Type());
  return createSelect(
      rounded.equals(0),
      narrow.createConstant(0).copySign(narrow).extendOrRound(x.getType()),
      createSelect(x < 0, -rounded.abs(), rounded));
}

ExprValue floorMagnitude(ExprValue x) {
  return createNativeRounding<math::FloorOp>(x.abs());
}

ExprValue roundHalfAway(ExprValue x) {
  ExprValue integerPart = floorMagnitude(x);
  return createSelect(x.abs() - integerPart >= 0.5, integerPart + 1,
                      integerPart);
}

// Rounds `x` to the nearest integer, ties to even. On some CPUs, lavapipe's
// RoundEven returns an f64 above 2^24 unchanged.
ExprValue roundHalfEven(ExprValue x) {
  if (x.getWidth() < 64)
    return createNativeRounding<math::RoundEvenOp>(x);
  ExprValue integerPart = floorMagnitude(x), fraction = x.abs() - integerPart;
  ExprValue isOdd =
      (floorMagnitude(integerPart * 0.5) * 2).notEquals(integerPart);
  return createSelect((fraction > 0.5) | (fraction.equals(0.5) & isOdd),
                      integerPart + 1, integerPart);
}

ExprValue createAddZero(const ExprValues &arguments) {
  ExprValue bits = arguments[0].bitcastToInteger();
  return createSelect(bits.notEquals(FloatFormat(arguments[0].getType()).sign),
                      bits, 0)
      .bitcastTo(arguments[0].getType());
}

/// Returns the zero with the sign of `x` if `isZero`, and otherwise NaN.
ExprValue createZeroOrNan(ExprValue x, ExprValue isZero) {
  FloatFormat format(x.getType());
  return createSelect(isZero, x.bitcastToInteger() & format.sign,
                      format.quietNan)
      .bitcastTo(x.getType());
}

ExprValue createMultiplyByZero(const ExprValues &arguments) {
  ExprValue x = arguments[0];
  return createZeroOrNan(x, x.getBuilder().createValue<math::IsFiniteOp>(x));
}

ExprValue createZeroDividedBy(const ExprValues &arguments) {
  ExprValue x = arguments[0];
  return createZeroOrNan(
      x, (extractMagnitudeBits(x) - 1)
             .isUnsignedLessThan(FloatFormat(x.getType()).infinity));
}

bool hasZeroInSomeLanes(Value value) {
  DenseFPElementsAttr lanes;
  return matchPattern(value, m_Constant(&lanes)) && !lanes.isSplat() &&
         llvm::any_of(lanes, [](const APFloat &lane) { return lane.isZero(); });
}

// Expands `op` if it has a zero operand. Despite NoContraction, drivers fold x
// + 0 to x, and x * 0, 0 / x and x - x to 0, which loses NaN and the sign of a
// zero.
void expandZeroOperand(ExpressionBuilder &builder, Operation *op) {
  if (!isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp>(op) ||
      hasFastMathFlags(op, FastMathFlags::nsz | FastMathFlags::nnan))
    return;
  ExprValue a = builder.getOperand(0), b = builder.getOperand(1);
  auto isZero = [](Value x) { return matchPattern(x, m_PosZeroFloat()); };
  auto isMinusZero = [](Value x) { return matchPattern(x, m_NegZeroFloat()); };
  if (hasZeroInSomeLanes(a) || hasZeroInSomeLanes(b)) {
    builder.scalarizeOp();
  } else if (isa<arith::SubFOp>(op)) {
    if (isZero(a) && !isZero(b))
      builder.replaceWith(
          builder.createHelperCall("plus_zero", {-b}, createAddZero));
    else if (isMinusZero(b))
      builder.replaceWith(
          builder.createHelperCall("plus_zero", {a}, createAddZero));
    else if (a == b)
      builder.replaceWith(builder.createHelperCall("times_zero", {a.abs()},
                                                   createMultiplyByZero));
  } else if (isa<arith::MulFOp>(op) && (isMinusZero(a) || isMinusZero(b))) {
    builder.replaceWith(builder.createHelperCall(
        "times_zero", {-(isMinusZero(a) ? b : a)}, createMultiplyByZero));
  } else if (isZero(a) || isZero(b)) {
    ExprValue x = isZero(a) ? b : a;
    if (isa<arith::AddFOp>(op))
      builder.replaceWith(
          builder.createHelperCall("plus_zero", {x}, createAddZero));
    else if (isa<arith::MulFOp>(op))
      builder.replaceWith(
          builder.createHelperCall("times_zero", {x}, createMultiplyByZero));
    else
      builder.replaceWith(
          isZero(a)
              ? builder.createHelperCall("zero_over", {x}, createZeroDividedBy)
              : x * std::numeric_limits<double>::infinity());
  }
}

/// Expands `op` if it only reads or sets bits, and so needs no arithmetic in
/// any format.
void expandBitwiseFloatOp(ExpressionBuilder &builder, Operation *op) {
  ExprValue x = builder.getOperand(0);
  FloatFormat format(x.getType());
  bool isEmulated = !builder.environment.isNative(x.getType());
  if (isa<math::CopySignOp>(op))
    builder.replaceWith(createCopySign(x, builder.getOperand(1)));
  else if (isa<math::IsFiniteOp>(op))
    builder.replaceWith(
        extractMagnitudeBits(x).isUnsignedLessThan(format.infinity));
  else if (isa<math::IsNormalOp>(op))
    builder.replaceWith(
        (extractMagnitudeBits(x) - format.smallestNormal)
            .isUnsignedLessThan(format.infinity - format.smallestNormal));
  else if (isa<arith::NegFOp>(op) && isEmulated)
    builder.replaceWith(
        (x.bitcastToInteger() ^ format.sign).bitcastTo(x.getType()));
  else if (isa<math::AbsFOp>(op) && isEmulated)
    builder.replaceWith(extractMagnitudeBits(x).bitcastTo(x.getType()));
}

void computeInF32(ExpressionBuilder &builder, Operation *op) {
  bool hasHalfInstruction =
      isa<arith::ArithDialect>(op->getDialect())
          ? !isa<arith::RemFOp>(op)
          : isa<math::AbsFOp, math::IsNaNOp, math::IsInfOp>(op);
  auto isNarrow = [&](Type type) {
    type = getElementTypeOrSelf(type);
    return type.isBF16() ||
           (type.isF16() &&
            !(hasHalfInstruction && builder.environment.isNative(type)));
  };
  if (llvm::none_of(op->getOperandTypes(), isNarrow) &&
      llvm::none_of(op->getResultTypes(), isNarrow))
    return;
  Type single = builder.getF32Type();
  replaceWithWiderOp(
      builder, op,
      [&](ExprValue x) {
        return isNarrow(x.getType()) ? x.extendOrRound(single) : x;
      },
      [&](Type type) {
        return isNarrow(type) ? getTypeWithSameShape(type, single) : type;
      },
      [](ExprValue wide, Type type) { return wide.extendOrRound(type); });
}

void expandNativeOp(ExpressionBuilder &builder, Operation *op) {
  using enum arith::CmpFPredicate;
  ExprValue x = builder.getOperand(0);
  if (isa<arith::RemFOp>(op)) {
    builder.replaceWith(builder.createHelperCall(
        "remf", {x, builder.getOperand(1)}, createExactRemainder));
  } else if (isa<arith::MaximumFOp, arith::MinimumFOp>(op)) {
    if (!hasFastMathFlags(op, FastMathFlags::nnan | FastMathFlags::nsz))
      builder.replaceWith(
          createMinOrMax(x, builder.getOperand(1), isa<arith::MaximumFOp>(op)));
  } else if (isa<math::ClampFOp>(op)) {
    builder.replaceWith(
        createMinOrMax(createMinOrMax(x, builder.getOperand(2), false),
                       builder.getOperand(1), true));
  } else if (isa<math::TruncOp>(op)) {
    builder.replaceWith(restoreSign(floorMagnitude(x), x));
  } else if (isa<math::FloorOp>(op) &&
             !hasFastMathFlags(op, FastMathFlags::nsz)) {
    builder.replaceWith(restoreSign(createNativeRounding<math::FloorOp>(x), x));
  } else if (isa<math::CeilOp>(op) &&
             !hasFastMathFlags(op, FastMathFlags::nsz)) {
    builder.replaceWith(restoreSign(createNativeRounding<math::CeilOp>(x), x));
  } else if (isa<math::RoundEvenOp>(op)) {
    builder.replaceWith(restoreSign(roundHalfEven(x), x));
  } else if (isa<math::RoundOp>(op)) {
    builder.replaceWith(restoreSign(roundHalfAway(x), x));
  } else if (auto compare = dyn_cast<arith::CmpFOp>(op)) {
    if (llvm::is_contained({AlwaysTrue, AlwaysFalse}, compare.getPredicate()))
      builder.replaceWith(builder.createConstant(
          compare.getType(), compare.getPredicate() == AlwaysTrue));
  }
}

} // namespace

void expandFloatOp(ExpressionBuilder &builder, Operation *op) {
  if (isa<arith::ConstantOp, arith::SelectOp>(op))
    return;
  ExprValue x = builder.getOperand(0);
  Type result = op->getResult(0).getType();
  if (isa<arith::BitcastOp>(op)) {
    // Of f16 and bf16, one may be native while the other is emulated.
    if (x.isFloat() && isa<FloatType>(getElementTypeOrSelf(result)))
      builder.replaceWith(x.bitcastToInteger().bitcastTo(result));
  } else if (auto truncation = dyn_cast<arith::TruncFOp>(op)) {
    expandTruncation(builder, truncation);
  } else if (isa<arith::ExtFOp>(op)) {
    if (!builder.environment.isNative(x.getType()))
      builder.replaceWith(extendToF32(x).extendOrRound(result));
  } else if (isa<arith::SIToFPOp, arith::UIToFPOp>(op) && x.getWidth() > 24 &&
             getElementTypeOrSelf(result).isBF16()) {
    builder.replaceWith(convertIntegerToBF16(x, isa<arith::SIToFPOp>(op)));
  } else {
    if (x.isFloat())
      expandBitwiseFloatOp(builder, op);
    if (!builder.hasReplaced())
      expandZeroOperand(builder, op);
    if (!builder.hasReplaced())
      computeInF32(builder, op);
    if (!builder.hasReplaced())
      expandNativeOp(builder, op);
  }
}

} // namespace mlird::vulkan
