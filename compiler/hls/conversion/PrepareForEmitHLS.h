// PrepareForEmitHLS.h - Reduces the set of ops that the lowering to emithls
// must handle.

#pragma once

#include "mlir/IR/SymbolTable.h"

namespace mlird::hls {

/// Expands each atomic op of `function` into a load, an op and a store, which
/// is valid because parallel loops run sequentially.
void expandAtomics(mlir::Operation *function);

/// Replaces each `emithls.expr` or variable operand of an op of another dialect
/// with a constant that is initialized just before the op. The lowering may
/// then duplicate, delay or erase the use without changing what is evaluated.
void snapshotEmitHLSOperands(mlir::Operation *root);

/// Erases each `cf.assert`, with a warning unless its condition is `true`.
void eraseAssertions(mlir::Operation *root);

/// Folds the trivial ops of `function` and erases its dead ops. The emithls ops
/// of the source are preserved.
void foldAndEraseDeadOps(mlir::Operation *function,
                         const mlir::SymbolTable &symbols);

} // namespace mlird::hls
