// CompletionContext.h - The token at the completion point, and its syntactic
// context.

#pragma once

#include "lsp/syntax/Document.h"
#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/syntax/TextBuffer.h"

namespace mlird::features {

struct CompletionContext {
  CompletionContext(const syntax::Document &document, Offset offset);

  bool isAtOpName() const;
  /// Returns true if the cursor is in a type or a type list.
  bool isAtType() const;
  /// Returns true at an attribute name in a dictionary of `headerOp`.
  bool isInAttributeDictionary() const;
  /// Returns true if nothing follows on the line that a snippet would
  /// duplicate.
  bool shouldInsertTemplates() const;

  const syntax::Document &document;
  const syntax::TextBuffer &text;
  const Offset offset;
  bool isInComment = false;
  /// The token at the cursor, and the two tokens before it on its line.
  syntax::Token cursorToken, previous, beforePrevious;
  /// The part of `cursorToken` before the cursor.
  Span typedSpan;
  llvm::StringRef typedPrefix;
  /// The op whose header `cursorToken` continues, or null.
  const syntax::Op *headerOp = nullptr;
};

} // namespace mlird::features
