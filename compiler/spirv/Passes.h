// Passes.h - Declares the passes of the lowering to SPIR-V for Vulkan, in
// execution order.
//
// All passes except the last two operate on func, arith, scf and memref, and
// leave only ops that upstream converts correctly. None folds or canonicalizes.
// A pass fails only after emitting an error at the unsupported op.

#pragma once

#include "compiler/spirv/TargetEnvironment.h"

namespace mlird::vulkan {

/// Retains only the entry points and their dependencies, as top-level symbols
/// of `module`, and records the environment. `function`, which may contain
/// MLIR's escapes, and `environment` may be empty.
mlir::LogicalResult selectEntryPoints(mlir::ModuleOp module,
                                      llvm::StringRef function,
                                      llvm::StringRef environment);

/// Inlines the calls that SPIR-V does not support, and converts each argument
/// and result of an entry point to a memref argument.
mlir::LogicalResult bindBuffers(mlir::ModuleOp module);

/// Lowers the control flow of `module` to `scf.if` and `scf.while`.
mlir::LogicalResult lowerControlFlow(mlir::ModuleOp module);

/// Lowers the vector dialect's memory accesses in `module` to scalar loads and
/// stores.
mlir::LogicalResult unrollVectorAccesses(mlir::ModuleOp module);

/// Lowers the memref ops of `module` to loads, stores and atomics on
/// one-dimensional arguments, allocations and globals of scalars that the
/// target can store.
mlir::LogicalResult flattenMemory(mlir::ModuleOp module);

/// Scalarizes the vector ops of `module`, except elementwise ops on two to four
/// lanes.
mlir::LogicalResult splitVectors(mlir::ModuleOp module);

/// Expands the arith, index and math ops of `module` that upstream rejects or
/// miscompiles.
mlir::LogicalResult expandOps(mlir::ModuleOp module);

/// Replaces `index` and the types that the target does not support with
/// integers.
mlir::LogicalResult emulateTypes(mlir::ModuleOp module);

/// Replaces the functions of `module` with one `spirv.module`.
mlir::LogicalResult convertToSpirv(mlir::ModuleOp module);

/// Declares the entry points and capabilities of each `spirv.module` in
/// `module`.
mlir::LogicalResult finalizeModule(mlir::ModuleOp module);

// Utilities that the passes share.

/// The attribute of the entry points that run as a grid of invocations.
inline constexpr llvm::StringLiteral gridAttrName = "gpu.kernel";

bool isEntryPoint(mlir::Operation *function);

/// Returns true if `op` is a gpu op that returns an invocation's position in
/// the grid, or a size of the grid.
bool isGridQuery(mlir::Operation *op);

/// Returns the `spirv.GlobalVariable`s that `function` and its callees use.
llvm::SetVector<mlir::Operation *>
collectUsedVariables(mlir::Operation *function, mlir::SymbolTable &symbols);

/// Emits an error that `op` has no lowering, with `reason`. Returns failure.
mlir::LogicalResult emitUnsupportedOpError(mlir::Operation *op,
                                           const llvm::Twine &reason = "");

/// Appends `note` to the header comment of the preview of `module`.
void addNote(mlir::ModuleOp module, const llvm::Twine &note);
llvm::SmallVector<llvm::StringRef> getNotes(mlir::ModuleOp module);

/// Erases the unused ops that a pass generated in the functions of `root`. Ops
/// with a source SSA name are preserved.
void eraseUnusedGeneratedOps(mlir::Operation *root);

/// Returns `value`, a scalar or dense constant, with the bits of each element
/// in an integer of type `scalar`. Fails with an error at `location` for an
/// index that does not fit.
mlir::FailureOr<mlir::TypedAttr>
convertConstant(const TargetEnvironment &environment, mlir::TypedAttr value,
                mlir::Type scalar, mlir::Location location);

/// Replaces each operand and result of the `scf.if` and `scf.while` ops in
/// `root` with its parts, if `getPartTypes` returns any. Unrealized casts
/// decompose and recompose the value.
void decomposeRegionValues(
    mlir::Operation *root,
    llvm::function_ref<llvm::SmallVector<mlir::Type>(mlir::Type)> getPartTypes);

} // namespace mlird::vulkan
