// ToAffine.cpp - Converts an scf.for, and the nested loops, loads and stores
// that have affine indices, to affine ops.
//
//   Before:  ¦scf.for %i = %c0 to %n step %c1 { memref.store %x, %a[%i] }
//   After:   affine.for %i = 0 to %n { affine.store %x, %a[%i] }

#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/MemoryEffects.h"
#include "compiler/analysis/TripCount.h"
#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/LocationTags.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/ConversionUtils.h"
#include "compiler/transforms/LoopBoundBuilder.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/SetVector.h"

#include <cstdint>
#include <optional>
#include <string>

using namespace mlir;

namespace mlird {
namespace {

/// The maximum depth of the ops that one affine expression replaces.
constexpr unsigned maxRaisedDepth = 8;

/// Expresses index values as the results of one affine map.
class AffineMapBuilder {
public:
  /// Creates a builder for a map that is valid at `user`.
  explicit AffineMapBuilder(Operation *user)
      : context(user->getContext()), scope(affine::getAffineScope(user)) {}

  /// Appends `value` to the results. Returns false if it is not affine.
  bool addResult(Value value) {
    results.push_back(raiseValue(value, 0));
    return static_cast<bool>(results.back());
  }

  /// Appends the results whose maximum, if `isLower`, or minimum is `value`.
  /// Returns false if one is not affine.
  bool addBound(Value value, bool isLower, unsigned depth = 0) {
    Operation *op = value.getDefiningOp();
    if (!op || depth == maxRaisedDepth || affine::isTopLevelValue(value))
      return addResult(value);
    if (isLower ? isa<arith::MaxSIOp>(op) : isa<arith::MinSIOp>(op))
      return addBound(op->getOperand(0), isLower, depth + 1) &&
             addBound(op->getOperand(1), isLower, depth + 1);
    if (isLower ? !isa<affine::AffineMaxOp>(op) : !isa<affine::AffineMinOp>(op))
      return addResult(value);
    AffineMap map = op->getAttrOfType<AffineMapAttr>("map").getValue();
    for (AffineExpr expr : map.getResults())
      results.push_back(raiseMapResult(expr, map, op->getOperands(), depth));
    return !llvm::is_contained(results, AffineExpr());
  }

  BoundMap createMap() const {
    BoundMap inputs{AffineMap::get(dimensions.size(), symbols.size(), context),
                    {}};
    llvm::append_range(inputs.operands, dimensions);
    llvm::append_range(inputs.operands, symbols);
    return createSimplifiedBound(results, inputs);
  }

private:
  static unsigned addOperand(SmallVectorImpl<Value> &operands, Value value) {
    if (!llvm::is_contained(operands, value))
      operands.push_back(value);
    return llvm::find(operands, value) - operands.begin();
  }

  /// Returns the affine expression of `value`, or null.
  AffineExpr raiseValue(Value value, unsigned depth) {
    if (!scope || isReadAtUse(value))
      return {};
    // Arithmetic with larger constants may be meant to wrap, as in a hash.
    if (std::optional<int64_t> constant = getConstantIntValue(value))
      return depth == 0 || llvm::isInt<32>(*constant)
                 ? getAffineConstantExpr(*constant, context)
                 : AffineExpr();
    if (affine::isAffineInductionVar(value))
      return getAffineDimExpr(addOperand(dimensions, value), context);
    Operation *op = value.getDefiningOp();
    if (op && depth < maxRaisedDepth && !affine::isTopLevelValue(value))
      if (AffineExpr expr = raiseOp(op, depth); expr && isLinear(expr))
        return expr;
    if (affine::isValidSymbol(value, scope))
      return getAffineSymbolExpr(addOperand(symbols, value), context);
    return {};
  }

  /// Returns true if `expr` is purely affine, with constants of 32 bits and
  /// positive divisors.
  static bool isLinear(AffineExpr expr) {
    bool isValid = expr.isPureAffine();
    expr.walk([&](AffineExpr part) {
      if (auto constant = dyn_cast<AffineConstantExpr>(part))
        isValid &= llvm::isInt<32>(constant.getValue());
      else if (auto binary = dyn_cast<AffineBinaryOpExpr>(part);
               binary && part.getKind() != AffineExprKind::Add &&
               part.getKind() != AffineExprKind::Mul)
        isValid &= isPositiveConstant(binary.getRHS());
    });
    return isValid;
  }

