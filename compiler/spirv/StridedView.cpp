#include "compiler/spirv/StridedView.h"

#include "compiler/lowering/FoldMemRefViews.h"

using namespace mlir;

namespace mlird::vulkan {

ExprValue materializeIndex(ExpressionBuilder &builder, OpFoldResult number) {
  if (std::optional<int64_t> known = getConstantIntValue(number))
    return builder.createIndex(*known);
  return builder(cast<Value>(number));
}

static OpFoldResult createAdd(ExpressionBuilder &builder, OpFoldResult a,
                              OpFoldResult b) {
  std::optional<int64_t> x = getConstantIntValue(a), y = getConstantIntValue(b);
  if (x && y)
    return builder.getIndexAttr(static_cast<uint64_t>(*x) + *y);
  if (x == 0 || y == 0)
    return x ? b : a;
  return Value(materializeIndex(builder, a) + materializeIndex(builder, b));
}

OpFoldResult createMultiply(ExpressionBuilder &builder, OpFoldResult a,
                            OpFoldResult b) {
  if (!a || !b)
    return {};
  std::optional<int64_t> x = getConstantIntValue(a), y = getConstantIntValue(b);
  if (x && y)
    return builder.getIndexAttr(static_cast<uint64_t>(*x) * *y);
  if (x == 1 || y == 1)
    return x ? b : a;
  return Value(materializeIndex(builder, a) * materializeIndex(builder, b));
}

OpFoldResult computeElementOffset(ExpressionBuilder &builder,
                                  const StridedView &view,
                                  ArrayRef<OpFoldResult> indices) {
  OpFoldResult offset = view.offset;
  for (auto [index, stride] : llvm::zip(indices, view.strides))
    offset = createAdd(builder, offset, createMultiply(builder, index, stride));
  return offset;
}

SmallVector<int64_t> getStridedMetadata(MemRefType type) {
  auto [strides, offset] = type.getStridesAndOffset();
  SmallVector<int64_t> numbers{offset};
  llvm::append_range(numbers, type.getShape());
  llvm::append_range(numbers, strides);
  return numbers;
}

SmallVector<Type> getMemRefPartTypes(Type type) {
  auto memory = dyn_cast<MemRefType>(type);
  return SmallVector<Type>(
      memory ? 1 + llvm::count(getStridedMetadata(memory), ShapedType::kDynamic)
             : 0,
      IndexType::get(type.getContext()));
}

StridedView createViewFromParts(MemRefType type, ArrayRef<OpFoldResult> parts) {
  Builder builder(type.getContext());
  const OpFoldResult *next = parts.begin() + 1;
  SmallVector<OpFoldResult> numbers;
  for (int64_t number : getStridedMetadata(type))
    numbers.push_back(
        ShapedType::isDynamic(number) ? *next++ : builder.getIndexAttr(number));
  return {parts.front(), numbers.front(),
          llvm::to_vector(ArrayRef(numbers).slice(1, type.getRank())),
          llvm::to_vector(ArrayRef(numbers).take_back(type.getRank()))};
}

std::optional<StridedView> deriveView(ExpressionBuilder &builder, Operation *op,
                                      const StridedView &source) {
  StridedView view{source.array, source.offset};
  if (isa<memref::CastOp, memref::MemorySpaceCastOp, memref::AssumeAlignmentOp>(
          op))
    return source;
  if (auto cast = dyn_cast<memref::ReinterpretCastOp>(op))
    return StridedView{source.array, cast.getMixedOffsets()[0],
                       cast.getMixedSizes(), cast.getMixedStrides()};
  if (auto subview = dyn_cast<memref::SubViewOp>(op)) {
    view.offset =
        computeElementOffset(builder, source, subview.getMixedOffsets());
    for (unsigned dimension : getRetainedSourceDims(subview)) {
      view.sizes.push_back(subview.getMixedSizes()[dimension]);
      view.strides.push_back(
          createMultiply(builder, source.strides[dimension],
                         subview.getMixedStrides()[dimension]));
    }
  } else if (auto transpose = dyn_cast<memref::TransposeOp>(op)) {
    view.sizes = applyPermutationMap<OpFoldResult>(transpose.getPermutation(),
                                                   source.sizes);
    view.strides = applyPermutationMap<OpFoldResult>(transpose.getPermutation(),
                                                     source.strides);
  } else if (auto expand = dyn_cast<memref::ExpandShapeOp>(op)) {
    view.sizes = expand.getMixedOutputShape();
    view.strides.assign(view.sizes.size(), builder.getIndexAttr(1));
    for (auto [group, innermost] :
         llvm::zip(expand.getReassociationIndices(), source.strides)) {
      OpFoldResult stride = innermost;
      for (int64_t dimension : llvm::reverse(group)) {
        view.strides[dimension] = stride;
        stride = createMultiply(builder, stride, view.sizes[dimension]);
      }
    }
  } else if (auto reshape = dyn_cast<memref::ReshapeOp>(op)) {
    auto type = cast<MemRefType>(reshape.getType());
    if (!type.hasStaticShape())
      return std::nullopt;
    return createViewFromParts(type, source.array);
  } else if (auto collapse = dyn_cast<memref::CollapseShapeOp>(op)) {
    SmallVector<int64_t> typeStrides =
        collapse.getResultType().getStridesAndOffset().first;
    for (auto [group, typeStride] :
         llvm::zip(collapse.getReassociationIndices(), typeStrides)) {
      OpFoldResult size = builder.getIndexAttr(1),
                   stride = source.strides[group.front()];
      for (int64_t dimension : group) {
        size = createMultiply(builder, size, source.sizes[dimension]);
        // The stride of a dimension of size 1 is arbitrary.
        OpFoldResult extent = source.sizes[dimension];
        if (extent && !getConstantIntValue(extent) &&
            ShapedType::isDynamic(typeStride) && dimension != group.front())
          stride = Value(createSelect(
              materializeIndex(builder, extent).equals(1),
              materializeIndex(builder, stride),
              materializeIndex(builder, source.strides[dimension])));
        else if (!extent || !isOneInteger(extent))
          stride = source.strides[dimension];
      }
      view.sizes.push_back(size);
      view.strides.push_back(stride);
    }
  } else {
    return std::nullopt;
  }
  return view;
}

} // namespace mlird::vulkan
