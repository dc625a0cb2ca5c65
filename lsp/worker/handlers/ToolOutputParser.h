// ToolOutputParser.h - Parses the diagnostics and IR that any version of an
// LLVM-style tool prints.

#pragma once

#include "lsp/ipc/Preview.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"

#include <optional>
#include <string>
#include <vector>

namespace mlird::worker {

/// The input file of a tool: `inputSpan` of `document`, with the file name
/// `name`.
struct ToolInput {
  const syntax::Document &document;
  Span inputSpan;
  llvm::StringRef name = "<stdin>";

  /// Returns the text of `inputSpan` with each `loc(...)` replaced by spaces,
  /// so that diagnostics refer to the text itself. All other tokens keep their
  /// line and column.
  std::string getTextWithoutLocations() const;
  /// Returns the `file:line:column: error: ...` diagnostics in `toolOutput`.
  /// Those that refer to another file are placed at `fallbackSpan`.
  std::vector<Diagnostic> parseDiagnostics(llvm::StringRef toolOutput,
                                           Span fallbackSpan) const;
  /// Converts `toolOutput`, IR printed with --mlir-print-debuginfo, to text
  /// without locations and a source map.
  ipc::MappedText parsePrintedIR(std::string toolOutput) const;

private:
  std::optional<Offset> findOffset(llvm::StringRef lineAndColumn) const;
};

/// Normalizes the line endings of `text` to LF, and replaces its byte order
/// mark with spaces, preserving all offsets. MLIR counts only LF as a line
/// ending, and rejects a byte order mark.
void normalizeLineEndings(std::string &text);

} // namespace mlird::worker
