#include "compiler/lowering/Deallocation.h"

#include "compiler/lowering/FoldMemRefViews.h"
#include "compiler/lowering/ValueNameUtils.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <cstdint>
#include <iterator>
#include <utility>

using namespace mlir;

namespace mlird {
namespace {

bool isBuffer(Value value) { return isa<BaseMemRefType>(value.getType()); }

/// Returns whether the first result of the owner of `use` is a view of it.
bool isViewSource(OpOperand &use) {
  Operation *user = use.getOwner();
  return use.getOperandNumber() == 0 && user->getNumResults() > 0 &&
         isView(user->getResult(0));
}

void deallocateAfter(Value buffer, Operation *lastUser) {
  OpBuilder builder(buffer.getContext());
  if (!lastUser)
    builder.setInsertionPointAfterValue(buffer);
  else if (lastUser->hasTrait<OpTrait::IsTerminator>())
    builder.setInsertionPoint(lastUser);
  else
    builder.setInsertionPointAfter(lastUser);
  memref::DeallocOp::create(builder, stripValueName(buffer.getLoc()), buffer);
}

} // namespace

LogicalResult cloneOperand(OpOperand &use) {
  Operation *user = use.getOwner();
  Value source = use.get();
  auto type = dyn_cast<MemRefType>(source.getType());
  ImplicitLocOpBuilder builder(stripValueName(user->getLoc()), user);
  if (!type) {
    use.set(cloneUnrankedBuffer(builder, source));
    return success();
  }
  MemRefType cloneType = MemRefType::Builder(type).setLayout({});
  if (!memref::CastOp::areCastCompatible(cloneType, type))
    return emitError(user->getLoc(), "cannot allocate a buffer of type ")
           << source.getType() << " for operand #" << use.getOperandNumber()
           << " of '" << user->getName() << "'";
  SmallVector<Value> sizes;
  for (int64_t dimension : llvm::seq(type.getRank()))
    if (type.isDynamicDim(dimension))
      sizes.push_back(memref::DimOp::create(builder, source, dimension));
  Value clone = memref::AllocOp::create(builder, cloneType, sizes);
  memref::CopyOp::create(builder, source, clone);
  use.set(castBufferIfNeeded(builder, clone, type));
  return success();
}

Value cloneUnrankedBuffer(ImplicitLocOpBuilder &builder, Value source) {
  auto type = cast<UnrankedMemRefType>(source.getType());
  Value zero = arith::ConstantIndexOp::create(builder, 0);
  Value one = arith::ConstantIndexOp::create(builder, 1);
  Value rank = memref::RankOp::create(builder, source);
  Value shape = memref::AllocaOp::create(
      builder, MemRefType::get({ShapedType::kDynamic}, builder.getIndexType()),
      ValueRange(rank));
  auto loop = scf::ForOp::create(
      builder, zero, rank, one, ValueRange(one),
      [&](OpBuilder &body, Location location, Value dimension,
          ValueRange product) {
        Value size = memref::DimOp::create(body, location, source, dimension);
        memref::StoreOp::create(body, location, size, shape, dimension);
        Value next = arith::MulIOp::create(body, location, product[0], size);
        scf::YieldOp::create(body, location, next);
      });
  Value storage = memref::AllocOp::create(
      builder,
      MemRefType::get({ShapedType::kDynamic}, type.getElementType(),
                      AffineMap(), type.getMemorySpace()),
      ValueRange(loop.getResults()));
  Value clone = memref::ReshapeOp::create(builder, type, storage, shape);
  memref::CopyOp::create(builder, source, clone);
  return clone;
}

struct TemporaryDeallocator::Lifetime {
  /// The last op of the owning block that uses the buffer, or null.
  Operation *lastUser = nullptr;
  /// The operand of `lastUser` that takes ownership of the buffer, or null.
  OpOperand *transferringUse = nullptr;
  bool escapes = false;
};

TemporaryDeallocator::TemporaryDeallocator(ModuleOp module) : module(module) {
  module.walk([&](Operation *op) {
    if (isa<memref::AllocOp>(op)) {
      programAllocations.insert(op);
    } else if (auto function = dyn_cast<func::FuncOp>(op)) {
      originalSignatures[op] = function.getFunctionType();
    } else if (isa<bufferization::ToBufferOp>(op)) {
      Value buffer = op->getResult(0);
      OpBuilder builder(op->getBlock(), std::next(op->getIterator()));
      auto marker = UnrealizedConversionCastOp::create(
          builder, op->getLoc(), buffer.getType(), buffer);
      buffer.replaceAllUsesExcept(marker.getResult(0), marker);
      exportMarkers.insert(marker);
    }
  });
}

bool TemporaryDeallocator::isTensorResult(Operation *function,
                                          unsigned index) const {
  FunctionType signature = originalSignatures.lookup(function);
  return signature && isa<TensorType>(signature.getResult(index));
}

bool TemporaryDeallocator::transfersOwnership(OpOperand &use) const {
  Operation *user = use.getOwner();
  if (isa<func::ReturnOp>(user))
    return isTensorResult(user->getParentOp(), use.getOperandNumber());
  return isBuffer(use.get()) &&
         llvm::any_of(getForwardingTargets(use), [&](Value receiver) {
           return ownedBuffers.contains(receiver);
         });
}

bool TemporaryDeallocator::mayEscape(Value buffer) {
  return llvm::any_of(buffer.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    if (isViewSource(use))
      return mayEscape(user->getResult(0));
    if (auto call = dyn_cast<func::CallOp>(user))
      return llvm::any_of(call.getResults(), isBuffer) ||
             !symbolTables
                  .lookupNearestSymbolFrom<func::FuncOp>(call,
                                                         call.getCalleeAttr())
                  .isExternal();
    return !isa<memref::DimOp>(user) &&
           !hasEffect<MemoryEffects::Read>(user, buffer) &&
           !hasEffect<MemoryEffects::Write>(user, buffer);
  });
}

