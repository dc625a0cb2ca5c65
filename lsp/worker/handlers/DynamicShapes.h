// DynamicShapes.h - Resolves or explains the dynamic arguments of a preview.

#pragma once

#include "lsp/ipc/Preview.h"
#include "lsp/syntax/Diagnostic.h"

#include "mlir/IR/BuiltinOps.h"

#include <string>
#include <vector>

namespace mlird::worker {

/// Returns whether a function of `module` has an argument with a dynamic shape
/// or layout.
bool containsDynamicArguments(mlir::ModuleOp module);

/// Gives each dynamic argument in `module`, the parsed text of `input`, the
/// type that all its callers pass, with a remark. Skips those of
/// `input.shapes`.
void applyCallerShapes(mlir::ModuleOp module, const ipc::PreviewInput &input);

/// Returns a `--shape` option for each dynamic argument of the functions of
/// `module` without callers, such as `--shape x=?x8`.
std::string formatShapeOptions(mlir::ModuleOp module);

/// Appends `shapeOptions`, unless it is empty, to the first error of
/// `diagnostics` that is about a dynamic size.
void appendShapeHint(std::vector<Diagnostic> &diagnostics,
                     llvm::StringRef shapeOptions);

} // namespace mlird::worker
