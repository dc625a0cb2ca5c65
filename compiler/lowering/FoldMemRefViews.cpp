#include "compiler/lowering/FoldMemRefViews.h"

#include "compiler/analysis/MemRefCasts.h"
#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/lowering/ValueNameUtils.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;

namespace mlird {
namespace {

using Indices = SmallVector<OpFoldResult>;

/// Folds views for one op, and inserts the index arithmetic before it.
class ViewFolder {
public:
  explicit ViewFolder(Operation *op, bool areParametersAllocations = false)
      : builder(op), location(stripValueName(op->getLoc())),
        areParametersAllocations(areParametersAllocations) {
    bindSymbols(op->getContext(), s0, s1, s2);
  }

  /// Returns the size of dimension `dim` of `buffer`, or null if it cannot be
  /// derived within the function.
  OpFoldResult findDimSize(Value buffer, unsigned dim) {
    auto type = dyn_cast<MemRefType>(buffer.getType());
    if (type && dim >= type.getRank())
      return nullptr;
    if (type && !type.isDynamicDim(dim))
      return builder.getIndexAttr(type.getDimSize(dim));
    if (Value source = stripMemRefCasts(buffer); source != buffer)
      return findDimSize(source, dim);
    if (auto view = buffer.getDefiningOp<memref::SubViewOp>())
      return view.getMixedSizes()[getRetainedSourceDims(view)[dim]];
    if (auto view = buffer.getDefiningOp<memref::ReinterpretCastOp>())
      return view.getMixedSizes()[dim];
    if (auto view = buffer.getDefiningOp<memref::ExpandShapeOp>())
      return view.getMixedOutputShape()[dim];
    if (auto view = buffer.getDefiningOp<memref::CollapseShapeOp>()) {
      OpFoldResult product = builder.getIndexAttr(1);
      ReassociationIndices group = view.getReassociationIndices()[dim];
      for (int64_t sourceDim : group) {
        OpFoldResult size = findDimSize(view.getSrc(), sourceDim);
        if (!size)
          return nullptr;
        product = createFoldedAffineApply(s0 * s1, {product, size});
      }
      return product;
    }
    if (auto view = buffer.getDefiningOp<memref::TransposeOp>())
      return findDimSize(view.getIn(),
                         view.getPermutation().getDimPosition(dim));
    return nullptr;
  }

  void foldViewsIntoAccess(OpOperand &buffer, MutableOperandRange operands) {
    Indices indices = getAsOpFoldResult(ValueRange(operands));
    Value base = buffer.get();
    while (Value source = mapIndicesToSource(base, indices))
      base = source;
    auto type = dyn_cast<MemRefType>(base.getType());
    if (base == buffer.get() || !type)
      return;
    buffer.set(base);
    operands.assign(
        getValueOrCreateConstantIndexOp(builder, location, indices));
  }

  void expandCopyToLoops(memref::CopyOp copy) {
    Value source = copy.getSource(), target = copy.getTarget();
    auto type = dyn_cast<MemRefType>(source.getType());
    if (!type || !isa<MemRefType>(target.getType()))
      return;
    Indices sizes;
    for (unsigned dim = 0; dim < type.getRank(); ++dim) {
      OpFoldResult size = findDimSize(source, dim);
      sizes.push_back(size ? size : findDimSize(target, dim));
    }
    if (llvm::is_contained(sizes, OpFoldResult()))
      return;
    if (!isSameView(source, target)) {
      SmallVector<Value> indices;
      unsigned depth = 0;
      for (OpFoldResult size : sizes) {
        if (isOneInteger(size)) {
          indices.push_back(materializeIndex(builder.getIndexAttr(0)));
          continue;
        }
        auto loop = scf::ForOp::create(
            builder, location, materializeIndex(builder.getIndexAttr(0)),
            materializeIndex(size), materializeIndex(builder.getIndexAttr(1)));
        nameInductionVar(loop.getInductionVar(), depth++);
        indices.push_back(loop.getInductionVar());
        builder.setInsertionPointToStart(loop.getBody());
      }
      Value element =
          memref::LoadOp::create(builder, location, source, indices);
      memref::StoreOp::create(builder, location, element, target, indices);
    }
    copy.erase();
  }

