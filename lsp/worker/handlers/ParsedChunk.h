// ParsedChunk.h - Parses a chunk to verified IR whose locations refer to the
// source text.
//
// After any passes have run, diagnostics and printed lines still map to spans
// of that text.

#pragma once

#include "compiler/target/Target.h"
#include "lsp/ipc/Preview.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Span.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/OwningOpRef.h"

#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace mlird::worker {

class ParsedChunk {
public:
  /// Parses `chunk` of `text`; all spans are relative to `text`. Captures the
  /// diagnostics of `context` until destruction.
  ParsedChunk(mlir::MLIRContext &context, llvm::StringRef text, Span chunk);

  /// Returns the module, or null if the text fails to parse or verify.
  mlir::ModuleOp getModule() const { return *parsedModule; }
  /// Returns the diagnostics since the last call, without duplicates.
  std::vector<Diagnostic> takeDiagnostics();
  ipc::MappedText createMappedText(TargetOutput targetOutput) const;

private:
  void parseAndVerify(mlir::MLIRContext &context, std::string text);
  void handleDiagnostic(mlir::Diagnostic &diagnostic);
  std::optional<Span> findSpan(mlir::Location location) const;
  Offset getOffset(unsigned line, unsigned column) const;

  Span chunk;
  std::vector<Offset> lineStarts;
  /// The span of each op up to its regions, keyed by both the op's start offset
  /// and the offset of its name.
  llvm::DenseMap<Offset, Span> headerSpans;
  std::vector<Diagnostic> diagnostics;
  std::set<std::pair<Span, std::string>> reportedDiagnostics;
  mlir::ScopedDiagnosticHandler handler;
  mlir::OwningOpRef<mlir::ModuleOp> parsedModule;
};

} // namespace mlird::worker
