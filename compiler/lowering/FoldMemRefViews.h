// FoldMemRefViews.h - Folds view ops into the accesses that use them.
//
// A view is a subview, cast, reshape or transpose. A view that cannot be folded
// is left unchanged, for the target to reject.

#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <cstdint>
#include <optional>
#include <utility>

namespace mlird {

/// Folds each memref.dim in `root` whose size is known, and converts
/// allocations with constant sizes to a static shape.
void foldMemRefSizes(mlir::Operation *root);

/// Gives a static shape to each dynamic memref result of `function` whose sizes
/// are constant. Requires that `function` has one block and no calls to it.
void refineResultShapes(mlir::func::FuncOp function);

/// Folds sizes, expands memref.copy to loops, rewrites loads and stores to
/// index the underlying buffer, and erases deallocations and dead views. A
/// `memref.reinterpret_cast` may access memory outside a parameter, so unless
/// `areParametersAllocations`, it is folded only if it provably does not.
void foldMemRefViews(mlir::Operation *root,
                     bool areParametersAllocations = false);

/// Returns the least and greatest element offsets of a strided `type`, or
/// nullopt if they are dynamic or overflow.
std::optional<std::pair<int64_t, int64_t>>
getOffsetRange(mlir::MemRefType type);

/// Returns the source dimension that corresponds to each dimension of `view`.
llvm::SmallVector<unsigned> getRetainedSourceDims(mlir::memref::SubViewOp view);

bool isView(mlir::Value value);

/// Returns the values that a select, cast or scf op forwards `use` to.
llvm::SmallVector<mlir::Value, 2> getForwardingTargets(mlir::OpOperand &use);

/// Returns whether a select or an scf op determines at run time which buffer
/// `buffer` refers to.
bool isRuntimeSelectedBuffer(mlir::Value buffer);

/// Replaces each run-time selection among buffers in `function` with an integer
/// index, and branches on that index at each access. Requires
/// `foldMemRefViews`. Returns true if the IR changed, in which case
/// `foldMemRefViews` must run again.
bool lowerMemRefSelects(mlir::Operation *function);

/// Returns `buffer` as a value of `type`, inserting a memref.cast if the types
/// differ.
mlir::Value castBufferIfNeeded(mlir::OpBuilder &builder, mlir::Value buffer,
                               mlir::Type type);

} // namespace mlird