  void foldDim(memref::DimOp dim) {
    std::optional<int64_t> dimIndex = dim.getConstantIndex();
    if (OpFoldResult size =
            dimIndex ? findDimSize(dim.getSource(), *dimIndex) : nullptr) {
      dim.replaceAllUsesWith(materializeIndex(size));
      dim.erase();
    }
  }

  /// Casts the memref `use` to a static shape, if its sizes are constant.
  void refineShape(OpOperand &use) {
    Value buffer = use.get();
    if (!isa<BaseMemRefType>(buffer.getType()) ||
        cast<ShapedType>(buffer.getType()).hasStaticShape())
      return;
    buffer = stripMemRefCasts(buffer);
    auto type = dyn_cast<MemRefType>(buffer.getType());
    if (!type)
      return;
    SmallVector<int64_t> shape;
    for (unsigned dim = 0; dim < type.getRank(); ++dim) {
      OpFoldResult size = findDimSize(buffer, dim);
      std::optional<APInt> constantSize =
          size ? getSingleValue(
                     ValueRangeAnalysis().getRange(materializeIndex(size)))
               : std::nullopt;
      if (!constantSize || constantSize->isNegative())
        return;
      shape.push_back(constantSize->getSExtValue());
    }
    use.set(castBufferIfNeeded(builder, buffer, type.clone(shape)));
  }

  template <typename Allocation>
  void foldConstantSizes(Allocation op) {
    if (op.getDynamicSizes().empty() || !op.getType().getLayout().isIdentity())
      return;
    SmallVector<int64_t> shape(op.getType().getShape());
    for (auto [dim, size] : llvm::enumerate(op.getMixedSizes())) {
      if (isa<Attribute>(size))
        continue;
      std::optional<APInt> constantSize =
          getSingleValue(ValueRangeAnalysis().getRange(cast<Value>(size)));
      if (!constantSize || constantSize->isNegative())
        return;
      shape[dim] = constantSize->getSExtValue();
    }
    Value staticAllocation = Allocation::create(
        builder, op.getLoc(), cast<MemRefType>(op.getType().clone(shape)));
    op.replaceAllUsesWith(
        castBufferIfNeeded(builder, staticAllocation, op.getType()));
    op.erase();
  }

private:
  /// Returns whether `a` and `b` are equivalent views. Bufferization copies a
  /// slice onto itself after updating it in place.
  static bool isSameView(Value a, Value builder) {
    a = stripMemRefCasts(a);
    builder = stripMemRefCasts(builder);
    auto first = a.getDefiningOp<memref::SubViewOp>();
    auto second = builder.getDefiningOp<memref::SubViewOp>();
    return a == builder ||
           (first && second &&
            OperationEquivalence::isEquivalentTo(
                first, second, OperationEquivalence::IgnoreLocations));
  }

  Value materializeIndex(OpFoldResult index) {
    return getValueOrCreateConstantIndexOp(builder, location, index);
  }

  OpFoldResult createFoldedAffineApply(AffineExpr expr,
                                       ArrayRef<OpFoldResult> operands) {
    return affine::makeComposedFoldedAffineApply(
        builder, location, AffineMap::get(0, operands.size(), expr), operands);
  }

  /// Appends to `indices` the indices along `dims` of `buffer` for the
  /// row-major `position`. Returns false if a required size is unknown or zero.
  bool delinearizePosition(OpFoldResult position, Value buffer,
                           ArrayRef<int64_t> dims, Indices &indices) {
    for (; dims.size() > 1 && findDimSize(buffer, dims.front()) ==
                                  OpFoldResult(builder.getIndexAttr(1));
         dims = dims.drop_front())
      indices.push_back(builder.getIndexAttr(0));
    Indices inner;
    for (int64_t dim : llvm::reverse(dims.drop_front())) {
      OpFoldResult size = findDimSize(buffer, dim);
      if (!size || isZeroInteger(size))
        return false;
      inner.push_back(createFoldedAffineApply(s0 % s1, {position, size}));
      position = createFoldedAffineApply(s0.floorDiv(s1), {position, size});
    }
    indices.push_back(position);
    indices.append(inner.rbegin(), inner.rend());
    return true;
  }