TemporaryDeallocator::Lifetime
TemporaryDeallocator::computeLifetime(Value buffer) {
  Lifetime lifetime;
  Block *block = buffer.getParentBlock();
  for (SmallVector<Value> aliases{buffer}; !aliases.empty();)
    for (OpOperand &use : aliases.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      if (exportMarkers.contains(user) && mayEscape(user->getResult(0)))
        lifetime.escapes = true;
      else if (exportMarkers.contains(user) || isViewSource(use))
        aliases.push_back(user->getResult(0));
      else
        ownedBuffers.insert_range(getForwardingTargets(use));

      Operation *ancestor = block->findAncestorOpInBlock(*user);
      if (ancestor == lifetime.lastUser) {
        lifetime.transferringUse = nullptr;
      } else if (!lifetime.lastUser ||
                 lifetime.lastUser->isBeforeInBlock(ancestor)) {
        lifetime.lastUser = ancestor;
        lifetime.transferringUse =
            user == ancestor && transfersOwnership(use) ? &use : nullptr;
      }
    }
  return lifetime;
}

LogicalResult TemporaryDeallocator::insertDeallocations() {
  module.walk([&](Operation *op) {
    if (isa<memref::AllocOp>(op) && !programAllocations.contains(op))
      ownedBuffers.insert(op->getResult(0));
    if (auto call = dyn_cast<func::CallOp>(op))
      for (OpResult result : call.getResults())
        if (isTensorResult(call.resolveCallableInTable(&symbolTables),
                           result.getResultNumber()))
          ownedBuffers.insert(result);
  });

  SmallVector<std::pair<Value, Operation *>> deallocations;
  DenseSet<OpOperand *> transferringUses;
  // `computeLifetime` appends to `ownedBuffers`.
  for (size_t index = 0; index < ownedBuffers.size(); ++index) {
    Value buffer = ownedBuffers[index];
    Lifetime lifetime = computeLifetime(buffer);
    if (lifetime.escapes)
      continue;
    if (lifetime.transferringUse)
      transferringUses.insert(lifetime.transferringUse);
    else
      deallocations.push_back({buffer, lifetime.lastUser});
  }

  WalkResult result = module.walk([&](Operation *op) -> WalkResult {
    for (OpOperand &use : op->getOpOperands())
      if (transfersOwnership(use) && !transferringUses.contains(&use) &&
          failed(cloneOperand(use)))
        return failure();
    return success();
  });
  for (auto [buffer, lastUser] : deallocations)
    deallocateAfter(buffer, lastUser);
  for (Operation *marker : exportMarkers) {
    marker->replaceAllUsesWith(marker->getOperands());
    marker->erase();
  }
  return failure(result.wasInterrupted());
}

} // namespace mlird
