#include "compiler/emithls/OpModel.h"

#include "compiler/emithls/Effects.h"
#include "compiler/emithls/EmitHLS.h"

#include "llvm/ADT/StringMap.h"

#include "compiler/emithls/OpModel.cpp.inc"

using namespace mlir;

namespace mlird::emithls {
namespace {

template <typename... Ops>
void addModel(llvm::StringMap<OpModel> &models, OpModel model) {
  (models.try_emplace(Ops::getOperationName(), model), ...);
}

llvm::StringMap<OpModel> buildModels() {
  using Effect = OpModel::Effects;
  using Trap = OpModel::Trap;
  using Termination = OpModel::Termination;
  using Anchor = OpModel::Anchor;
  using PinnedLoops = OpModel::PinnedLoops;
  llvm::StringMap<OpModel> models;
  addModel<GetGlobalOp, ExprOp>(models, {});
  addModel<ReturnOp, YieldOp>(models, {.effects = Effect::Declared});
  addModel<VariableOp, UpdateOp, IfOp, AddOp, SubOp, MulOp, DivOp, RemOp, AndOp,
           OrOp, XorOp, ShlOp, ShrOp, MinOp, MaxOp, NegOp, LogicalAndOp,
           LogicalOrOp, CmpOp, SelectOp, CastOp, BitcastOp, FusedOp,
           DataRangeOp, MathOp, ArrayReadOp, ArrayWriteOp, PointerReadOp,
           PointerWriteOp>(
      models, {.effects = Effect::Declared, .trap = Trap::Declared});
  addModel<StreamReadOp>(models, {.effects = Effect::Dequeue});
  addModel<StreamWriteOp>(models, {.effects = Effect::Enqueue});
  addModel<CallOp>(models, {.effects = Effect::Call});
  addModel<ForOp>(models, {.termination = Termination::Counted});
  addModel<DynamicForOp>(models, {.effects = Effect::Declared,
                                  .trap = Trap::Branch,
                                  .termination = Termination::Counted});
  addModel<WhileOp>(models, {.termination = Termination::Unknown});
  addModel<BreakUnlessOp>(
      models, {.effects = Effect::Opaque, .anchor = Anchor::Parent});
  addModel<ArrayPartitionOp, BindStorageOp, StreamDepthOp>(
      models, {.effects = Effect::Directive, .anchor = Anchor::Declaration});
  addModel<PipelineOp, UnrollOp, InlineOp, TopInterfaceOp>(
      models, {.effects = Effect::Directive, .anchor = Anchor::Parent});
  addModel<DataflowOp>(models, {.effects = Effect::Directive,
                                .anchor = Anchor::Parent,
                                .pinnedLoops = PinnedLoops::Parent});
  addModel<LineBufferOp, WindowOp>(models, {.effects = Effect::Opaque,
                                            .anchor = Anchor::Function,
                                            .pinnedLoops = PinnedLoops::All});
  addModel<AccumulateOp>(models, {.effects = Effect::Opaque,
                                  .anchor = Anchor::BufferUsers,
                                  .pinnedLoops = PinnedLoops::All});
  return models;
}

const llvm::StringMap<OpModel> &getModels() {
  static const llvm::StringMap<OpModel> models = buildModels();
  return models;
}

struct EmitHLSOpModel final : OpModelInterface::FallbackModel<EmitHLSOpModel> {
  const OpModel *getModel(Operation *op) const {
    auto entry = getModels().find(op->getName().getStringRef());
    return entry == getModels().end() ? nullptr : &entry->second;
  }
  void
  getOwnEffects(Operation *op,
                SmallVectorImpl<MemoryEffects::EffectInstance> &effects) const {
    addDirectEffects(op, effects);
  }
  bool isMutableVariable(Operation *op) const {
    return op->getNumResults() == 1 && isMutableScalar(op->getResult(0));
  }
  Region *getDeferredRegion(Operation *op) const {
    return isa<ExprOp>(op) ? &op->getRegion(0) : nullptr;
  }
};

template <typename... Ops>
void attachToOps(MLIRContext &context) {
  (RegisteredOperationName::lookup(Ops::getOperationName(), &context)
       ->template attachInterface<EmitHLSOpModel>(),
   ...);
}

} // namespace

void attachOpModels(MLIRContext &context) {
  attachToOps<
#define GET_OP_LIST
#include "compiler/emithls/Ops.cpp.inc"
      >(context);
}

std::vector<StringRef> getModeledOpNames() {
  return {getModels().keys().begin(), getModels().keys().end()};
}

} // namespace mlird::emithls