  /// Returns the source of the view `buffer`, and maps `indices` to it. Returns
  /// null, with `indices` unchanged, if `buffer` is not a foldable view.
  Value mapIndicesToSource(Value buffer, Indices &indices) {
    if (Value source = stripMemRefCasts(buffer); source != buffer)
      return source;
    Operation *op = buffer.getDefiningOp();
    Indices mapped;
    OpFoldResult zero = builder.getIndexAttr(0);
    if (auto view = dyn_cast_if_present<memref::SubViewOp>(op)) {
      mapped = view.getMixedOffsets();
      for (auto [dim, index] : llvm::zip(getRetainedSourceDims(view), indices))
        mapped[dim] = createFoldedAffineApply(
            s0 * s1 + s2, {index, view.getMixedStrides()[dim], mapped[dim]});
    } else if (auto view = dyn_cast_if_present<memref::TransposeOp>(op)) {
      mapped.resize(indices.size());
      for (auto [dim, index] : llvm::enumerate(indices))
        mapped[view.getPermutation().getDimPosition(dim)] = index;
    } else if (auto view = dyn_cast_if_present<memref::ExpandShapeOp>(op)) {
      for (const ReassociationIndices &group : view.getReassociationIndices()) {
        OpFoldResult &position = mapped.emplace_back(zero);
        for (int64_t dim : group)
          position = createFoldedAffineApply(
              s0 * s1 + s2, {position, findDimSize(buffer, dim), indices[dim]});
      }
    } else if (auto view = dyn_cast_if_present<memref::CollapseShapeOp>(op)) {
      if (indices.empty())
        mapped.assign(view.getSrcType().getRank(), zero);
      for (auto [group, index] :
           llvm::zip(view.getReassociationIndices(), indices))
        if (!delinearizePosition(index, view.getSrc(), group, mapped))
          return nullptr;
    } else if (auto view = dyn_cast_if_present<memref::ReinterpretCastOp>(op)) {
      OpFoldResult position = view.getMixedOffsets().front();
      for (auto [index, stride] : llvm::zip(indices, view.getMixedStrides()))
        position =
            createFoldedAffineApply(s0 * s1 + s2, {index, stride, position});
      return mapPositionToAllocation(view, position, indices);
    } else if (auto view = dyn_cast_if_present<memref::ReshapeOp>(op)) {
      OpFoldResult position = zero;
      for (auto [dim, index] : llvm::enumerate(indices)) {
        OpFoldResult size = dim == 0 ? zero : findDimSize(buffer, dim);
        if (!size)
          return nullptr;
        position =
            createFoldedAffineApply(s0 * s1 + s2, {position, size, index});
      }
      return mapPositionToAllocation(view, position, indices);
    } else {
      return nullptr;
    }
    indices = mapped;
    return op->getOperand(0);
  }

  /// Returns the allocation that underlies `view`, and sets `indices` to the
  /// element at the linear `position` in it. Returns null if that is not
  /// possible.
  Value mapPositionToAllocation(Value view, OpFoldResult position,
                                Indices &indices) {
    Value buffer = view.getDefiningOp()->getOperand(0);
    while (isa_and_present<memref::CastOp, memref::SubViewOp,
                           memref::ReinterpretCastOp, memref::CollapseShapeOp,
                           memref::ExpandShapeOp, memref::TransposeOp>(
        buffer.getDefiningOp()))
      buffer = buffer.getDefiningOp()->getOperand(0);
    auto type = dyn_cast<MemRefType>(buffer.getType());
    Indices mapped;
    if (!type || !type.getLayout().isIdentity() ||
        !isContainedIn(view, buffer) ||
        (type.getRank() > 0 &&
         !delinearizePosition(position, buffer,
                              llvm::to_vector(llvm::seq(type.getRank())),
                              mapped)))
      return nullptr;
    indices = mapped;
    return buffer;
  }

