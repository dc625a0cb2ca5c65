// FunctionSlice.h - Extracts one function as a self-contained MLIR text.
//
// A slice contains the function and, transitively, the symbols, aliases and
// resources that it references, nested in their parent ops without those ops'
// other contents. It is built from the syntax tree alone, so its cost is
// proportional to its size, and errors in omitted text do not affect it.

#pragma once

#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/syntax/TextBuffer.h"

#include <optional>
#include <string>
#include <vector>

namespace mlird::syntax {

struct FunctionSlice {
  /// A range of the document, copied to offset `begin` of the slice text.
  struct Segment {
    Offset begin;
    Span source;

    void serialize(auto &archive) { archive(begin, source); }
  };
  std::string text;
  /// Sorted by `begin`. Each completely included op is in one segment, together
  /// with the indentation of its first line.
  std::vector<Segment> segments;

  /// Returns the document offset of the slice offset `offset`. An offset
  /// between two segments maps to the end of the first.
  Offset mapToSource(Offset offset) const;
  Span mapToSource(Span span) const;
  /// Returns the slice offset of the document offset `offset`, or nullopt if it
  /// is not in the slice.
  std::optional<Offset> mapFromSource(Offset offset) const;

  void serialize(auto &archive) { archive(text, segments); }
};

enum class CallerPolicy : bool { Omit, Include };

/// Returns the slice of `function`. An ancestor op that is not a module is
/// included completely. `otherOps` are included with their dependencies too.
FunctionSlice createSlice(const Document &document, const Op &function,
                          CallerPolicy callers = CallerPolicy::Omit,
                          llvm::ArrayRef<const Op *> otherOps = {});
/// Returns a slice that contains `functions` completely, with their trailing
/// comments. The body of every other referenced function is replaced by one
/// `omittedBodyOpName` op.
FunctionSlice
createSliceWithoutCalleeBodies(const Document &document,
                               llvm::ArrayRef<const Op *> functions);
constexpr llvm::StringLiteral omittedBodyOpName = "mlird.omitted";
/// Returns the span of `op`, extended over a trailing comment on its last line.
Span getSpanWithTrailingComment(const TextBuffer &text, const Op &op);
/// Returns a slice that contains exactly the text of `span`.
FunctionSlice createSlice(const Document &document, Span span);

/// Returns the function that contains `offset` or shares its line, or null.
const Op *findFunctionAt(const Document &document, Offset offset);
/// Returns the first `limit` functions that have a body, in text order.
std::vector<const Op *> collectFunctions(const Document &document,
                                         size_t limit = SIZE_MAX);
/// Returns the first function called `name`, preferring one with a body, or
/// null.
const Op *findFunction(const Document &document, llvm::StringRef name);
/// Returns the symbol name of `function`, without `@` or quotes.
std::string getFunctionName(const Document &document, const Op &function);

} // namespace mlird::syntax
