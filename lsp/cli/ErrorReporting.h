// ErrorReporting.h - Defines the exit statuses of subcommands, and prints their
// errors.

#pragma once

#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/TextBuffer.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace mlird::cli {

/// The exit statuses in order of severity, so that `std::max` combines two.
enum class ExitStatus {
  Success = 0,
  /// The input has errors, or the request was rejected.
  Failed = 1,
  /// Invalid arguments, or a file that cannot be read or written.
  UsageError = 2
};

/// Prints "mlird: error: MESSAGE" to standard error, and returns `status`.
ExitStatus reportError(ExitStatus status, const llvm::Twine &message);
/// Prints `error`. Returns `UsageError` if it has a system error code, and
/// `Failed` otherwise.
ExitStatus reportError(llvm::Error error);
struct ErrorDescription {
  ExitStatus status = ExitStatus::Failed;
  std::string message;
};
/// Consumes `error`, and returns its exit status and message without printing.
ErrorDescription describeError(llvm::Error error);

llvm::StringRef getSeverityName(Severity severity);

/// Prints `diagnostics` to `out` in Clang's format: location, message, source
/// line, underline, notes and fixes. Uses colors if `out.colors_enabled()`.
void printDiagnostics(llvm::raw_ostream &out, llvm::StringRef fileName,
                      const syntax::TextBuffer &text,
                      llvm::ArrayRef<Diagnostic> diagnostics);

bool hasErrors(llvm::ArrayRef<Diagnostic> diagnostics);

} // namespace mlird::cli
