#include "compiler/lowering/TensorCopies.h"

#include "compiler/lowering/Deallocation.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

#include <cstdint>
#include <utility>

using namespace mlir;
using bufferization::AllocTensorOp;
using bufferization::BufferizableOpInterface;

namespace mlird {
namespace {

bool isTensor(Value value) { return isa<TensorType>(value.getType()); }

/// Returns whether `op` passes buffers between regions or functions. Upstream's
/// models of these ops need the One-Shot analysis, so they are never queried.
bool isControlFlowOp(Operation *op) {
  return isa<func::CallOp, scf::ForOp, scf::ForallOp, scf::IfOp, scf::WhileOp,
             vector::MaskOp>(op) ||
         op->hasTrait<OpTrait::IsTerminator>();
}

/// Returns whether `op`, without its regions, may change a memref or a global.
bool mayModifyMemory(Operation *op) {
  if (isa<AllocTensorOp>(op))
    return false;
  if (auto effects = dyn_cast<MemoryEffectOpInterface>(op))
    return effects.hasEffect<MemoryEffects::Write>() ||
           effects.hasEffect<MemoryEffects::Free>();
  return !op->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
}

/// Returns whether the owner of `operand` overwrites each of its elements and
/// reads none.
bool isFullyOverwritten(OpOperand &operand) {
  if (isa<bufferization::MaterializeInDestinationOp>(operand.getOwner()))
    return true;
  auto op = dyn_cast<linalg::LinalgOp>(operand.getOwner());
  // `payloadUsesValueFromOperand` ignores uses of the init of a linalg.map.
  unsigned index = operand.getOperandNumber();
  if (!op || index >= op.getBlock()->getNumArguments() ||
      !op.getBlock()->getArgument(index).use_empty())
    return false;
  AffineMap map = op.getMatchingIndexingMap(&operand);
  return map.isPermutation() ||
         (map.isProjectedPermutation() &&
          llvm::all_of(op.getStaticLoopRanges(),
                       [](int64_t tripCount) { return tripCount > 0; }));
}

/// Returns whether `user` inserts into the elements that `slice` extracts.
bool isMatchingInsertion(tensor::ExtractSliceOp slice, Operation *user) {
  return isa<tensor::InsertSliceOp, tensor::ParallelInsertSliceOp>(user) &&
         user->getOperand(1) == slice.getSource() &&
         cast<OffsetSizeAndStrideOpInterface>(user).isSameAs(
             slice, isEqualConstantIntOrValue);
}

/// Returns the op before which to insert the ops that `op` needs.
Operation *getInsertionAnchor(Operation *op) {
  return isa<vector::MaskOp, scf::InParallelOp>(op->getParentOp())
             ? op->getParentOp()
             : op;
}

/// Redirects reads of the shared outputs of `op` to their initial values,
/// except for the slices that the same iteration inserts.
void isolateIterations(scf::ForallOp op) {
  for (auto [argument, init] :
       llvm::zip(op.getRegionOutArgs(), op.getOutputs())) {
    SmallVector<Operation *> insertions = op.getCombiningOps(argument);
    argument.replaceUsesWithIf(init, [&](OpOperand &use) {
      Operation *user = use.getOwner();
      if (auto slice = dyn_cast<tensor::ExtractSliceOp>(user))
        return llvm::none_of(insertions, [&](Operation *insertion) {
          return isMatchingInsertion(slice, insertion);
        });
      return !isa<tensor::DimOp>(user) &&
             !(isa<tensor::ParallelInsertSliceOp>(user) &&
               use.getOperandNumber() == 1);
    });
  }
}

/// Finds the required copies with one backward liveness scan over the roots.
class TensorCopyInserter {
public:
  TensorCopyInserter(const bufferization::BufferizationOptions &options,
                     TargetKind targetKind)
      : state(options), targetKind(targetKind) {}

