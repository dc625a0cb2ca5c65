#include "compiler/spirv/StorageLayout.h"

#include "compiler/spirv/Interface.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVAttributes.h"

#include <algorithm>
#include <utility>

using namespace mlir;
using arith::AtomicRMWKind;

namespace mlird::vulkan {
namespace {

constexpr unsigned wordWidth = 32;

// NVVM, ROCDL and upstream's storage class mapping all use this memory space.
constexpr int64_t workgroupSpace = 3;

int64_t getRowLength(Type element) {
  auto vector = dyn_cast<VectorType>(element);
  return vector && vector.getRank() > 0 ? vector.getShape().back() : 1;
}

} // namespace

StorageLayout::StorageLayout(const TargetEnvironment &environment, Type scalar,
                             MemoryScope memoryScope,
                             ConcurrencyMode concurrency)
    : scalar(scalar), memoryScope(memoryScope),
      concurrency(memoryScope == MemoryScope::Invocation ? ConcurrencyMode::None
                                                         : concurrency) {
  // Atomics operate on entire integer words.
  bool isAtomic = this->concurrency == ConcurrencyMode::Atomic;
  bool isDirect =
      environment.isNative(scalar) && !scalar.isIndex() && !isAtomic;
  wordType = isDirect ? scalar : environment.getContainerType(scalar);
  unsigned width = std::max<unsigned>(
      8, llvm::PowerOf2Ceil(environment.getElementWidth(scalar)));
  if (memoryScope != MemoryScope::Buffer || width >= wordWidth)
    return;
  if (isAtomic || !environment.canStore(width)) {
    wordType = environment.getContainerType(scalar);
    scalarsPerWord = wordWidth / width;
  } else if (!isDirect || scalar.isInteger(1)) {
    wordType = IntegerType::get(scalar.getContext(), width);
  }
}

MemRefType StorageLayout::getFlatType(int64_t count) const {
  if (ShapedType::isStatic(count))
    count = std::max<int64_t>(1, llvm::divideCeilSigned(count, scalarsPerWord));
  Attribute space;
  if (memoryScope == MemoryScope::Workgroup)
    space = gpu::AddressSpaceAttr::get(wordType.getContext(),
                                       gpu::AddressSpace::Workgroup);
  return MemRefType::get({count}, wordType, AffineMap(), space);
}

ExprValue StorageLayout::getWordIndex(ExprValue index) const {
  return isPacked() ? index >> llvm::Log2_64(scalarsPerWord) : index;
}

ExprValue StorageLayout::getBitOffset(ExprValue index) const {
  return (index.zextOrTrunc(wordType) & (scalarsPerWord - 1)) *
         (wordWidth / scalarsPerWord);
}

ExprValue StorageLayout::unpackScalar(ExprValue word, ExprValue index) const {
  if (wordType == scalar)
    return word;
  return (isPacked() ? word >> getBitOffset(index) : word).bitcastTo(scalar);
}

ExprValue StorageLayout::packScalar(ExprValue value, ExprValue index) const {
  if (wordType == scalar)
    return value;
  ExprValue bits = value.bitcastToInteger().zextOrTrunc(wordType);
  return isPacked() ? bits << getBitOffset(index) : bits;
}

ExprValue StorageLayout::createClearMask(ExprValue index) const {
  ExprValue ones = index.getBuilder().createConstant(
      wordType, llvm::maskTrailingOnes<uint32_t>(wordWidth / scalarsPerWord));
  return ~(ones << getBitOffset(index));
}

ExprValue StorageLayout::createLoad(Value memory, ExprValue index) const {
  return unpackScalar(index.getBuilder().createValue<memref::LoadOp>(
                          memory, getWordIndex(index)),
                      index);
}

void StorageLayout::createStore(Value memory, ExprValue index,
                                ExprValue value) const {
  ExpressionBuilder &builder = index.getBuilder();
  ExprValue wordIndex = getWordIndex(index), bits = packScalar(value, index);
  if (isPacked() && concurrency != ConcurrencyMode::None) {
    // Another invocation may own the rest of the word.
    for (auto [kind, operand] :
         {std::pair(AtomicRMWKind::andi, createClearMask(index)),
          std::pair(AtomicRMWKind::ori, bits)})
      memref::AtomicRMWOp::create(builder, kind, operand, memory, wordIndex)
          ->setAttr(relaxedAttrName, builder.getUnitAttr());
    return;
  }
  if (isPacked())
    bits = (builder.createValue<memref::LoadOp>(memory, wordIndex) &
            createClearMask(index)) |
           bits;
  memref::StoreOp::create(builder, bits, memory, wordIndex);
}

ExprValue StorageLayout::createReadModifyWrite(
    Value memory, ExprValue index,
    function_ref<ExprValue(ExprValue)> update) const {
  if (concurrency == ConcurrencyMode::None) {
    ExprValue old = createLoad(memory, index);
    createStore(memory, index, update(old));
    return old;
  }
  ExpressionBuilder &builder = index.getBuilder();
  auto atomic =
      memref::GenericAtomicRMWOp::create(builder, memory, getWordIndex(index));
  {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToEnd(&atomic.getAtomicBody().front());
    ExprValue word = builder(atomic.getCurrentValue());
    ExprValue bits = packScalar(update(unpackScalar(word, index)), index);
    memref::AtomicYieldOp::create(
        builder, isPacked() ? (word & createClearMask(index)) | bits : bits);
  }
  return unpackScalar(builder(atomic), index);
}

ExprValue StorageLayout::createReadModifyWrite(Value memory, ExprValue index,
                                               AtomicRMWKind kind,
                                               ExprValue value) const {
  ExpressionBuilder &builder = index.getBuilder();
  if (concurrency != ConcurrencyMode::None && wordType == scalar &&
      kind != AtomicRMWKind::muli)
    return builder.createValue<memref::AtomicRMWOp>(kind, value, memory, index);
  return createReadModifyWrite(memory, index, [&](ExprValue old) {
    return kind == AtomicRMWKind::assign
               ? value
               : builder(arith::getReductionOp(kind, builder, builder.getLoc(),
                                               old, value));
  });
}

int64_t getPaddedScalarCount(Type element) {
  auto vector = dyn_cast<VectorType>(element);
  return getLaneOffset(element, vector ? vector.getNumElements() : 1);
}

int64_t getLaneOffset(Type element, int64_t lane) {
  int64_t row = getRowLength(element);
  return lane / row * llvm::PowerOf2Ceil(row) + lane % row;
}

MemoryScope getMemoryScope(MemRefType allocated) {
  MLIRContext *context = allocated.getContext();
  Attribute space = allocated.getMemorySpace();
  auto number = dyn_cast_or_null<IntegerAttr>(space);
  bool isShared =
      (number && number.getValue() == workgroupSpace) ||
      space ==
          gpu::AddressSpaceAttr::get(context, gpu::AddressSpace::Workgroup) ||
      space ==
          spirv::StorageClassAttr::get(context, spirv::StorageClass::Workgroup);
  return isShared ? MemoryScope::Workgroup : MemoryScope::Invocation;
}

} // namespace mlird::vulkan
