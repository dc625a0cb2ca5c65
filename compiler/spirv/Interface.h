// Interface.h - Declares the requirements of a shader on its host and its
// device.
//
// Early passes record them in the attributes below, and later passes remove
// those.

#pragma once

#include "mlir/IR/BuiltinOps.h"

#include <string>

namespace mlird::vulkan {

/// On an entry point: an array of header lines, one for each of its launches.
inline constexpr llvm::StringLiteral launchesAttrName = "mlird.launches";
/// On a global that is bound as a buffer, and so persists between dispatches.
inline constexpr llvm::StringLiteral persistentAttrName = "mlird.persistent";
/// On an argument of an entry point whose buffer may overlap another.
inline constexpr llvm::StringLiteral aliasedAttrName = "mlird.aliased";
/// On an atomic op that implements a non-atomic store, and so orders no memory.
inline constexpr llvm::StringLiteral relaxedAttrName = "mlird.relaxed";
/// On an `scf.while`: its `spirv::LoopControlAttr`.
inline constexpr llvm::StringLiteral loopControlAttrName = "mlird.loop_control";

inline constexpr llvm::StringLiteral noAliasAttrName = "llvm.noalias";

/// Returns the globals of `module` that may be written, except those in
/// workgroup or private memory. Code outside `module` may write a public one,
/// and a private one too if `isExcerpt`.
llvm::DenseSet<mlir::Operation *> findWrittenGlobals(mlir::ModuleOp module,
                                                     bool isExcerpt);

/// Returns the header line for `launch`, a `gpu.launch` or `gpu.launch_func`.
std::string describeLaunch(mlir::Operation *launch);

/// Warns about the ops of the function `host` that no kernel contains.
/// `isHostCall` is true for a call of a function that launches kernels itself.
void warnAboutHostOps(mlir::Operation *host,
                      llvm::function_ref<bool(mlir::Operation *)> isHostCall);

/// Returns whether no two memrefs in `values` can overlap.
bool areDistinctBuffers(mlir::ValueRange values);

/// Adds to each entry point of the `spirv.module` `shader` the float controls
/// that the environment has, for the float widths that `shader` uses.
void requestFloatControls(mlir::Operation *shader);

/// Emits an error for each limit of the environment that an entry point of the
/// `spirv.module` `shader` exceeds.
mlir::LogicalResult checkDeviceLimits(mlir::Operation *shader);

} // namespace mlird::vulkan
