// RepairBuilder.h - Collects candidate repairs of an error, and creates their
// text edits.
//
// A generator may propose wrong candidates: each is checked by reparsing before
// it is offered.

#pragma once

#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/syntax/TextBuffer.h"
#include "lsp/worker/handlers/ImpliedTypes.h"
#include "lsp/worker/incremental/IncrementalDocument.h"

#include <optional>
#include <string>
#include <vector>

namespace mlird::repair {

enum class Signedness : bool { Signed, Unsigned };

/// Operands of the required types, and the casts that define some of them.
struct OperandList {
  std::vector<std::string> names;
  /// The text of each cast op.
  std::vector<std::string> casts;
  /// The names of the cast ops, for a title.
  std::vector<std::string> castOpNames;
};

class RepairBuilder {
public:
  RepairBuilder(incremental::IncrementalDocument &document,
                llvm::StringRef source, const syntax::Op &op, Offset offset)
      : document(document), text(document.getSyntax().getText()), op(op),
        errorOffset(offset), printer(document, op.getSpan().begin),
        source(source) {}

  /// Adds a candidate, unless `edits` overlap, change nothing, or have the same
  /// result as an earlier candidate.
  void addCandidate(std::string title, std::vector<TextEdit> edits,
                    bool isGuess = true);

  /// Returns `base` with a suffix that makes it unique in the text and among
  /// `definitions`.
  std::string createValueName(const std::string &base,
                              llvm::ArrayRef<std::string> definitions) const;
  /// Returns the spans in the header of `owner` that denote `type`.
  std::vector<Span> findTypeSpans(const syntax::Op &owner, mlir::Type type);

  /// Returns the separator of ops at the level of `sibling`: a line ending and
  /// its indentation, or a space if it does not begin its line.
  std::string getOpSeparator(const syntax::Op &sibling) const;
  TextEdit createInsertionBefore(const syntax::Op &next,
                                 llvm::ArrayRef<std::string> ops) const;
  TextEdit createInsertionAfter(const syntax::Op &previous,
                                const std::string &newOp) const;
  /// Appends the edit that makes `owner` name `count` results to `edits`.
  void resizeResults(const syntax::Op &owner, size_t count,
                     std::vector<TextEdit> &edits) const;

  /// Appends `value`, cast to `type`, to `list`. Returns false if there is no
  /// such cast.
  bool appendCast(const worker::TypedValue &value, mlir::Type type,
                  Signedness signedness, OperandList &list);
  /// Returns operands of `types` for `user`. If `values` has the right length,
  /// casts them; otherwise drops some, or adds the nearest visible values.
  std::optional<OperandList>
  adaptOperands(const syntax::Op &user,
                llvm::ArrayRef<worker::TypedValue> values,
                llvm::ArrayRef<mlir::Type> types, Signedness signedness);

  incremental::IncrementalDocument &document;
  const syntax::TextBuffer &text;
  /// The innermost op that contains the error.
  const syntax::Op &op;
  const Offset errorOffset;
  worker::AliasTypePrinter printer;
  std::vector<Fix> candidates;

private:
  llvm::StringRef source;
};

/// Returns " with 'a' and 'b'" for the casts of `list`, or an empty string.
std::string describeCasts(const OperandList &list);

// Defined in TypeRepairs.cpp.
void proposeTypeRepairs(RepairBuilder &builder);
// Defined in OpRepairs.cpp.
void proposeOpRepairs(RepairBuilder &builder);
// Defined in TerminatorRepairs.cpp.
void proposeTerminatorRepairs(RepairBuilder &builder);
// Defined in CallRepairs.cpp.
void proposeCallRepairs(RepairBuilder &builder);

} // namespace mlird::repair
