// ByteOrderMarkLint.cpp - Warns about a UTF-8 byte order mark, which mlird
// skips but MLIR rejects.

#include "compiler/support/Registry.h"
#include "lsp/ipc/Project.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Span.h"
#include "lsp/worker/handlers/RequestHandler.h"
#include "lsp/worker/incremental/IncrementalDocument.h"

#include <vector>

namespace mlird::worker {
namespace {

struct ByteOrderMarkLint final : DiagnosticFilter {
  void filterDiagnostics(incremental::IncrementalDocument &document,
                         const ipc::Project &project,
                         std::vector<Diagnostic> &diagnostics) const override {
    constexpr const char *code = "byte-order-mark";
    Span bomSpan{0, document.getSyntax().getText().getBomSize()};
    if (!bomSpan.size() || llvm::is_contained(project.disabled, code))
      return;
    diagnostics.insert(
        diagnostics.begin(),
        {.span = bomSpan,
         .severity = Severity::Warning,
         .code = code,
         .message = "the file begins with a UTF-8 byte order mark (BOM), which "
                    "MLIR's own tools reject",
         .fixes = {{"Remove the byte order mark", {{bomSpan, ""}}}}});
  }
};
MLIRD_REGISTER(DiagnosticFilter, ByteOrderMarkLint);

} // namespace
} // namespace mlird::worker
