// TokenMerge.h - Tokens with leading trivia, and a three-way merge of them.
//
// Concatenating the trivia and text of each token reproduces the input exactly.

#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <optional>

namespace mlird::rewrite {

struct Token {
  /// The whitespace and comments before the token.
  llvm::StringRef leadingTrivia;
  /// A use such as `%r#1` is one token.
  llvm::StringRef text;
  /// The region number, if the token is a placeholder for a region of the op.
  std::optional<unsigned> region;
  /// True if `leadingTrivia` comes from MLIR's printer, and so is not yet
  /// indented.
  bool isPrinted = false;
};

using TokenList = llvm::SmallVector<Token, 24>;

inline bool isLineEnd(char c) { return c == '\n' || c == '\r'; }

/// Removes the next token from `text` and returns it. The token's text is empty
/// at the end of the input.
Token consumeToken(llvm::StringRef &text);

/// Appends the tokens of `text` to `tokens`, and returns the trailing trivia.
llvm::StringRef appendTokens(llvm::StringRef text, TokenList &tokens);

/// Returns the comments in `text`, without line terminators.
llvm::SmallVector<llvm::StringRef> collectComments(llvm::StringRef text);

/// Prepends to `tokens` each comment of `source` that they do not contain.
void restoreComments(llvm::StringRef source, TokenList &tokens);

/// Returns `source` with the differences between `before` and `after` applied.
/// `before` and `after` are the printed forms of the old and new op, and
/// `source` is the old op's source text.
TokenList mergeTokens(llvm::ArrayRef<Token> source,
                      llvm::ArrayRef<Token> before,
                      llvm::ArrayRef<Token> after);

} // namespace mlird::rewrite
