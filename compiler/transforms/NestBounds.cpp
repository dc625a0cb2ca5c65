#include "compiler/transforms/NestBounds.h"

#include "compiler/analysis/LinearConstraintSystem.h"
#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/transforms/LoopBoundBuilder.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace mlird {

NestBounds::NestBounds(const LoopNest &nest, const ValueNamer &name)
    : nest(nest) {
  for (const CountedLoop &loop : nest.getLoops())
    dims.push_back(loop.getInductionVar());
  for (const CountedLoop &loop : nest.getLoops()) {
    Range &range = ranges.emplace_back();
    bool isLinear =
        loop.getInductionVar().getType().isIndex() && !loop.isUnsigned() &&
        getConstantStep(loop) &&
        addBoundOperands(loop.getLowerBound(), true, range.lowers) &&
        addBoundOperands(loop.getUpperBound(), false, range.uppers);
    for (AffineExpr expr : llvm::concat<AffineExpr>(range.lowers, range.uppers))
      for (unsigned level : llvm::seq(nest.getLoops().size()))
        isLinear = isLinear && getCoefficient(expr, level);
    if (!isLinear && legality)
      legality = LegalityResult::illegal(
          "the nest is not rectangular, and the range of " +
          name(loop.getInductionVar()) +
          " is not a linear range of `index` values with a constant step");
  }
}

bool NestBounds::addBoundOperands(const BoundMap &bound, bool isLower,
                                  Exprs &operands) {
  Value value = bound.getSingleValue();
  Operation *op =
      value && !nest.isInvariant(value) ? value.getDefiningOp() : nullptr;
  if (isLower ? isa_and_present<arith::MaxSIOp>(op)
              : isa_and_present<arith::MinSIOp>(op))
    return llvm::all_of(op->getOperands(), [&](Value operand) {
      return addBoundOperands(BoundMap::get(operand), isLower, operands);
    });
  for (AffineExpr result : bound.map.getResults()) {
    AffineExpr expr = convertToAffineExpr(result, bound);
    if (!expr)
      return false;
    operands.push_back(expr);
  }
  return true;
}

AffineExpr NestBounds::convertToAffineExpr(AffineExpr expr,
                                           const BoundMap &bound) {
  SmallVector<AffineExpr> inputs;
  for (Value operand : bound.operands)
    if (!inputs.emplace_back(convertToAffineExpr(operand)))
      return nullptr;
  unsigned count = bound.map.getNumDims();
  return expr.replaceDimsAndSymbols(ArrayRef(inputs).take_front(count),
                                    ArrayRef(inputs).drop_front(count));
}

AffineExpr NestBounds::convertToAffineExpr(Value value) {
  MLIRContext *context = value.getContext();
  APInt constant;
  if (matchPattern(value, m_ConstantInt(&constant)) &&
      constant.isSignedIntN(32))
    return getAffineConstantExpr(constant.getSExtValue(), context);
  if (const Value *known = llvm::find(dims, value); known != dims.end())
    return getAffineDimExpr(known - dims.begin(), context);
  if (nest.isInvariant(value)) {
    if (isa<affine::AffineForOp>(nest.getLoops().front().getOp()) &&
        !affine::isValidSymbol(value))
      return addDimension(value);
    if (!llvm::is_contained(symbols, value))
      symbols.push_back(value);
    return getAffineSymbolExpr(llvm::find(symbols, value) - symbols.begin(),
                               context);
  }
  Operation *op = value.getDefiningOp();
  if (auto apply = dyn_cast_if_present<affine::AffineApplyOp>(op))
    return convertToAffineExpr(apply.getMap().getResult(0),
                               {apply.getMap(), op->getOperands()});
  if (!isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op))
    return nullptr;
  AffineExpr a = convertToAffineExpr(op->getOperand(0)),
             b = convertToAffineExpr(op->getOperand(1));
  if (!a || !b)
    return nullptr;
  if (!isa<arith::MulIOp>(op))
    return isa<arith::AddIOp>(op) ? a + b : a - b;
  return isa<AffineConstantExpr>(a) || isa<AffineConstantExpr>(b) ? a * b
                                                                  : nullptr;
}

AffineExpr NestBounds::addDimension(Value value) {
  dims.push_back(value);
  return getAffineDimExpr(dims.size() - 1, value.getContext());
}

std::optional<int64_t> NestBounds::getCoefficient(AffineExpr expr,
                                                  unsigned level) {
  if (!expr.isFunctionOfDim(level))
    return 0;
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary)
    return 1;
  std::optional<int64_t> left = getCoefficient(binary.getLHS(), level);
  auto factor = dyn_cast<AffineConstantExpr>(binary.getRHS());
  if (left && factor && expr.getKind() == AffineExprKind::Mul)
    return *left * factor.getValue();
  std::optional<int64_t> right = getCoefficient(binary.getRHS(), level);
  if (left && right && expr.getKind() == AffineExprKind::Add)
    return *left + *right;
  return std::nullopt;
}

BoundMap NestBounds::getInputs() const {
  return {AffineMap::get(dims.size(), symbols.size(), dims[0].getContext()),
          llvm::to_vector<2>(llvm::concat<const Value>(dims, symbols))};
}

AffineRange NestBounds::getAffineRange(unsigned level,
                                       const Range &range) const {
  AffineRange result;
  result.inputs = getInputs();
  result.lowers = range.lowers;
  result.uppers = range.uppers;
  result.index = getAffineDimExpr(level, dims[0].getContext());
  result.step = getConstantStep(nest.getLoops()[level])->getSExtValue();
  return result;
}

OverflowProtection
NestBounds::planProtection(OverflowProtection::NestProof prove) const {
  ArrayRef<CountedLoop> loops = nest.getLoops();
  SmallVector<bool> isInvariant = llvm::map_to_vector(
      loops, [&](const CountedLoop &loop) { return nest.isInvariant(loop); });
  BoundMap inputs = getInputs();
  return {loops, isInvariant,
          ArrayRef(inputs.operands).drop_front(loops.size()), prove};
}

BoundMap NestBounds::createBound(ArrayRef<AffineExpr> operands, bool isLower,
                                 Operation *loop) const {
  BoundMap inputs = getInputs();
  LinearConstraintSystem system(nullptr, /*trustIndex=*/true);
  Constraints pathConstraints = system.getPathConstraints(loop);
  Exprs kept(operands);
  for (size_t position = kept.size(); position-- > 0 && kept.size() > 1;) {
    Constraints constraints = pathConstraints;
    for (auto [other, expr] : llvm::enumerate(kept))
      if (other != position) {
        AffineExpr difference =
            (kept[position] - expr) * (isLower ? 1 : -1) - 1;
        constraints.push_back(system.getExpr(difference, inputs, {}));
      }
    if (system.isInfeasible(constraints))
      kept.erase(kept.begin() + position);
  }
  return createSimplifiedBound(kept, inputs);
}

} // namespace mlird
