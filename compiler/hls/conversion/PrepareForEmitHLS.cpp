#include "compiler/hls/conversion/PrepareForEmitHLS.h"

#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/lowering/ValueNameUtils.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"

#include <optional>

using namespace mlir;

namespace mlird::hls {
namespace {

/// Returns the constant result of `op`, or the operand that it forwards
/// unchanged, or null if there is neither.
OpFoldResult foldTrivialOp(Operation *op, const SymbolTable &symbols) {
  if (auto load = dyn_cast<memref::LoadOp>(op)) {
    auto use = load.getMemRef().getDefiningOp<memref::GetGlobalOp>();
    auto splat = dyn_cast_if_present<SplatElementsAttr>(
        use ? symbols.lookup<memref::GlobalOp>(use.getName())
                  .getConstantInitValue()
            : nullptr);
    return splat ? splat.getSplatValue<Attribute>() : nullptr;
  }
  // A variable may be reassigned before a later use of the result.
  if (op->getNumOperands() == 0 ||
      llvm::any_of(op->getOperands(), [](Value operand) {
        return isa_and_present<emithls::VariableOp, emithls::ExprOp>(
            operand.getDefiningOp());
      }))
    return nullptr;
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    return apply.getMap().isIdentity() ? op->getOperand(0) : nullptr;
  if (APInt condition;
      isa<arith::SelectOp>(op) &&
      matchPattern(op->getOperand(0), m_ConstantInt(&condition)))
    return op->getOperand(condition.isOne() ? 1 : 2);
  if ((isa<arith::AddIOp, arith::SubIOp>(op) &&
       matchPattern(op->getOperand(1), m_Zero())) ||
      (isa<arith::MulIOp>(op) && matchPattern(op->getOperand(1), m_One())))
    return op->getOperand(0);
  SmallVector<OpFoldResult, 1> results;
  if (isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::ShLIOp,
          arith::ShRSIOp, arith::ShRUIOp, arith::CmpIOp, arith::ExtSIOp,
          arith::ExtUIOp, arith::TruncIOp>(op) &&
      llvm::all_of(op->getOperands(), [](Value operand) {
        return isa_and_present<IntegerAttr>(emithls::getConstantAttr(operand));
      }))
    (void)op->fold(results);
  return results.empty() ? nullptr : results.front();
}

Value createUpdatedValue(RewriterBase &rewriter, memref::AtomicRMWOp op,
                         Value oldValue) {
  if (op.getKind() == arith::AtomicRMWKind::assign)
    return op.getValue();
  return arith::getReductionOp(op.getKind(), rewriter,
                               stripValueName(op.getLoc()), oldValue,
                               op.getValue());
}

Value createUpdatedValue(RewriterBase &rewriter, memref::GenericAtomicRMWOp op,
                         Value oldValue) {
  Block &body = op.getAtomicBody().front();
  Operation *yield = body.getTerminator();
  rewriter.inlineBlockBefore(&body, op, oldValue);
  Value result = yield->getOperand(0);
  rewriter.eraseOp(yield);
  return result;
}

template <typename Atomic>
void expandAtomicOp(Atomic op) {
  IRRewriter rewriter(op);
  Value oldValue = memref::LoadOp::create(rewriter, op.getLoc(), op.getMemref(),
                                          op.getIndices());
  memref::StoreOp::create(rewriter, stripValueName(op.getLoc()),
                          createUpdatedValue(rewriter, op, oldValue),
                          op.getMemref(), op.getIndices());
  rewriter.replaceOp(op, oldValue);
}

/// Replaces each bound of `loop` that has one possible value with a constant.
void foldConstantBounds(scf::ForOp loop, ValueRangeAnalysis &ranges) {
  OpBuilder builder(loop);
  for (OpOperand &bound : loop->getOpOperands().take_front(3))
    if (std::optional<APInt> value =
            getSingleValue(ranges.getRange(bound.get()));
        value && !matchPattern(bound.get(), m_Constant()))
      bound.set(arith::ConstantOp::create(
          builder, stripValueName(loop.getLoc()),
          builder.getIntegerAttr(bound.get().getType(), *value)));
}

} // namespace

void snapshotEmitHLSOperands(Operation *root) {
  root->walk([](Operation *op) {
    if (isa_and_present<emithls::EmitHLSDialect>(op->getDialect()))
      return;
    // These ops read a variable only at their own position.
    bool readsImmediately =
        isa<memref::LoadOp, memref::StoreOp>(op) ||
        isa_and_present<arith::ArithDialect>(op->getDialect());
    OpBuilder builder(op);
    for (OpOperand &operand : op->getOpOperands()) {
      Value value = operand.get();
      if (value.getType().isIntOrIndexOrFloat() &&
          (value.getDefiningOp<emithls::ExprOp>() ||
           (emithls::isMutableScalar(value) && !readsImmediately)))
        operand.set(emithls::VariableOp::create(
            builder, stripValueName(op->getLoc()), value.getType(), value,
            Attribute(), /*is_const=*/true));
    }
  });
}

void eraseAssertions(Operation *root) {
  root->walk([](cf::AssertOp assertion) {
    if (!matchPattern(assertion.getArg(), m_One()))
      emitWarning(
          assertion.getLoc(),
          "'cf.assert' is not checked: synthesized hardware can't abort");
    assertion.erase();
  });
}

void expandAtomics(Operation *function) {
  function->walk(expandAtomicOp<memref::AtomicRMWOp>);
  function->walk(expandAtomicOp<memref::GenericAtomicRMWOp>);
}

void foldAndEraseDeadOps(Operation *function, const SymbolTable &symbols) {
  function->walk([&](Operation *op) {
    OpFoldResult result = foldTrivialOp(op, symbols);
    OpBuilder builder(op);
    if (auto value = dyn_cast_if_present<Value>(result))
      op->getResult(0).replaceAllUsesWith(value);
    else if (result && isa<IntegerAttr, FloatAttr>(cast<Attribute>(result)))
      op->replaceAllUsesWith(arith::ConstantOp::create(
          builder, op->getLoc(), cast<TypedAttr>(cast<Attribute>(result))));
  });
  ValueRangeAnalysis ranges;
  function->walk([&](scf::ForOp loop) { foldConstantBounds(loop, ranges); });
  function->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (!isa_and_present<emithls::EmitHLSDialect>(op->getDialect()) &&
        isOpTriviallyDead(op))
      op->erase();
  });
}

} // namespace mlird::hls
