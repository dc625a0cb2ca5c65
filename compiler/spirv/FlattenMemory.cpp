// FlattenMemory.cpp - Converts every memref to index arithmetic on a flat
// array.
//
// A shader cannot pass pointers, so each memref value is tracked as a strided
// view: an array, an offset, sizes and strides. Where the array is selected at
// run time, an access branches on its index.

#include "compiler/lowering/GlobalUtils.h"
#include "compiler/spirv/ExpressionBuilder.h"
#include "compiler/spirv/Passes.h"
#include "compiler/spirv/StorageLayout.h"
#include "compiler/spirv/StridedView.h"
#include "compiler/spirv/TargetEnvironment.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "llvm/ADT/TypeSwitch.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

using namespace mlir;

namespace mlird::vulkan {
namespace {

constexpr int64_t maxScalars = int64_t{1} << 28;

/// An argument, allocation or global.
struct FlatArray {
  Value memory;
  Type element;
  StorageLayout storage;
  /// True if a select, branch or loop forwards the array.
  bool isSelectedDynamically = false;
};

/// Returns the number of scalars that `type` spans, or `kDynamic` if it is not
/// static.
int64_t computeScalarExtent(MemRefType type) {
  if (llvm::is_contained(getStridedMetadata(type), ShapedType::kDynamic))
    return ShapedType::kDynamic;
  auto [strides, last] = type.getStridesAndOffset();
  uint64_t extent = last + 1;
  for (auto [size, stride] : llvm::zip(type.getShape(), strides))
    extent = llvm::SaturatingMultiplyAdd<uint64_t>(
        std::max<int64_t>(size - 1, 0), std::max<int64_t>(stride, 0), extent);
  return std::min<uint64_t>(extent, maxScalars + 1) *
         getPaddedScalarCount(type.getElementType());
}

/// Returns whether the static `type` has an element before its buffer's start.
bool hasNegativeAddress(MemRefType type) {
  auto [strides, offset] = type.getStridesAndOffset();
  if (ShapedType::isDynamic(offset) || llvm::is_contained(type.getShape(), 0))
    return false;
  uint64_t negativeExtent = 0;
  for (auto [size, stride] : llvm::zip(type.getShape(), strides))
    if (ShapedType::isStatic(size) && ShapedType::isStatic(stride) &&
        stride < 0)
      negativeExtent = llvm::SaturatingMultiplyAdd<uint64_t>(size - 1, -stride,
                                                             negativeExtent);
  return std::cmp_less(offset, negativeExtent);
}

LogicalResult checkExtent(Location location, MemRefType type) {
  if (hasNegativeAddress(type))
    return emitError(location)
           << "the layout of " << type
           << " addresses elements before the start of its buffer";
  if (computeScalarExtent(type) > maxScalars)
    return emitError(location) << type << " has more than " << maxScalars
                               << " scalars, too many for a Vulkan buffer";
  return success();
}

Value findViewRoot(Value memory) {
  if (auto distinct = memory.getDefiningOp<memref::DistinctObjectsOp>())
    return findViewRoot(
        distinct->getOperand(cast<OpResult>(memory).getResultNumber()));
  if (auto view = memory.getDefiningOp<ViewLikeOpInterface>())
    return findViewRoot(view.getViewSource());
  if (auto transposed = memory.getDefiningOp<memref::TransposeOp>())
    return findViewRoot(transposed.getIn());
  return memory;
}

class MemRefFlattener {
public:
  explicit MemRefFlattener(ModuleOp module);
  LogicalResult run();

private:
  StorageLayout getStorageLayout(MemRefType type,
                                 MemoryScope memoryScope) const;
  LogicalResult flatten(memref::GlobalOp global);
  LogicalResult flatten(func::FuncOp function);
  void addArray(Value old, MemRefType type, Value memory,
                const StorageLayout &storage);
  LogicalResult addBuffer(ExpressionBuilder &builder, BlockArgument argument);
  LogicalResult addAllocation(ExpressionBuilder &builder, Operation *op);
  LogicalResult markSelectedDynamically(Value memory);
  LogicalResult rewriteOp(ExpressionBuilder &builder, Operation *op);
  FailureOr<ExprValues> decomposeMemRef(ExpressionBuilder &builder,
                                        Value memory);
  LogicalResult emitUnknownSizeError(Location location);

