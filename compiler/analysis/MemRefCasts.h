// MemRefCasts.h - Looks through the ops that change only a memref's type.

#pragma once

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlird {

/// Returns the source of the chain of casts and alignment assumptions that
/// defines `buffer`, or `buffer` itself if there is none.
inline mlir::Value stripMemRefCasts(mlir::Value buffer) {
  while (llvm::isa_and_present<mlir::memref::CastOp,
                               mlir::memref::MemorySpaceCastOp,
                               mlir::memref::AssumeAlignmentOp>(
      buffer.getDefiningOp()))
    buffer = buffer.getDefiningOp()->getOperand(0);
  return buffer;
}

} // namespace mlird
