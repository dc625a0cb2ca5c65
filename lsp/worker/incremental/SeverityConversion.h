// SeverityConversion.h - Maps MLIR's diagnostic severities to those of LSP.

#pragma once

#include "lsp/syntax/Diagnostic.h"

#include "mlir/IR/Diagnostics.h"

namespace mlird::incremental {

/// Returns the LSP severity for `severity`. Remarks and notes are
/// `Information`.
inline Severity convertSeverity(mlir::DiagnosticSeverity severity) {
  if (severity == mlir::DiagnosticSeverity::Error)
    return Severity::Error;
  return severity == mlir::DiagnosticSeverity::Warning ? Severity::Warning
                                                       : Severity::Information;
}

} // namespace mlird::incremental
