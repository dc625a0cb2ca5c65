// Passes.h - Declares the `--emithls-...` passes.
//
// Each one except `resolveHelpers` preserves the program's semantics, and skips
// code for which it cannot prove that.

#pragma once

#include "compiler/analysis/CallResolver.h"
#include "compiler/emithls/EmitHLS.h"

namespace mlird::hls {

/// Rewrites compares of `±x + c` in `function` into compares of `x`, and folds
/// constant compares.
void foldExpressions(emithls::FuncOp function);

/// Rewrites `v = v op x` in `function` into `v op= x`.
void fuseOperators(emithls::FuncOp function);

/// Merges each cast of a cast in `function` into one cast.
void mergeCastChains(emithls::FuncOp function);

/// Fuses the adjacent loops of `function`, and eliminates the memrefs between
/// them.
void fuseLoops(emithls::FuncOp function, const CallResolver &resolver);

/// Expands the `helper.*` ops of `function`. Fails with an error at an invalid
/// one.
mlir::LogicalResult resolveHelpers(emithls::FuncOp function);

/// Inserts the includes that the functions of `module` require.
void insertIncludes(mlir::ModuleOp module);

/// Returns true if every use of `value` yields the same number and has no side
/// effect.
bool isStable(mlir::Value value);

/// Returns whether an op from `first` up to, but excluding, `end` may write
/// memory. A null `end` is the end of the block of `first`.
bool mayWriteBetween(mlir::Operation *first, mlir::Operation *end);

/// Returns true if `value`, an operand of `earlier`, has the same value at
/// `later`.
bool isUnchangedBetween(mlir::Value value, mlir::Operation *earlier,
                        mlir::Operation *later);

/// Erases the op that defines `value` if it is dead, and then the dead
/// definitions of its operands.
void eraseIfDead(mlir::Value value);

} // namespace mlird::hls
