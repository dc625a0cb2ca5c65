#include "compiler/execution/EntryPoint.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/MemAlloc.h"

#include <algorithm>
#include <cstring>
#include <optional>

using namespace mlir;

namespace mlird::execution {
namespace {

std::optional<ElementType> convertElementType(Type type) {
  using Kind = ElementType::Kind;
  if (type.isIndex())
    return ElementType{Kind::Index, 64};
  if (type.isF16() || type.isBF16() || type.isF32() || type.isF64())
    return ElementType{Kind::Float, type.getIntOrFloatBitWidth(),
                       &cast<FloatType>(type).getFloatSemantics()};
  auto integerType = dyn_cast<IntegerType>(type);
  if (!integerType || integerType.getWidth() < 1 || integerType.getWidth() > 64)
    return std::nullopt;
  return ElementType{integerType.isUnsigned() ? Kind::Unsigned : Kind::Integer,
                     integerType.getWidth()};
}

std::optional<Parameter> convertParameterType(Type type) {
  std::optional<ElementType> elementType =
      convertElementType(getElementTypeOrSelf(type));
  if (!elementType)
    return std::nullopt;
  Parameter parameter{"", *elementType};
  if (auto memrefType = dyn_cast<MemRefType>(type)) {
    SmallVector<int64_t> strides;
    if (failed(memrefType.getStridesAndOffset(strides, parameter.offset)))
      return std::nullopt;
    parameter.shape = memrefType.getShape().vec();
    parameter.strides.assign(strides.begin(), strides.end());
    parameter.isBuffer = true;
  } else if (auto vectorType = dyn_cast<VectorType>(type);
             vectorType && !vectorType.isScalable()) {
    parameter.shape = vectorType.getShape().vec();
  } else if (isa<ShapedType>(type)) {
    return std::nullopt;
  }
  return parameter;
}

/// Returns the number of words in the descriptor of a result of `rank`: the
/// address, the offset, the sizes and the strides.
int64_t getDescriptorSize(int64_t rank) { return 2 + 2 * rank; }

/// Returns the type of the one-dimensional memref that stores the scalar or
/// vector `type`, or the descriptor of the memref `type`.
MemRefType getStorageType(Type type) {
  if (auto memrefType = dyn_cast<MemRefType>(type))
    return MemRefType::get({getDescriptorSize(memrefType.getRank())},
                           IndexType::get(type.getContext()));
  auto vectorType = dyn_cast<VectorType>(type);
  return MemRefType::get({vectorType ? vectorType.getNumElements() : 1},
                         getElementTypeOrSelf(type));
}

Value loadArgument(ImplicitLocOpBuilder &builder, Value storage, Type type) {
  if (isa<MemRefType>(type))
    return storage;
  SmallVector<Value> elements;
  for (int64_t index = 0; index < getStorageType(type).getDimSize(0); ++index) {
    Value subscript = arith::ConstantIndexOp::create(builder, index);
    elements.push_back(memref::LoadOp::create(builder, storage, subscript));
  }
  if (!isa<VectorType>(type))
    return elements[0];
  return vector::FromElementsOp::create(builder, type, elements);
}

void storeResult(ImplicitLocOpBuilder &builder, Value result, Value storage) {
  SmallVector<Value> elements;
  if (isa<MemRefType>(result.getType())) {
    auto metadata = memref::ExtractStridedMetadataOp::create(builder, result);
    elements.push_back(
        memref::ExtractAlignedPointerAsIndexOp::create(builder, result));
    llvm::append_range(elements, metadata->getResults().drop_front());
  } else if (auto type = dyn_cast<VectorType>(result.getType())) {
    for (int64_t index = 0; index < type.getNumElements(); ++index) {
      Shape position = getSubscripts(index, type.getShape());
      elements.push_back(vector::ExtractOp::create(
          builder, builder.getLoc(), result, ArrayRef<int64_t>(position)));
    }
  } else {
    elements.push_back(result);
  }
  for (auto [index, element] : llvm::enumerate(elements)) {
    Value subscript = arith::ConstantIndexOp::create(builder, index);
    memref::StoreOp::create(builder, element, storage, subscript);
  }
}

/// A memref in the memory of this process, which is little-endian.
struct StridedBuffer {
  char *address = nullptr;
  int64_t offset = 0;
  Shape sizes, strides;
  ElementType type;

