// RunLineExecution.h - One execution of the RUN line of a lit test.

#pragma once

#include "lsp/ipc/ExternalToolRequests.h"
#include "lsp/ipc/WorkerResult.h"
#include "lsp/supervisor/Trust.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/TextBuffer.h"

#include "llvm/Support/Error.h"

#include <cstdint>
#include <optional>
#include <string>

namespace mlird::supervisor {

struct RunLineLocation {
  /// The zero-based index among the RUN lines of the test.
  uint32_t index;
  /// The span of its first physical line.
  Span span;
};

/// Returns the RUN line of `text` that covers the line of `offset`, if any.
std::optional<RunLineLocation> findRunLineAt(const syntax::TextBuffer &text,
                                             Offset offset);

/// Returns an error if `trust` forbids executing the RUN lines of the document
/// `uri`. `path` is empty if that is not a local file.
llvm::Error checkRunLineTrust(const Trust &trust, const std::string &uri,
                              const std::string &path);

/// The owner of a RUN line's temporary directory. It must outlive the request.
class RunLineExecution {
public:
  explicit RunLineExecution(RunLineLocation location) : location(location) {}
  RunLineExecution(const RunLineExecution &) = delete;
  ~RunLineExecution();

  /// Creates the temporary directory, and returns the request that executes the
  /// RUN line of `text`, which is saved as `path`. May be called once.
  llvm::Expected<ipc::RunLineRequest>
  createRequest(const syntax::TextBuffer &text, const std::string &path);
  /// Returns the result to report for `response`. A worker error becomes a
  /// failure with a diagnostic on the RUN line.
  ipc::RunLineRequest::Result convertResponse(
      ipc::WorkerResult<ipc::RunLineRequest::Result> response) const;

private:
  RunLineLocation location;
  std::string temporaryDirectory;
};

} // namespace mlird::supervisor
