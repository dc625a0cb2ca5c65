// DiagnosticWriter.h - Writes the output of `mlird check` as text, JSON or
// SARIF.

#pragma once

#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/TextBuffer.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace mlird::cli {

struct CheckedFile {
  std::string name;
  /// The contents; unset for an unreadable file, whose single diagnostic
  /// reports the reason.
  std::optional<syntax::TextBuffer> text;
  std::vector<Diagnostic> diagnostics;
};

enum class OutputFormat { Text, Json, Sarif };

/// A writer that streams each file's diagnostics to standard output.
class DiagnosticWriter {
public:
  static std::unique_ptr<DiagnosticWriter> create(OutputFormat format);
  virtual ~DiagnosticWriter() = default;
  virtual void writeFileDiagnostics(const CheckedFile &file) = 0;
  virtual void finishOutput() = 0;
};

} // namespace mlird::cli
