// Hover.h - Computes the hover for the token under the cursor.
//
// The syntax tree alone yields a result, which the document worker's response
// extends.

#pragma once

#include "lsp/ipc/SemanticQueries.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"

#include <functional>
#include <optional>
#include <string>

namespace mlird::features {

struct Hover {
  Span span;
  /// The query for the document worker, if it can add information.
  std::optional<ipc::HoverQuery> query;
  /// Returns the Markdown, or an empty string if there is no information. The
  /// document must not have changed.
  std::function<std::string(const ipc::HoverQuery::Result &)> renderMarkdown;
};

std::optional<Hover> computeHover(const syntax::Document &document,
                                  Offset offset);

} // namespace mlird::features
