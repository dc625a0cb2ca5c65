// ExpandMath.cpp - Expands transcendental functions on f32 to exp, log and
// sqrt.
//
// Vulkan defines several of its functions by formulas that lose precision for a
// small argument, or leaves them undefined where C defines a result. These
// expansions preserve relative precision and follow C at zeros, infinities and
// NaN. With the fastmath flag `afn`, an op that has a native instruction is not
// expanded.

#include "compiler/spirv/Expansions.h"
#include "compiler/spirv/ExpressionBuilder.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>
#include <limits>
#include <numbers>

using namespace mlir;
using std::numbers::ln2;
using std::numbers::pi;

namespace mlird::vulkan {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

template <typename Op>
ExprValue createUnaryOp(ExprValue x) {
  return x.getBuilder().createValue<Op>(x);
}

ExprValue isNegative(ExprValue x) { return x.bitcastToInteger() < 0; }

/// Returns the sum of `coefficient(k) * x^k` for `k` in [0, `termCount`).
ExprValue evaluatePolynomial(ExprValue x, int termCount,
                             function_ref<double(int)> coefficient) {
  ExprValue sum = x.createConstant(coefficient(termCount - 1));
  for (int k = termCount - 2; k >= 0; --k)
    sum = sum * x + coefficient(k);
  return sum;
}

double getOddReciprocal(int k) { return 1.0 / (2 * k + 1); }

ExprValue createLog1p(ExprValue x) {
  ExprValue s = x / (x + 2);
  ExprValue nearZero =
      x / (x * 0.5 + 1) * evaluatePolynomial(s * s, 7, getOddReciprocal);
  return createSelect(s.abs() < 0.3, nearZero,
                      createUnaryOp<math::LogOp>(x + 1));
}

ExprValue createExpm1(ExprValue x) {
  ExprValue nearZero = x * evaluatePolynomial(x, 9, [](int k) {
                         return 1 / std::tgamma(k + 2);
                       });
  return createSelect(x.abs() < 0.7, nearZero,
                      createUnaryOp<math::ExpOp>(x) - 1);
}

// Returns exp(`x`) / 2, also where exp(`x`) overflows.
ExprValue createHalfExp(ExprValue x) {
  ExprValue root = createUnaryOp<math::ExpOp>(x * 0.5);
  return root * 0.5 * root;
}

ExprValue createSinh(ExprValue x) {
  ExprValue e = createUnaryOp<math::ExpM1Op>(x.abs());
  return createSelect(x.abs() < 20, (e / (e + 1) + e) * 0.5,
                      createHalfExp(x.abs()))
      .copySign(x);
}

ExprValue createCosh(ExprValue x) {
  ExprValue half = createHalfExp(x.abs());
  return half + x.createConstant(0.25) / half;
}

ExprValue createTanh(ExprValue x) {
  ExprValue e = createUnaryOp<math::ExpM1Op>(x.abs() * 2);
  return createSelect(x.abs() > 20, x.createConstant(1), e / (e + 2))
      .copySign(x);
}

ExprValue createAsinh(ExprValue x) {
  ExprValue a = x.abs();
  ExprValue moderate = createUnaryOp<math::Log1pOp>(
      a + a * a / (createUnaryOp<math::SqrtOp>(a * a + 1) + 1));
  return createSelect(a < 0x1p14, moderate, createUnaryOp<math::LogOp>(a) + ln2)
      .copySign(x);
}

ExprValue createAcosh(ExprValue x) {
  ExprValue t = x - 1;
  ExprValue moderate = createUnaryOp<math::Log1pOp>(
      t + createUnaryOp<math::SqrtOp>(t * (x + 1)));
  return createSelect(
      x < 1, x.createConstant(notANumber),
      createSelect(x < 0x1p14, moderate, createUnaryOp<math::LogOp>(x) + ln2));
}

ExprValue createAtanh(ExprValue x) {
  ExprValue a = x.abs();
  return (createUnaryOp<math::Log1pOp>(a * 2 / (-a + 1)) * 0.5).copySign(x);
}

ExprValue createAtan2(ExprValue y, ExprValue x) {
  ExprValue steep = y.abs() > x.abs();
  ExprValue small = createSelect(steep, x.abs(), y.abs());
  ExprValue large = createSelect(steep, y.abs(), x.abs());
  ExprValue ratio = createSelect(
      small.equals(large), createSelect(small > 0, x.createConstant(1), 0),
      small / large);
  // Above tan(pi / 8) the series converges slowly, so the angle is measured
  // from pi / 4.
  ExprValue isReduced = ratio > std::numbers::sqrt2 - 1;
  ExprValue t = createSelect(isReduced, (ratio - 1) / (ratio + 1), ratio);
  ExprValue angle = t * evaluatePolynomial(-(t * t), 9, getOddReciprocal);
  angle = createSelect(isReduced, angle + pi / 4, angle);
  angle = createSelect(steep, -angle + pi / 2, angle);
  return createSelect(isNegative(x), -angle + pi, angle).copySign(y);
}

ExprValue createSqrtOneMinusSquare(ExprValue x) {
  return createUnaryOp<math::SqrtOp>((-x + 1) * (x + 1));
}

ExprValue createCbrt(ExprValue x) {
  ExprValue a = x.abs();
  ExprValue estimate =
      createUnaryOp<math::Exp2Op>(createUnaryOp<math::Log2Op>(a) / 3);
  ExprValue refined = estimate + (a / (estimate * estimate) - estimate) / 3;
  return createSelect((a > 0) & (a < infinity), refined.copySign(x), x);
}

ExprValue createErfNearZero(ExprValue x) {
  return x * evaluatePolynomial(-(x * x), 11, [](int k) {
           return 2 * std::numbers::inv_sqrtpi * getOddReciprocal(k) /
                  std::tgamma(k + 1);
         });
}

// Returns erfc(`x`) for `x` >= 1, by the even part of Laplace's continued
// fraction.
ExprValue createErfcOfLarge(ExprValue x) {
  ExprValue twice = x * x * 2;
  constexpr int depth = 22;
  ExprValue fraction = twice + (4 * depth + 1);
  for (int k = depth; k > 0; --k)
    fraction =
        twice + (4 * k - 3) - x.createConstant(2 * k * (2 * k - 1)) / fraction;
  ExprValue tail = createUnaryOp<math::ExpOp>(-(x * x)) * (x / fraction) *
                   (2 * std::numbers::inv_sqrtpi);
  return createSelect(x > 11, x.createConstant(0), tail);
}

ExprValue createErf(ExprValue x) {
  return createSelect(x.abs() < 1, createErfNearZero(x),
                      (-createErfcOfLarge(x.abs()) + 1).copySign(x));
}

ExprValue createErfc(ExprValue x) {
  return createSelect(x >= 1, createErfcOfLarge(x),
                      -createUnaryOp<math::ErfOp>(x) + 1);
}

ExprValue createSignedPower(ExprValue base, ExprValue exponent) {
  ExprValue inverted =
      createSelect(exponent < 0, base.createConstant(1) / base, base);
  return createPowerBySquaring(inverted, exponent.abs());
}

// Returns `x` to the power `y`. Vulkan's Pow is undefined for a negative base,
// and at zero.
ExprValue createPower(ExprValue x, ExprValue y) {
  ExpressionBuilder &builder = x.getBuilder();
  auto isInteger = [](ExprValue z) {
    return createUnaryOp<math::FloorOp>(z).equals(z);
  };
  ExprValue a = x.abs();
  ExprValue general = createSelect(
      a.equals(1) & ~y.isNan(), a,
      createUnaryOp<math::Exp2Op>(y * createUnaryOp<math::Log2Op>(a)));
  general = createSelect(isInteger(y) & ~isInteger(y * 0.5),
                         general.copySign(x), general);
  general = createSelect((x < 0) & (a < infinity) & ~isInteger(y),
                         x.createConstant(notANumber), general);
  ExprValue isSmallInteger = isInteger(y) & (y.abs() <= 32);
  ExprValue count = builder.createValue<arith::FPToSIOp>(
      builder.getI32Type(), createSelect(isSmallInteger, y, 0));
  return createSelect(isSmallInteger | x.equals(1), createSignedPower(x, count),
                      general);
}

using UnaryExpansion = ExprValue (*)(ExprValue);
using BinaryExpansion = ExprValue (*)(ExprValue, ExprValue);

UnaryExpansion getUnaryExpansion(Operation *op) {
  return TypeSwitch<Operation *, UnaryExpansion>(op)
      .Case([](math::Log1pOp) { return createLog1p; })
      .Case([](math::ExpM1Op) { return createExpm1; })
      .Case([](math::SinhOp) { return createSinh; })
      .Case([](math::CoshOp) { return createCosh; })
      .Case([](math::TanhOp) { return createTanh; })
      .Case([](math::AsinhOp) { return createAsinh; })
      .Case([](math::AcoshOp) { return createAcosh; })
      .Case([](math::AtanhOp) { return createAtanh; })
      .Case([](math::CbrtOp) { return createCbrt; })
      .Case([](math::ErfOp) { return createErf; })
      .Case([](math::ErfcOp) { return createErfc; })
      .Default(UnaryExpansion());
}

BinaryExpansion getBinaryExpansion(Operation *op) {
  return TypeSwitch<Operation *, BinaryExpansion>(op)
      .Case([](math::Atan2Op) { return createAtan2; })
      .Case([](math::PowFOp) { return createPower; })
      .Case([](math::FPowIOp) { return createSignedPower; })
      .Default(BinaryExpansion());
}

bool isTranscendental(Operation *op) {
  return getUnaryExpansion(op) ||
         isa<math::Atan2Op, math::PowFOp, math::ExpOp, math::Exp2Op,
             math::LogOp, math::Log2Op, math::Log10Op, math::SinOp, math::CosOp,
             math::SincosOp, math::TanOp, math::AsinOp, math::AcosOp,
             math::AtanOp>(op);
}

bool canUseNativeInstruction(Operation *op) {
  return hasFastMathFlags(op, arith::FastMathFlags::afn) &&
         isa<math::SinhOp, math::CoshOp, math::TanhOp, math::AsinOp,
             math::AcosOp, math::AtanOp>(op);
}

} // namespace

