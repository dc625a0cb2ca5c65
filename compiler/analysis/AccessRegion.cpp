#include "compiler/analysis/AccessRegion.h"

#include "compiler/emithls/EmitHLS.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <cstdint>
#include <cstdlib>
#include <utility>

using namespace mlir;

namespace mlird {
namespace {

BoundMap createIdentitySubscripts(ValueRange indices, MLIRContext *context) {
  return {AffineMap::getMultiDimIdentityMap(indices.size(), context), indices};
}

/// Returns the subscripts of `access` if it accesses one element.
std::optional<BoundMap> getScalarSubscripts(const MemoryAccess &access) {
  if (std::optional<Subscripts> subscripts = getSubscripts(access.op);
      subscripts && subscripts->base == access.memory)
    return subscripts->indices;
  auto getSubscriptsIfAccessed =
      [&](Value memory, ValueRange indices) -> std::optional<BoundMap> {
    // An emithls op also has the effects of the expressions that it uses.
    if (memory != access.memory)
      return std::nullopt;
    return createIdentitySubscripts(indices, memory.getContext());
  };
  auto usesOnlyPureExprs = [](Operation *op) {
    return llvm::all_of(op->getOperands(), [](Value operand) {
      auto expr = operand.getDefiningOp<emithls::ExprOp>();
      return !expr || isPureExpr(expr);
    });
  };
  return TypeSwitch<Operation *, std::optional<BoundMap>>(access.op)
      .Case<emithls::ArrayWriteOp, emithls::PointerWriteOp>([&](auto op) {
        return access.writes
                   ? getSubscriptsIfAccessed(op.getStorage(), op.getIndices())
                   : std::nullopt;
      })
      .Case<emithls::ArrayReadOp, emithls::PointerReadOp, emithls::StreamReadOp,
            emithls::StreamWriteOp>([&](auto op) {
        return usesOnlyPureExprs(op)
                   ? getSubscriptsIfAccessed(op.getStorage(), op.getIndices())
                   : std::nullopt;
      })
      .Case([&](emithls::UpdateOp op) -> std::optional<BoundMap> {
        if (!usesOnlyPureExprs(op) || op.getTarget() == op.getSource())
          return std::nullopt;
        return access.memory == op.getTarget()
                   ? getSubscriptsIfAccessed(op.getTarget(),
                                             op.getTargetIndices())
                   : getSubscriptsIfAccessed(op.getSource(),
                                             op.getSourceIndices());
      })
      .Default(std::nullopt);
}

/// Returns the region of a vector access to `memory` at `first`, with `lanes`
/// as the extents of the last dimensions.
std::optional<AccessRegion> getVectorRegion(BoundMap first, Value memory,
                                            VectorType vector,
                                            ArrayRef<int64_t> lanes) {
  auto type = dyn_cast<MemRefType>(memory.getType());
  if (!type || isa<VectorType>(type.getElementType()) || vector.isScalable() ||
      lanes.size() > type.getShape().size())
    return std::nullopt;
  SmallVector<int64_t> extents(type.getRank() - lanes.size(), 1);
  llvm::append_range(extents, lanes);
  // A vector that is longer than a row continues in the next row.
  for (auto [extent, size] : llvm::zip(extents, type.getShape()))
    if (ShapedType::isStatic(size) && extent > size)
      return std::nullopt;
  return AccessRegion{std::move(first),
                      getAsIndexOpFoldResult(memory.getContext(), extents)};
}

std::optional<AccessRegion> getSubviewRegion(Value memory) {
  auto view = memory.getDefiningOp<memref::SubViewOp>();
  if (!view)
    return std::nullopt;
  AccessRegion all;
  llvm::SmallBitVector dropped = view.getDroppedDims();
  for (auto [position, size] : llvm::enumerate(view.getMixedSizes()))
    if (!dropped.test(position))
      all.extents.push_back(size);
  MLIRContext *context = memory.getContext();
  SmallVector<AffineExpr> zeros(all.extents.size(),
                                getAffineConstantExpr(0, context));
  all.first.map = AffineMap::get(0, 0, zeros, context);
  return all;
}

/// Returns the elements of a tensor that `op` extracts or inserts. The tensor
/// is updated by value, so the result does not depend on which version it is.
std::optional<AccessRegion> getTensorRegion(Operation *op) {
  if (isa<tensor::ExtractOp, tensor::InsertOp>(op))
    return AccessRegion{getSubscripts(op)->indices};
  if (!isa<tensor::ExtractSliceOp, tensor::InsertSliceOp>(op))
    return std::nullopt;
  auto slice = cast<OffsetSizeAndStrideOpInterface>(op);
  if (!slice.hasUnitStride())
    return std::nullopt;
  AccessRegion region;
  SmallVector<AffineExpr> offsets;
  for (OpFoldResult offset : slice.getMixedOffsets()) {
    auto value = dyn_cast<Value>(offset);
    offsets.push_back(
        value ? getAffineDimExpr(region.first.operands.size(), op->getContext())
              : getAffineConstantExpr(*getConstantIntValue(offset),
                                      op->getContext()));
    if (value)
      region.first.operands.push_back(value);
  }
  region.first.map = AffineMap::get(region.first.operands.size(), 0, offsets,
                                    op->getContext());
  llvm::append_range(region.extents, slice.getMixedSizes());
  return region;
}

/// Returns true if the static strides of `type` give each element its own
/// address: in ascending order, each stride exceeds the largest offset that the
/// smaller ones can reach.
bool hasNonOverlappingStrides(MemRefType type) {
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (failed(type.getStridesAndOffset(strides, offset)))
    return false;
  SmallVector<std::pair<int64_t, int64_t>> dimensions;
  for (auto [stride, size] : llvm::zip(strides, type.getShape())) {
    if (size == 0 || size == 1)
      continue;
    if (ShapedType::isDynamic(stride))
      return false;
    dimensions.emplace_back(std::abs(stride), size);
  }
  llvm::sort(dimensions);
  std::optional<int64_t> maxOffset = 0;
  for (auto [stride, size] : dimensions) {
    if (!maxOffset || stride <= *maxOffset)
      return false;
    maxOffset = ShapedType::isStatic(size)
                    ? llvm::checkedMulAdd(size - 1, stride, *maxOffset)
                    : std::nullopt;
  }
  return true;
}

} // namespace

std::optional<Subscripts> getSubscripts(Operation *op) {
  auto makeSubscripts = [&](Value base, ValueRange indices) {
    return Subscripts{base,
                      createIdentitySubscripts(indices, op->getContext())};
  };
  return TypeSwitch<Operation *, std::optional<Subscripts>>(op)
      .Case<affine::AffineLoadOp, affine::AffineStoreOp,
            affine::AffineVectorLoadOp, affine::AffineVectorStoreOp>(
          [](auto access) {
            return Subscripts{access.getMemRef(),
                              {access.getAffineMap(), access.getMapOperands()}};
          })
      .Case<memref::LoadOp, memref::StoreOp, memref::AtomicRMWOp,
            memref::GenericAtomicRMWOp>([&](auto access) {
        return makeSubscripts(access.getMemref(), access.getIndices());
      })
      .Case([&](tensor::ExtractOp access) {
        return makeSubscripts(access.getTensor(), access.getIndices());
      })
      .Case([&](tensor::InsertOp access) {
        return makeSubscripts(access.getDest(), access.getIndices());
      })
      .Default(std::nullopt);
}

std::optional<AccessRegion> getAccessRegion(const MemoryAccess &access) {
  if (!access.memory || access.kind == MemoryAccess::Kind::Indirect)
    return std::nullopt;
  if (isa<TensorType>(access.memory.getType()))
    return getTensorRegion(access.op);
  // Unlike a callee, these ops cannot access memory outside their operand's
  // view.
  if (isa<memref::CopyOp>(access.op) ||
      access.op->getName().getDialectNamespace() == "linalg")
    return getSubviewRegion(access.memory);
  MLIRContext *context = access.op->getContext();
  return TypeSwitch<Operation *, std::optional<AccessRegion>>(access.op)
      .Case<affine::AffineVectorLoadOp, affine::AffineVectorStoreOp>(
          [&](auto op) {
            return getVectorRegion({op.getAffineMap(), op.getMapOperands()},
                                   access.memory, op.getVectorType(),
                                   op.getVectorType().getShape());
          })
      .Case<vector::LoadOp, vector::StoreOp>([&](auto op) {
        return getVectorRegion(
            createIdentitySubscripts(op.getIndices(), context), access.memory,
            op.getVectorType(), op.getVectorType().getShape());
      })
      .Case([&](VectorTransferOpInterface op) {
        return getVectorRegion(
            createIdentitySubscripts(op.getIndices(), context), access.memory,
            op.getVectorType(), op.getTransferChunkAccessed());
      })
      .Default([&](Operation *) -> std::optional<AccessRegion> {
        if (std::optional<BoundMap> element = getScalarSubscripts(access))
          return AccessRegion{*element};
        return std::nullopt;
      });
}

bool hasDistinctElements(Value memory) {
  auto type = dyn_cast<MemRefType>(memory.getType());
  if (!type || type.getLayout().isIdentity())
    return true;
  if (type.getLayout().getAffineMap().isPermutation() ||
      hasNonOverlappingStrides(type))
    return true;
  Operation *op = memory.getDefiningOp();
  if (auto view = dyn_cast_if_present<memref::SubViewOp>(op))
    return view.getStrides().empty() &&
           !llvm::is_contained(view.getStaticStrides(), 0) &&
           hasDistinctElements(view.getSource());
  // These ops map the elements of their source one to one.
  return isa_and_present<memref::CastOp, memref::MemorySpaceCastOp,
                         memref::AssumeAlignmentOp, memref::TransposeOp,
                         memref::ExpandShapeOp, memref::CollapseShapeOp>(op) &&
         isa<MemRefType>(op->getOperand(0).getType()) &&
         hasDistinctElements(op->getOperand(0));
}

} // namespace mlird
