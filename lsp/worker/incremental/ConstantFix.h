// ConstantFix.h - The quick fix that defines an undefined constant.

#pragma once

#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Span.h"
#include "lsp/worker/incremental/IncrementalChunk.h"

#include <optional>

namespace mlird::incremental {

/// Returns a fix that defines the undefined value at `use`, if its name states
/// a constant, as `%c1`, `%c-1_i32` and `%true` do, that fits the operand type.
std::optional<Fix> createConstantFix(IncrementalChunk &chunk, Span use);

} // namespace mlird::incremental
