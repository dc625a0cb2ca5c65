#include "compiler/analysis/LinearConstraintSystem.h"

#include "compiler/analysis/MemRefCasts.h"
#include "compiler/analysis/MemoryAliasAnalysis.h"
#include "compiler/analysis/MemoryEffects.h"
#include "compiler/emithls/EmitHLS.h"

#include "mlir/Analysis/Presburger/Simplex.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IntegerSet.h"

using namespace mlir;
using llvm::ConstantRange;
using llvm::DynamicAPInt;

namespace mlird {
namespace {

constexpr unsigned maxTermDepth = 32;
/// Limits the traversal of nested `min`, `max`, `and` and `or` ops.
constexpr unsigned maxTreeDepth = 4;
/// Larger coefficients indicate a hash computation, which is intended to wrap.
constexpr int64_t maxNonWrappingMagnitude = int64_t(1) << 31;

DynamicAPInt convertToInteger(const APInt &value, bool isUnsigned) {
  if (isUnsigned ? value.isIntN(63) : value.isSignedIntN(64))
    return DynamicAPInt(isUnsigned ? static_cast<int64_t>(value.getZExtValue())
                                   : value.getSExtValue());
  return DynamicAPInt(isUnsigned ? value.zext(value.getBitWidth() + 1) : value);
}

/// Divides the inequality `row` by the GCD of its coefficients, rounding the
/// constant down. This preserves the integer solutions and removes some
/// rational ones.
void normalizeInequality(MutableArrayRef<DynamicAPInt> row) {
  DynamicAPInt factor(0);
  for (const DynamicAPInt &coefficient : row.drop_back())
    factor = gcd(factor, abs(coefficient));
  if (factor > 1)
    for (DynamicAPInt &entry : row)
      entry = floorDiv(entry, factor);
}

} // namespace

LinearExpr LinearExpr::getVariable(unsigned position) {
  LinearExpr sum;
  sum.terms.emplace_back(position, 1);
  return sum;
}

LinearExpr LinearExpr::operator+(const LinearExpr &other) const {
  LinearExpr sum(offset + other.offset);
  const Term *term = terms.begin();
  for (Term added : other.terms) {
    for (; term != terms.end() && term->first < added.first; ++term)
      sum.terms.push_back(*term);
    if (term != terms.end() && term->first == added.first)
      added.second += term++->second;
    if (added.second != 0)
      sum.terms.push_back(std::move(added));
  }
  sum.terms.append(term, terms.end());
  return sum;
}

LinearExpr LinearExpr::operator-(const LinearExpr &other) const {
  return *this + other * DynamicAPInt(-1);
}

LinearExpr LinearExpr::operator*(const DynamicAPInt &factor) const {
  if (factor == 0)
    return 0;
  LinearExpr product = *this;
  product.offset *= factor;
  for (Term &term : product.terms)
    term.second *= factor;
  return product;
}

std::optional<DynamicAPInt> LinearExpr::getIfConstant() const {
  if (!terms.empty())
    return std::nullopt;
  return getConstant();
}

LinearExpr LinearConstraintSystem::createVariable() {
  definitions.emplace_back();
  return LinearExpr::getVariable(definitions.size() - 1);
}

LinearExpr
LinearConstraintSystem::createBoundedVariable(const LinearExpr &limit) {
  LinearExpr variable = createVariable();
  definitions.back() = {variable, limit - variable - 1};
  return variable;
}

unsigned LinearConstraintSystem::getCalleeInstance(Operation *call,
                                                   unsigned instance) {
  auto [entry, isNew] = calleeInstances.try_emplace(
      {call, instance}, firstCalleeInstance + callSites.size());
  if (isNew)
    callSites.emplace_back(call, instance);
  return entry->second;
}

/// Returns 0 for a `value` that instances 0 and 1 share, and otherwise
/// `instance`.
unsigned LinearConstraintSystem::getDefiningInstance(Value value,
                                                     unsigned instance) const {
  return instance >= firstCalleeInstance ||
                 (scope && isDefinedInside(value, scope))
             ? instance
             : 0;
}

LinearExpr LinearConstraintSystem::getExpr(Value value, ValueContext context) {
  ConstantRange range = ranges.getRange(value);
  if (std::optional<APInt> constant = getSingleValue(range))
    return LinearExpr(convertToInteger(*constant, context.isUnsigned));
  // These values are read again at each use.
  auto expr = value.getDefiningOp<emithls::ExprOp>();
  if (emithls::isMutableScalar(value) || (expr && !isPureExpr(expr)))
    return createVariable();
  if (range.isAllNonNegative())
    context.isUnsigned = false;
  context.instance = getDefiningInstance(value, context.instance);
  if (auto parameter = dyn_cast<BlockArgument>(value);
      parameter && context.instance >= firstCalleeInstance &&
      parameter.getOwner()->isEntryBlock() &&
      isa<FunctionOpInterface>(parameter.getOwner()->getParentOp())) {
    auto [call, callerInstance] =
        callSites[context.instance - firstCalleeInstance];
    return getExpr(
        cast<CallOpInterface>(call).getArgOperands()[parameter.getArgNumber()],
        {context.isUnsigned, callerInstance});
  }
  std::tuple<Value, unsigned, unsigned> key(value, context.isUnsigned,
                                            context.instance);
  if (auto found = exprCache.find(key); found != exprCache.end()) {
    wrappingReadCount += mayWrap.contains(key);
    return found->second;
  }

  unsigned oldWrappingReadCount = wrappingReadCount;
  std::optional<LinearExpr> sum;
  if (depth < maxTermDepth) {
    ++depth;
    if (Operation *op = value.getDefiningOp())
      sum = expandOp(op, context);
    else if (std::optional<CountedLoop> loop =
                 CountedLoop::getFromInductionVar(value))
      sum = expandInductionVar(*loop, context);
    --depth;
  }
  if (!sum) {
    sum = createOpaqueVariable(value, context);
    wrappingReadCount = oldWrappingReadCount;
  }
  if (wrappingReadCount != oldWrappingReadCount)
    mayWrap.insert(key);
  exprCache[key] = *sum;
  return *sum;
}

LinearExpr LinearConstraintSystem::createOpaqueVariable(Value value,
                                                        ValueContext context) {
  LinearExpr variable = createVariable();
  ConstantRange range = ranges.getRange(value);
  APInt min =
      context.isUnsigned ? range.getUnsignedMin() : range.getSignedMin();
  APInt max =
      context.isUnsigned ? range.getUnsignedMax() : range.getSignedMax();
  // Large bounds rarely help a proof, and force the solver off its 64-bit fast
  // path.
  for (const auto &[limit, sign] : {std::pair(min, 1), std::pair(max, -1)})
    if (context.isUnsigned ? limit.isIntN(24) : limit.isSignedIntN(24))
      definitions.back().push_back(
          (variable - LinearExpr(convertToInteger(limit, context.isUnsigned))) *
          DynamicAPInt(sign));
  return variable;
}

/// Returns the induction variable of `loop` in terms of its iteration number,
/// so that the solver knows that two of its values differ by a multiple of the
/// step.
std::optional<LinearExpr>
LinearConstraintSystem::expandInductionVar(const CountedLoop &loop,
                                           ValueContext context) {
  std::optional<APInt> step = getConstantStep(loop);
  ConstantRange range = ranges.getRange(loop.getInductionVar());
  BoundMap lower = loop.getLowerBound();
  if (!step || step->isOne() || lower.map.getNumResults() != 1 ||
      range.isFullSet() ||
      (context.isUnsigned != loop.isUnsigned() && !range.isAllNonNegative()))
    return std::nullopt;
  LinearExpr first = getExpr(lower.map.getResult(0), lower,
                             {loop.isUnsigned(), context.instance});
  LinearExpr iteration = createVariable();
  definitions.back() = {iteration};
  return first + iteration * convertToInteger(*step, true);
}

std::optional<LinearExpr>
LinearConstraintSystem::expandOp(Operation *op, ValueContext context) {
  if (isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op))
    return expandArithmetic(op, context);
  if (auto expr = dyn_cast<emithls::ExprOp>(op))
    return getExpr(expr.getYielded(), context);
  if (isa<emithls::AddOp, emithls::SubOp, emithls::MulOp, index::AddOp,
          index::SubOp, index::MulOp>(op))
    return expandAssumingNoWrap(op, context);
  if (isa<memref::DimOp>(op))
    return expandExtent(op, context);
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op);
      apply && !context.isUnsigned)
    return getExpr(apply.getMap().getResult(0),
                   {apply.getMap(), op->getOperands()}, context);

  if (isa<arith::DivUIOp, arith::RemUIOp, arith::DivSIOp, arith::RemSIOp>(op)) {
    std::optional<APInt> by =
        getSingleValue(ranges.getRange(op->getOperand(1)));
    if (!by || !by->isStrictlyPositive() ||
        !ranges.getRange(op->getOperand(0)).isAllNonNegative())
      return std::nullopt;
    DynamicAPInt divisor = convertToInteger(*by, false);
    LinearExpr dividend = getExpr(op->getOperand(0), context);
    LinearExpr quotient = floorDivide(dividend, divisor);
    return isa<arith::DivUIOp, arith::DivSIOp>(op)
               ? quotient
               : dividend - quotient * divisor;
  }

  bool extendsZero = isa<arith::ExtUIOp, arith::IndexCastUIOp>(op);
  if (!extendsZero &&
      !isa<arith::ExtSIOp, arith::IndexCastOp, arith::TruncIOp>(op))
    return std::nullopt;
  Value source = op->getOperand(0);
  ConstantRange range = ranges.getRange(source);
  unsigned width = getIntegerWidth(op->getResult(0).getType());
  unsigned needed = extendsZero ? range.getActiveBits() + !context.isUnsigned
                                : range.getMinSignedBits();
  if (needed > width || (context.isUnsigned && !extendsZero))
    return std::nullopt;
  return getExpr(source, {extendsZero, context.instance});
}

