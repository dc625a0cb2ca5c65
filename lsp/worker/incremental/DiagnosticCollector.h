// DiagnosticCollector.h - Collects the diagnostics of all phases and maps them
// to document spans.

#pragma once

#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Span.h"
#include "lsp/worker/incremental/CrashSafeContext.h"
#include "lsp/worker/incremental/IncrementalChunk.h"
#include "lsp/worker/incremental/ParseUnit.h"

#include <optional>
#include <vector>

namespace mlird::incremental {

inline constexpr llvm::StringLiteral unknownDialectCode = "unknown-dialect";
inline constexpr llvm::StringLiteral misspelledDialectCode = "misspelt-dialect";
inline constexpr llvm::StringLiteral tooDeepCode = "too-deep";
inline constexpr llvm::StringLiteral crashCode = "crash";

/// Converts `message` to a diagnostic with an empty span at the offset of each
/// of its locations.
Diagnostic convertDiagnostic(
    const CapturedDiagnostic &message,
    llvm::function_ref<std::optional<Offset>(mlir::Location)> findOffset);
/// Returns the error for an MLIR crash at `span`. `phase` is what MLIR was
/// doing, such as "parsing".
Diagnostic createCrashDiagnostic(Span span, llvm::StringRef phase);

/// Updates the membership of `unit` in the sets of `chunk` from which
/// diagnostics are collected.
void registerUnitDiagnostics(IncrementalChunk &chunk, ParseUnit &unit);
ChunkDiagnostics collectChunkDiagnostics(IncrementalChunk &chunk,
                                         size_t hintLimit);

/// Returns true if one of `diagnostics`, which are in text order, is an error
/// in `span`.
bool hasErrorInSpan(llvm::ArrayRef<Diagnostic> diagnostics, Span span);
void sortAndDeduplicate(std::vector<Diagnostic> &diagnostics);

} // namespace mlird::incremental
