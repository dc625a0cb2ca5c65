// LowerControlFlow.cpp - Reduces structured control flow to `scf.if` and
// `scf.while`.
//
// Upstream's conversion of `scf.for` loses the initial values of a zero-trip
// loop. In an `scf.while`, the induction variable is also emulated like any
// other value.

#include "compiler/lowering/AffineExprUtils.h"
#include "compiler/spirv/ExpressionBuilder.h"
#include "compiler/spirv/Interface.h"
#include "compiler/spirv/Passes.h"
#include "compiler/spirv/TargetEnvironment.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVAttributes.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <cstdint>
#include <optional>
#include <utility>

using namespace mlir;

namespace mlird::vulkan {
namespace {

// Returns true if the induction variable of `loop` could wrap in 32 bits where
// it would exceed the bound in 64.
bool mayWrapWithNarrowIndex(scf::ForOp loop,
                            const TargetEnvironment &environment) {
  if (!loop.getStep().getType().isIndex() || environment.getIndexWidth() == 64)
    return false;
  std::optional<int64_t> step = getConstantIntValue(loop.getStep());
  std::optional<int64_t> bound = getConstantIntValue(loop.getUpperBound());
  return step != 1 &&
         !(step && bound && llvm::isInt<31>(*step) && llvm::isInt<31>(*bound));
}

/// Returns the loop control for `annotation`. Warns at `location` about the
/// hints that have none.
spirv::LoopControl convertAnnotation(LLVM::LoopAnnotationAttr annotation,
                                     Location location) {
  SmallVector<StringRef> ignored;
  for (auto [name, hint] :
       std::initializer_list<std::pair<StringRef, Attribute>>{
           {"disableNonforced", annotation.getDisableNonforced()},
           {"vectorize", annotation.getVectorize()},
           {"interleave", annotation.getInterleave()},
           {"unrollAndJam", annotation.getUnrollAndJam()},
           {"licm", annotation.getLicm()},
           {"distribute", annotation.getDistribute()},
           {"pipeline", annotation.getPipeline()},
           {"peeled", annotation.getPeeled()},
           {"unswitch", annotation.getUnswitch()}})
    if (hint)
      ignored.push_back(name);
  if (!annotation.getParallelAccesses().empty())
    ignored.push_back("parallelAccesses");

  auto control = spirv::LoopControl::None;
  if (LLVM::LoopUnrollAttr unroll = annotation.getUnroll()) {
    auto isSet = [](BoolAttr flag) { return flag && flag.getValue(); };
    IntegerAttr count = unroll.getCount();
    if (isSet(unroll.getDisable()) || (count && count.getValue().isOne()))
      control = spirv::LoopControl::DontUnroll;
    else if (isSet(unroll.getFull()) || (!count && unroll.getDisable()))
      control = spirv::LoopControl::Unroll;
    else if (count)
      ignored.push_back("unroll count");
    if (isSet(unroll.getRuntimeDisable()))
      ignored.push_back("unroll runtimeDisable");
    if (unroll.getFollowupUnrolled() || unroll.getFollowupRemainder() ||
        unroll.getFollowupAll())
      ignored.push_back("unroll followup");
  }
  if (!ignored.empty())
    emitWarning(location) << "the shader has no loop control for '"
                          << llvm::join(ignored, "', '")
                          << "' of this loop annotation, and ignores it";
  return control;
}

/// Sets the loop control of `target` from the attributes of the loop `source`.
void transferLoopControl(Operation *source, Operation *target) {
  auto control = spirv::LoopControl::None;
  for (NamedAttribute attribute : source->getAttrs())
    if (auto annotation =
            dyn_cast<LLVM::LoopAnnotationAttr>(attribute.getValue()))
      control = convertAnnotation(annotation, source->getLoc());
    else if (auto loopControl =
                 dyn_cast<spirv::LoopControlAttr>(attribute.getValue()))
      control = loopControl.getValue();
  if (control != spirv::LoopControl::None)
    target->setAttr(loopControlAttrName,
                    spirv::LoopControlAttr::get(source->getContext(), control));
}

void lowerFor(ExpressionBuilder &builder, scf::ForOp loop) {
  ExprValue bound = builder(loop.getUpperBound()),
            step = builder(loop.getStep());
  Block *body = loop.getBody();
  ExprValues initial = builder.wrapValues(loop.getInitArgs());
  initial.insert(initial.begin(), builder(loop.getLowerBound()));
  ExprValues results = builder.createWhile(
      initial,
      [&](const ExprValues &state) {
        for (auto [argument, value] : llvm::zip(body->getArguments(), state))
          copyName(argument, value);
        return loop.getUnsignedCmp() ? state[0].isUnsignedLessThan(bound)
                                     : state[0] < bound;
      },
      [&](const ExprValues &state) {
        for (auto [argument, value] : llvm::zip(body->getArguments(), state))
          argument.replaceAllUsesWith(value);

        ExprValue counter = state[0];
        ExprValues next = builder.wrapValues(builder.inlineBlock(*body));
        next.insert(next.begin(),
                    mayWrapWithNarrowIndex(loop, builder.environment)
                        ? createSelect(step.isUnsignedLessThan(bound - counter),
                                       counter + step, bound)
                        : counter + step);
        return next;
      });
  transferLoopControl(loop, results.front().getDefiningOp());
  builder.replaceWith(ArrayRef(results).drop_front());
}

/// Expands `expr`, and subtracts where upstream adds a negative constant, which
/// SPIR-V would print as a large unsigned one. Returns null after an error.
Value expandAffineSum(ExpressionBuilder &builder, AffineExpr expr,
                      ValueRange dims, ValueRange symbols) {
  if (expr.getKind() != AffineExprKind::Add)
    return affine::expandAffineExpr(builder, builder.getLoc(), expr, dims,
                                    symbols);
  AffineAddOrSub sum = decomposeAddition(expr);
  Value lhs = expandAffineSum(builder, sum.lhs, dims, symbols);
  Value rhs = expandAffineSum(builder, sum.rhs, dims, symbols);
  if (!lhs || !rhs)
    return nullptr;
  return sum.isSubtraction ? builder(lhs) - builder(rhs)
                           : builder(lhs) + builder(rhs);
}

LogicalResult lowerAffine(ExpressionBuilder &builder, Operation *op) {
  if (!isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(op))
    return emitUnsupportedOpError(op);
  AffineMap map = op->getAttrOfType<AffineMapAttr>("map").getValue();
  std::optional<ExprValue> result;
  for (AffineExpr expr : map.getResults()) {
    Value next = expandAffineSum(
        builder, expr, op->getOperands().take_front(map.getNumDims()),
        op->getOperands().drop_front(map.getNumDims()));
    if (!next)
      return failure();
    result = !result                        ? builder(next)
             : isa<affine::AffineMinOp>(op) ? result->createMin(builder(next))
                                            : result->createMax(builder(next));
  }
  builder.replaceWith(*result);
  return success();
}

LogicalResult lowerOp(ExpressionBuilder &builder, Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    lowerFor(builder, loop);
  } else if (isa<scf::WhileOp>(op)) {
    transferLoopControl(op, op);
  } else if (isa<affine::AffineDialect>(op->getDialect())) {
    return lowerAffine(builder, op);
  } else if (isa<cf::AssertOp>(op)) {
    emitWarning(
        op->getLoc(),
        "a shader cannot abort, so SPIR-V leaves this assertion unchecked");
    builder.replaceWith({});
  } else if (auto poison = dyn_cast<ub::PoisonOp>(op)) {
    if (!isa<MemRefType>(poison.getType()))
      builder.replaceWith(builder.createConstant(poison.getType(), 0));
  } else if (op->getNumRegions() != 0 &&
             !isa<func::FuncOp, scf::IfOp, memref::GenericAtomicRMWOp,
                  vector::MaskOp>(op)) {
    return emitUnsupportedOpError(op);
  }
  return success();
}

} // namespace

LogicalResult lowerControlFlow(ModuleOp module) {
  return rewriteEachOp(module, lowerOp);
}

} // namespace mlird::vulkan
