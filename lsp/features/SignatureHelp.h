// SignatureHelp.h - Computes signature help for the op or call at the cursor.

#pragma once

#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"

#include <optional>
#include <string>
#include <vector>

namespace mlird::features {

struct Signature {
  struct Parameter {
    /// The parameter's range in `label`.
    Span span;
    std::string documentation;
  };
  std::string label;
  /// Markdown.
  std::string documentation;
  std::vector<Parameter> parameters;
  /// The index of the parameter at the cursor, or `parameters.size()` if there
  /// is none.
  size_t activeParameter = 0;
};

std::optional<Signature> computeSignatureHelp(const syntax::Document &document,
                                              Offset offset);

} // namespace mlird::features