std::optional<LinearExpr>
LinearConstraintSystem::expandArithmetic(Operation *op, ValueContext context) {
  auto flags = cast<arith::ArithIntegerOverflowFlagsInterface>(op);
  if (context.isUnsigned ? flags.hasNoUnsignedWrap() : flags.hasNoSignedWrap())
    return expandNonWrapping(op, context);
  unsigned width = getIntegerWidth(op->getResult(0).getType());
  auto getWidenedRange = [&](Value value) {
    ConstantRange range = ranges.getRange(value);
    return context.isUnsigned ? range.zeroExtend(2 * width + 1)
                              : range.signExtend(2 * width + 1);
  };
  ConstantRange a = getWidenedRange(op->getOperand(0)),
                b = getWidenedRange(op->getOperand(1));
  ConstantRange result = isa<arith::AddIOp>(op)   ? a.add(b)
                         : isa<arith::SubIOp>(op) ? a.sub(b)
                                                  : a.multiply(b);
  if ((context.isUnsigned ? result.getActiveBits()
                          : result.getMinSignedBits()) > width)
    return expandAssumingNoWrap(op, context);
  return expandNonWrapping(op, context);
}

/// Returns the result of the `memref.dim` `op`. Repeated queries of one
/// dimension, which are common in lowered code, share a variable.
std::optional<LinearExpr>
LinearConstraintSystem::expandExtent(Operation *op, ValueContext context) {
  Value memory = stripMemRefCasts(op->getOperand(0));
  auto type = dyn_cast<MemRefType>(memory.getType());
  std::optional<APInt> position =
      getSingleValue(ranges.getRange(op->getOperand(1)));
  if (!type || !position || position->uge(type.getRank()))
    return std::nullopt;
  uint64_t dimension = position->getZExtValue();
  if (!type.isDynamicDim(dimension))
    return type.getDimSize(dimension);
  if (Operation *definer = memory.getDefiningOp();
      isa_and_present<memref::AllocOp, memref::AllocaOp>(definer))
    return getExpr(definer->getOperand(type.getDynamicDimIndex(dimension)),
                   context);
  auto [entry, isNew] = extents.try_emplace(
      {memory, dimension, getDefiningInstance(memory, context.instance)});
  if (isNew)
    entry->second = createOpaqueVariable(op->getResult(0), context);
  return entry->second;
}

