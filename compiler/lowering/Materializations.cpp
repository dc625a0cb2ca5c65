#include "compiler/lowering/Materializations.h"

#include "compiler/lowering/FoldMemRefViews.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <cstddef>

using namespace mlir;
using bufferization::MaterializeInDestinationOp;

namespace mlird {
namespace {

/// Computes which tensors would share a buffer if every op were bufferized in
/// place, in time proportional to the operand count.
class InPlaceAliasAnalysis {
public:
  explicit InPlaceAliasAnalysis(ModuleOp module) : state(options) {
    SmallVector<Value> writableTensors;
    module.walk([&](Operation *op) {
      if (auto conversion = dyn_cast<bufferization::ToTensorOp>(op);
          conversion && conversion.getWritable())
        writableTensors.push_back(conversion.getResult());
      if (auto call = dyn_cast<func::CallOp>(op))
        addCallEdges(call);
      else
        for (OpOperand &use : op->getOpOperands())
          if (isa<TensorType>(use.get().getType()))
            addUseEdges(use);
    });
    while (!writableTensors.empty())
      if (Value tensor = writableTensors.pop_back_val();
          writableAliases.insert(tensor).second)
        llvm::append_range(writableTensors, aliasEdges.lookup(tensor));
    propagateOrigins();
  }

  /// Returns whether `tensor` may alias a writable `bufferization.to_tensor`.
  bool mayAliasWritableMemRef(Value tensor) const {
    return writableAliases.contains(tensor);
  }

  /// Returns the tensor that starts each chain of updates, casts and control
  /// flow that ends in `tensor`, or null if there are several.
  Value getOrigin(Value tensor) const {
    return origins.lookup_or(tensor, tensor);
  }

private:
  void addAliasEdge(Value source, Value target) {
    if (isa<TensorType>(target.getType()))
      aliasEdges[source].push_back(target);
  }

  /// Records that `target` may be the entire buffer of `source`.
  void addEquivalenceEdge(Value source, Value target) {
    addAliasEdge(source, target);
    equivalenceEdges[source].push_back(target);
    equivalenceTargets.insert(target);
  }

  void addCallEdges(func::CallOp call) {
    auto callee = cast<func::FuncOp>(call.resolveCallableInTable(&symbols));
    for (auto [operand, argument] :
         llvm::zip(call.getOperands(), callee.getArguments()))
      addAliasEdge(operand, argument);
    for (Block &block : callee.getBody())
      if (auto returnOp = dyn_cast<func::ReturnOp>(block.back()))
        for (auto [operand, result] :
             llvm::zip(returnOp.getOperands(), call.getResults()))
          addAliasEdge(operand, result);
  }

  void addUseEdges(OpOperand &use) {
    for (Value target : getEquivalentTargets(use))
      addEquivalenceEdge(use.get(), target);
    // Upstream's models of control flow need the One-Shot analysis.
    Operation *op = use.getOwner();
    auto model = dyn_cast<bufferization::BufferizableOpInterface>(op);
    if (model && op->getNumRegions() == 0 &&
        !op->hasTrait<OpTrait::IsTerminator>())
      for (const bufferization::AliasingValue &alias :
           model.getAliasingValues(use, state))
        addAliasEdge(use.get(), alias.value);
  }

  /// Returns the values that receive the entire buffer of `use`.
  static SmallVector<Value, 2> getEquivalentTargets(OpOperand &use) {
    Operation *op = use.getOwner();
    if (auto loop = dyn_cast<scf::ForallOp>(op))
      return {loop.getTiedBlockArgument(&use), loop.getTiedOpResult(&use)};
    if (auto update = dyn_cast<DestinationStyleOpInterface>(op);
        update && update.isDpsInit(&use) && op->getNumResults() > 0)
      return {update.getTiedOpResult(&use)};
    if (isa<tensor::CastOp>(op))
      return {op->getResult(0)};
    if (auto select = dyn_cast<arith::SelectOp>(op);
        select && !select.getCondition().getType().isInteger())
      return {};
    SmallVector<Value, 2> targets = getForwardingTargets(use);
    if (targets.empty() && op->hasTrait<OpTrait::IsTerminator>() &&
        use.getOperandNumber() < op->getParentOp()->getNumResults())
      return {op->getParentOp()->getResult(use.getOperandNumber())};
    return targets;
  }

