// ParserInvocation.h - One invocation of MLIR's parser on the text of some
// units.

#pragma once

#include "compiler/support/ir/SourceLocations.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/worker/incremental/CrashSafeContext.h"
#include "lsp/worker/incremental/IncrementalChunk.h"
#include "lsp/worker/incremental/ParseBuffer.h"
#include "lsp/worker/incremental/ParseUnit.h"
#include "lsp/worker/incremental/PlaceholderDialect.h"

#include <optional>
#include <string>
#include <vector>

namespace mlir {
class AsmParserState;
} // namespace mlir

namespace mlird::incremental {

struct DefaultDialect {
  llvm::StringRef name;
  /// True if the enclosing op is unregistered, so that `name` is a guess.
  bool isInferred = false;
};
/// Returns the dialect that `op` belongs to if its name has no prefix.
DefaultDialect getDefaultDialectAt(IncrementalChunk &chunk,
                                   const syntax::Op &op);

/// Returns true if `op` uses the custom syntax of an unregistered dialect.
bool isUnregisteredCustomOp(IncrementalChunk &chunk, const syntax::Op &op);

/// Returns true if the target of `reference` is unknown, so that errors in its
/// user are suppressed.
bool isUnresolvedReference(IncrementalChunk &chunk,
                           const ExternalReference &reference);

class ParserInvocation {
public:
  explicit ParserInvocation(IncrementalChunk &chunk,
                            bool preserveHexLiterals = false);

  /// Parses the buffer as ops. On success, `consumeOps` receives a region with
  /// them in its first block, and returns whether they are as expected. The
  /// other blocks correspond to `labels`. Returns true if the ops were
  /// consumed.
  bool parseOps(llvm::function_ref<bool(mlir::Region &)> consumeOps);
  /// Parses the buffer as the top level of a file. Returns true on success.
  bool parseTopLevel(mlir::AsmParserState &state);
  /// Returns the tokens that may follow the buffer, which contains the start of
  /// an op.
  std::vector<std::string> collectExpectedTokens();

  /// Returns the text from `location` to the end of the buffer.
  llvm::StringRef getTextAt(mlir::Location location) const;
  /// Returns the unit in which a failed parse stopped, or null if MLIR did not
  /// report it.
  ParseUnit *findFailingUnit() const;
  /// Returns true if the parse failed because of an elided hex literal.
  bool needsHexLiterals() const;
  /// Returns the parse error of the single parsed unit, or nullopt if the cause
  /// may be an unregistered dialect or an error that is reported elsewhere.
  std::optional<Diagnostic> getError() const;

  /// Registers the units as users of the names in their text, and attaches the
  /// parser's warnings to them.
  void recordDependencies();

  ParseBufferBuilder builder;
  llvm::SmallVector<InternedName> labels;

private:
  std::string buildPreamble();
  llvm::StringRef getDefaultDialect() const;
  void runParser(std::string source,
                 llvm::function_ref<void(const llvm::SourceMgr &)> callback);
  void restoreLocations(const mlir::AsmParserState &state) const;
  const CapturedDiagnostic *findFirstError() const;
  Diagnostic convertMessage(CapturedDiagnostic message) const;

  IncrementalChunk &chunk;
  ParseRequest request;
  GuardedCallResult callResult;
  /// The first byte of the `ParseBuffer` text within MLIR's input.
  const char *bufferStart = nullptr;
};

/// Returns the keywords and punctuation that MLIR's parser accepts at `offset`.
std::vector<std::string> collectExpectedTokens(IncrementalChunk &chunk,
                                               Offset offset);

void recordUnknownDialect(IncrementalChunk &chunk, llvm::StringRef name,
                          UnitLocation unitLocation);
/// Records the dialect of the op `name` as unregistered, or adds a warning if
/// it appears misspelled.
void recordUnknownOp(IncrementalChunk &chunk, llvm::StringRef name,
                     UnitLocation unitLocation);

} // namespace mlird::incremental
