#include "compiler/transforms/LoopBoundBuilder.h"

#include "compiler/analysis/TripCount.h"
#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/emithls/LoopBounds.h"
#include "compiler/support/ir/SourceLocations.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <optional>
#include <utility>

using namespace mlir;

namespace mlird {
namespace {

/// The number of ops, at each end of the code before a nest, that are searched
/// for a reusable constant.
constexpr unsigned maxSearchedOps = 128;

/// Returns true if the name of `constant` only states its value, as `%c4` does
/// and `%rows` does not.
bool hasGenericName(Value constant) {
  StringRef name = getSourceName(constant).value_or("c0");
  return name.starts_with("const") || name == "zero" || name == "one" ||
         ((name.consume_front("cm") || name.consume_front("c")) &&
          !name.empty() && llvm::isDigit(name.front()));
}

std::string getConstantName(const APInt &value, Type type, bool isUnsigned) {
  bool isNegative = value.isNegative() && !isUnsigned;
  std::string name = (isNegative ? "cm" : "c") +
                     llvm::toString(isNegative ? -value : value, 10, false);
  return type.isIndex() ? name
                        : name + "_i" + std::to_string(value.getBitWidth());
}

} // namespace

Location getGeneratedLocation(Operation *loop) {
  Region &body = loop->getRegion(0);
  if (body.getNumArguments() == 0)
    return UnknownLoc::get(loop->getContext());
  Location location = body.getArgument(0).getLoc();
  auto name = dyn_cast<NameLoc>(location);
  return name ? name.getChildLoc() : location;
}

std::string getBaseName(Value value, StringRef fallback) {
  StringRef name = getSourceName(value).value_or("");
  bool isWord = !name.empty() && !llvm::isDigit(name.front()) &&
                llvm::all_of(name, [](char c) {
                  return llvm::isAlnum(c) || StringRef("_$.-").contains(c);
                });
  return (isWord ? name : fallback).str();
}

std::string joinResultNames(Operation *op, StringRef suffix) {
  SmallVector<std::string> names;
  for (Value result : op->getResults())
    names.push_back(suffix.empty() && getSourceName(result)
                        ? getSourceName(result)->str()
                        : getBaseName(result, "result") + suffix.str());
  return llvm::join(names, ",");
}

BoundMap createSimplifiedBound(ArrayRef<AffineExpr> results,
                               const BoundMap &inputs) {
  unsigned dims = inputs.map.getNumDims(), symbols = inputs.map.getNumSymbols();
  BoundMap bound{
      AffineMap::get(dims, symbols, results, inputs.map.getContext()),
      inputs.operands};
  // Once to merge equal operands, and once to drop those that then cancel.
  affine::canonicalizeMapAndOperands(&bound.map, &bound.operands);
  SmallVector<AffineExpr> simpler;
  for (AffineExpr expr : bound.map.getResults())
    simpler.push_back(expr.isPureAffine()
                          ? simplifyAffineExpr(expr, bound.map.getNumDims(),
                                               bound.map.getNumSymbols())
                          : expr);
  bound.map = AffineMap::get(bound.map.getNumDims(), bound.map.getNumSymbols(),
                             simpler, bound.map.getContext());
  affine::canonicalizeMapAndOperands(&bound.map, &bound.operands);
  return bound;
}

bool isStrideRepresentable(const APInt &step, uint64_t factor) {
  APInt product = step.zext(step.getBitWidth() + 64) * factor;
  return product.getActiveBits() < step.getBitWidth();
}

struct LoopBoundBuilder::NewOps {
  NewOps(RewriterBase &rewriter, Operation *nest) : rewriter(rewriter) {
    while (
        isLoop(nest->getParentOp()) ||
        isa<scf::IfOp, affine::AffineIfOp, emithls::IfOp>(nest->getParentOp()))
      nest = nest->getParentOp();
    constantBlock = nest->getBlock();
    lastConstant = nest->getPrevNode();
  }
  NewOps(const NewOps &) = delete;
  ~NewOps() {
    for (Operation *op : llvm::reverse(createdOps))
      if (op->use_empty())
        rewriter.eraseOp(op);
  }

