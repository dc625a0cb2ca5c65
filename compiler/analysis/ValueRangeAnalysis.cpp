#include "compiler/analysis/ValueRangeAnalysis.h"

#include "compiler/emithls/EmitHLS.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using llvm::ConstantRange;

namespace mlird {
namespace {

constexpr unsigned maxDepth = 48;
/// A loop would need months for 2^53 iterations.
constexpr unsigned log2MaxTripCount = 53;

ConstantRange createInclusiveRange(const APInt &min, const APInt &max) {
  return ConstantRange::getNonEmpty(min, max + 1);
}

using Operator = ConstantRange (ConstantRange::*)(const ConstantRange &) const;

Operator getRangeOperator(Operation *op) {
  return TypeSwitch<Operation *, Operator>(op)
      .Case([](arith::AddIOp) { return &ConstantRange::add; })
      .Case([](arith::SubIOp) { return &ConstantRange::sub; })
      .Case([](arith::MulIOp) { return &ConstantRange::multiply; })
      .Case([](arith::DivSIOp) { return &ConstantRange::sdiv; })
      .Case([](arith::DivUIOp) { return &ConstantRange::udiv; })
      .Case([](arith::RemSIOp) { return &ConstantRange::srem; })
      .Case([](arith::RemUIOp) { return &ConstantRange::urem; })
      .Case([](arith::MinSIOp) { return &ConstantRange::smin; })
      .Case([](arith::MinUIOp) { return &ConstantRange::umin; })
      .Case([](arith::MaxSIOp) { return &ConstantRange::smax; })
      .Case([](arith::MaxUIOp) { return &ConstantRange::umax; })
      .Case([](arith::AndIOp) { return &ConstantRange::binaryAnd; })
      .Case([](arith::OrIOp) { return &ConstantRange::binaryOr; })
      .Case([](arith::XOrIOp) { return &ConstantRange::binaryXor; })
      .Case([](arith::ShLIOp) { return &ConstantRange::shl; })
      .Case([](arith::ShRSIOp) { return &ConstantRange::ashr; })
      .Case([](arith::ShRUIOp) { return &ConstantRange::lshr; })
      .Default(Operator());
}

ConstantRange computeCompareRange(arith::CmpIPredicate predicate,
                                  const ConstantRange &a,
                                  const ConstantRange &b) {
  using Llvm = llvm::CmpInst;
  // In the order of arith's predicates.
  static constexpr Llvm::Predicate predicates[] = {
      Llvm::ICMP_EQ,  Llvm::ICMP_NE,  Llvm::ICMP_SLT, Llvm::ICMP_SLE,
      Llvm::ICMP_SGT, Llvm::ICMP_SGE, Llvm::ICMP_ULT, Llvm::ICMP_ULE,
      Llvm::ICMP_UGT, Llvm::ICMP_UGE};
  Llvm::Predicate test = predicates[static_cast<size_t>(predicate)];
  if (a.icmp(test, b))
    return APInt(1, 1);
  if (a.icmp(Llvm::getInversePredicate(test), b))
    return APInt(1, 0);
  return ConstantRange::getFull(1);
}

ConstantRange computeDivisionRange(AffineExprKind kind,
                                   const ConstantRange &dividend,
                                   const ConstantRange &divisor) {
  const APInt *constantDivisor = divisor.getSingleElement();
  if (!constantDivisor || !constantDivisor->isStrictlyPositive())
    return ConstantRange::getFull(dividend.getBitWidth());
  auto computeQuotient = [&](const APInt &value) {
    return llvm::APIntOps::RoundingSDiv(value, *constantDivisor,
                                        kind == AffineExprKind::CeilDiv
                                            ? APInt::Rounding::UP
                                            : APInt::Rounding::DOWN);
  };
  if (kind != AffineExprKind::Mod)
    return createInclusiveRange(computeQuotient(dividend.getSignedMin()),
                                computeQuotient(dividend.getSignedMax()));
  if (const APInt *value = dividend.getSingleElement())
    return *value - computeQuotient(*value) * *constantDivisor;
  return {APInt::getZero(constantDivisor->getBitWidth()), *constantDivisor};
}

} // namespace

unsigned getIntegerWidth(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type))
    return integer.getWidth();
  return type.isIndex() ? IndexType::kInternalStorageBitWidth : 0;
}

std::optional<APInt> getSingleValue(const ConstantRange &range) {
  if (const APInt *value = range.getSingleElement())
    return *value;
  return std::nullopt;
}

std::optional<APInt> getConstantStep(const CountedLoop &loop) {
  std::optional<APInt> step =
      getSingleValue(ValueRangeAnalysis().getLowerBoundRange(loop.getStep()));
  if (step && (loop.isUnsigned() ? step->isZero() : step->isNonPositive()))
    return std::nullopt;
  return step;
}

void ValueRangeAnalysis::assumeRange(Value value, const ConstantRange &range) {
  rangeCache.insert_or_assign(value, range);
}

ConstantRange ValueRangeAnalysis::getRange(Value value) {
  if (auto found = rangeCache.find(value); found != rangeCache.end())
    return found->second;
  ConstantRange fullRange =
      ConstantRange::getFull(getIntegerWidth(value.getType()));
  if (depth == maxDepth || fullRange.getBitWidth() == 0)
    return fullRange;
  // In a graph region, a value may depend on itself.
  assumeRange(value, fullRange);
  ++depth;
  ConstantRange range = computeRange(value);
  --depth;
  if (range.isEmptySet())
    return fullRange;
  assumeRange(value, range);
  return range;
}

