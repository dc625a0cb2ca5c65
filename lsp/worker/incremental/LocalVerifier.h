// LocalVerifier.h - The steps of `mlir::verify`, each for a single op or block.
//
// They report through MLIR's diagnostic engine, with MLIR's messages.

#pragma once

#include "lsp/worker/incremental/IncrementalSymbolTable.h"

namespace mlir {
class DominanceInfo;
} // namespace mlir

namespace mlird::incremental {

/// Returns true if the only invariants of `op` about its contents are isolation
/// and symbols, which the functions below verify.
bool isContainerOp(mlir::Operation *op);

// These run dialect code, which may crash.
mlir::LogicalResult verifyOpInvariants(mlir::Operation *op);
mlir::LogicalResult verifySymbolUses(mlir::Operation *op,
                                     IncrementalSymbolTable &symbols);

/// Verifies the terminator and predecessors of `block`. `hasAllEdges` is false
/// if a branch in its region is invalid.
mlir::LogicalResult verifyBlock(mlir::Block &block, bool hasAllEdges);
/// Verifies that a branch `op` ends its block, and that a symbol `op` is the
/// first definition of its name.
mlir::LogicalResult verifyOpPosition(mlir::Operation *op,
                                     IncrementalSymbolTable &symbols);
/// Verifies isolation and dominance for `operand`.
mlir::LogicalResult verifyOperand(mlir::OpOperand &operand,
                                  mlir::DominanceInfo &dominance);

} // namespace mlird::incremental
