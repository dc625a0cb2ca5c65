// SourceRewriter.h - Parses text to IR, tracks the changes of a transform, and
// regenerates the text.
//
// The output preserves the source's comments, names, syntax and layout. It is
// returned only if it parses back to the transformed IR, and that IR verifies.

#pragma once

#include "lsp/syntax/Span.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <optional>
#include <string>

namespace mlird::rewrite {

class SourceRewriter {
public:
  /// Parses and verifies `text`. Returns MLIR's first error message on failure.
  static llvm::Expected<SourceRewriter> parse(llvm::StringRef text,
                                              mlir::MLIRContext &context);
  SourceRewriter(SourceRewriter &&) noexcept;
  ~SourceRewriter();

  /// Returns a module that contains the parsed ops. Values carry their source
  /// SSA names.
  mlir::ModuleOp getModule();
  /// Returns the listener that must be notified of every change to
  /// `getModule()`.
  mlir::RewriterBase::Listener *getListener();
  /// Returns the op whose text starts at `offset`, or null. Valid only before
  /// the IR is modified.
  mlir::Operation *findOpAt(Offset offset);
  /// Returns the source span of the op that `location` originates from, if any.
  std::optional<Span> findSourceSpan(mlir::Location location) const;

  llvm::Expected<std::string> generateText();

private:
  struct State;
  explicit SourceRewriter(std::unique_ptr<State> state);
  std::unique_ptr<State> state;
};

} // namespace mlird::rewrite
