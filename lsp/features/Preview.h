// Preview.h - Selects the input text of a preview, and maps its results back to
// the document.

#pragma once

#include "lsp/ipc/Preview.h"
#include "lsp/ipc/WorkerResult.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/FunctionSlice.h"
#include "lsp/syntax/Span.h"

#include "llvm/Support/Error.h"

#include <optional>
#include <string>
#include <vector>

namespace mlird::features {

struct PreviewScope {
  /// With or without the `@`.
  std::optional<std::string> function;
  std::optional<Offset> cursor;
  bool wholeChunk = false;
};

/// The input of one preview. Valid until the document changes.
class PreviewSource {
public:
  /// Sets the text, chunks and function of `input` for `scope`. Fails if the
  /// function does not exist or exceeds the nesting limit.
  static llvm::Expected<PreviewSource> create(const syntax::Document &document,
                                              const PreviewScope &scope,
                                              ipc::PreviewInput &input);

  /// Returns the preview in document offsets. If `workerResult` is an error,
  /// returns an `Unsupported` preview that attributes it to `passName`, unless
  /// that is empty.
  ipc::Preview finalizePreview(ipc::WorkerResult<ipc::Preview> workerResult,
                               llvm::StringRef passName) const;

  /// Maps `snapshot`, as reported by the worker, to document offsets and
  /// appends it to `snapshots`.
  void recordSnapshot(ipc::PassSnapshot snapshot,
                      std::vector<ipc::PassSnapshot> &snapshots) const;
  /// Returns the preview in document offsets. A worker error is attributed to
  /// the running pass in `snapshots`.
  ipc::Preview finalizePreview(ipc::WorkerResult<ipc::Preview> workerResult,
                               std::vector<ipc::PassSnapshot> &snapshots) const;

  struct Function {
    std::string name;
    Span span;
  };
  std::optional<Function> function;

private:
  PreviewSource(const syntax::Document &document) : document(&document) {}
  Span mapDiagnosticSpan(Span span) const;
  void mapToDocument(ipc::MappedText &output,
                     std::vector<Diagnostic> &diagnostics) const;

  const syntax::Document *document;
  /// The offset map of the input; its text has been moved out.
  syntax::FunctionSlice slice;
  /// The span for diagnostics that are not attached to an op.
  Span fallbackSpan;
};

/// Returns the IR after `snapshots[index]`, or null if that pass did not
/// finish. A pass that changed nothing shares the IR of an earlier one.
const ipc::MappedText *
findOutputAfter(llvm::ArrayRef<ipc::PassSnapshot> snapshots, size_t index);

llvm::StringRef getStatusName(ipc::PassSnapshot::Status status);

} // namespace mlird::features