  /// Returns the address of the element at the row-major `index`.
  char *getElementAddress(uint64_t index) const {
    int64_t position = offset;
    for (size_t dimension = sizes.size(); dimension-- > 0;) {
      position += int64_t(index % sizes[dimension]) * strides[dimension];
      index /= sizes[dimension];
    }
    return address + position * int64_t(type.getStorageSize());
  }

  Array readArray() const {
    Array array{sizes, std::vector<uint64_t>(getElementCount(sizes))};
    for (auto [index, element] : llvm::enumerate(array.elements)) {
      std::memcpy(&element, getElementAddress(index), type.getStorageSize());
      element = type.truncateBits(element);
    }
    return array;
  }
};

/// Returns a zeroed buffer of `sizes`. Each dynamic value of `strides` is
/// replaced with the smallest stride that avoids overlap.
StridedBuffer allocateBuffer(const ElementType &type, const Shape &sizes,
                             const Shape &strides, int64_t offset) {
  StridedBuffer buffer{nullptr, ShapedType::isDynamic(offset) ? 0 : offset,
                       sizes, strides, type};
  int64_t lowest = 0, highest = 0;
  auto addExtent = [&](int64_t size, int64_t stride) {
    (stride < 0 ? lowest : highest) += std::max<int64_t>(size - 1, 0) * stride;
  };
  for (auto [size, stride] : llvm::zip(sizes, strides))
    if (ShapedType::isStatic(stride))
      addExtent(size, stride);
  for (size_t dimension = sizes.size(); dimension-- > 0;)
    if (ShapedType::isDynamic(strides[dimension])) {
      buffer.strides[dimension] = highest - lowest + 1;
      addExtent(sizes[dimension], buffer.strides[dimension]);
    }
  lowest = std::min<int64_t>(lowest + buffer.offset, 0);
  highest = std::max<int64_t>(highest + buffer.offset, 0);
  // Align the buffer for any vector access and `memref.assume_alignment`.
  constexpr size_t alignment = 128;
  size_t byteCount = (highest - lowest + 1) * type.getStorageSize();
  auto *storage =
      static_cast<char *>(llvm::allocate_buffer(byteCount, alignment));
  std::memset(storage, 0, byteCount);
  buffer.address = storage - lowest * int64_t(type.getStorageSize());
  return buffer;
}

/// Returns a buffer that has the layout of `getStorageType`.
StridedBuffer allocateStorage(const ElementType &type, int64_t count) {
  return allocateBuffer(type, {count}, {1}, 0);
}

} // namespace

FailureOr<Signature> getSignature(FunctionOpInterface function) {
  Signature signature;
  auto convertTypes = [&](ArrayRef<Type> types, StringRef role,
                          std::vector<Parameter> &parameters) -> LogicalResult {
    for (auto [index, type] : llvm::enumerate(types)) {
      std::optional<Parameter> parameter = convertParameterType(type);
      if (!parameter)
        return emitError(function.getLoc())
               << role << " #" << index << " has the unsupported type " << type
               << "; expected a scalar, vector, ranked tensor or strided "
                  "memref "
                  "of integers or floats of at most 64 bits";
      parameters.push_back(std::move(*parameter));
    }
    return success();
  };
  if (failed(convertTypes(function.getArgumentTypes(), "argument",
                          signature.parameters)) ||
      failed(
          convertTypes(function.getResultTypes(), "result", signature.results)))
    return failure();
  return signature;
}

void createEntryPoint(FunctionOpInterface function) {
  SmallVector<Type> types;
  for (Type type : function.getArgumentTypes())
    types.push_back(isa<MemRefType>(type) ? type : getStorageType(type));
  for (Type type : function.getResultTypes())
    types.push_back(getStorageType(type));

  ImplicitLocOpBuilder builder(function.getLoc(), function.getContext());
  builder.setInsertionPointAfter(function);
  Block *body = func::FuncOp::create(builder, entryPointName,
                                     builder.getFunctionType(types, {}))
                    .addEntryBlock();
  builder.setInsertionPointToStart(body);
  SmallVector<Value> operands;
  for (auto [storage, type] :
       llvm::zip(body->getArguments(), function.getArgumentTypes()))
    operands.push_back(loadArgument(builder, storage, type));
  Operation *call = nullptr;
  if (auto llvmFunction = dyn_cast<LLVM::LLVMFuncOp>(function.getOperation()))
    call = LLVM::CallOp::create(builder, llvmFunction, operands);
  else
    call = func::CallOp::create(builder, function.getName(),
                                function.getResultTypes(), operands);
  for (OpResult result : call->getResults())
    storeResult(builder, result,
                body->getArgument(operands.size() + result.getResultNumber()));
  func::ReturnOp::create(builder);
}

std::vector<Array> callEntryPoint(void (*entryPoint)(void **),
                                  const Signature &signature,
                                  ArrayRef<Argument> arguments) {
  std::vector<StridedBuffer> buffers;
  for (auto [parameter, argument] :
       llvm::zip(signature.parameters, arguments)) {
    if (argument.aliasedIndex) {
      StridedBuffer aliased = buffers[*argument.aliasedIndex];
      buffers.push_back(std::move(aliased));
      continue;
    }
    const ElementType &type = parameter.elementType;
    const Array &value = argument.value;
    buffers.push_back(parameter.isBuffer
                          ? allocateBuffer(type, value.shape, parameter.strides,
                                           parameter.offset)
                          : allocateStorage(type, value.elements.size()));
    for (auto [index, element] : llvm::enumerate(value.elements))
      std::memcpy(buffers.back().getElementAddress(index), &element,
                  type.getStorageSize());
  }
  for (const Parameter &result : signature.results)
    buffers.push_back(
        result.isBuffer
            ? allocateStorage({ElementType::Kind::Index, 64},
                              getDescriptorSize(result.shape.size()))
            : allocateStorage(result.elementType,
                              getElementCount(result.shape)));

  // The lowering expands a memref argument to the members of its descriptor.
  std::vector<void *> pointers;
  for (StridedBuffer &buffer : buffers) {
    pointers.push_back(static_cast<void *>(&buffer.address));
    pointers.push_back(static_cast<void *>(&buffer.address));
    pointers.push_back(&buffer.offset);
    for (int64_t &member : llvm::concat<int64_t>(buffer.sizes, buffer.strides))
      pointers.push_back(&member);
  }
  entryPoint(pointers.data());

  std::vector<Array> arrays;
  for (auto [index, result] : llvm::enumerate(signature.results)) {
    Array stored = buffers[arguments.size() + index].readArray();
    if (!result.isBuffer) {
      arrays.push_back({result.shape, std::move(stored.elements)});
      continue;
    }
    auto sizes = stored.elements.begin() + 2;
    auto strides = sizes + result.shape.size();
    arrays.push_back(
        StridedBuffer{reinterpret_cast<char *>(stored.elements[0]),
                      int64_t(stored.elements[1]), Shape(sizes, strides),
                      Shape(strides, stored.elements.end()), result.elementType}
            .readArray());
  }
  for (auto [index, parameter] : llvm::enumerate(signature.parameters))
    arrays.push_back(parameter.isBuffer ? buffers[index].readArray()
                                        : arguments[index].value);
  return arrays;
}

} // namespace mlird::execution