  static bool isPositiveConstant(AffineExpr expr) {
    auto constant = dyn_cast<AffineConstantExpr>(expr);
    return constant && constant.getValue() > 0;
  }

  AffineExpr raiseOp(Operation *op, unsigned depth) {
    if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
      return raiseMapResult(apply.getMap().getResult(0), apply.getMap(),
                            op->getOperands(), depth);
    if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::FloorDivSIOp,
             arith::CeilDivSIOp>(op))
      return {};
    AffineExpr left = raiseValue(op->getOperand(0), depth + 1);
    AffineExpr right = raiseValue(op->getOperand(1), depth + 1);
    if (!left || !right)
      return {};
    if (isa<arith::AddIOp>(op))
      return left + right;
    if (isa<arith::SubIOp>(op))
      return left - right;
    if (isa<arith::MulIOp>(op))
      return left * right;
    if (!isPositiveConstant(right))
      return {};
    return isa<arith::FloorDivSIOp>(op) ? left.floorDiv(right)
                                        : left.ceilDiv(right);
  }

  /// Returns `expr`, a result of `map`, with `operands` substituted, or null.
  AffineExpr raiseMapResult(AffineExpr expr, AffineMap map, ValueRange operands,
                            unsigned depth) {
    SmallVector<AffineExpr> inputs;
    for (Value operand : operands)
      inputs.push_back(raiseValue(operand, depth + 1));
    if (llvm::is_contained(inputs, AffineExpr()))
      return {};
    AffineExpr raised = expr.replaceDimsAndSymbols(
        ArrayRef(inputs).take_front(map.getNumDims()),
        ArrayRef(inputs).drop_front(map.getNumDims()));
    return isLinear(raised) ? raised : AffineExpr();
  }

  MLIRContext *context;
  Region *scope;
  SmallVector<Value> dimensions, symbols;
  SmallVector<AffineExpr> results;
};

std::optional<BoundMap> raiseLoopBound(scf::ForOp loop, bool isLower) {
  AffineMapBuilder builder(loop);
  if (!builder.addBound(isLower ? loop.getLowerBound() : loop.getUpperBound(),
                        isLower))
    return std::nullopt;
  return builder.createMap();
}

/// Checks that `selection.op`, an scf.for, has an equivalent affine.for.
LegalityResult checkAffineConversion(const Selection &selection) {
  auto loop = cast<scf::ForOp>(selection.op);
  CountedLoop counted = *CountedLoop::get(loop);
  if (!loop.getInductionVar().getType().isIndex() || counted.isUnsigned())
    return LegalityResult::illegal(
        "expected " + selection.name(loop.getInductionVar()) +
        " to be a signed induction variable of type index");
  if (!getConstantStep(counted))
    return LegalityResult::illegal("the step " +
                                   selection.name(loop.getStep()) +
                                   " is not a positive constant");
  if (isIllFormed(counted))
    return LegalityResult::illegal("the index overflows on its last step");
  for (bool isLower : {true, false})
    if (!raiseLoopBound(loop, isLower))
      return LegalityResult::illegal(
          "the bound " +
          selection.name(isLower ? loop.getLowerBound()
                                 : loop.getUpperBound()) +
          " is not an affine expression of symbols and affine induction "
          "variables");
  return checkResultsReplaceable(selection);
}

class AffineConverter {
public:
  AffineConverter(RewriterBase &rewriter, const Selection &selection)
      : rewriter(rewriter), selection(selection) {}

  /// Converts `selection.op`, and each nested op that has an affine equivalent.
  void convertNest() {
    SmallVector<Operation *> ops;
    selection.op->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isa<scf::ForOp, memref::LoadOp, memref::StoreOp,
              affine::AffineApplyOp>(op))
        ops.push_back(op);
    });
    for (Operation *op : ops) {
      rewriter.setInsertionPoint(op);
      if (auto loop = dyn_cast<scf::ForOp>(op))
        convertLoop(loop);
      else if (auto load = dyn_cast<memref::LoadOp>(op))
        convertAccess<affine::AffineLoadOp>(load, load.getMemRef());
      else if (auto store = dyn_cast<memref::StoreOp>(op))
        convertAccess<affine::AffineStoreOp>(store, store.getValueToStore(),
                                             store.getMemRef());
      else
        legalizeSymbols(cast<affine::AffineApplyOp>(op));
    }
    eraseUnusedIndices();
  }

