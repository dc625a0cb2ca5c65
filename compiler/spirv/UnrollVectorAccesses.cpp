// UnrollVectorAccesses.cpp - Lowers vector loads and stores to one scalar
// access per lane.
//
// A shader cannot reinterpret a buffer of scalars as vectors. A lane that is
// masked off or out of bounds accesses no memory.

#include "compiler/spirv/ExpressionBuilder.h"
#include "compiler/spirv/Passes.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cstdint>
#include <optional>

using namespace mlir;

namespace mlird::vulkan {
namespace {

/// The indices of one lane, and the condition under which it is accessed.
struct LaneAddress {
  ExprValues indices;
  std::optional<ExprValue> guard;

  void addGuard(ExprValue condition) {
    guard = guard ? *guard & condition : condition;
  }
};

using LaneAddresses = SmallVector<LaneAddress, 4>;

ExprValue addOffset(ExprValue index, int64_t offset) {
  return offset == 0 ? index : index + offset;
}

/// Returns the addresses of the lanes of `type`, along the innermost dimensions
/// and starting at `origin`.
LaneAddresses computeContiguousAddresses(ExpressionBuilder &builder,
                                         ValueRange origin, VectorType type) {
  SmallVector<int64_t> strides = computeStrides(type.getShape());
  LaneAddresses addresses(type.getNumElements(),
                          LaneAddress{builder.wrapValues(origin)});
  for (auto [lane, address] : llvm::enumerate(addresses))
    for (auto [index, offset] :
         llvm::zip(llvm::reverse(address.indices),
                   llvm::reverse(delinearize(lane, strides))))
      index = addOffset(index, offset);
  return addresses;
}

LaneAddresses applyMask(ExpressionBuilder &builder, LaneAddresses addresses,
                        Value mask) {
  for (auto [address, enabled] :
       llvm::zip(addresses, builder.extractLanes(mask)))
    address.addGuard(enabled);
  return addresses;
}

LaneAddresses computeScatteredAddresses(ExpressionBuilder &builder,
                                        ValueRange origin, Value offsets) {
  LaneAddresses addresses;
  for (ExprValue offset : builder.extractLanes(offsets)) {
    ExprValues &indices =
        addresses.emplace_back(LaneAddress{builder.wrapValues(origin)}).indices;
    indices.back() =
        indices.back() + offset.sextOrTrunc(builder.getIndexType());
  }
  return addresses;
}

LaneAddresses computeCompressedAddresses(ExpressionBuilder &builder,
                                         ValueRange origin, Value mask) {
  LaneAddresses addresses;
  ExprValues indices = builder.wrapValues(origin);
  for (ExprValue enabled : builder.extractLanes(mask)) {
    addresses.push_back({indices, enabled});
    indices.back() = createSelect(enabled, indices.back() + 1, indices.back());
  }
  return addresses;
}

LaneAddresses computeTransferAddresses(ExpressionBuilder &builder,
                                       VectorTransferOpInterface transfer) {
  VectorType type = transfer.getVectorType();
  AffineMap map = transfer.getPermutationMap();
  SmallVector<int64_t> strides = computeStrides(type.getShape());
  Value mask =
      transfer.getMask() ? transfer.getMask() : getEnclosingMask(transfer);
  ExprValues enabled = mask ? builder.extractLanes(mask) : ExprValues();
  LaneAddresses addresses(type.getNumElements(), LaneAddress{builder.wrapValues(
                                                     transfer.getIndices())});
  for (auto [lane, address] : llvm::enumerate(addresses)) {
    SmallVector<int64_t> position = delinearize(lane, strides);
    // The mask has the accessed dimensions of the memref, in its order.
    int64_t maskLane = 0;
    for (auto [dimension, index] : llvm::enumerate(address.indices)) {
      std::optional<unsigned> vectorDimension =
          map.getResultPosition(builder.getAffineDimExpr(dimension));
      if (!vectorDimension)
        continue;
      index = addOffset(index, position[*vectorDimension]);
      maskLane = maskLane * type.getDimSize(*vectorDimension) +
                 position[*vectorDimension];
      if (!transfer.isDimInBounds(*vectorDimension))
        address.addGuard(index < builder.createValue<memref::DimOp>(
                                     transfer.getBase(), dimension));
    }
    if (mask)
      address.addGuard(enabled[maskLane]);
  }
  return addresses;
}

void replaceWithLoads(ExpressionBuilder &builder, Value memory, VectorType type,
                      const LaneAddresses &addresses,
                      const ExprValues &fallbacks = {}) {
  ExprValues lanes;
  for (auto [lane, address] : llvm::enumerate(addresses)) {
    auto createLoad = [&]() -> ExprValues {
      return {builder.createValue<memref::LoadOp>(
          memory, unwrapValues(address.indices))};
    };
    auto getFallback = [&]() -> ExprValues { return {fallbacks[lane]}; };
    lanes.append(address.guard
                     ? builder.createIf(*address.guard, createLoad, getFallback)
                     : createLoad());
  }
  builder.replaceWith(builder.createFromLanes(type, lanes));
}

void replaceWithStores(ExpressionBuilder &builder, Value memory, Value vector,
                       const LaneAddresses &addresses) {
  for (auto [address, lane] :
       llvm::zip(addresses, builder.extractLanes(vector))) {
    auto createStore = [&] {
      memref::StoreOp::create(builder, lane, memory,
                              unwrapValues(address.indices));
      return ExprValues();
    };
    address.guard ? builder.createIf(*address.guard, createStore)
                  : createStore();
  }
  builder.replaceWith({});
}

// Lowers `op`, an access to a memref of vectors. Only an access to one entire
// `element` is well-defined.
LogicalResult lowerVectorElementAccess(ExpressionBuilder &builder,
                                       Operation *op, Type element) {
  auto load = dyn_cast<vector::LoadOp>(op);
  auto store = dyn_cast<vector::StoreOp>(op);
  if (load && load.getType() == element) {
    builder.replaceWith(
        builder.createValue<memref::LoadOp>(load.getBase(), load.getIndices()));
  } else if (store && store.getVectorType() == element) {
    memref::StoreOp::create(builder, store.getValueToStore(), store.getBase(),
                            store.getIndices());
    builder.replaceWith({});
  } else {
    return emitUnsupportedOpError(
        op,
        "the memref's elements are vectors; use memref.load or memref.store");
  }
  return success();
}

LogicalResult unrollAccess(ExpressionBuilder &builder, Operation *access) {
  if (!isa<vector::VectorDialect>(access->getDialect()))
    return success();
  for (Type type : access->getOperandTypes())
    if (auto memory = dyn_cast<MemRefType>(type);
        memory && isa<VectorType>(memory.getElementType()))
      return lowerVectorElementAccess(builder, access, memory.getElementType());
  TypeSwitch<Operation *>(access)
      .Case([&](vector::MaskOp op) {
        if (llvm::none_of(*op.getMaskBlock(),
                          llvm::IsaPred<vector::MaskableOpInterface>))
          inlineMaskOp(builder, op);
      })
      .Case([&](vector::LoadOp op) {
        replaceWithLoads(
            builder, op.getBase(), op.getType(),
            computeContiguousAddresses(builder, op.getIndices(), op.getType()));
      })
      .Case([&](vector::StoreOp op) {
        replaceWithStores(builder, op.getBase(), op.getValueToStore(),
                          computeContiguousAddresses(builder, op.getIndices(),
                                                     op.getVectorType()));
      })
      .Case([&](vector::MaskedLoadOp op) {
        replaceWithLoads(builder, op.getBase(), op.getType(),
                         applyMask(builder,
                                   computeContiguousAddresses(
                                       builder, op.getIndices(), op.getType()),
                                   op.getMask()),
                         builder.extractLanes(op.getPassThru()));
      })
      .Case([&](vector::MaskedStoreOp op) {
        replaceWithStores(
            builder, op.getBase(), op.getValueToStore(),
            applyMask(builder,
                      computeContiguousAddresses(builder, op.getIndices(),
                                                 op.getVectorType()),
                      op.getMask()));
      })
      .Case([&](vector::GatherOp op) {
        LaneAddresses addresses =
            applyMask(builder,
                      computeScatteredAddresses(builder, op.getOffsets(),
                                                op.getIndices()),
                      op.getMask());
        replaceWithLoads(builder, op.getBase(), op.getType(),
                         getEnclosingMask(op) ? applyMask(builder, addresses,
                                                          getEnclosingMask(op))
                                              : addresses,
                         builder.extractLanes(op.getPassThru()));
      })
      .Case([&](vector::ScatterOp op) {
        replaceWithStores(
            builder, op.getBase(), op.getValueToStore(),
            applyMask(builder,
                      computeScatteredAddresses(builder, op.getOffsets(),
                                                op.getIndices()),
                      op.getMask()));
      })
      .Case([&](vector::ExpandLoadOp op) {
        replaceWithLoads(
            builder, op.getBase(), op.getType(),
            computeCompressedAddresses(builder, op.getIndices(), op.getMask()),
            builder.extractLanes(op.getPassThru()));
      })
      .Case([&](vector::CompressStoreOp op) {
        replaceWithStores(
            builder, op.getBase(), op.getValueToStore(),
            computeCompressedAddresses(builder, op.getIndices(), op.getMask()));
      })
      .Case([&](vector::TransferReadOp op) {
        replaceWithLoads(builder, op.getBase(), op.getType(),
                         computeTransferAddresses(builder, op),
                         ExprValues(op.getType().getNumElements(),
                                    builder(op.getPadding())));
      })
      .Case([&](vector::TransferWriteOp op) {
        replaceWithStores(builder, op.getBase(), op.getVector(),
                          computeTransferAddresses(builder, op));
      });
  return success();
}

} // namespace

LogicalResult unrollVectorAccesses(ModuleOp module) {
  return rewriteEachOp(module, unrollAccess);
}

} // namespace mlird::vulkan
