// ExpandIntegers.cpp - Expands integer and index ops to ops that upstream
// converts correctly.
//
// Arithmetic on i1 and on emulated widths runs in 32 or 64 bits, between an
// extension and a truncation. Type emulation then has to handle only those two
// casts.

#include "compiler/spirv/Expansions.h"
#include "compiler/spirv/ExpressionBuilder.h"
#include "compiler/spirv/TargetEnvironment.h"

#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/IR/TypeUtilities.h"

#include <cstdint>
#include <optional>

using namespace mlir;

namespace mlird::vulkan {
namespace {

template <typename IndexOp, typename ArithOp>
void replaceWithArithOp(ExpressionBuilder &builder, Operation *op) {
  if (!builder.hasReplaced() && isa<IndexOp>(op))
    builder.replaceWith(builder.createValue<ArithOp>(builder.getOperand(0),
                                                     builder.getOperand(1)));
}

// Converts the `index` dialect's `op` to arith, so that each op has one
// lowering. Upstream miscompiles index.floordivs and index.ceildivs.
void expandIndexOp(ExpressionBuilder &builder, Operation *op) {
  Type type = op->getResult(0).getType();
  if (auto constant = dyn_cast<index::ConstantOp>(op))
    return builder.replaceWith(
        builder.createIndex(constant.getValue().getSExtValue()));
  if (auto constant = dyn_cast<index::BoolConstantOp>(op))
    return builder.replaceWith(
        builder.createConstant(type, constant.getValue()));
  if (isa<index::SizeOfOp>(op))
    return builder.replaceWith(
        builder.createIndex(builder.environment.getIndexWidth()));
  if (isa<index::CastSOp>(op))
    return builder.replaceWith(builder.getOperand(0).sextOrTrunc(type));
  if (isa<index::CastUOp>(op))
    return builder.replaceWith(builder.getOperand(0).zextOrTrunc(type));
  if (auto compare = dyn_cast<index::CmpOp>(op))
    return builder.replaceWith(builder.createValue<arith::CmpIOp>(
        *arith::symbolizeCmpIPredicate(stringifyEnum(compare.getPred())),
        builder.getOperand(0), builder.getOperand(1)));
  replaceWithArithOp<index::AddOp, arith::AddIOp>(builder, op);
  replaceWithArithOp<index::SubOp, arith::SubIOp>(builder, op);
  replaceWithArithOp<index::MulOp, arith::MulIOp>(builder, op);
  replaceWithArithOp<index::DivSOp, arith::DivSIOp>(builder, op);
  replaceWithArithOp<index::DivUOp, arith::DivUIOp>(builder, op);
  replaceWithArithOp<index::CeilDivSOp, arith::CeilDivSIOp>(builder, op);
  replaceWithArithOp<index::CeilDivUOp, arith::CeilDivUIOp>(builder, op);
  replaceWithArithOp<index::FloorDivSOp, arith::FloorDivSIOp>(builder, op);
  replaceWithArithOp<index::RemSOp, arith::RemSIOp>(builder, op);
  replaceWithArithOp<index::RemUOp, arith::RemUIOp>(builder, op);
  replaceWithArithOp<index::MaxSOp, arith::MaxSIOp>(builder, op);
  replaceWithArithOp<index::MaxUOp, arith::MaxUIOp>(builder, op);
  replaceWithArithOp<index::MinSOp, arith::MinSIOp>(builder, op);
  replaceWithArithOp<index::MinUOp, arith::MinUIOp>(builder, op);
  replaceWithArithOp<index::ShlOp, arith::ShLIOp>(builder, op);
  replaceWithArithOp<index::ShrSOp, arith::ShRSIOp>(builder, op);
  replaceWithArithOp<index::ShrUOp, arith::ShRUIOp>(builder, op);
  replaceWithArithOp<index::AndOp, arith::AndIOp>(builder, op);
  replaceWithArithOp<index::OrOp, arith::OrIOp>(builder, op);
  replaceWithArithOp<index::XOrOp, arith::XOrIOp>(builder, op);
}

bool needsWidening(const TargetEnvironment &environment, Type type) {
  type = getElementTypeOrSelf(type);
  return type.isInteger() && (type.isInteger(1) || !environment.isNative(type));
}

bool isSignedOp(Operation *op) {
  using enum arith::CmpIPredicate;
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return llvm::is_contained({slt, sle, sgt, sge}, compare.getPredicate());
  return isa<arith::DivSIOp, arith::RemSIOp, arith::CeilDivSIOp,
             arith::FloorDivSIOp, arith::ShRSIOp, arith::MinSIOp,
             arith::MaxSIOp, arith::SIToFPOp, arith::IndexCastOp,
             arith::MulSIExtendedOp, math::AbsIOp, math::IPowIOp,
             math::FPowIOp>(op);
}

/// Returns true if `op` is correct without widening on booleans and on
/// zero-extended bits.
bool isWidthIndependent(Operation *op) {
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return compare.getPredicate() == arith::CmpIPredicate::eq ||
           compare.getPredicate() == arith::CmpIPredicate::ne;
  return isa<arith::ConstantOp, arith::SelectOp, arith::AndIOp, arith::OrIOp,
             arith::XOrIOp, arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp,
             arith::BitcastOp, arith::CmpFOp, math::IsNaNOp, math::IsInfOp,
             math::IsFiniteOp, math::IsNormalOp>(op);
}

ExprValue extendToContainer(ExprValue value, bool isSigned) {
  Type container =
      value.getBuilder().environment.getContainerType(value.getType());
  return isSigned ? value.sextOrTrunc(container) : value.zextOrTrunc(container);
}

void widenNarrowOp(ExpressionBuilder &builder, Operation *op) {
  auto isNarrow = [&](Type type) {
    return needsWidening(builder.environment, type);
  };
  auto getWiderType = [&](Type type) {
    return isNarrow(type) && !isa<arith::CmpIOp>(op)
               ? builder.environment.getContainerType(type)
               : type;
  };
  Type result = op->getResult(0).getType();
  if (llvm::none_of(op->getOperandTypes(), isNarrow) &&
      getWiderType(result) == result)
    return;
  replaceWithWiderOp(
      builder, op,
      [&](ExprValue operand) {
        return isNarrow(operand.getType())
                   ? extendToContainer(operand, isSignedOp(op))
                   : operand;
      },
      getWiderType,
      [](ExprValue wide, Type type) { return wide.zextOrTrunc(type); });
}

template <typename MultiplyOp>
ExprValues createNarrowExtendedProduct(ExpressionBuilder &builder,
                                       MultiplyOp op) {
  ExprValue a = extendToContainer(builder.getOperand(0), isSignedOp(op));
  ExprValue b = extendToContainer(builder.getOperand(1), isSignedOp(op));
  unsigned width = builder.getOperand(0).getWidth();
  ExprValues wide =
      builder.wrapValues(MultiplyOp::create(builder, a, b).getResults());
  ExprValue high = (wide[0] >> width) | (wide[1] << (a.getWidth() - width));
  Type type = op.getLow().getType();
  return {wide[0].zextOrTrunc(type), high.zextOrTrunc(type)};
}

// Returns the population count of `x`. Vulkan counts bits in 32-bit words only.
ExprValue countOnes(ExprValue x) {
  ExpressionBuilder &builder = x.getBuilder();
  auto countInWord = [&](ExprValue word) {
    return builder.createValue<math::CtPopOp>(
        word.zextOrTrunc(builder.getI32Type()));
  };
  ExprValue count = x.getWidth() > 32 ? countInWord(x) + countInWord(x >> 32)
                                      : countInWord(x);
  return count.zextOrTrunc(x.getType());
}

ExprValue countLeadingZeros(ExprValue x) {
  ExpressionBuilder &builder = x.getBuilder();
  auto countInWord = [&](ExprValue word) {
    return builder.createValue<math::CountLeadingZerosOp>(
        word.zextOrTrunc(builder.getI32Type()));
  };
  ExprValue count = countInWord(x);
  if (x.getWidth() > 32) {
    ExprValue high = countInWord(x >> 32);
    count = createSelect(high.equals(32), count + 32, high);
  }
  return (count - (llvm::alignTo(x.getWidth(), 32) - x.getWidth()))
      .zextOrTrunc(x.getType());
}

/// Expands `op` if its result depends on the bit width.
void expandWidthDependentOp(ExpressionBuilder &builder, Operation *op) {
  ExprValue a = builder.getOperand(0);
  bool isWord = getElementTypeOrSelf(a).isInteger(32);
  bool isNarrow = needsWidening(builder.environment, a.getType());
  if (isa<arith::AddUIExtendedOp>(op)) {
    ExprValue sum = a + builder.getOperand(1);
    builder.replaceWith({sum, sum.isUnsignedLessThan(a)});
  } else if (isa<arith::MulSIExtendedOp>(op) && isNarrow) {
    builder.replaceWith(
        createNarrowExtendedProduct(builder, cast<arith::MulSIExtendedOp>(op)));
  } else if (isa<arith::MulUIExtendedOp>(op) && isNarrow) {
    builder.replaceWith(
        createNarrowExtendedProduct(builder, cast<arith::MulUIExtendedOp>(op)));
  } else if (isa<math::CtPopOp>(op) && !isWord) {
    builder.replaceWith(countOnes(a));
  } else if (isa<math::CountLeadingZerosOp>(op) && !isWord) {
    builder.replaceWith(countLeadingZeros(a));
  } else if (isa<math::CountTrailingZerosOp>(op)) {
    builder.replaceWith(countOnes(~a & (a - 1)));
  }
}

// Returns the signed remainder of `a` and `b`. Vulkan leaves it undefined for
// negative operands, and upstream treats the minimum value as positive. The
// magnitude of that value is correct as an unsigned integer.
ExprValue createSignedRemainder(ExprValue a, ExprValue b) {
  ExprValue magnitude = a.abs() % b.abs();
  return createSelect(a < 0, -magnitude, magnitude);
}

ExprValue createRoundedQuotient(ExprValue a, ExprValue b, bool up) {
  ExprValue quotient = a.getBuilder().createValue<arith::DivSIOp>(a, b);
  ExprValue inexact = (quotient * b).notEquals(a);
  return up ? createSelect(inexact & ((a ^ b) >= 0), quotient + 1, quotient)
            : createSelect(inexact & ((a ^ b) < 0), quotient - 1, quotient);
}

ExprValue createIntegerPower(const ExprValues &arguments) {
  ExprValue base = arguments[0], exponent = arguments[1];
  ExprValue isZeroResult = (exponent < 0) & base.abs().notEquals(1);
  return createSelect(isZeroResult, base.createConstant(0),
                      createPowerBySquaring(base, exponent.abs()));
}

// Rewrites `op` to compare the operand of an extension. A lifted cf.switch
// compares its zero-extended flag with cases that need not fit a signed 32-bit
// index.
void compareBeforeExtension(ExpressionBuilder &builder, arith::CmpIOp op) {
  auto cast = op.getLhs().getDefiningOp<arith::IndexCastUIOp>();
  std::optional<int64_t> other = getConstantIntValue(op.getRhs());
  if (cast && other && cast.getIn().getType().isInteger(32) &&
      llvm::isUInt<32>(*other))
    builder.replaceWith(builder.createValue<arith::CmpIOp>(
        op.getPredicate(), cast.getIn(),
        builder(cast.getIn()).createConstant(*other)));
}

void expandDivisionOrPower(ExpressionBuilder &builder, Operation *op) {
  ExprValue a = builder.getOperand(0), b = builder.getOperand(1);
  if (isa<arith::RemSIOp>(op))
    builder.replaceWith(createSignedRemainder(a, b));
  else if (isa<arith::CeilDivSIOp, arith::FloorDivSIOp>(op))
    builder.replaceWith(
        createRoundedQuotient(a, b, isa<arith::CeilDivSIOp>(op)));
  else if (isa<arith::CeilDivUIOp>(op))
    builder.replaceWith(createSelect(a.equals(0), a, (a - 1) / b + 1));
  else if (isa<math::IPowIOp>(op))
    builder.replaceWith(
        builder.createHelperCall("ipowi", {a, b}, createIntegerPower));
}

} // namespace

ExprValue createPowerBySquaring(ExprValue base, ExprValue exponent) {
  return base.getBuilder().createWhile(
      {base.createConstant(1), base, exponent},
      [](const ExprValues &state) { return state[2].notEquals(0); },
      [](const ExprValues &state) -> ExprValues {
        ExprValue product = state[0], square = state[1], rest = state[2];
        return {
            createSelect((rest & 1).notEquals(0), product * square, product),
            square * square, rest >> 1};
      })[0];
}

void expandIntegerOp(ExpressionBuilder &builder, Operation *op) {
  if (isa<index::IndexDialect>(op->getDialect()))
    return expandIndexOp(builder, op);
  if (isWidthIndependent(op)) {
    if (auto equality = dyn_cast<arith::CmpIOp>(op))
      compareBeforeExtension(builder, equality);
    return;
  }
  expandWidthDependentOp(builder, op);
  if (!builder.hasReplaced())
    widenNarrowOp(builder, op);
  if (!builder.hasReplaced() && op->getNumOperands() == 2)
    expandDivisionOrPower(builder, op);
}

} // namespace mlird::vulkan
