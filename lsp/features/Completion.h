// Completion.h - Computes the completion items at a cursor.
//
// The syntax tree alone yields a list, to which the document worker adds types
// and keywords. The list's length is bounded regardless of the document's size.

#pragma once

#include "lsp/ipc/SemanticQueries.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"

#include <optional>
#include <string>
#include <vector>

namespace mlird::features {

struct CompletionItem {
  enum class Kind {
    Dialect,
    Op,
    Value,
    Symbol,
    Block,
    Type,
    Attribute,
    Keyword
  };
  Kind kind;
  std::string label;
  /// A type, a summary or a definition.
  std::string detail;
  /// The syntax template after the label (see lsp/ods/SyntaxTemplate.h).
  llvm::StringRef syntaxTemplate;
  /// The name of the item's `ODSRecord`, or empty.
  llvm::StringRef recordName;
};

struct CompletionList {
  /// The text that an item replaces.
  Span span;
  /// Sorted by decreasing relevance.
  std::vector<CompletionItem> items;
  /// True if further typing could yield items that are not in the list.
  bool isIncomplete = false;
  /// The query for the document worker, if it can add information.
  std::optional<ipc::CompletionQuery> query;

  /// Merges `queryResult`, the response to `query`, into `items`.
  void mergeQueryResult(const syntax::Document &document,
                        ipc::CompletionQuery::Result queryResult);
};

CompletionList computeCompletions(const syntax::Document &document,
                                  Offset offset);

} // namespace mlird::features