  LogicalResult insertCopies(ModuleOp module) {
    module.walk(isolateIterations);
    module.walk<WalkOrder::PreOrder>([&](Operation *op) { recordViews(op); });
    scanRegion(module.getBodyRegion());
    for (auto [operand, needsContents] : llvm::reverse(copiedOperands)) {
      Operation *user = operand->getOwner();
      ImplicitLocOpBuilder builder(user->getLoc(), getInsertionAnchor(user));
      Value copy = createCopy(builder, operand->get(), needsContents);
      if (!copy)
        return failure();
      operand->set(copy);
    }
    for (Value root : snapshotRoots) {
      ImplicitLocOpBuilder builder(root.getLoc(), root.getContext());
      builder.setInsertionPointAfterValue(root);
      auto uses = llvm::to_vector(llvm::make_pointer_range(root.getUses()));
      Value copy = createCopy(builder, root, /*needsContents=*/true);
      if (!copy)
        return failure();
      for (OpOperand *use : uses)
        use->set(copy);
    }
    return success();
  }

private:
  /// Returns whether the owner of `operand` takes ownership of its buffer.
  bool isConsumed(OpOperand &operand) {
    Operation *op = operand.getOwner();
    if (auto call = dyn_cast<func::CallOp>(op)) {
      auto callee = symbolTables.lookupNearestSymbolFrom<func::FuncOp>(
          call, call.getCalleeAttr());
      auto access = callee.getArgAttrOfType<StringAttr>(
          operand.getOperandNumber(),
          bufferization::BufferizationDialect::kBufferAccessAttrName);
      return callee.isExternal() &&
             (!access || access.strref().contains("write"));
    }
    if (isControlFlowOp(op) || isa<bufferization::ToBufferOp>(op))
      return true;
    auto model = dyn_cast<BufferizableOpInterface>(op);
    return model && model.bufferizesToMemoryWrite(operand, state);
  }

  /// Returns the results that share the buffer of `operand`, whose owner must
  /// not be a control-flow op.
  bufferization::AliasingValueList getAliases(OpOperand &operand) {
    auto model = dyn_cast<BufferizableOpInterface>(operand.getOwner());
    return model ? model.getAliasingValues(operand, state)
                 : bufferization::AliasingValueList();
  }

  /// Returns whether the owner of `use` neither consumes nor aliases it.
  bool isNonAliasingRead(OpOperand &use) {
    return !isConsumed(use) && (isa<func::CallOp>(use.getOwner()) ||
                                getAliases(use).getNumAliases() == 0);
  }

  /// Records which tensor results of `op` are views or read-only roots.
  void recordViews(Operation *op) {
    if (isa<FunctionOpInterface>(op))
      for (Region &region : op->getRegions())
        readOnlyRoots.insert_range(region.getArguments());
    if (isControlFlowOp(op))
      return;
    llvm::SmallDenseSet<Value> aliases;
    for (OpOperand &operand : op->getOpOperands()) {
      if (!isTensor(operand.get()))
        continue;
      for (const bufferization::AliasingValue &alias : getAliases(operand)) {
        aliases.insert(alias.value);
        if (Value root = getRoot(operand.get()); !isConsumed(operand))
          viewRoots[alias.value] = root;
      }
    }
    auto model = dyn_cast<BufferizableOpInterface>(op);
    for (Value result : op->getResults())
      if (isTensor(result) && !aliases.contains(result) &&
          !(model && model.bufferizesToAllocation(result)))
        readOnlyRoots.insert(result);
  }

  Value getRoot(Value tensor) const {
    return viewRoots.lookup_or(tensor, tensor);
  }

  /// Returns whether `root` is a constant or an argument, which never changes.
  bool isImmutable(Value root) const {
    return readOnlyRoots.contains(root) &&
           (isa<BlockArgument>(root) || matchPattern(root, m_Constant()));
  }

