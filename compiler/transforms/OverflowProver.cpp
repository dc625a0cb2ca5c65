#include "compiler/transforms/OverflowProver.h"

#include "compiler/transforms/LoopBoundBuilder.h"
#include "compiler/transforms/NestBounds.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/ShapedOpInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

#include <optional>

using namespace mlir;
using llvm::DynamicAPInt;

namespace mlird {
namespace {

/// The assumed limit of each trip count, and of each dimension of a buffer.
constexpr int64_t maxExtent = int64_t(1) << 53;
/// MLIR folds the constants of an affine expression without an overflow check,
/// so a constant of this magnitude may have wrapped.
constexpr int64_t maxFoldedConstant = int64_t(1) << 62;
/// Limits the search for ranges through the definition of an operand.
constexpr unsigned maxOperandDepth = 3;

/// Returns the limit of upper - lower for a loop with `step`.
LinearExpr getMaxRangeSize(int64_t step) {
  return LinearExpr(DynamicAPInt(step) * maxExtent);
}

/// Returns the subscripts of `op` if it is a load or a store.
std::optional<BoundMap> getSubscriptMap(Operation *op) {
  return TypeSwitch<Operation *, std::optional<BoundMap>>(op)
      .Case<affine::AffineReadOpInterface, affine::AffineWriteOpInterface>(
          [](auto access) {
            return BoundMap{access.getAffineMap(), access.getMapOperands()};
          })
      .Case<memref::LoadOp, memref::StoreOp>([](auto access) {
        return BoundMap{AffineMap::getMultiDimIdentityMap(
                            access.getIndices().size(), access.getContext()),
                        access.getIndices()};
      })
      .Default(std::nullopt);
}

Value getIndexOperand(const AffineRange &range) {
  return range.inputs.operands[cast<AffineDimExpr>(range.index).getPosition()];
}

} // namespace

OverflowProver::OverflowProver(Operation *position) {
  assumptions = system.getPathConstraints(position);
  for (Operation *parent = position->getParentOp();
       parent && !parent->hasTrait<OpTrait::IsIsolatedFromAbove>();
       parent = parent->getParentOp())
    for (const CountedLoop &loop : CountedLoop::getDimensions(parent)) {
      std::optional<APInt> step = getConstantStep(loop);
      if (!step || !step->isSignedIntN(64) || loop.isUnsigned())
        continue;
      SmallVector<LinearExpr, 1> lowers = system.getLowerBounds(loop),
                                 uppers = system.getUpperBounds(loop);
      if (lowers.size() == 1 && uppers.size() == 1)
        assumptions.push_back(getMaxRangeSize(step->getSExtValue()) -
                              (uppers.front() - lowers.front()));
    }
}

/// Returns a variable whose range exceeds that of any sum of two indices.
LinearExpr OverflowProver::createVariable() {
  DynamicAPInt radius = DynamicAPInt(INT64_MAX) * 4;
  return system.createBoundedVariable(LinearExpr(radius * 2)) -
         LinearExpr(radius);
}

void OverflowProver::assumeInRange(const LinearExpr &value, int64_t min,
                                   int64_t max) {
  assumptions.push_back(value - min);
  assumptions.push_back(LinearExpr(max) - value);
}

bool OverflowProver::isAtMost(const LinearExpr &value,
                              const LinearExpr &limit) {
  LinearExpr excess = value - limit - 1;
  if (std::optional<DynamicAPInt> constant = excess.getIfConstant())
    return *constant < 0;
  Constraints constraints = assumptions;
  constraints.push_back(excess);
  return system.isInfeasible(constraints);
}

LinearExpr OverflowProver::convertOperand(Value operand, unsigned depth) {
  if (auto found = operandExprs.find(operand); found != operandExprs.end())
    return found->second;
  LinearExpr value = system.getExpr(operand, {});
  operandExprs[operand] = value;
  if (value.getIfConstant())
    return value;
  Operation *op = operand.getDefiningOp();
  llvm::ConstantRange range = ranges.getRange(operand);
  assumeInRange(value, range.getSignedMin().getSExtValue(),
                isa_and_present<ShapedDimOpInterface>(op)
                    ? maxExtent
                    : range.getSignedMax().getSExtValue());
  if (depth < maxOperandDepth &&
      isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp,
                      affine::AffineApplyOp>(op))
    for (Value input : op->getOperands())
      convertOperand(input, depth + 1);
  return value;
}

LinearExpr OverflowProver::convertExpr(AffineExpr expr, const BoundMap &inputs,
                                       bool *mayOverflow) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return convertOperand(inputs.operands[dim.getPosition()]);
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return convertOperand(
        inputs.operands[inputs.map.getNumDims() + symbol.getPosition()]);

  auto binary = cast<AffineBinaryOpExpr>(expr);
  AffineExprKind kind = expr.getKind();
  LinearExpr left = convertExpr(binary.getLHS(), inputs, mayOverflow);
  LinearExpr right = convertExpr(binary.getRHS(), inputs, mayOverflow);
  std::optional<DynamicAPInt> constant = right.getIfConstant();
  if (mayOverflow && isa<AffineConstantExpr>(binary.getRHS()))
    *mayOverflow |= abs(*constant) > maxFoldedConstant;
  if (kind == AffineExprKind::Add)
    return left + right;
  if (kind == AffineExprKind::Mul && constant)
    return left * *constant;
  // Only the source has nonlinear terms, and those do not overflow.
  if (kind == AffineExprKind::Mul || !constant || *constant <= 0) {
    LinearExpr term = system.getExpr(expr, inputs, {});
    assumeInRange(term, INT64_MIN, INT64_MAX);
    return term;
  }

