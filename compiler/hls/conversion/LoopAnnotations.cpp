#include "compiler/hls/conversion/LoopAnnotations.h"

#include "compiler/emithls/EmitHLS.h"
#include "compiler/lowering/LowerToLoops.h"
#include "compiler/lowering/ValueNameUtils.h"

#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <cstdint>
#include <utility>

using namespace mlir;

namespace mlird::hls {
namespace {

bool isTrue(BoolAttr flag) { return flag && flag.getValue(); }

/// Returns `count` as an i32 attribute, or null unless it is a positive i32.
IntegerAttr getPositiveCount(OpBuilder &builder, IntegerAttr count) {
  if (!count || !count.getValue().isStrictlyPositive() ||
      !count.getValue().isSignedIntN(32))
    return nullptr;
  return builder.getI32IntegerAttr(
      static_cast<int32_t>(count.getValue().getSExtValue()));
}

/// Returns whether a pragma was created for `hint`.
bool createUnrollPragma(ImplicitLocOpBuilder &builder,
                        LLVM::LoopUnrollAttr hint) {
  IntegerAttr factor = isTrue(hint.getDisable())
                           ? builder.getI32IntegerAttr(1)
                           : getPositiveCount(builder, hint.getCount());
  if (!factor && !isTrue(hint.getFull()))
    return false;
  emithls::UnrollOp::create(builder, factor);
  return true;
}

/// Returns whether a pragma was created for `hint`.
bool createPipelinePragma(ImplicitLocOpBuilder &builder,
                          LLVM::LoopPipelineAttr hint) {
  IntegerAttr interval =
      getPositiveCount(builder, hint.getInitiationinterval());
  if (!interval || isTrue(hint.getDisable()))
    return false;
  emithls::PipelineOp::create(builder, interval.getInt());
  return true;
}

void convertAnnotation(Operation *loop, LLVM::LoopAnnotationAttr annotation) {
  auto builder = ImplicitLocOpBuilder::atBlockBegin(
      stripValueName(loop->getLoc()), &loop->getRegions().back().front());
  LLVM::LoopUnrollAttr unroll = annotation.getUnroll();
  LLVM::LoopPipelineAttr pipeline = annotation.getPipeline();
  std::pair<StringRef, bool> isIgnoredByName[] = {
      {"pipeline", pipeline && !createPipelinePragma(builder, pipeline)},
      {"unroll", unroll && !createUnrollPragma(builder, unroll)},
      {"unroll.followup",
       unroll && (unroll.getFollowupUnrolled() ||
                  unroll.getFollowupRemainder() || unroll.getFollowupAll())},
      {"disableNonforced", isTrue(annotation.getDisableNonforced())},
      {"vectorize", bool(annotation.getVectorize())},
      {"interleave", bool(annotation.getInterleave())},
      {"unrollAndJam", bool(annotation.getUnrollAndJam())},
      {"licm", bool(annotation.getLicm())},
      {"distribute", bool(annotation.getDistribute())},
      {"peeled", bool(annotation.getPeeled())},
      {"unswitch", bool(annotation.getUnswitch())},
      {"parallelAccesses", !annotation.getParallelAccesses().empty()}};
  for (auto [name, isIgnored] : isIgnoredByName)
    if (isIgnored)
      emitWarning(loop->getLoc(), "the loop annotation '")
          << name << "' is ignored: there is no equivalent 'emithls' pragma";
}

} // namespace

void convertLoopAnnotations(Operation *root) {
  root->walk([](Operation *op) {
    if (isa<scf::ForOp, scf::WhileOp>(op))
      for (NamedAttribute attribute : getLoopAnnotations(op)) {
        convertAnnotation(op,
                          cast<LLVM::LoopAnnotationAttr>(attribute.getValue()));
        op->removeAttr(attribute.getName());
      }
  });
}

} // namespace mlird::hls
