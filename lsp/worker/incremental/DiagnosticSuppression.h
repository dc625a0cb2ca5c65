// DiagnosticSuppression.h - Suppresses verifier errors that an unregistered or
// unparsed op may cause.
//
// An op of an unregistered dialect may have any trait, and its types any
// interface. Text that failed to parse already has an error. An error that
// either could explain is dropped.

#pragma once

#include "lsp/worker/incremental/CrashSafeContext.h"

#include "mlir/IR/SymbolTable.h"

namespace mlird::incremental {

class CrashSafeContext;
struct CapturedDiagnostic;

/// Returns true if the verifier of `op` reads only `op`, its operand types, its
/// regions, symbols, and the parent of a terminator.
bool isSelfContained(mlir::Operation *op);

/// Returns true if `type` contains a type or attribute of an unregistered
/// dialect.
bool containsOpaqueType(mlir::Type type);

/// Returns whether a copy of `op` without its unknown tensor encodings has no
/// unknown type or attribute left, and fails verification with `errors` too.
bool failsWithoutEncodings(CrashSafeContext &context, mlir::Operation *op,
                           llvm::ArrayRef<CapturedDiagnostic> errors);

/// `isFragment` is true if the ops that enclose the chunk's top level are
/// missing. `ignoresEncodings` is the result of `failsWithoutEncodings`.
bool shouldSuppressErrors(mlir::Operation *op,
                          llvm::ArrayRef<CapturedDiagnostic> errors,
                          mlir::SymbolTableCollection &symbols, bool isFragment,
                          bool ignoresEncodings);

} // namespace mlird::incremental