  /// Computes `origins`. Each entry changes at most once, to null.
  void propagateOrigins() {
    SmallVector<Value> worklist;
    for (Value source : llvm::make_first_range(equivalenceEdges))
      if (!equivalenceTargets.contains(source))
        worklist.push_back(source);
    while (!worklist.empty()) {
      Value source = worklist.pop_back_val(), origin = getOrigin(source);
      for (Value target : equivalenceEdges.lookup(source)) {
        auto [entry, isNew] = origins.try_emplace(target, origin);
        if (!isNew && (!entry->second || entry->second == origin))
          continue;
        if (!isNew)
          entry->second = nullptr;
        worklist.push_back(target);
      }
    }
  }

  bufferization::BufferizationOptions options;
  bufferization::AnalysisState state;
  SymbolTableCollection symbols;
  DenseMap<Value, SmallVector<Value, 2>> aliasEdges, equivalenceEdges;
  DenseSet<Value> equivalenceTargets, writableAliases;
  DenseMap<Value, Value> origins;
};

/// Returns `buffer` cast to the shape of `type`, or null if the shapes are
/// incompatible.
Value castToTensorShape(OpBuilder &builder, Value buffer, TensorType type) {
  auto source = cast<BaseMemRefType>(buffer.getType());
  Type target;
  if (!type.hasRank())
    target = UnrankedMemRefType::get(source.getElementType(),
                                     source.getMemorySpace());
  else if (!source.hasRank())
    target = bufferization::getMemRefTypeWithFullyDynamicLayout(
        type, source.getMemorySpace());
  else if (source.getRank() == type.getRank())
    target = source.clone(type.getShape());
  if (!target ||
      (target != source && !memref::CastOp::areCastCompatible(source, target)))
    return nullptr;
  return castBufferIfNeeded(builder, buffer, target);
}

/// Returns a row-major view of the row-major `buffer` with the shape of the
/// ranked `result`.
Value createRowMajorView(ImplicitLocOpBuilder &builder, Value buffer,
                         Value result) {
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(builder, builder.getLoc(), result);
  SmallVector<OpFoldResult> strides(sizes.size(), builder.getIndexAttr(1));
  AffineExpr product =
      builder.getAffineSymbolExpr(0) * builder.getAffineSymbolExpr(1);
  for (size_t dim = sizes.size(); dim > 1; --dim)
    strides[dim - 2] = affine::makeComposedFoldedAffineApply(
        builder, builder.getLoc(), product, {strides[dim - 1], sizes[dim - 1]});
  auto source = cast<MemRefType>(buffer.getType());
  auto type = MemRefType::get(cast<TensorType>(result.getType()).getShape(),
                              source.getElementType(), AffineMap(),
                              source.getMemorySpace());
  return memref::ReinterpretCastOp::create(
      builder, type, buffer, builder.getIndexAttr(0), sizes, strides);
}

/// Applies the slice or reshape `view` to `buffer`. Returns null if the layout
/// of `buffer` has no such view.
Value createMemRefView(ImplicitLocOpBuilder &builder, Operation *view,
                       Value buffer) {
  auto source = dyn_cast<MemRefType>(buffer.getType());
  auto result = dyn_cast<RankedTensorType>(view->getResult(0).getType());
  if (!source || !result || !source.isStrided())
    return nullptr;
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(view)) {
    SmallVector<OpFoldResult> offsets = slice.getMixedOffsets(),
                              sizes = slice.getMixedSizes(),
                              strides = slice.getMixedStrides();
    MemRefType type = memref::SubViewOp::inferRankReducedResultType(
        result.getShape(), source, offsets, sizes, strides);
    return memref::SubViewOp::create(builder, type, buffer, offsets, sizes,
                                     strides);
  }
  if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(view)) {
    SmallVector<ReassociationIndices> groups =
        collapse.getReassociationIndices();
    if (!memref::CollapseShapeOp::isGuaranteedCollapsible(source, groups))
      return nullptr;
    return memref::CollapseShapeOp::create(builder, buffer, groups);
  }
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(view)) {
    SmallVector<ReassociationIndices> groups = expand.getReassociationIndices();
    FailureOr<MemRefType> type = memref::ExpandShapeOp::computeExpandedType(
        source, result.getShape(), groups);
    if (failed(type))
      return nullptr;
    return memref::ExpandShapeOp::create(builder, *type, buffer, groups,
                                         expand.getMixedOutputShape());
  }
  if (!source.getLayout().isIdentity())
    return nullptr;
  return createRowMajorView(builder, buffer, view->getResult(0));
}