private:
  void convertLoop(scf::ForOp loop) {
    Selection loopSelection = selection;
    loopSelection.op = loop;
    loopSelection.name = [](Value) { return std::string(); };
    if (!checkAffineConversion(loopSelection))
      return;
    BoundMap lower = *raiseLoopBound(loop, true),
             upper = *raiseLoopBound(loop, false);
    addErasureCandidates(loop->getOperands().take_front(3));
    Operation *replacement = affine::AffineForOp::create(
        rewriter, getConvertedLocation<affine::AffineForOp>(loop),
        lower.operands, lower.map, upper.operands, upper.map,
        getConstantStep(*CountedLoop::get(loop))->getSExtValue(),
        loop.getInitArgs());
    replaceConvertedOp(rewriter, loop, replacement);
    convertTerminators<affine::AffineYieldOp>(rewriter, replacement);
  }

  /// Replaces `access`, a memref load or store, with a `NewOp` whose first
  /// operands are `leading`, if its subscripts are affine.
  template <typename NewOp>
  void convertAccess(auto access, auto... leading) {
    AffineMapBuilder builder(access);
    if (access.getNontemporal() || access.getAlignmentAttr() ||
        !llvm::all_of(access.getIndices(),
                      [&](Value index) { return builder.addResult(index); }))
      return;
    BoundMap subscripts = builder.createMap();
    addErasureCandidates(access.getIndices());
    replaceConvertedOp(
        rewriter, access,
        NewOp::create(rewriter, getConvertedLocation<NewOp>(access), leading...,
                      subscripts.map, ValueRange(subscripts.operands)));
  }

  /// Turns the symbols of `apply` that are now affine dimensions into
  /// dimensions of its map.
  void legalizeSymbols(affine::AffineApplyOp apply) {
    AffineMap map = apply.getMap();
    if (llvm::none_of(
            apply->getOperands().drop_front(map.getNumDims()), [](Value value) {
              return affine::isValidDim(value) && !affine::isValidSymbol(value);
            }))
      return;
    SmallVector<Value> operands = apply->getOperands();
    affine::canonicalizeMapAndOperands(&map, &operands);
    rewriter.modifyOpInPlace(apply, [&] {
      apply.setMap(map);
      apply->setOperands(operands);
    });
  }

  void addErasureCandidates(ValueRange indices) {
    for (Value index : indices)
      if (Operation *op = index.getDefiningOp();
          op && op->getNumRegions() == 0 && isEffectFree(op))
        erasureCandidates.insert(op);
  }

  /// Erases the ops that only computed the bounds and subscripts of the
  /// replaced ops.
  void eraseUnusedIndices() {
    while (!erasureCandidates.empty()) {
      Operation *op = erasureCandidates.pop_back_val();
      if (!isDead(op))
        continue;
      addErasureCandidates(op->getOperands());
      eraseKeepingComments(rewriter, op);
    }
  }

  RewriterBase &rewriter;
  const Selection &selection;
  SetVector<Operation *> erasureCandidates;
};

struct ToAffine final : Action {
  StringRef getId() const override { return "to-affine"; }
  TraversalOrder getTraversalOrder() const override {
    return TraversalOrder::OuterFirst;
  }

  ActionPlan createPlan(const Selection &selection) const override {
    if (!isa<scf::ForOp>(selection.op))
      return {};
    return {checkAffineConversion(selection), "Convert to affine",
            [&selection](RewriterBase &rewriter) {
              rewriter.getContext()->loadDialect<affine::AffineDialect>();
              AffineConverter(rewriter, selection).convertNest();
            }};
  }
};
MLIRD_REGISTER(Action, ToAffine);

} // namespace
} // namespace mlird