LogicalResult expandMathFunction(ExpressionBuilder &builder, Operation *op) {
  if (!isa<math::MathDialect>(op->getDialect()))
    return success();
  ExprValue x = builder.getOperand(0);
  if (getElementTypeOrSelf(x).isF64() && isTranscendental(op))
    return emitError(op->getLoc())
           << "Vulkan has no '" << op->getName()
           << "' on f64, with any capability; compute it in f32";
  if (canUseNativeInstruction(op))
    return success();

  StringRef name = op->getName().stripDialect();
  if (UnaryExpansion function = getUnaryExpansion(op))
    builder.replaceWith(builder.createHelperCall(
        name, {x}, [&](const ExprValues &a) { return function(a[0]); }));
  else if (BinaryExpansion function = getBinaryExpansion(op))
    builder.replaceWith(builder.createHelperCall(
        name, {x, builder.getOperand(1)},
        [&](const ExprValues &a) { return function(a[0], a[1]); }));
  else if (isa<math::AtanOp>(op))
    builder.replaceWith(
        builder.createValue<math::Atan2Op>(x, x.createConstant(1)));
  else if (isa<math::AsinOp>(op))
    builder.replaceWith(
        builder.createValue<math::Atan2Op>(x, createSqrtOneMinusSquare(x)));
  else if (isa<math::AcosOp>(op))
    builder.replaceWith(
        builder.createValue<math::Atan2Op>(createSqrtOneMinusSquare(x), x));
  else if (isa<math::SincosOp>(op))
    builder.replaceWith(
        {createUnaryOp<math::SinOp>(x), createUnaryOp<math::CosOp>(x)});
  return success();
}

} // namespace mlird::vulkan
