// StorageLayout.h - Defines the layout of the scalars of one memref in the
// target's memory.
//
// A buffer has the C layout: an element occupies 1, 2, 4 or 8 bytes, and a
// vector is padded to a power of two. Where the target cannot address such
// narrow elements, the buffer is an array of words into which the elements are
// packed.

#pragma once

#include "compiler/spirv/ExpressionBuilder.h"
#include "compiler/spirv/TargetEnvironment.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cstdint>

namespace mlird::vulkan {

enum class MemoryScope { Buffer, Workgroup, Invocation };

/// How other invocations access the memory concurrently.
enum class ConcurrencyMode { None, NonAtomic, Atomic };

class StorageLayout {
public:
  StorageLayout(const TargetEnvironment &environment, mlir::Type scalar,
                MemoryScope memoryScope, ConcurrencyMode concurrency);

  /// Returns the one-dimensional memref type for `count` scalars; `count` may
  /// be dynamic.
  mlir::MemRefType getFlatType(int64_t count) const;
  bool isPacked() const { return scalarsPerWord > 1; }

  ExprValue createLoad(mlir::Value memory, ExprValue index) const;
  void createStore(mlir::Value memory, ExprValue index, ExprValue value) const;
  /// Replaces the element `index` of `memory` with the result of `update`, and
  /// returns the old value.
  ExprValue
  createReadModifyWrite(mlir::Value memory, ExprValue index,
                        llvm::function_ref<ExprValue(ExprValue)> update) const;
  ExprValue createReadModifyWrite(mlir::Value memory, ExprValue index,
                                  mlir::arith::AtomicRMWKind kind,
                                  ExprValue value) const;

private:
  ExprValue getWordIndex(ExprValue index) const;
  ExprValue getBitOffset(ExprValue index) const;
  ExprValue unpackScalar(ExprValue word, ExprValue index) const;
  ExprValue packScalar(ExprValue value, ExprValue index) const;
  ExprValue createClearMask(ExprValue index) const;

  mlir::Type scalar, wordType;
  int64_t scalarsPerWord = 1;
  MemoryScope memoryScope;
  ConcurrencyMode concurrency;
};

/// Returns the number of scalars in the memref element type `element`, with
/// padding.
int64_t getPaddedScalarCount(mlir::Type element);
/// Returns the offset, in scalars, of `lane` within `element`.
int64_t getLaneOffset(mlir::Type element, int64_t lane);

MemoryScope getMemoryScope(mlir::MemRefType allocated);

} // namespace mlird::vulkan
