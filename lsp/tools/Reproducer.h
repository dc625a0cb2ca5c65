// Reproducer.h - Reads the pipeline of an MLIR crash reproducer.

#pragma once

#include "lsp/syntax/Document.h"

#include <optional>
#include <string>

namespace mlird::tools {

/// Returns the `pipeline` of the first `mlir_reproducer` resource in
/// `document`, if there is one.
std::optional<std::string>
findReproducerPipeline(const syntax::Document &document);

} // namespace mlird::tools