/// Returns the result of `op`, an `index` operation that is not proven not to
/// wrap, if `assumeIndexNoWrap` is set.
std::optional<LinearExpr>
LinearConstraintSystem::expandAssumingNoWrap(Operation *op,
                                             ValueContext context) {
  if (!assumeIndexNoWrap || !op->getResult(0).getType().isIndex() ||
      context.isUnsigned)
    return std::nullopt;
  LinearExpr sum = expandNonWrapping(op, context);
  auto isHuge = [](const DynamicAPInt &number) {
    return abs(number) > maxNonWrappingMagnitude;
  };
  if (isHuge(sum.getConstant()) ||
      llvm::any_of(llvm::make_second_range(sum.getTerms()), isHuge))
    return std::nullopt;
  ++wrappingReadCount;
  return sum;
}

/// Returns the result of `op`, a sum, difference or product that does not wrap.
LinearExpr LinearConstraintSystem::expandNonWrapping(Operation *op,
                                                     ValueContext context) {
  LinearExpr a = getExpr(op->getOperand(0), context),
             b = getExpr(op->getOperand(1), context);
  if (isa<arith::MulIOp, emithls::MulOp, index::MulOp>(op))
    return multiply(a, b);
  return isa<arith::AddIOp, emithls::AddOp, index::AddOp>(op) ? a + b : a - b;
}

