// OpSyntax.h - Locates the lists in the header of an op of any dialect.

#pragma once

#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"

#include <optional>
#include <vector>

namespace mlird::tools {

/// A comma-separated list.
struct ListSyntax {
  std::vector<Span> elements;
  /// The offset of the closing bracket, or the end of the last element.
  Offset end = 0;

  /// Returns the span of the element `index` and one adjacent comma.
  Span getSpanWithComma(size_t index) const;
};

/// Returns true if the name or the successors of `op` indicate a terminator.
bool isLikelyTerminator(const syntax::Op &op);

/// Returns the arguments of `op`, if it is a function in custom form.
std::optional<ListSyntax> findArgumentList(const syntax::Op &op);

/// Returns the span of the `-> types` of the function `op`, if it has one.
std::optional<Span> findFunctionResults(const syntax::Op &op);

struct TypeListSyntax : ListSyntax {
  /// The end of the token before the `:`, `->` or `to` that starts the list.
  Offset begin = 0;
  bool isParenthesized = false;
};
/// Returns the types after the last `:` of `op`, outside brackets.
std::optional<TypeListSyntax> findOperandTypes(const syntax::Op &op);
/// Returns the types after the last `:`, `->` or `to` of `op`, outside
/// brackets.
std::optional<TypeListSyntax> findResultTypes(const syntax::Op &op);

} // namespace mlird::tools
