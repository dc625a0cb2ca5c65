// HLSCallLegality.h - Checks the legality of outlining and inlining in emithls.
//
// There a variable names storage and an `expr` is evaluated at each use, but a
// call passes and returns values. Pragmas apply to their parent op.

#pragma once

#include "compiler/support/Legality.h"
#include "compiler/support/ir/SourceLocations.h"
#include "compiler/transforms/Action.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlird {

/// Returns true if `value` may differ from one use to the next.
bool isReadAtEachUse(mlir::Value value);

/// Returns a value that retains the current contents of `value` for later uses.
mlir::Value captureValue(mlir::Value value, mlir::Location location,
                         mlir::RewriterBase &rewriter);

/// Returns true if `op` is a directive on its loop, its function or a variable.
bool isHlsDirective(mlir::Operation *op);

/// Checks that `root` can move to another function together with the ops that
/// are `inside`.
LegalityResult checkCrossFunctionMoveLegality(
    mlir::Operation *root, llvm::function_ref<bool(mlir::Operation *)> inside);

/// Checks that the ops that are `inside` can receive `input` as a parameter.
LegalityResult checkParameterPassingLegality(
    mlir::Value input, llvm::function_ref<bool(mlir::Operation *)> inside,
    const ValueNamer &name);

/// Checks that inlining `callee` at `call` preserves the synthesized hardware.
LegalityResult checkHLSInliningLegality(mlir::Operation *call,
                                        mlir::FunctionOpInterface callee);

} // namespace mlird