LinearExpr LinearConstraintSystem::multiply(const LinearExpr &a,
                                            const LinearExpr &b) {
  if (a.getIfConstant() || b.getIfConstant())
    return a.getIfConstant() ? b * a.getConstant() : a * b.getConstant();
  for (const auto &[x, y, product] : products)
    if ((x == a && y == b) || (x == b && y == a))
      return product;
  return std::get<2>(products.emplace_back(a, b, createVariable()));
}

SmallVector<LinearConstraintSystem::RowMajor, 2>
LinearConstraintSystem::matchRowMajor(const LinearExpr &sum) const {
  for (const auto &[a, b, product] : products)
    if (llvm::is_contained(sum.getTerms(), product.getTerms().front()))
      return {{a, b, sum - product}, {b, a, sum - product}};
  return {};
}

LinearExpr LinearConstraintSystem::floorDivide(const LinearExpr &dividend,
                                               const DynamicAPInt &divisor) {
  if (std::optional<DynamicAPInt> constant = dividend.getIfConstant())
    return LinearExpr(floorDiv(*constant, divisor));
  for (const auto &[oldDividend, oldDivisor, quotient] : quotients)
    if (oldDividend == dividend && oldDivisor == divisor)
      return quotient;
  LinearExpr quotient = createVariable();
  LinearExpr remainder = dividend - quotient * divisor;
  definitions.back() = {remainder, LinearExpr(divisor - 1) - remainder};
  quotients.emplace_back(dividend, divisor, quotient);
  return quotient;
}

LinearExpr LinearConstraintSystem::getExpr(AffineExpr expr,
                                           const BoundMap &bound,
                                           ValueContext context) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return getExpr(bound.operands[dim.getPosition()], context);
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return getExpr(
        bound.operands[bound.map.getNumDims() + symbol.getPosition()], context);

  auto binary = cast<AffineBinaryOpExpr>(expr);
  LinearExpr a = getExpr(binary.getLHS(), bound, context);
  LinearExpr b = getExpr(binary.getRHS(), bound, context);
  if (expr.getKind() == AffineExprKind::Add)
    return a + b;
  if (expr.getKind() == AffineExprKind::Mul)
    return multiply(a, b);
  if (!b.getIfConstant() || b.getConstant() <= 0)
    return createVariable();
  if (expr.getKind() == AffineExprKind::CeilDiv)
    return floorDivide(a + b - 1, b.getConstant());
  LinearExpr quotient = floorDivide(a, b.getConstant());
  return expr.getKind() == AffineExprKind::FloorDiv
             ? quotient
             : a - quotient * b.getConstant();
}

void LinearConstraintSystem::addBoundOperands(
    const BoundMap &bound, bool isLower, ValueContext context,
    SmallVectorImpl<LinearExpr> &exprs, unsigned depth) {
  Value value = bound.getSingleValue();
  Operation *op =
      value && depth < maxTreeDepth ? value.getDefiningOp() : nullptr;
  bool isMinOrMax = context.isUnsigned
                        ? (isLower ? isa_and_present<arith::MaxUIOp>(op)
                                   : isa_and_present<arith::MinUIOp>(op))
                        : (isLower ? isa_and_present<arith::MaxSIOp>(op)
                                   : isa_and_present<arith::MinSIOp>(op));
  bool isAffineMinOrMax = isLower ? isa_and_present<affine::AffineMaxOp>(op)
                                  : isa_and_present<affine::AffineMinOp>(op);
  if (isMinOrMax) {
    for (Value operand : op->getOperands())
      addBoundOperands(BoundMap::get(operand), isLower, context, exprs,
                       depth + 1);
  } else if (isAffineMinOrMax && !context.isUnsigned) {
    addBoundOperands(
        {op->getAttrOfType<AffineMapAttr>("map").getValue(), op->getOperands()},
        isLower, context, exprs, depth + 1);
  } else {
    for (AffineExpr expr : bound.map.getResults())
      exprs.push_back(getExpr(expr, bound, context));
  }
}

SmallVector<LinearExpr, 1>
LinearConstraintSystem::getLowerBounds(const CountedLoop &loop,
                                       unsigned instance) {
  SmallVector<LinearExpr, 1> exprs;
  addBoundOperands(loop.getLowerBound(), true, {loop.isUnsigned(), instance},
                   exprs);
  return exprs;
}

SmallVector<LinearExpr, 1>
LinearConstraintSystem::getUpperBounds(const CountedLoop &loop,
                                       unsigned instance) {
  SmallVector<LinearExpr, 1> exprs;
  addBoundOperands(loop.getUpperBound(), false, {loop.isUnsigned(), instance},
                   exprs);
  return exprs;
}