ConstantRange ValueRangeAnalysis::computeRange(Value value) {
  if (auto result = dyn_cast<OpResult>(value))
    return computeResultRange(result);
  if (std::optional<CountedLoop> loop = CountedLoop::getFromInductionVar(value))
    return computeInductionVarRange(*loop);
  return ConstantRange::getFull(getIntegerWidth(value.getType()));
}

ConstantRange ValueRangeAnalysis::computeResultRange(OpResult result) {
  Operation *op = result.getOwner();
  unsigned width = getIntegerWidth(result.getType());
  APInt constant;
  if (matchPattern(result, m_ConstantInt(&constant)))
    return constant.sextOrTrunc(width);
  if (auto literal = dyn_cast_if_present<IntegerAttr>(
          isa<emithls::VariableOp>(op) ? emithls::getConstantAttr(result)
                                       : nullptr))
    return literal.getValue().sextOrTrunc(width);
  if (Operator apply = getRangeOperator(op))
    return (getRange(op->getOperand(0)).*apply)(getRange(op->getOperand(1)));

  auto computeSelectRange = [&](Value condition, Value ifTrue, Value ifFalse) {
    if (std::optional<APInt> holds = getSingleValue(getRange(condition)))
      return getRange(holds->isOne() ? ifTrue : ifFalse);
    return getRange(ifTrue).unionWith(getRange(ifFalse));
  };
  return TypeSwitch<Operation *, ConstantRange>(op)
      .Case<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp>(
          [&](auto cast) { return getRange(cast.getIn()).sextOrTrunc(width); })
      .Case<arith::ExtUIOp, arith::IndexCastUIOp>(
          [&](auto cast) { return getRange(cast.getIn()).zextOrTrunc(width); })
      .Case([&](arith::CmpIOp cmp) {
        return computeCompareRange(cmp.getPredicate(), getRange(cmp.getLhs()),
                                   getRange(cmp.getRhs()));
      })
      .Case([&](arith::SelectOp select) {
        return computeSelectRange(select.getCondition(), select.getTrueValue(),
                                  select.getFalseValue());
      })
      .Case([&](scf::IfOp branch) {
        unsigned position = result.getResultNumber();
        return computeSelectRange(branch.getCondition(),
                                  branch.thenYield().getOperand(position),
                                  branch.elseYield().getOperand(position));
      })
      .Case<affine::AffineApplyOp, affine::AffineMaxOp>([&](auto map) {
        return getLowerBoundRange({map.getMap(), op->getOperands()});
      })
      .Case([&](affine::AffineMinOp min) {
        return getUpperBoundRange({min.getMap(), op->getOperands()});
      })
      .Case([&](ShapedDimOpInterface) {
        return createInclusiveRange(APInt::getZero(width),
                                    APInt::getSignedMaxValue(width));
      })
      .Default(ConstantRange::getFull(width));
}

ConstantRange
ValueRangeAnalysis::computeInductionVarRange(const CountedLoop &loop) {
  ConstantRange lower = getLowerBoundRange(loop.getLowerBound()),
                upper = getUpperBoundRange(loop.getUpperBound());
  unsigned width = loop.getIndexWidth();
  // This width keeps all arithmetic below signed and free of overflow.
  unsigned wide = width + log2MaxTripCount + 2;
  auto getMin = [&](const ConstantRange &range) {
    return loop.isUnsigned() ? range.getUnsignedMin().zext(wide)
                             : range.getSignedMin().sext(wide);
  };
  auto getMax = [&](const ConstantRange &range) {
    return loop.isUnsigned() ? range.getUnsignedMax().zext(wide)
                             : range.getSignedMax().sext(wide);
  };
  APInt first = getMin(lower), last = getMax(upper) - 1;
  ConstantRange steps = getLowerBoundRange(loop.getStep());
  if (last.slt(first) || getMax(steps).isNonPositive())
    return ConstantRange::getFull(width);
  if (lower.isSingleElement() && steps.isSingleElement()) {
    last -= (last - first).urem(getMax(steps));
    bool wraps =
        (last + getMax(steps)).sgt(getMax(ConstantRange::getFull(width)));
    if (wraps && upper.isSingleElement())
      return ConstantRange::getFull(width);
  }
  last = llvm::APIntOps::smin(last, getMax(lower) +
                                        getMax(steps).shl(log2MaxTripCount));
  return createInclusiveRange(first.trunc(width), last.trunc(width));
}

ConstantRange ValueRangeAnalysis::getRange(AffineExpr expr,
                                           const BoundMap &bound) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return APInt(IndexType::kInternalStorageBitWidth, constant.getValue(),
                 /*isSigned=*/true);
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return getRange(bound.operands[dim.getPosition()]);
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return getRange(
        bound.operands[bound.map.getNumDims() + symbol.getPosition()]);
  auto binary = cast<AffineBinaryOpExpr>(expr);
  ConstantRange a = getRange(binary.getLHS(), bound),
                b = getRange(binary.getRHS(), bound);
  if (expr.getKind() == AffineExprKind::Add)
    return a.add(b);
  if (expr.getKind() == AffineExprKind::Mul)
    return a.multiply(b);
  return computeDivisionRange(expr.getKind(), a, b);
}

ConstantRange ValueRangeAnalysis::getLowerBoundRange(const BoundMap &bound) {
  ConstantRange range = getRange(bound.map.getResult(0), bound);
  for (AffineExpr expr : bound.map.getResults().drop_front())
    range = range.smax(getRange(expr, bound));
  return range;
}

ConstantRange ValueRangeAnalysis::getUpperBoundRange(const BoundMap &bound) {
  ConstantRange range = getRange(bound.map.getResult(0), bound);
  for (AffineExpr expr : bound.map.getResults().drop_front())
    range = range.smin(getRange(expr, bound));
  return range;
}

} // namespace mlird