  void markLive(OpOperand &use) {
    if (!isTensor(use.get()) || isa<tensor::DimOp>(use.getOwner()))
      return;
    Value root = getRoot(use.get());
    undoLog.push_back({root, std::exchange(nextUses[root], &use)});
    writeCountAtLastUse.try_emplace(root, memoryWriteCount);
  }

  void scanRegion(Region &region) {
    for (Block &block : region)
      for (Operation &op : llvm::reverse(block))
        scanOp(&op);
  }

  /// Scans each region of `op` from the liveness after `op`, and merges them.
  void scanBranches(Operation *op) {
    SmallVector<OpOperand *> branchUses;
    for (Region &region : op->getRegions()) {
      size_t checkpoint = undoLog.size();
      scanRegion(region);
      while (undoLog.size() > checkpoint) {
        auto [root, previousUse] = undoLog.pop_back_val();
        OpOperand *use = std::exchange(nextUses[root], previousUse);
        branchUses.push_back(use);
      }
    }
    for (OpOperand *use : branchUses)
      markLive(*use);
  }

  void scanOp(Operation *op) {
    for (Value result : op->getResults())
      if (readOnlyRoots.contains(result) && !isImmutable(result) &&
          writeCountAtLastUse.lookup_or(result, memoryWriteCount) !=
              memoryWriteCount)
        snapshotRoots.push_back(result);

    if (isa<scf::IfOp>(op)) {
      scanBranches(op);
    } else {
      // Any other region may execute repeatedly, so the values that it captures
      // are live throughout it.
      if (!isa<scf::InParallelOp, vector::MaskOp>(op))
        visitUsedValuesDefinedAbove(op->getRegions(),
                                    [&](OpOperand *use) { markLive(*use); });
      for (Region &region : op->getRegions())
        scanRegion(region);
    }

    if (auto insertion = dyn_cast<tensor::ParallelInsertSliceOp>(op))
      scanParallelInsertion(insertion);
    else
      scanOperands(op);
    memoryWriteCount += mayModifyMemory(op);
  }

  /// Updates liveness for `op`. Its destination is always written in place, so
  /// a source that aliases a shared output is copied instead.
  void scanParallelInsertion(tensor::ParallelInsertSliceOp op) {
    if (getRoot(op.getSource()).getParentBlock() ==
            cast<BlockArgument>(op.getDest()).getOwner() &&
        isa<BlockArgument>(getRoot(op.getSource())))
      copiedOperands.push_back({&op.getSourceMutable(), true});
    if (!nextUses.lookup(op.getDest()))
      recordSliceUpdate(op);
    markLive(op.getDestMutable());
    markLive(op.getSourceMutable());
  }

  void scanOperands(Operation *op) {
    SmallVector<OpOperand *> consumed, reads;
    for (OpOperand &operand : op->getOpOperands())
      if (isTensor(operand.get()))
        (isConsumed(operand) ? consumed : reads).push_back(&operand);
    for (OpOperand *operand : consumed) {
      bool isMoved = mayMove(*operand, reads);
      bool needsContents = !isFullyOverwritten(*operand);
      if (!isMoved)
        copiedOperands.push_back({operand, needsContents});
      else if (isa<tensor::InsertSliceOp>(op) &&
               !sliceUpdates.contains(operand))
        recordSliceUpdate(op);
      if (isMoved || needsContents)
        markLive(*operand);
    }
    // Upstream's reshape ignores the offset and strides of an unranked buffer.
    if (auto reshape = dyn_cast<tensor::ReshapeOp>(op);
        reshape && isa<UnrankedTensorType>(reshape.getSource().getType()))
      copiedOperands.push_back({&reshape.getSourceMutable(), true});
    for (OpOperand *operand : reads)
      markLive(*operand);
  }

