// LitDiagnostics.h - Connects the lit diagnostics to MLIR's parser and pass
// registry.

#pragma once

#include "lsp/ipc/Project.h"
#include "lsp/lit/LitTest.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/worker/incremental/IncrementalDocument.h"

#include <vector>

namespace mlird::worker {

void applyLitDiagnostics(lit::LitTest &test,
                         incremental::IncrementalDocument &document,
                         const ipc::Project &project,
                         std::vector<Diagnostic> &diagnostics);

} // namespace mlird::worker
