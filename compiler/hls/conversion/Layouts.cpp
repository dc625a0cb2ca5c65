#include "compiler/hls/conversion/Layouts.h"

#include "compiler/lowering/FoldMemRefViews.h"
#include "compiler/lowering/ValueNameUtils.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <cstdint>
#include <optional>

using namespace mlir;

namespace mlird::hls {
namespace {

struct ArrayStorageLayout {
  MemRefType type;
  /// Maps the indices of an access to indices into `type`.
  AffineMap indexMap;
};

/// Returns the storage layout of a memref of `type`, or nullopt if its layout
/// depends on run-time values or maps an element to a negative offset.
std::optional<ArrayStorageLayout> getStorageLayout(MemRefType type) {
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (failed(type.getStridesAndOffset(strides, offset))) {
    AffineMap map = type.getLayout().getAffineMap();
    if (map.getNumSymbols() > 0 || !type.hasStaticShape())
      return std::nullopt;
    MemRefType normalized = affine::normalizeMemRefType(type);
    if (!normalized.getLayout().isIdentity() || !normalized.hasStaticShape())
      return std::nullopt;
    return ArrayStorageLayout{normalized, map};
  }
  // The C++ caller applies a dynamic offset to the pointer that it passes.
  if (ShapedType::isDynamic(offset))
    offset = 0;
  for (auto [stride, size] : llvm::zip(strides, type.getShape()))
    if (size == 1)
      stride = 0;
  if (ShapedType::isDynamicShape(strides))
    return std::nullopt;
  auto layout = StridedLayoutAttr::get(type.getContext(), offset, strides);
  int64_t elementCount = ShapedType::kDynamic;
  if (type.hasStaticShape()) {
    auto range = getOffsetRange(MemRefType::Builder(type).setLayout(layout));
    if (!range || range->first < 0 || range->second == INT64_MAX)
      return std::nullopt;
    elementCount = range->second + 1;
  }
  return ArrayStorageLayout{
      MemRefType::get({elementCount}, type.getElementType()),
      layout.getAffineMap()};
}

/// Returns the static layout that a C++ caller must provide for a parameter of
/// `type`, or null if `type` has no dynamic stride or offset.
StridedLayoutAttr getRequiredLayout(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (!buffer || buffer.getLayout().isIdentity() ||
      failed(buffer.getStridesAndOffset(strides, offset)) ||
      (ShapedType::isStatic(offset) && ShapedType::isStaticShape(strides)))
    return nullptr;
  SmallVector<int64_t> rowMajorStrides =
      MemRefType::get(buffer.getShape(), buffer.getElementType())
          .getStridesAndOffset()
          .first;
  for (auto [stride, rowMajorStride] : llvm::zip(strides, rowMajorStrides))
    if (ShapedType::isDynamic(stride))
      stride = rowMajorStride;
  return StridedLayoutAttr::get(
      type.getContext(), ShapedType::isDynamic(offset) ? 0 : offset, strides);
}

void applyIndexMap(Operation *access, MutableOperandRange indices,
                   AffineMap indexMap) {
  OpBuilder builder(access);
  Location location = stripValueName(access->getLoc());
  indices.assign(getValueOrCreateConstantIndexOp(
      builder, location,
      affine::makeComposedFoldedMultiResultAffineApply(
          builder, location, indexMap,
          getAsOpFoldResult(ValueRange(indices)))));
}

LogicalResult normalizeLayout(Value buffer) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  Operation *allocation = buffer.getDefiningOp();
  // The operands after the dynamic sizes are the symbols of the layout.
  bool hasRunTimeLayout =
      allocation && allocation->getNumOperands() > type.getNumDynamicDims();
  if (!hasRunTimeLayout && !hasCustomLayout(buffer.getType()))
    return success();
  std::optional<ArrayStorageLayout> storage = getStorageLayout(type);
  if (!storage || (allocation && allocation->getNumOperands() > 0))
    return emitError(buffer.getLoc(), "can't synthesize the layout of ")
           << type << ": expected a row-major layout, or a static layout that "
           << "maps each element to a non-negative offset";
  for (Operation *user : llvm::to_vector(buffer.getUsers())) {
    if (auto load = dyn_cast<memref::LoadOp>(user))
      applyIndexMap(user, load.getIndicesMutable(), storage->indexMap);
    else if (auto store = dyn_cast<memref::StoreOp>(user))
      applyIndexMap(user, store.getIndicesMutable(), storage->indexMap);
    else
      return emitError(user->getLoc(), "can't synthesize '")
             << user->getName() << "' on the layout of " << type;
  }
  buffer.setType(storage->type);
  return success();
}

} // namespace

bool hasCustomLayout(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer || buffer.getLayout().isIdentity())
    return false;
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (failed(buffer.getStridesAndOffset(strides, offset)) ||
      (offset != 0 && ShapedType::isStatic(offset)))
    return true;
  std::optional<int64_t> rowMajorStride = 1;
  for (auto [stride, size] :
       llvm::zip(llvm::reverse(strides), llvm::reverse(buffer.getShape()))) {
    if (size != 1 && ShapedType::isStatic(stride) && stride != rowMajorStride)
      return true;
    rowMajorStride = rowMajorStride && ShapedType::isStatic(size)
                         ? llvm::checkedMul(*rowMajorStride, size)
                         : std::nullopt;
  }
  return false;
}

LogicalResult normalizeLayouts(FunctionOpInterface function) {
  for (BlockArgument parameter : function.getArguments())
    if (StridedLayoutAttr layout = getRequiredLayout(parameter.getType()))
      function.setArgAttr(parameter.getArgNumber(), requiredLayoutAttrName,
                          layout);
  SmallVector<Value> buffers(function.getArguments());
  function.walk([&](Operation *op) {
    if (isa<memref::AllocOp, memref::AllocaOp>(op))
      buffers.push_back(op->getResult(0));
  });
  for (Value buffer : buffers)
    if (failed(normalizeLayout(buffer)))
      return failure();
  return success();
}

} // namespace mlird::hls