  // The lowering of ceildiv negates the dividend.
  bool isCeilDiv = kind == AffineExprKind::CeilDiv;
  if (mayOverflow && !*mayOverflow)
    *mayOverflow = !isAtMost(left, INT64_MAX) ||
                   !isAtMost(INT64_MIN + (isCeilDiv ? 1 : 0), left);
  LinearExpr quotient = createVariable();
  LinearExpr remainder = left - quotient * *constant;
  int64_t maxRemainder = int64_t(*constant) - 1;
  assumeInRange(remainder, isCeilDiv ? -maxRemainder : 0,
                isCeilDiv ? 0 : maxRemainder);
  return kind == AffineExprKind::Mod ? remainder : quotient;
}

bool OverflowProver::isRepresentable(ArrayRef<AffineExpr> exprs,
                                     const BoundMap &inputs, unsigned width) {
  auto checkExpr = [&](AffineExpr expr, const BoundMap &operands) {
    bool mayOverflow = false;
    LinearExpr value = convertExpr(expr, operands, &mayOverflow);
    return !mayOverflow && isAtMost(value, llvm::maxIntN(width)) &&
           isAtMost(llvm::minIntN(width), value);
  };
  return llvm::all_of(exprs, [&](AffineExpr expr) {
    bool hasDivision = false;
    expr.walk([&](AffineExpr term) {
      hasDivision |= isa<AffineBinaryOpExpr>(term) &&
                     term.getKind() != AffineExprKind::Add &&
                     term.getKind() != AffineExprKind::Mul;
    });
    if (!checkExpr(expr, inputs))
      return false;
    if (!hasDivision)
      return true;
    // Simplification may change a dividend.
    BoundMap simplified = createSimplifiedBound(expr, inputs);
    return checkExpr(simplified.map.getResult(0), simplified);
  });
}

void OverflowProver::assumeLimit(const OperandLimit &limit) {
  LinearExpr excess = convertOperand(limit.value) - limit.limit;
  assumptions.push_back(excess * DynamicAPInt(limit.isUpper ? -1 : 1));
}

void OverflowProver::assumeReached(const AffineRange &range) {
  SmallVector<LinearExpr, 2> bounds;
  for (AffineExpr expr :
       llvm::concat<const AffineExpr>(range.lowers, range.uppers)) {
    bounds.push_back(convertExpr(expr, range.inputs));
    assumeInRange(bounds.back(), INT64_MIN, INT64_MAX);
  }
  if (bounds.size() == 2)
    assumptions.push_back(getMaxRangeSize(range.step) -
                          (bounds.back() - bounds.front()));
}

void OverflowProver::bindIndex(const AffineRange &range, Iteration iteration) {
  auto convertBounds = [&](ArrayRef<AffineExpr> exprs) {
    return llvm::map_to_vector<2>(exprs, [&](AffineExpr expr) {
      return convertExpr(expr, range.inputs);
    });
  };
  SmallVector<LinearExpr, 2> lowers = convertBounds(range.lowers),
                             uppers = convertBounds(range.uppers);
  LinearExpr index = createVariable();
  assumeInRange(index, INT64_MIN, INT64_MAX - 1);
  for (const LinearExpr &lower : lowers)
    assumptions.push_back(index - lower);
  for (const LinearExpr &upper : uppers)
    assumptions.push_back(upper - index - 1);
  // The maximum of several lower bounds is not linear, but their limit is.
  if (lowers.size() == 1)
    assumptions.push_back(lowers.front() + getMaxRangeSize(range.step) - index);
  else if (llvm::all_of(lowers, [&](const LinearExpr &lower) {
             return isAtMost(lower, maxFoldedConstant);
           }))
    assumptions.push_back(getMaxRangeSize(range.step) + maxFoldedConstant -
                          index);
  if (iteration == Iteration::First && lowers.size() == 1)
    assumptions.push_back(lowers.front() - index);
  if (iteration == Iteration::Last && uppers.size() == 1)
    assumptions.push_back(index + range.step - uppers.front());
  operandExprs[getIndexOperand(range)] = index;
}

void OverflowProver::assumeExecuted(const AffineRange &range, Block *body) {
  Value index = getIndexOperand(range);
  assumeInRange(convertOperand(index), INT64_MIN, INT64_MAX - range.step);
  for (Operation &op : *body) {
    std::optional<BoundMap> subscripts = getSubscriptMap(&op);
    if (!subscripts || !llvm::is_contained(subscripts->operands, index))
      continue;
    for (AffineExpr expr : subscripts->map.getResults()) {
      BoundMap subscript = createSimplifiedBound(expr, *subscripts);
      expr = subscript.map.getResult(0);
      // One subscript suffices, and keeps the system small.
      if (subscript.operands.size() == 1 && subscript.operands[0] == index &&
          NestBounds::getCoefficient(expr, 0).value_or(0) != 0)
        return assumeInRange(convertExpr(expr, subscript), 0, maxExtent);
    }
  }
}

void OverflowProver::assumeNonEmpty(const AffineRange &range, Block *body) {
  for (Iteration iteration : {Iteration::First, Iteration::Last}) {
    bindIndex(range, iteration);
    assumeExecuted(range, body);
  }
}

} // namespace mlird
