#include "lsp/worker/handlers/LitDiagnostics.h"

#include "compiler/pipeline/PassRegistryInfo.h"
#include "compiler/pipeline/PipelineBuilder.h"
#include "lsp/lit/RunLines.h"
#include "lsp/syntax/Span.h"
#include "lsp/worker/handlers/ContextFactory.h"
#include "lsp/worker/handlers/ParsedChunk.h"

#include "llvm/Support/CrashRecoveryContext.h"

#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace mlird::worker {

/// A text that its RUN lines split differently is checked from scratch after
/// each edit, so a larger one keeps the default chunks.
static constexpr Offset maxResplitBytes = 1 << 20;

void applyLitDiagnostics(lit::LitTest &test,
                         incremental::IncrementalDocument &document,
                         const ipc::Project &project,
                         std::vector<Diagnostic> &diagnostics) {
  lit::MLIRCallbacks callbacks;
  callbacks.passLookup.matchesTool = &lit::Command::isKnownOpt;
  callbacks.passLookup.hasPass = [&](llvm::StringRef name) {
    return isRegisteredPass(name) || project.pipelines.contains(name);
  };
  callbacks.passLookup.listPasses = []() -> llvm::ArrayRef<std::string> {
    static const std::vector<std::string> names =
        getPassNames(listRegisteredPasses());
    return names;
  };
  incremental::IncrementalDocument *checkedDocument = &document;
  callbacks.hasUnknownDialects = [&](Offset offset) {
    return checkedDocument->hasUnknownDialects(offset);
  };
  callbacks.parseAndVerify = [&](const std::string &text,
                                 bool allowsUnknownDialects) {
    std::vector<Diagnostic> chunkDiagnostics;
    llvm::CrashRecoveryContext().RunSafely([&] {
      std::unique_ptr<mlir::MLIRContext> context = createContext(project);
      context->allowUnregisteredDialects(allowsUnknownDialects);
      chunkDiagnostics =
          ParsedChunk(*context, text, Span(0, text.size())).takeDiagnostics();
    });
    return chunkDiagnostics;
  };
  // A text that crashes MLIR is checked only by `document`, which isolates it.
  std::optional<std::string> resplitText;
  if (document.getSyntax().getText().size() <= maxResplitBytes &&
      llvm::none_of(diagnostics, [](const Diagnostic &diagnostic) {
        return diagnostic.code == "crash";
      }))
    resplitText = test.getResplitText(callbacks.passLookup);
  if (resplitText) {
    incremental::DocumentOptions options;
    options.createContext = [&] { return createContext(project); };
    options.disabledCodes = project.disabled;
    incremental::IncrementalDocument resplit(std::move(*resplitText),
                                             std::move(options));
    checkedDocument = &resplit;
    diagnostics = resplit.getDiagnostics();
    lit::LitTest(resplit.getSyntax()).adjustDiagnostics(diagnostics, callbacks);
  } else {
    test.adjustDiagnostics(diagnostics, callbacks);
  }
  llvm::erase_if(diagnostics, [&](const Diagnostic &diagnostic) {
    return diagnostic.severity != Severity::Error &&
           llvm::is_contained(project.disabled, diagnostic.code);
  });
}

} // namespace mlird::worker
