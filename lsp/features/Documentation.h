// Documentation.h - Formats the documentation and source snippets for hover,
// completion and signature help.

#pragma once

#include "lsp/ods/ODSDatabase.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/NameLookup.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/syntax/TextBuffer.h"

#include <optional>
#include <string>

namespace mlird::features {

/// Returns `mlir` as a fenced Markdown code block.
std::string formatCodeBlock(llvm::StringRef mlir);

/// Returns the text of `span` without indentation, with long constants elided,
/// and truncated if it is still too long.
std::string formatSourceSnippet(const syntax::TextBuffer &text, Span span);
/// Returns the op or block label of `definition`, up to its first region.
std::string formatDefinitionSnippet(const syntax::Occurrence &definition);
/// Returns the comment lines directly above `op` as Markdown, excluding lit
/// directives.
std::string getLeadingComment(const syntax::Op &op);

/// Returns the type that the source declares for `definition`, as in `%x: i32`,
/// or an empty string.
std::string getDeclaredType(const syntax::Occurrence &definition);

/// Returns the ODS record of `op`, including an op without a dialect prefix,
/// such as `return`.
std::optional<ods::ODSRecord> findOpRecord(const syntax::Op &op);
/// Returns the dialect whose prefix may be omitted inside `op`.
llvm::StringRef getDefaultDialect(const syntax::Op *op);

/// Returns the summary and syntax of `record` as Markdown.
std::string formatBriefDocumentation(const ods::ODSRecord &record);
/// Returns the members and description of `record` as Markdown.
std::string formatDetailedDocumentation(const ods::ODSRecord &record);

/// Returns the op whose header contains `offset` or precedes it on the same
/// line, or null.
const syntax::Op *findHeaderOpAt(const syntax::Document &document,
                                 Offset offset);

} // namespace mlird::features
