// ProjectLoader.h - Loads the project configuration that applies to a file.
//
// The only code that enforces trust for `plugins` and `opt`.

#pragma once

#include "lsp/ipc/Project.h"
#include "lsp/ipc/SettingsNames.h"
#include "lsp/supervisor/Trust.h"
#include "lsp/syntax/Diagnostic.h"

#include <optional>
#include <string>
#include <vector>

namespace mlird::supervisor {

struct ProjectLoadResult {
  ipc::Project project;
  /// The path and contents of the mlird.json; empty if there is none.
  std::string path, text;
  /// The diagnostics, with spans in `text`.
  std::vector<Diagnostic> diagnostics;
  /// A message that lists the entries skipped as untrusted; empty if there are
  /// none.
  std::string untrustedMessage;
  /// The request that finds the remaining diagnostics; unset if the settings
  /// name no diagnostic code and no pipeline.
  std::optional<ipc::SettingsNamesTask> namesRequest;
};

/// Returns the configuration for the absolute `path`. An empty `path` denotes
/// an unsaved buffer in the current directory.
ProjectLoadResult loadProject(llvm::StringRef path, const Trust &trust);

} // namespace mlird::supervisor
