// LowerToLoops.h - Declares the `lower-to-loops` pass, which the HLS and SPIR-V
// targets share.
//
// After it, the IR has no tensors, linalg ops or branches. Control flow is
// scf.for, scf.if and scf.while, and the only affine ops are apply, min and
// max. It never folds the source's ops, since upstream's loop folders
// miscompile.

#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace mlird {

enum class TargetKind {
  /// A target with only statically allocated buffers and structured control
  /// flow.
  Accelerator,
  /// A target with a heap, a stack and unstructured branches.
  Cpu
};

/// Normalizes the control flow of `module`, bufferizes its tensors, and lowers
/// its linalg ops to loops.
mlir::LogicalResult
lowerToLoops(mlir::ModuleOp module,
             TargetKind targetKind = TargetKind::Accelerator);

/// Lowers affine ops, scf.parallel, scf.index_switch and similar ops in
/// `module`, and lifts cf to scf. For a CPU, branches and allocation scopes are
/// preserved unless they involve tensors.
mlir::LogicalResult normalizeControlFlow(mlir::ModuleOp module,
                                         TargetKind targetKind);

/// Returns whether `root` or an op nested in it has a tensor operand, result or
/// argument.
bool containsTensors(mlir::Operation *root);

/// Returns the attributes of `op` whose value is an `#llvm.loop_annotation`.
llvm::SmallVector<mlir::NamedAttribute, 1>
getLoopAnnotations(mlir::Operation *op);

/// Converts the branches of `region` to scf ops, so that it has one block.
mlir::LogicalResult liftCFToSCF(mlir::Region &region);

/// Simplifies the scf ops that `liftCFToSCF` created in `region`.
void simplifyLiftedLoops(mlir::Region &region);

/// Erases those of the last `mask.size()` operands of `op` whose bit in `mask`
/// is set.
void eraseLastOperands(mlir::Operation *op, const llvm::BitVector &mask);

/// Converts the tensors of `module` to memrefs with identity layout. A tensor
/// argument is never written, and a tensor result remains a result, which the
/// caller owns. For a CPU, all other buffers that store tensors are
/// deallocated. Requires `normalizeControlFlow`.
mlir::LogicalResult bufferizeTensors(mlir::ModuleOp module,
                                     TargetKind targetKind);

/// Removes memrefs from the iteration arguments and results of the scf ops in
/// `module`, where possible. The memrefs of an op that satisfies
/// `hasValueSemantics` may be copied, since they were tensors.
void eliminateMemRefIterArgs(
    mlir::ModuleOp module,
    llvm::function_ref<bool(mlir::Operation *)> hasValueSemantics);

/// Adds the dialects of the ops that the functions above create to `registry`.
void registerLoopLoweringDialects(mlir::DialectRegistry &registry);

} // namespace mlird
