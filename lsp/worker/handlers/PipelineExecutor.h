// PipelineExecutor.h - Declares the interface that runs a pass pipeline on one
// chunk.
//
// The pipeline runs either in this process or in the project's opt tool.

#pragma once

#include "compiler/config/MLIRCompat.h"
#include "compiler/config/PipelineParser.h"
#include "compiler/pipeline/PassRegistryInfo.h"
#include "lsp/ipc/Preview.h"
#include "lsp/ipc/Project.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Span.h"

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace mlird::worker {

class PipelineExecutor {
public:
  using PassStartCallback = std::function<void(const std::string &)>;

  virtual ~PipelineExecutor() = default;

  /// Parses the text, in preparation for running `elements` or any subset of
  /// them. Unless the result is `Success`, `diagnostics` contains the reason,
  /// and no other method may be called.
  virtual ipc::PreviewStatus
  preparePipeline(llvm::ArrayRef<PipelineElement> elements) = 0;
  /// Runs `elements`, and calls `onPassStart` with the name of each pass.
  /// Returns `Ok`, `Skipped`, `Failed` or `Crashed`.
  virtual ipc::PassSnapshot::Status
  runPipeline(llvm::ArrayRef<PipelineElement> elements,
              const PassStartCallback &onPassStart) = 0;
  /// Returns the current IR as mlir-opt prints it, with a source map.
  virtual ipc::MappedText printIR() = 0;

  /// The accumulated diagnostics, which the caller may move out.
  std::vector<Diagnostic> diagnostics;

protected:
  /// Adds an error with `message` that is not attached to an op.
  void emitError(const llvm::Twine &message) {
    diagnostics.push_back({{}, Severity::Error, "", message.str()});
  }
  ipc::PreviewStatus rejectRequest(const llvm::Twine &message) {
    diagnostics = {{{}, Severity::Error, ipc::requestErrorCode, message.str()}};
    return ipc::PreviewStatus::Unsupported;
  }
  /// Attaches a note that `passName` failed to the first error, or adds it as
  /// an error if there is none.
  void reportPassFailure(const std::string &passName) {
    std::string failure = "pass '" + passName + "' failed";
    for (Diagnostic &diagnostic : diagnostics)
      if (diagnostic.severity == Severity::Error)
        return diagnostic.notes.push_back({diagnostic.span, failure});
    emitError(failure);
  }
};

/// Each returns an executor for `chunk` of `text`, which stores references to
/// the arguments.
std::unique_ptr<PipelineExecutor>
createInProcessExecutor(const ipc::Project &project, llvm::StringRef text,
                        Span chunk);
std::unique_ptr<PipelineExecutor>
createExternalToolExecutor(const ipc::Project &project, llvm::StringRef text,
                           Span chunk);

/// Returns the passes of the opt tool of `project`, or an empty list if its
/// `--help` output cannot be parsed.
llvm::ArrayRef<compat::PassRegistryEntryInfo>
listToolPasses(const ipc::Project &project);

/// Returns true if every dialect in `chunk` and every pass in `elements` is
/// registered in this process.
bool canRunInProcess(const ipc::Project &project, llvm::StringRef text,
                     Span chunk, llvm::ArrayRef<PipelineElement> elements);

} // namespace mlird::worker