  /// Returns whether each valid access to `view` is within the shape of `base`.
  bool isContainedIn(Value view, Value base) const {
    if (isa_and_present<memref::AllocOp, memref::AllocaOp, memref::GetGlobalOp,
                        CallOpInterface>(base.getDefiningOp()))
      return true;
    auto type = cast<MemRefType>(base.getType());
    auto viewType = dyn_cast<MemRefType>(view.getType());
    auto range = viewType ? getOffsetRange(viewType) : std::nullopt;
    if (range && type.hasStaticShape())
      return range->first >= 0 && range->second < type.getNumElements();
    return areParametersAllocations && type.getRank() > 0;
  }

  OpBuilder builder;
  Location location;
  bool areParametersAllocations;
  AffineExpr s0, s1, s2;
};

} // namespace

void foldMemRefSizes(Operation *root) {
  root->walk([](Operation *op) {
    if (auto dim = dyn_cast<memref::DimOp>(op))
      ViewFolder(op).foldDim(dim);
    else if (auto allocOp = dyn_cast<memref::AllocOp>(op))
      ViewFolder(op).foldConstantSizes(allocOp);
    else if (auto allocaOp = dyn_cast<memref::AllocaOp>(op))
      ViewFolder(op).foldConstantSizes(allocaOp);
  });
}

void refineResultShapes(func::FuncOp function) {
  Operation *terminator = function.front().getTerminator();
  for (OpOperand &result : terminator->getOpOperands())
    ViewFolder(terminator).refineShape(result);
  function.setType(FunctionType::get(function.getContext(),
                                     function.getArgumentTypes(),
                                     terminator->getOperandTypes()));
}

void foldMemRefViews(Operation *root, bool areParametersAllocations) {
  foldMemRefSizes(root);
  root->walk([](Operation *op) {
    if (auto copy = dyn_cast<memref::CopyOp>(op))
      ViewFolder(op).expandCopyToLoops(copy);
    else if (isa<memref::DeallocOp, memref::PrefetchOp>(op))
      op->erase();
  });
  root->walk([&](Operation *op) {
    if (auto load = dyn_cast<memref::LoadOp>(op))
      ViewFolder(op, areParametersAllocations)
          .foldViewsIntoAccess(load.getMemrefMutable(),
                               load.getIndicesMutable());
    else if (auto store = dyn_cast<memref::StoreOp>(op))
      ViewFolder(op, areParametersAllocations)
          .foldViewsIntoAccess(store.getMemrefMutable(),
                               store.getIndicesMutable());
  });
  root->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isa<ViewLikeOpInterface, memref::TransposeOp, affine::AffineApplyOp>(
            op) &&
        isOpTriviallyDead(op))
      op->erase();
  });
}

std::optional<std::pair<int64_t, int64_t>> getOffsetRange(MemRefType type) {
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (!type.hasStaticShape() ||
      failed(type.getStridesAndOffset(strides, offset)) ||
      ShapedType::isDynamic(offset))
    return std::nullopt;
  std::pair range(offset, offset);
  for (auto [size, stride] : llvm::zip(type.getShape(), strides)) {
    if (size <= 1)
      continue;
    int64_t &bound = stride < 0 ? range.first : range.second;
    std::optional<int64_t> extended =
        llvm::checkedMulAdd(size - 1, stride, bound);
    if (ShapedType::isDynamic(stride) || !extended)
      return std::nullopt;
    bound = *extended;
  }
  return range;
}

SmallVector<unsigned> getRetainedSourceDims(memref::SubViewOp view) {
  // `getDroppedDims` crashes on some strides, and dropping any dimension of
  // size 1 is valid.
  auto dropped = *computeRankReductionMask(view.getStaticSizes(),
                                           view.getType().getShape());
  return llvm::filter_to_vector(
      llvm::seq<unsigned>(view.getSourceType().getRank()),
      [&](unsigned dim) { return !dropped.contains(dim); });
}

bool isView(Value value) {
  return isa_and_present<ViewLikeOpInterface, memref::TransposeOp>(
      value.getDefiningOp());
}

Value castBufferIfNeeded(OpBuilder &builder, Value buffer, Type type) {
  if (buffer.getType() == type)
    return buffer;
  return memref::CastOp::create(builder, buffer.getLoc(), type, buffer);
}

} // namespace mlird