  /// Returns whether the owner of `operand` may use its buffer without a copy.
  /// `reads` are the tensor operands that the owner doesn't consume.
  bool mayMove(OpOperand &operand, ArrayRef<OpOperand *> reads) {
    Operation *op = operand.getOwner();
    Value root = getRoot(operand.get());
    if (readOnlyRoots.contains(root))
      return isImmutable(root) && isNeverWrittenAfter(operand);
    OpOperand *nextUse = nextUses.lookup(root);
    if (nextUse && nextUse != sliceUpdates.lookup(&operand))
      return false;
    return llvm::all_of(reads, [&](OpOperand *read) {
      return getRoot(read->get()) != root ||
             (read->get() == operand.get() && isa<linalg::LinalgOp>(op) &&
              cast<BufferizableOpInterface>(op).bufferizesToElementwiseAccess(
                  state, {read, &operand}));
    });
  }

  /// Returns whether the value that receives the consumed `operand` is only
  /// read.
  bool isNeverWrittenAfter(OpOperand &operand) {
    Operation *op = operand.getOwner();
    if (auto conversion = dyn_cast<bufferization::ToBufferOp>(op))
      return conversion.getReadOnly();
    return isa<scf::YieldOp>(op) && isa<scf::IfOp>(op->getParentOp()) &&
           llvm::all_of(op->getParentOp()
                            ->getResult(operand.getOperandNumber())
                            .getUses(),
                        [&](OpOperand &use) { return isNonAliasingRead(use); });
  }

  /// Recognizes a chain of updates from a `tensor.extract_slice` to the
  /// matching, in-place `insertion`. The first update may then write into the
  /// slice, since `insertion` overwrites those elements and the chain is dead
  /// after it.
  void recordSliceUpdate(Operation *insertion) {
    Operation *anchor = getInsertionAnchor(insertion);
    Block *block = anchor->getBlock();
    OpOperand *chainOperand = &insertion->getOpOperand(0);
    while (Operation *producer = chainOperand->get().getDefiningOp()) {
      if (producer->getBlock() != block)
        return;
      if (auto slice = dyn_cast<tensor::ExtractSliceOp>(producer)) {
        if (isMatchingInsertion(slice, insertion))
          sliceUpdates[chainOperand] = &insertion->getOpOperand(1);
        return;
      }
      auto result = cast<OpResult>(chainOperand->get());
      bool isDeadAfter = llvm::all_of(result.getUses(), [&](OpOperand &use) {
        return &use == chainOperand ||
               (isNonAliasingRead(use) &&
                block->findAncestorOpInBlock(*use.getOwner())
                    ->isBeforeInBlock(anchor));
      });
      chainOperand = isDeadAfter ? getTiedOperand(result) : nullptr;
      if (!chainOperand)
        return;
    }
  }

  /// Returns the consumed operand that `result` updates, or null.
  OpOperand *getTiedOperand(OpResult result) {
    Operation *op = result.getOwner();
    if (auto mask = dyn_cast<vector::MaskOp>(op))
      op = mask.getMaskableOp();
    if (auto update = dyn_cast_if_present<DestinationStyleOpInterface>(op))
      return update.getDpsInitOperand(result.getResultNumber());
    auto loop = dyn_cast_if_present<scf::ForOp>(op);
    if (!loop)
      return nullptr;
    if (llvm::count_if(loop.getResults(), isTensor) == 1)
      return loop.getTiedLoopInit(result);
    // Rule out that the buffer moves to another result: if the yielded value
    // updates the iteration argument, no other operand may consume a value of
    // that update chain.
    OpOperand *chainOperand = loop.getTiedLoopYieldedValue(
        loop.getRegionIterArg(result.getResultNumber()));
    while (chainOperand &&
           llvm::all_of(chainOperand->get().getUses(), [&](OpOperand &use) {
             return &use == chainOperand || isNonAliasingRead(use) ||
                    isSliceUpdatedFor(use, chainOperand->getOwner());
           })) {
      auto update = dyn_cast<OpResult>(chainOperand->get());
      if (!update)
        return chainOperand->get() ==
                       loop.getRegionIterArg(result.getResultNumber())
                   ? loop.getTiedLoopInit(result)
                   : nullptr;
      chainOperand = getTiedOperand(update);
    }
    return nullptr;
  }

