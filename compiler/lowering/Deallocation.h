// Deallocation.h - Frees the buffers that bufferization allocates.
//
// Each such buffer has one owner: the block that allocates it, or receives it
// from a call or an scf op. The owner frees it after its last use, or moves it
// to a loop, a yield or a return. Upstream's ownership-based deallocation does
// not apply, since it would also take ownership of the source program's
// allocations.

#pragma once

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/SetVector.h"

namespace mlird {

/// Returns a newly allocated, row-major copy of the unranked memref `source`.
mlir::Value cloneUnrankedBuffer(mlir::ImplicitLocOpBuilder &builder,
                                mlir::Value source);

/// Replaces the value of `use`, a memref, with a newly allocated copy.
mlir::LogicalResult cloneOperand(mlir::OpOperand &use);

class TemporaryDeallocator {
public:
  /// Records which values of `module` are tensors. Call before bufferization.
  explicit TemporaryDeallocator(mlir::ModuleOp module);

  /// Inserts the deallocations. Call once, after bufferization.
  mlir::LogicalResult insertDeallocations();

private:
  struct Lifetime;

  bool isTensorResult(mlir::Operation *function, unsigned index) const;
  /// Returns whether the receiver of `use` takes ownership of a buffer.
  bool transfersOwnership(mlir::OpOperand &use) const;
  /// Returns whether the source program may retain or free `buffer`.
  bool mayEscape(mlir::Value buffer);
  /// Returns the lifetime of `buffer`, and adds its receivers to
  /// `ownedBuffers`.
  Lifetime computeLifetime(mlir::Value buffer);

  mlir::ModuleOp module;
  mlir::SymbolTableCollection symbolTables;
  llvm::DenseSet<mlir::Operation *> programAllocations;
  llvm::DenseMap<mlir::Operation *, mlir::FunctionType> originalSignatures;
  /// Identity casts that mark the results of `bufferization.to_buffer`.
  llvm::SetVector<mlir::Operation *> exportMarkers;
  llvm::SetVector<mlir::Value> ownedBuffers;
};

} // namespace mlird