InFlightDiagnostic emitDestinationError(Operation *materialization) {
  return emitError(materialization->getLoc())
         << "cannot lower '" << materialization->getName()
         << "': its destination may alias a writable memref ";
}

/// Returns the memref view that is equivalent to the destination of `op`.
/// Returns null after emitting an error if there is none.
Value createDestinationView(ImplicitLocOpBuilder &builder,
                            MaterializeInDestinationOp op,
                            const InPlaceAliasAnalysis &aliases) {
  constexpr StringRef remedy = "; use the memref as the destination";
  SmallVector<Operation *> views;
  Value buffer;
  for (Value tensor = op.getDest(); !buffer;) {
    Value origin = aliases.getOrigin(tensor);
    if (!origin ||
        !origin.getParentRegion()->isAncestor(op->getParentRegion())) {
      emitDestinationError(op) << "that control flow selects" << remedy;
      return nullptr;
    }
    Operation *producer = origin.getDefiningOp();
    if (auto conversion =
            dyn_cast_if_present<bufferization::ToTensorOp>(producer)) {
      buffer = conversion.getBuffer();
    } else if (isa_and_present<tensor::ExtractSliceOp, tensor::CollapseShapeOp,
                               tensor::ExpandShapeOp, tensor::ReshapeOp>(
                   producer)) {
      views.push_back(producer);
      tensor = producer->getOperand(0);
    } else {
      emitDestinationError(op)
          << "through " << (producer ? "a result" : "an argument") << " of '"
          << (producer ? producer : origin.getParentBlock()->getParentOp())
                 ->getName()
          << "'" << remedy;
      return nullptr;
    }
  }
  for (Operation *view : llvm::reverse(views)) {
    Type type = buffer.getType();
    buffer = castToTensorShape(builder, buffer,
                               cast<TensorType>(view->getOperand(0).getType()));
    buffer = buffer ? createMemRefView(builder, view, buffer) : nullptr;
    if (!buffer) {
      emitDestinationError(op)
          << "through '" << view->getName() << "', which is not a view of "
          << type << remedy;
      return nullptr;
    }
  }
  Value destination = castToTensorShape(
      builder, buffer, cast<TensorType>(op.getDest().getType()));
  if (!destination)
    emitDestinationError(op)
        << "of the incompatible type " << buffer.getType() << remedy;
  return destination;
}

} // namespace

LogicalResult materializeInMemRefs(ModuleOp module) {
  SmallVector<MaterializeInDestinationOp> materializations;
  module.walk([&](MaterializeInDestinationOp op) {
    if (isa<TensorType>(op.getDest().getType()))
      materializations.push_back(op);
  });
  if (materializations.empty())
    return success();
  InPlaceAliasAnalysis aliases(module);
  for (MaterializeInDestinationOp op : materializations) {
    if (!aliases.mayAliasWritableMemRef(op.getDest()))
      continue;
    ImplicitLocOpBuilder builder(op.getLoc(), op);
    Value buffer = createDestinationView(builder, op, aliases);
    if (!buffer)
      return failure();
    MaterializeInDestinationOp::create(builder, op.getSource(), buffer)
        .setWritable(true);
  }
  return success();
}

} // namespace mlird
