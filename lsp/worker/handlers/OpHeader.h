// OpHeader.h - The tokens of an op outside its regions, with their bracket
// depths. It does not require that MLIR can parse the op.

#pragma once

#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"

#include <optional>
#include <vector>

namespace mlird::worker {

class OpHeader {
public:
  struct Token : syntax::Token {
    /// The number of enclosing brackets. A bracket does not enclose itself.
    unsigned depth = 0;
    bool isRegion = false;

    bool isOpening() const {
      return !isRegion &&
             is(Kind::LeftParen, Kind::LeftSquare, Kind::LeftBrace, Kind::Less);
    }
  };

  /// Lexes `op` from the end of its name, up to its `loc(...)` or a fixed
  /// number of tokens. The tokens are valid until the next edit.
  explicit OpHeader(const syntax::Op &op);

  /// Returns the span of the brackets that directly follow the first top-level
  /// token `text`, including the brackets.
  std::optional<Span> findGroupAfter(llvm::StringRef text) const;
  /// Returns the span from the end of the last top-level `:` to the end of the
  /// header, unless a region follows the `:`.
  std::optional<Span> findAnnotation() const;
  /// Returns the span of the first top-level `->` and its types, including the
  /// preceding whitespace.
  std::optional<Span> findArrowClause() const;
  /// Returns the span of each outermost identifier with its `<...>` parameters.
  /// These include all types.
  std::vector<Span> collectTypeSpans() const;
  /// Returns the index of the bracket that closes `tokens[index]`, or of the
  /// last token.
  size_t findClosingIndex(size_t index) const;

  std::vector<Token> tokens;
  /// The end of the last token, or of the op's name.
  Offset end;

private:
  size_t findLastIndexOfType(size_t index) const;
};

/// Returns the number of results that the text of `op` names.
size_t countNamedResults(const syntax::Op &op);
/// Returns true if the name of `op` is that of a return or yield op.
bool isReturnOrYield(const syntax::Op &op);

} // namespace mlird::worker