  using AccessBuilder = function_ref<ExprValues(const FlatArray &, ExprValue)>;
  ExprValues createAccess(ExpressionBuilder &builder, Value memory,
                          ArrayRef<OpFoldResult> indices, AccessBuilder body);
  ExprValue createLoad(ExpressionBuilder &builder, Value memory,
                       ArrayRef<OpFoldResult> indices);
  void createStore(ExpressionBuilder &builder, Value memory,
                   ArrayRef<OpFoldResult> indices, Value value);
  void createCopy(ExpressionBuilder &builder, memref::CopyOp op,
                  ArrayRef<OpFoldResult> sizes,
                  SmallVector<OpFoldResult> indices = {});

  ModuleOp module;
  TargetEnvironment environment;
  bool isGrid = false;
  DenseSet<Type> atomicTypes;
  SmallVector<FlatArray> arrays;
  DenseMap<Value, StridedView> views;
  SmallVector<Operation *> replaced;
};

MemRefFlattener::MemRefFlattener(ModuleOp module)
    : module(module), environment(module) {
  module.walk([&](Operation *op) {
    isGrid |= op->hasAttr(gridAttrName) || isGridQuery(op);
    if (isa<memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(op))
      atomicTypes.insert(op->getResult(0).getType());
  });
}

StorageLayout MemRefFlattener::getStorageLayout(MemRefType type,
                                                MemoryScope memoryScope) const {
  Type scalar = getElementTypeOrSelf(type.getElementType());
  ConcurrencyMode gridConcurrency = atomicTypes.contains(scalar)
                                        ? ConcurrencyMode::Atomic
                                        : ConcurrencyMode::NonAtomic;
  return {environment, scalar, memoryScope,
          isGrid ? gridConcurrency : ConcurrencyMode::None};
}

LogicalResult MemRefFlattener::flatten(memref::GlobalOp global) {
  MemRefType type = global.getType();
  if (global.isExternal())
    return emitUnsupportedOpError(global, "the global is external");
  if (failed(checkExtent(global.getLoc(), type)))
    return failure();
  MemRefType flat = getStorageLayout(type, getMemoryScope(type))
                        .getFlatType(computeScalarExtent(type));
  global.setType(flat);
  if (global.isUninitialized() || type.getNumElements() == 0) {
    global.setInitialValueAttr(UnitAttr::get(global.getContext()));
    return success();
  }
  DenseElementsAttr contents = getDenseInitialValue(global);
  if (!contents || contents.getNumElements() != flat.getNumElements() ||
      !type.getLayout().isIdentity() ||
      getMemoryScope(type) == MemoryScope::Workgroup)
    return emitUnsupportedOpError(
        global, "only a dense value or resource, with the identity layout and "
                "outside workgroup memory, can be built into a shader");
  FailureOr<TypedAttr> value =
      convertConstant(environment,
                      contents.reshape(RankedTensorType::get(
                          flat.getShape(), type.getElementType())),
                      flat.getElementType(), global.getLoc());
  if (succeeded(value))
    global.setInitialValueAttr(*value);
  return value;
}

void MemRefFlattener::addArray(Value old, MemRefType type, Value memory,
                               const StorageLayout &storage) {
  SmallVector<OpFoldResult> parts(getMemRefPartTypes(type).size());
  parts.front() = Builder(module).getIndexAttr(arrays.size());
  views[old] = createViewFromParts(type, parts);
  arrays.push_back({memory, type.getElementType(), storage});
}

LogicalResult MemRefFlattener::addBuffer(ExpressionBuilder &builder,
                                         BlockArgument argument) {
  auto type = cast<MemRefType>(argument.getType());
  auto [strides, offset] = type.getStridesAndOffset();
  if (ShapedType::isDynamic(offset) || ShapedType::isDynamicShape(strides))
    return emitError(argument.getLoc())
           << type << " can't be a storage buffer, which carries no offset or "
           << "strides; only the first size may be dynamic";
  if (failed(checkExtent(argument.getLoc(), type)))
    return failure();
  StorageLayout storage = getStorageLayout(type, MemoryScope::Buffer);
  Value buffer = argument.getOwner()->addArgument(
      storage.getFlatType(computeScalarExtent(type)), argument.getLoc());
  addArray(argument, type, buffer, storage);
  if (!type.hasStaticShape() && type.getLayout().isIdentity() &&
      !storage.isPacked() && strides[0] > 0) {
    ExprValue length = builder.createValue<memref::DimOp>(buffer, 0);
    int64_t row = strides[0] * getPaddedScalarCount(type.getElementType());
    views[argument].sizes[0] = Value(row == 1 ? length : length / row);
  }
  return success();
}

LogicalResult MemRefFlattener::addAllocation(ExpressionBuilder &builder,
                                             Operation *op) {
  Value old = op->getResult(0);
  auto type = cast<MemRefType>(old.getType());
  if (op->getNumOperands() > 0)
    return emitUnsupportedOpError(op, "a shader's memory has a constant size");
  if (failed(checkExtent(op->getLoc(), type)))
    return failure();
  if (ShapedType::isDynamic(computeScalarExtent(type)))
    return emitUnsupportedOpError(op,
                                  "the offset and strides must be constant");

  StorageLayout storage = getStorageLayout(type, getMemoryScope(type));
  MemRefType flat = storage.getFlatType(computeScalarExtent(type));
  auto global = dyn_cast<memref::GetGlobalOp>(op);
  Value memory = global ? Value(memref::GetGlobalOp::create(
                              builder, op->getLoc(), flat, global.getName()))
                        : memref::AllocaOp::create(builder, op->getLoc(), flat);
  addArray(old, type, memory, storage);
  replaced.push_back(op);
  return success();
}

LogicalResult MemRefFlattener::markSelectedDynamically(Value memory) {
  Value root = findViewRoot(memory);
  auto view = views.find(root);
  if (view == views.end())
    return success();
  arrays[*getConstantIntValue(view->second.array)].isSelectedDynamically = true;
  // All iterations of a loop share one variable for an allocation.
  Operation *allocation = root.getDefiningOp();
  if (!isa_and_nonnull<memref::AllocOp, memref::AllocaOp>(allocation))
    return success();
  auto hasSameElementType = [&](Type type) {
    return isa<MemRefType>(type) &&
           getElementTypeOrSelf(type) == getElementTypeOrSelf(memory);
  };
  for (Operation *op = allocation; (op = op->getParentOfType<scf::WhileOp>());)
    if (llvm::any_of(op->getOperandTypes(), hasSameElementType))
      return emitUnsupportedOpError(allocation,
                                    "the loop may carry this memory into its "
                                    "next iteration, which allocates again");
  return success();
}

LogicalResult MemRefFlattener::emitUnknownSizeError(Location location) {
  return emitError(location,
                   "cannot derive this size from the storage buffer: only the "
                   "first size of an identity layout is known, and only if the "
                   "target does not pack the elements");
}

FailureOr<ExprValues>
MemRefFlattener::decomposeMemRef(ExpressionBuilder &builder, Value memory) {
  const StridedView &view = views.at(memory);
  ExprValues parts{materializeIndex(builder, view.array)};
  SmallVector<OpFoldResult> numbers{view.offset};
  numbers.append(view.sizes);
  numbers.append(view.strides);
  for (auto [number, staticValue] : llvm::zip(
           numbers, getStridedMetadata(cast<MemRefType>(memory.getType())))) {
    if (!number)
      return emitUnknownSizeError(builder.getLoc());
    if (ShapedType::isDynamic(staticValue))
      parts.push_back(materializeIndex(builder, number));
  }
  return parts;
}

ExprValues MemRefFlattener::createAccess(ExpressionBuilder &builder,
                                         Value memory,
                                         ArrayRef<OpFoldResult> indices,
                                         AccessBuilder body) {
  const StridedView &view = views.at(memory);
  Type element = getElementTypeOrSelf(memory);
  ExprValue first = materializeIndex(
      builder,
      createMultiply(builder, computeElementOffset(builder, view, indices),
                     builder.getIndexAttr(getPaddedScalarCount(element))));
  if (auto known = dyn_cast<Attribute>(view.array))
    return body(arrays[cast<IntegerAttr>(known).getInt()], first);

  SmallVector<size_t> candidates;
  for (auto [number, array] : llvm::enumerate(arrays))
    if (array.isSelectedDynamically && array.element == element)
      candidates.push_back(number);
  auto dispatchAccess = [&](this auto &self,
                            ArrayRef<size_t> numbers) -> ExprValues {
    auto accessFirstCandidate = [&] {
      return body(arrays[numbers.front()], first);
    };
    if (numbers.size() == 1)
      return accessFirstCandidate();
    return builder.createIf(
        materializeIndex(builder, view.array).equals(numbers.front()),
        accessFirstCandidate, [&] { return self(numbers.drop_front()); });
  };
  return dispatchAccess(candidates);
}

ExprValue MemRefFlattener::createLoad(ExpressionBuilder &builder, Value memory,
                                      ArrayRef<OpFoldResult> indices) {
  auto vector = dyn_cast<VectorType>(getElementTypeOrSelf(memory));
  ExprValues lanes = createAccess(
      builder, memory, indices, [&](const FlatArray &array, ExprValue first) {
        ExprValues loaded;
        for (int64_t lane = 0; lane < (vector ? vector.getNumElements() : 1);
             ++lane)
          loaded.push_back(array.storage.createLoad(
              array.memory,
              lane ? first + getLaneOffset(vector, lane) : first));
        return loaded;
      });
  return builder.createFromLanes(getElementTypeOrSelf(memory), lanes);
}

void MemRefFlattener::createStore(ExpressionBuilder &builder, Value memory,
                                  ArrayRef<OpFoldResult> indices, Value value) {
  ExprValues lanes = builder.extractLanes(value);
  createAccess(
      builder, memory, indices, [&](const FlatArray &array, ExprValue first) {
        for (auto [lane, scalar] : llvm::enumerate(lanes))
          array.storage.createStore(
              array.memory,
              lane ? first + getLaneOffset(array.element, lane) : first,
              scalar);
        return ExprValues();
      });
}

void MemRefFlattener::createCopy(ExpressionBuilder &builder, memref::CopyOp op,
                                 ArrayRef<OpFoldResult> sizes,
                                 SmallVector<OpFoldResult> indices) {
  if (sizes.empty())
    return createStore(builder, op.getTarget(), indices,
                       createLoad(builder, op.getSource(), indices));
  builder.createCountedLoop(
      materializeIndex(builder, sizes.front()), [&](ExprValue index) {
        indices.push_back(Value(index));
        createCopy(builder, op, sizes.drop_front(), indices);
      });
}

LogicalResult MemRefFlattener::rewriteOp(ExpressionBuilder &builder,
                                         Operation *op) {
  auto defineView = [&](ValueRange parts) {
    Value memory = op->getResult(0);
    views[memory] =
        createViewFromParts(cast<MemRefType>(memory.getType()),
                            llvm::to_vector_of<OpFoldResult>(parts));
    replaced.push_back(op);
    return success();
  };
  auto replaceWith = [&](ArrayRef<ExprValue> results) {
    builder.replaceWith(results);
    return success();
  };
  if (isa<UnrealizedConversionCastOp>(op) && !views.contains(op->getOperand(0)))
    return defineView(op->getOperands());
  if (isa<ub::PoisonOp>(op))
    return defineView(SmallVector<Value>(
        getMemRefPartTypes(op->getResult(0).getType()).size(),
        builder.createIndex(0)));
  if (isa<UnrealizedConversionCastOp>(op)) {
    FailureOr<ExprValues> parts = decomposeMemRef(builder, op->getOperand(0));
    return failed(parts) ? failure() : replaceWith(*parts);
  }
  if (auto select = dyn_cast<arith::SelectOp>(op)) {
    FailureOr<ExprValues> first =
        decomposeMemRef(builder, select.getTrueValue());
    FailureOr<ExprValues> second =
        decomposeMemRef(builder, select.getFalseValue());
    if (failed(first) || failed(second))
      return failure();
    for (auto [part, other] : llvm::zip(*first, *second))
      part = createSelect(builder.getOperand(0), part, other);
    return defineView(unwrapValues(*first));
  }
  if (auto read = dyn_cast<memref::LoadOp>(op))
    return replaceWith(createLoad(builder, read.getMemref(),
                                  getAsOpFoldResult(read.getIndices())));
  if (auto write = dyn_cast<memref::StoreOp>(op)) {
    createStore(builder, write.getMemref(),
                getAsOpFoldResult(write.getIndices()), write.getValue());
    return replaceWith({});
  }
  if (auto atomic = dyn_cast<memref::AtomicRMWOp>(op))
    return replaceWith(createAccess(
        builder, atomic.getMemref(), getAsOpFoldResult(atomic.getIndices()),
        [&](const FlatArray &array, ExprValue index) -> ExprValues {
          return {array.storage.createReadModifyWrite(
              array.memory, index, atomic.getKind(), builder.getOperand(0))};
        }));
  if (auto atomic = dyn_cast<memref::GenericAtomicRMWOp>(op))
    return replaceWith(createAccess(
        builder, atomic.getMemref(), getAsOpFoldResult(atomic.getIndices()),
        [&](const FlatArray &array, ExprValue index) -> ExprValues {
          return {array.storage.createReadModifyWrite(
              array.memory, index, [&](ExprValue old) {
                Block &body = atomic.getAtomicBody().front();
                IRMapping mapping;
                mapping.map(atomic.getCurrentValue(), Value(old));
                for (Operation &nested : body.without_terminator())
                  builder.clone(nested, mapping);
                return builder(mapping.lookupOrDefault(
                    body.getTerminator()->getOperand(0)));
              })};
        }));
  if (isa<memref::DistinctObjectsOp>(op)) {
    for (auto [result, operand] :
         llvm::zip(op->getResults(), op->getOperands())) {
      // The insertion may invalidate a reference into the map.
      StridedView source = views.at(operand);
      views[result] = std::move(source);
    }
    replaced.push_back(op);
    return success();
  }
  if (isa<memref::DeallocOp, memref::PrefetchOp>(op))
    return replaceWith({});
  if (op->getNumOperands() == 0 || !views.contains(op->getOperand(0)))
    return emitUnsupportedOpError(op);

  StridedView view = views.at(op->getOperand(0));
  if (isa<memref::RankOp>(op))
    return replaceWith(builder.createIndex(view.sizes.size()));
  if (auto dim = dyn_cast<memref::DimOp>(op)) {
    std::optional<int64_t> constantDimension = dim.getConstantIndex();
    std::optional<ExprValue> size;
    for (auto [dimension, candidate] : llvm::enumerate(view.sizes)) {
      if (constantDimension &&
          *constantDimension != static_cast<int64_t>(dimension))
        continue;
      if (!candidate)
        return emitUnknownSizeError(op->getLoc());
      size = size ? createSelect(builder.getOperand(1).equals(dimension),
                                 materializeIndex(builder, candidate), *size)
                  : materializeIndex(builder, candidate);
    }
    return size ? replaceWith(*size)
                : emitUnsupportedOpError(op,
                                         "the dimension index is out of range");
  }
  if (auto copyOp = dyn_cast<memref::CopyOp>(op)) {
    for (auto [size, other] :
         llvm::zip(view.sizes, views.at(copyOp.getTarget()).sizes))
      if (!size && !(size = other))
        return emitUnknownSizeError(op->getLoc());
    createCopy(builder, copyOp, view.sizes);
    return replaceWith({});
  }
  if (auto metadata = dyn_cast<memref::ExtractStridedMetadataOp>(op)) {
    views[metadata.getBaseBuffer()] = {view.array, builder.getIndexAttr(0)};
    for (auto [result, number] :
         llvm::zip(op->getResults().drop_front(),
                   llvm::concat<const OpFoldResult>(
                       ArrayRef(view.offset), view.sizes, view.strides))) {
      if (number)
        result.replaceAllUsesWith(materializeIndex(builder, number));
      else if (!result.use_empty())
        return emitUnknownSizeError(op->getLoc());
    }
  } else if (std::optional<StridedView> derived =
                 deriveView(builder, op, view)) {
    views[op->getResult(0)] = *derived;
  } else {
    return emitUnsupportedOpError(op);
  }
  replaced.push_back(op);
  return success();
}

LogicalResult MemRefFlattener::flatten(func::FuncOp function) {
  arrays.clear();
  views.clear();
  Block &body = function.front();
  SmallVector<Operation *> allocations;
  SmallVector<Value> selectedMemRefs;
  auto isMemRef = [](Type type) { return isa<MemRefType>(type); };
  function.walk([&](Operation *op) {
    if (isa<memref::AllocOp, memref::AllocaOp, memref::GetGlobalOp>(op))
      allocations.push_back(op);
    if (isa<arith::SelectOp, scf::WhileOp, scf::YieldOp, scf::ConditionOp>(op))
      for (Value operand : op->getOperands())
        if (isMemRef(operand.getType()))
          selectedMemRefs.push_back(operand);
  });

  ExpressionBuilder prologue(&body.front(), environment);
  prologue.setLoc(function.getLoc());
  Operation *firstOld = &body.front();
  unsigned buffers = isEntryPoint(function) ? body.getNumArguments() : 0;
  for (unsigned number = 0; number < buffers; ++number)
    if (failed(addBuffer(prologue, body.getArgument(number))))
      return failure();
  for (Operation *allocation : allocations)
    if (failed(addAllocation(prologue, allocation)))
      return failure();
  for (Value memory : selectedMemRefs)
    if (failed(markSelectedDynamically(memory)))
      return failure();
  // The ops before the marker are already flat.
  prologue.setInsertionPoint(firstOld);
  Operation *marker = prologue.createIndex(0).getDefiningOp();
  decomposeRegionValues(function, getMemRefPartTypes);

  SmallVector<Operation *> users;
  for (Operation &outer : llvm::make_range(marker->getIterator(), body.end()))
    outer.walk([&](Operation *op) {
      if (!isa<memref::AllocOp, memref::AllocaOp, memref::GetGlobalOp>(op) &&
          (llvm::any_of(op->getOperandTypes(), isMemRef) ||
           llvm::any_of(op->getResultTypes(), isMemRef)))
        users.push_back(op);
    });
  for (Operation *op : users) {
    ExpressionBuilder builder(op, environment);
    if (failed(rewriteOp(builder, op)))
      return failure();
  }
  while (!replaced.empty())
    replaced.pop_back_val()->erase();
  body.eraseArguments(0, buffers);
  function.setType(prologue.getFunctionType(body.getArgumentTypes(),
                                            function.getResultTypes()));
  return success();
}

LogicalResult MemRefFlattener::run() {
  for (Operation &op : module.getOps())
    if (failed(TypeSwitch<Operation *, LogicalResult>(&op)
                   .Case<memref::GlobalOp, func::FuncOp>(
                       [&](auto symbol) { return flatten(symbol); })
                   .Default(success())))
      return failure();
  return success();
}

} // namespace

LogicalResult flattenMemory(ModuleOp module) {
  return MemRefFlattener(module).run();
}

} // namespace mlird::vulkan
