// LowerTosaAndQuant.h - Lowers the tosa and quant dialects.

#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace mlird {

/// Lowers the tosa and quant ops of `module` to linalg, tensor, scf and arith.
/// A quantized type becomes its storage type. If `module` has tosa ops, its
/// signed and unsigned integer types become signless.
mlir::LogicalResult lowerTosaAndQuant(mlir::ModuleOp module);

} // namespace mlird