  RewriterBase &rewriter;
  /// Constants are inserted into `constantBlock`, after `lastConstant` or else
  /// at its start.
  Block *constantBlock;
  Operation *lastConstant;
  SmallVector<Operation *> createdOps;
};

LoopBoundBuilder::LoopBoundBuilder(RewriterBase &rewriter,
                                   const CountedLoop &loop)
    : LoopBoundBuilder(std::make_shared<NewOps>(rewriter, loop.getOp()), loop) {
}

LoopBoundBuilder::LoopBoundBuilder(const LoopBoundBuilder &sibling,
                                   const CountedLoop &loop)
    : LoopBoundBuilder(sibling.newOps, loop) {}

LoopBoundBuilder::LoopBoundBuilder(std::shared_ptr<NewOps> newOps,
                                   const CountedLoop &loop)
    : rewriter(newOps->rewriter), loop(loop),
      isAffine(isa<affine::AffineForOp>(loop.getOp())),
      isHls(isa<emithls::ForOp>(loop.getOp())), isUnsigned(loop.isUnsigned()),
      indexType(loop.getInductionVar().getType()),
      indexLocation(getGeneratedLocation(loop.getOp())),
      baseName(getBaseName(loop.getInductionVar(), "i")),
      newOps(std::move(newOps)) {}

Location LoopBoundBuilder::getNamedLocation(const Twine &suffix) const {
  return withValueName(indexLocation, baseName + suffix);
}

Value LoopBoundBuilder::findConstant(TypedAttr value) const {
  Operation *late = newOps->lastConstant;
  Operation *early = late ? &newOps->constantBlock->front() : nullptr;
  for (unsigned searched = 0; late && searched < maxSearchedOps; ++searched) {
    for (Operation *op : {early, late})
      if ((isHls ? isa<emithls::VariableOp>(op) : isa<arith::ConstantOp>(op)) &&
          emithls::getConstantAttr(op->getResult(0)) == value &&
          hasGenericName(op->getResult(0)))
        return op->getResult(0);
    early = early->getNextNode();
    late = late->getPrevNode();
  }
  return {};
}

Value LoopBoundBuilder::getOrCreateConstant(const APInt &value, Type type) {
  if (!type)
    type = indexType;
  TypedAttr attribute = IntegerAttr::get(type, value);
  if (Value old = findConstant(attribute))
    return old;
  OpBuilder::InsertionGuard guard(rewriter);
  Operation *&lastConstant = newOps->lastConstant;
  if (lastConstant)
    rewriter.setInsertionPointAfter(lastConstant);
  else
    rewriter.setInsertionPointToStart(newOps->constantBlock);
  Location location =
      withValueName(indexLocation, getConstantName(value, type, isUnsigned));
  if (isHls)
    lastConstant = emithls::VariableOp::create(rewriter, location, attribute);
  else
    lastConstant = arith::ConstantOp::create(rewriter, location, attribute);
  newOps->createdOps.push_back(lastConstant);
  return lastConstant->getResult(0);
}

Value LoopBoundBuilder::getOrCreateConstant(int64_t value, Type type) {
  return getOrCreateConstant(
      APInt(64, value, true)
          .sextOrTrunc(getIntegerWidth(type ? type : indexType)),
      type);
}

Value LoopBoundBuilder::foldNewOp(Operation *op) {
  newOps->createdOps.push_back(op);
  Value result = op->getResult(0);
  if (std::optional<APInt> known =
          getSingleValue(ValueRangeAnalysis().getRange(result)))
    return getOrCreateConstant(*known, result.getType());
  SmallVector<OpFoldResult, 1> folded;
  if (succeeded(op->fold(folded)) && !folded.empty() && isa<Value>(folded[0]))
    return cast<Value>(folded[0]);
  return result;
}

Value LoopBoundBuilder::createBinaryOp(Operator op, Value a, Value b,
                                       const Twine &suffix) {
  Location location = getNamedLocation(suffix);
  std::optional<APInt> right = getSingleValue(ValueRangeAnalysis().getRange(b));
  if ((right == 0 && (op == Add || op == Sub)) ||
      (right == 1 && (op == Mul || op == Div || op == CeilDiv)))
    return a;
  auto createOp = [&]<typename Op>(auto... leading) {
    return foldNewOp(Op::create(rewriter, location, leading..., a, b));
  };
  auto createEitherOp = [&]<typename First, typename Second>(bool takeFirst) {
    return takeFirst ? createOp.operator()<First>()
                     : createOp.operator()<Second>();
  };
  switch (op) {
  case Add:
    return createEitherOp.operator()<emithls::AddOp, arith::AddIOp>(isHls);
  case Sub:
    return createEitherOp.operator()<emithls::SubOp, arith::SubIOp>(isHls);
  case Mul:
    return createEitherOp.operator()<emithls::MulOp, arith::MulIOp>(isHls);
  case Div:
    return createEitherOp.operator()<emithls::DivOp, arith::DivUIOp>(isHls);
  case Rem:
    return createEitherOp.operator()<emithls::RemOp, arith::RemUIOp>(isHls);
  case CeilDiv:
    return createOp.operator()<arith::CeilDivUIOp>();
  case Min:
  case MinUnsigned:
    return createEitherOp.operator()<arith::MinUIOp, arith::MinSIOp>(
        isUnsigned || op == MinUnsigned);
  case Max:
    return createEitherOp.operator()<arith::MaxUIOp, arith::MaxSIOp>(
        isUnsigned);
  case Less:
  case LessUnsigned:
    if (isHls)
      return createOp.operator()<emithls::CmpOp>(emithls::Predicate::lt);
    return createOp.operator()<arith::CmpIOp>(isUnsigned || op == LessUnsigned
                                                  ? arith::CmpIPredicate::ult
                                                  : arith::CmpIPredicate::slt);
  case LessEqual:
    return createOp.operator()<arith::CmpIOp>(arith::CmpIPredicate::sle);
  case And:
    return createOp.operator()<arith::AndIOp>();
  }
  llvm_unreachable("an unknown operator");
}

Value LoopBoundBuilder::createSelect(Value condition, Value a, Value b,
                                     const Twine &suffix) {
  if (std::optional<APInt> holds =
          getSingleValue(ValueRangeAnalysis().getRange(condition)))
    return holds->isOne() ? a : b;
  return foldNewOp(arith::SelectOp::create(rewriter, getNamedLocation(suffix),
                                           condition, a, b));
}

Value LoopBoundBuilder::createCast(Value value, Type type,
                                   const Twine &suffix) {
  if (value.getType() == type)
    return value;
  return foldNewOp(arith::IndexCastUIOp::create(
      rewriter, getNamedLocation(suffix), type, value));
}

Value LoopBoundBuilder::expandAffineExpr(AffineExpr expr, const BoundMap &bound,
                                         const Twine &suffix) {
  if (auto literal = dyn_cast<AffineConstantExpr>(expr))
    return getOrCreateConstant(literal.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return bound.operands[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return bound.operands[bound.map.getNumDims() + symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expr);
  AffineExpr left = binary.getLHS(), right = binary.getRHS();
  auto isNegative = [](AffineExpr term) {
    if (term.getKind() == AffineExprKind::Mul)
      term = cast<AffineBinaryOpExpr>(term).getRHS();
    auto factor = dyn_cast<AffineConstantExpr>(term);
    return factor && factor.getValue() < 0;
  };
  bool isSum = expr.getKind() == AffineExprKind::Add;
  if (isSum && isNegative(left))
    std::swap(left, right);
  bool subtracts = isSum && isNegative(right);
  Value a = expandAffineExpr(left, bound, "_term");
  Value b = expandAffineExpr(subtracts ? -right : right, bound, "_term");
  if (isSum || expr.getKind() == AffineExprKind::Mul)
    return createBinaryOp(subtracts ? Sub : isSum ? Add : Mul, a, b, suffix);
  if (expr.getKind() == AffineExprKind::CeilDiv)
    return foldNewOp(
        arith::CeilDivSIOp::create(rewriter, getNamedLocation(suffix), a, b));
  bool isMod = expr.getKind() == AffineExprKind::Mod;
  Value quotient = foldNewOp(arith::FloorDivSIOp::create(
      rewriter, isMod ? getNamedLocation("_term") : getNamedLocation(suffix), a,
      b));
  return isMod ? createBinaryOp(
                     Sub, a, createBinaryOp(Mul, quotient, b, "_term"), suffix)
               : quotient;
}

Value LoopBoundBuilder::materializeBound(const BoundMap &bound, bool isMax,
                                         const Twine &suffix) {
  if (Value value = bound.getSingleValue())
    return value;
  if (!isAffine) {
    Value best;
    for (AffineExpr expr : bound.map.getResults()) {
      Value next = bound.map.getNumResults() == 1
                       ? expandAffineExpr(expr, bound, suffix)
                       : expandAffineExpr(expr, bound, "_limit");
      best =
          best ? createBinaryOp(isMax ? Max : Min, best, next, suffix) : next;
    }
    return best;
  }
  Location location = getNamedLocation(suffix);
  if (bound.map.getNumResults() == 1)
    return foldNewOp(affine::AffineApplyOp::create(rewriter, location,
                                                   bound.map, bound.operands));
  if (isMax)
    return foldNewOp(affine::AffineMaxOp::create(rewriter, location, bound.map,
                                                 bound.operands));
  return foldNewOp(affine::AffineMinOp::create(rewriter, location, bound.map,
                                               bound.operands));
}

Value LoopBoundBuilder::createOffsetIndex(Value index, const APInt &offset,
                                          const Twine &suffix) {
  if (offset.isZero())
    return index;
  if (!isAffine)
    return createBinaryOp(Add, index, getOrCreateConstant(offset), suffix);
  AffineExpr sum = rewriter.getAffineDimExpr(0) + offset.getSExtValue();
  return materializeBound({AffineMap::get(1, 0, sum), {index}}, true, suffix);
}

Value LoopBoundBuilder::createRangeSize() {
  Value lower = loop.getLowerBound().getSingleValue(),
        upper = loop.getUpperBound().getSingleValue();
  // The constraints of the enclosing loops do not hold before those loops.
  if (rewriter.getInsertionBlock() != loop.getOp()->getBlock() ||
      !isKnownNotBackward(loop))
    upper = createBinaryOp(Max, upper, lower, "_end");
  return createBinaryOp(Sub, upper, lower, "_span");
}

Value LoopBoundBuilder::createNonZeroStep() {
  Value step = loop.getStep().getSingleValue();
  if (!ValueRangeAnalysis().getRange(step).contains(
          APInt::getZero(loop.getIndexWidth())))
    return step;
  return createBinaryOp(Max, step, getOrCreateConstant(1), "_step");
}

Value LoopBoundBuilder::createStride(uint64_t factor, const Twine &suffix) {
  Value step = createNonZeroStep();
  APInt times = APInt(64, factor).zextOrTrunc(loop.getIndexWidth());
  Value product = createBinaryOp(Mul, step, getOrCreateConstant(times), suffix);
  if (isStrideRepresentable(
          ValueRangeAnalysis().getRange(step).getUnsignedMax(), factor))
    return product;
  Value limit = getOrCreateConstant(
      APInt::getSignedMaxValue(loop.getIndexWidth()).udiv(times) + 1);
  return createSelect(createBinaryOp(LessUnsigned, step, limit, "_fits"),
                      product, step, suffix);
}

BoundMap LoopBoundBuilder::createConstantBound(const APInt &value) {
  if (isAffine || isHls)
    return BoundMap::get(value.getSExtValue(), rewriter.getContext());
  return BoundMap::get(getOrCreateConstant(value));
}

/// Sets operand `part` of the header to `bound`: 0 is the lower bound, 1 the
/// upper bound and 2 the step.
void LoopBoundBuilder::setHeaderOperand(unsigned part, const BoundMap &bound) {
  OpBuilder::InsertionGuard guard(rewriter);
  Operation *op = loop.getOp();
  rewriter.setInsertionPoint(op);
  rewriter.modifyOpInPlace(op, [&] {
    if (auto hlsFor = dyn_cast<emithls::ForOp>(op)) {
      emithls::LoopBounds bounds = hlsFor.getBounds();
      (part == 0   ? bounds.lower
       : part == 1 ? bounds.upper
                   : bounds.step) = bound.map.getSingleConstantResult();
      hlsFor.setBounds(bounds);
    } else if (!isAffine) {
      size_t dimensions = CountedLoop::getDimensions(op).size();
      op->setOperand(
          part * dimensions + loop.getDimension(),
          materializeBound(bound, part == 0, part == 0 ? "_from" : "_to"));
    } else if (part == 0) {
      cast<affine::AffineForOp>(op).setLowerBound(bound.operands, bound.map);
    } else if (part == 1) {
      cast<affine::AffineForOp>(op).setUpperBound(bound.operands, bound.map);
    } else {
      cast<affine::AffineForOp>(op).setStep(
          bound.map.getSingleConstantResult());
    }
  });
}

void LoopBoundBuilder::setLowerBound(const BoundMap &bound) {
  setHeaderOperand(0, bound);
}
void LoopBoundBuilder::setUpperBound(const BoundMap &bound) {
  setHeaderOperand(1, bound);
}
void LoopBoundBuilder::setStep(const BoundMap &step) {
  setHeaderOperand(2, step);
}

void LoopBoundBuilder::setRange(const APInt &first, uint64_t tripCount,
                                const APInt &step) {
  std::optional<APInt> lower = getSingleValue(
      ValueRangeAnalysis().getLowerBoundRange(loop.getLowerBound()));
  std::optional<APInt> upper = getSingleValue(
      ValueRangeAnalysis().getUpperBoundRange(loop.getUpperBound()));
  APInt end = first + step * tripCount;
  // emithls.for requires a range of at least one full step.
  bool upperFits = upper && (end - *upper).ult(step) &&
                   (isUnsigned ? upper->ule(end) : upper->sle(end)) &&
                   (!isHls || tripCount > 1 || upper == end);
  if (getConstantStep(loop) != step)
    setStep(createConstantBound(step));
  if (lower != first)
    setLowerBound(createConstantBound(first));
  if (!upperFits)
    setUpperBound(createConstantBound(end));
}

} // namespace mlird
