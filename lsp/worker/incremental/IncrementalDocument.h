// IncrementalDocument.h - Keeps a document's IR synchronized with its text.
//
// Runs in the worker. Every query first processes the pending edits, and its
// result is valid until the next edit. After any edits and a full verification,
// the diagnostics are those of a newly opened document.

#pragma once

#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/worker/incremental/CrashSafeContext.h"

#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseSet.h"

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace mlird::incremental {

class CrashSafeContext;

using Deadline = std::chrono::steady_clock::time_point;

/// Lets documents with the same dialects share one context, on one thread.
struct SharedContext {
  std::shared_ptr<CrashSafeContext> context;
};

struct DocumentOptions {
  /// Creates a context with the project's dialects. May be called from any
  /// thread.
  std::function<std::unique_ptr<mlir::MLIRContext>()> createContext;
  std::shared_ptr<SharedContext> sharedContext =
      std::make_shared<SharedContext>();
  /// The codes of the disabled lints.
  std::vector<std::string> disabledCodes;
  /// Set after a worker crashed on this document. The text is then passed to
  /// MLIR in small steps, and this is called with each step's hash before the
  /// step runs.
  std::function<void(uint64_t)> reportStep;
  /// The hashes of steps that crashed a worker. Each gets an error instead of
  /// being retried.
  llvm::DenseSet<uint64_t> crashingSteps;

  bool isCrashIsolationEnabled() const {
    return reportStep || !crashingSteps.empty();
  }
};

class IncrementalDocument {
public:
  IncrementalDocument(std::string text, DocumentOptions options);
  ~IncrementalDocument();

  /// Updates only the text and syntax tree, so that consecutive edits are
  /// checked once.
  void applyEdit(Span span, llvm::StringRef replacement);
  /// Returns the syntax document. An edit may invalidate the reference, when
  /// the document moves to a new context.
  const syntax::Document &getSyntax() const;

  /// Returns the errors, unregistered dialects and lints in text order. At most
  /// `hintLimit` hints are included, since an editor receives the entire list
  /// after each edit.
  std::vector<Diagnostic> getDiagnostics(size_t hintLimit = 100);
  /// Verifies every op of the edited chunks, resuming where the previous call
  /// stopped. Returns true when all are verified, or false at `deadline`.
  bool continueFullVerification(Deadline deadline);
  /// Returns true if the chunk at `offset` uses an unregistered dialect, so
  /// that nearby errors may be suppressed.
  bool hasUnknownDialects(Offset offset);

  /// Returns the operation parsed from `op`, or null if MLIR could not parse
  /// it.
  mlir::Operation *findOperation(const syntax::Op &op);
  /// Returns the syntax node of `op`, or null for an implicit op.
  const syntax::Op *findSyntaxOp(mlir::Operation *op);
  /// Returns the value whose name is at `offset`, or null if its type is
  /// unknown.
  mlir::Value findValueAt(Offset offset);
  /// Returns the span of the name that defines `value`, or an empty span if it
  /// is unnamed.
  Span findDefinitionSpan(mlir::Value value);
  /// Returns the source SSA name of `value`, such as "%sum" or "%r#1".
  std::string getValueName(mlir::Value value);
  /// Returns true if the function that contains `op` has no error and no
  /// unparsed op, so that analyses may run on it.
  bool isFunctionValid(mlir::Operation *op);

  /// Returns the context of the chunk at `offset`.
  mlir::MLIRContext &getContextAt(Offset offset);
  /// Returns the value of the alias `name`, including its sigil, in the chunk
  /// at `offset`, or null.
  mlir::Attribute lookupAttributeAlias(Offset offset, llvm::StringRef name);
  mlir::Type lookupTypeAlias(Offset offset, llvm::StringRef name);
  /// Returns the keywords and punctuation that the op's parser accepts at
  /// `offset`.
  std::vector<std::string> collectExpectedTokens(Offset offset);

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace mlird::incremental