void LinearConstraintSystem::addLoopConstraints(const CountedLoop &loop,
                                                unsigned instance,
                                                Constraints &constraints) {
  // The induction variable of a narrow loop has the full range only if it is
  // known to wrap.
  if (ranges.getRange(loop.getInductionVar()).isFullSet())
    return;
  LinearExpr index =
      getExpr(loop.getInductionVar(), {loop.isUnsigned(), instance});
  for (const LinearExpr &lower : getLowerBounds(loop, instance))
    constraints.push_back(index - lower);
  for (const LinearExpr &upper : getUpperBounds(loop, instance))
    constraints.push_back(upper - index - 1);
}

void LinearConstraintSystem::addConditionConstraints(Value condition,
                                                     bool holds,
                                                     unsigned instance,
                                                     Constraints &constraints,
                                                     unsigned depth) {
  Operation *op = condition.getDefiningOp();
  if (!op || depth == maxTreeDepth)
    return;
  if (holds ? isa<arith::AndIOp>(op) : isa<arith::OrIOp>(op))
    for (Value operand : op->getOperands())
      addConditionConstraints(operand, holds, instance, constraints, depth + 1);
  auto compare = dyn_cast<arith::CmpIOp>(op);
  if (!compare)
    return;
  using enum arith::CmpIPredicate;
  arith::CmpIPredicate test = compare.getPredicate();
  if (!holds)
    test = arith::invertPredicate(test);
  ValueContext context{test >= ult, instance};
  unsigned oldWrappingReadCount = wrappingReadCount;
  LinearExpr difference =
      getExpr(compare.getLhs(), context) - getExpr(compare.getRhs(), context);
  // The comparison may be an overflow check, as in `a + b < a`.
  if (wrappingReadCount != oldWrappingReadCount)
    return;
  if (llvm::is_contained({eq, sge, uge, sgt, ugt}, test))
    constraints.push_back(difference - (test == sgt || test == ugt));
  if (llvm::is_contained({eq, sle, ule, slt, ult}, test))
    constraints.push_back(LinearExpr(0) - difference -
                          (test == slt || test == ult));
}

Constraints LinearConstraintSystem::getPathConstraints(Operation *op,
                                                       unsigned instance) {
  Constraints constraints;
  for (Operation *parent = op->getParentOp();
       parent && !parent->hasTrait<OpTrait::IsIsolatedFromAbove>();
       op = parent, parent = op->getParentOp()) {
    for (const CountedLoop &loop : CountedLoop::getDimensions(parent))
      addLoopConstraints(loop, instance, constraints);
    bool isThen = op->getParentRegion()->getRegionNumber() == 0;
    if (auto branch = dyn_cast<scf::IfOp>(parent))
      addConditionConstraints(branch.getCondition(), isThen, instance,
                              constraints);
    auto branch = dyn_cast<affine::AffineIfOp>(parent);
    if (!branch)
      continue;
    IntegerSet set = branch.getIntegerSet();
    BoundMap inputs{
        AffineMap::get(set.getNumDims(), set.getNumSymbols(), set.getContext()),
        branch.getOperands()};
    for (auto [expr, isEquality] :
         llvm::zip(set.getConstraints(), set.getEqFlags())) {
      LinearExpr sum = getExpr(expr, inputs, {false, instance});
      if (isThen)
        constraints.push_back(sum);
      if (isThen && isEquality)
        constraints.push_back(LinearExpr(0) - sum);
      if (!isThen && !isEquality && set.getNumConstraints() == 1)
        constraints.push_back(LinearExpr(-1) - sum);
    }
  }
  return constraints;
}

bool LinearConstraintSystem::isInfeasible(
    const Constraints &constraints) const {
  // Only the variables that occur get a column.
  SmallVector<const LinearExpr *> rows(llvm::make_pointer_range(constraints));
  llvm::SmallDenseMap<unsigned, unsigned, 16> columns;
  for (size_t next = 0; next < rows.size(); ++next)
    for (unsigned variable : llvm::make_first_range(rows[next]->getTerms()))
      if (columns.try_emplace(variable, columns.size()).second)
        llvm::append_range(rows,
                           llvm::make_pointer_range(definitions[variable]));

  presburger::Simplex simplex(columns.size());
  SmallVector<DynamicAPInt> row;
  for (const LinearExpr *sum : rows) {
    row.assign(columns.size(), DynamicAPInt(0));
    for (const auto &[variable, coefficient] : sum->getTerms())
      row[columns.lookup(variable)] = coefficient;
    row.push_back(sum->getConstant());
    normalizeInequality(row);
    simplex.addInequality(row);
    if (simplex.isEmpty())
      return true;
  }
  return false;
}

} // namespace mlird