  /// Returns whether `use` extracts the slice that the later op `insertion`
  /// overwrites, and has one user, which precedes `insertion`.
  static bool isSliceUpdatedFor(OpOperand &use, Operation *insertion) {
    auto slice = dyn_cast<tensor::ExtractSliceOp>(use.getOwner());
    if (!slice || !slice->hasOneUse() || !isMatchingInsertion(slice, insertion))
      return false;
    Operation *user = *slice->user_begin();
    return isa<DestinationStyleOpInterface, scf::ForOp>(user) &&
           user->getBlock() == insertion->getBlock() &&
           user->isBeforeInBlock(insertion);
  }

  /// Returns a writable tensor with the shape of `source`, and with its
  /// elements if `needsContents`. Returns null after emitting an error.
  Value createCopy(ImplicitLocOpBuilder &builder, Value source,
                   bool needsContents) {
    auto type = dyn_cast<RankedTensorType>(source.getType());
    // An unranked or dynamic shape may be impossible to allocate, unlike the
    // tensor that it is a view of.
    Operation *view = source.getDefiningOp();
    if (isa_and_present<tensor::CastOp, tensor::ExtractSliceOp>(view) &&
        (!type ||
         (!type.hasStaticShape() && targetKind == TargetKind::Accelerator))) {
      Value base = createCopy(builder, view->getOperand(0), needsContents);
      if (!base)
        return nullptr;
      Operation *clone = builder.clone(*view);
      clone->setOperand(0, base);
      return clone->getResult(0);
    }
    if (!type && targetKind == TargetKind::Cpu) {
      Type bufferType = UnrankedMemRefType::get(
          cast<TensorType>(source.getType()).getElementType(), Attribute());
      Value buffer = bufferization::ToBufferOp::create(
          builder, bufferType, source, /*read_only=*/true);
      return bufferization::ToTensorOp::create(
          builder, source.getType(), cloneUnrankedBuffer(builder, buffer),
          /*restrict=*/true, /*writable=*/true);
    }
    if (!type) {
      builder.emitError("value semantics require a copy of the unranked ")
          << source.getType() << "; cast it to a ranked tensor type";
      return nullptr;
    }
    auto allocation = getRoot(source).getDefiningOp<AllocTensorOp>();
    if (needsContents && (!allocation || allocation.getCopy()))
      return AllocTensorOp::create(builder, type, ValueRange(), source);
    return AllocTensorOp::create(
        builder, type,
        tensor::createDynamicDimValues(builder, builder.getLoc(), source));
  }

  bufferization::AnalysisState state;
  TargetKind targetKind;
  SymbolTableCollection symbolTables;
  DenseMap<Value, Value> viewRoots;
  DenseSet<Value> readOnlyRoots;

  /// The earliest use of each live root after the scan position.
  DenseMap<Value, OpOperand *> nextUses;
  SmallVector<std::pair<Value, OpOperand *>> undoLog;
  /// Maps the first update of a slice to the destination of its insertion.
  DenseMap<OpOperand *, OpOperand *> sliceUpdates;
  /// The number of ops scanned so far that may modify memory.
  size_t memoryWriteCount = 0;
  DenseMap<Value, size_t> writeCountAtLastUse;

  /// The operands to copy, and whether each copy needs the elements.
  SmallVector<std::pair<OpOperand *, bool>> copiedOperands;
  /// Tensors that denote a memref or global that may change while they're live.
  SmallVector<Value> snapshotRoots;
};

} // namespace

LogicalResult
insertTensorCopies(ModuleOp module,
                   const bufferization::BufferizationOptions &options,
                   TargetKind targetKind) {
  return TensorCopyInserter(options, targetKind).insertCopies(module);
}

} // namespace mlird
