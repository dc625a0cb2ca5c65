// TargetEnvironment.h - Describes which types a Vulkan target supports, and how
// it emulates the rest.
//
// The first pass records the target as the module's `spirv.target_env`. Every
// later pass reads that attribute.

#pragma once

#include "mlir/IR/BuiltinOps.h"

#include <cstdint>
#include <string>

namespace mlird::vulkan {

/// Returns the `spirv.target_env` for `name`, "full" or "minimal", or null for
/// any other name.
mlir::Attribute getNamedEnvironment(mlir::MLIRContext *context,
                                    llvm::StringRef name);

/// Returns the `spirv.target_env` that the source declares on `op` or an
/// ancestor, or null.
mlir::Attribute findSourceEnvironment(mlir::Operation *op);

/// Sets `target` on `module`, adding the storage buffer extension that every
/// Vulkan 1.1 device has.
void setEnvironment(mlir::ModuleOp module, mlir::Attribute target);

class TargetEnvironment {
public:
  /// Reads the environment of `module`, which defaults to "full".
  explicit TargetEnvironment(mlir::ModuleOp module);

  mlir::Attribute getAttribute() const { return target; }
  /// Returns "full", "minimal" or "spirv.target_env".
  llvm::StringRef getName() const;
  bool supportsShaders() const { return shader; }

  unsigned getIndexWidth() const { return int64 ? 64 : 32; }
  /// Returns the bit width of the scalar `type`, or of its element type.
  unsigned getElementWidth(mlir::Type type) const;
  /// Returns true if the target has arithmetic on the scalar or element type of
  /// `type`.
  bool isNative(mlir::Type type) const;
  /// Returns true if a storage buffer can address individual integers of
  /// `width` bits.
  bool canStore(unsigned width) const;
  /// Returns the 32- or 64-bit integer type, in the shape of `type`, that
  /// stores its bits. The bits above an emulated value are always zero.
  mlir::Type getContainerType(mlir::Type type) const;

  /// Emits an error for each type in `root` that is neither native nor
  /// emulated, at its first use.
  mlir::LogicalResult checkTypes(mlir::Operation *root) const;
  /// Emits an error for arithmetic in `root` whose result is known to overflow
  /// `index`.
  mlir::LogicalResult checkIndices(mlir::Operation *root) const;
  mlir::LogicalResult emitIndexOverflowError(mlir::Location location,
                                             int64_t value) const;

private:
  std::string getUnsupportedTypeReason(mlir::Type type) const;

  mlir::Attribute target;
  bool shader, int8, int16, int64, float16, float64, storage8, storage16;
};

/// Returns the type with the element type `scalar` and the shape of
/// `shapeType`.
mlir::Type getTypeWithSameShape(mlir::Type shapeType, mlir::Type scalar);

/// Returns true if SPIR-V supports the shape of `type`: one dimension, two to
/// four lanes.
bool hasNativeShape(mlir::VectorType type);

} // namespace mlird::vulkan
