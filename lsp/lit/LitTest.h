// LitTest.h - Interprets a document's diagnostics as its lit test would.
//
// The state is updated incrementally: RUN and CHECK lines are reparsed only
// when one of them changes.

#pragma once

#include "lsp/lit/CommentIndex.h"
#include "lsp/lit/DirectiveLints.h"
#include "lsp/lit/ExpectedDiagnostics.h"
#include "lsp/lit/RunConfiguration.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace mlird::lit {

/// Callbacks for the queries that require MLIR.
struct MLIRCallbacks {
  PassNameLookup passLookup;
  /// Returns true if the chunk at an offset uses an unregistered dialect.
  std::function<bool(Offset)> hasUnknownDialects;
  /// Returns the diagnostics that mlir-opt would report for `text`.
  std::function<std::vector<Diagnostic>(const std::string &text,
                                        bool allowsUnknownDialects)>
      parseAndVerify;
};

class LitTest {
public:
  /// Stores a reference to `document`, which must outlive this object.
  explicit LitTest(const syntax::Document &document)
      : document(document), comments(document.getText()) {}

  /// Updates the state after `replaced` was replaced by `insertedSize` bytes in
  /// the document.
  void applyEdit(Span replaced, Offset insertedSize);
  /// Removes the expected diagnostics from `diagnostics`, and adds those about
  /// the test's own directives.
  void adjustDiagnostics(std::vector<Diagnostic> &diagnostics,
                         const MLIRCallbacks &callbacks);
  /// Returns the text to check instead of the document, if the RUN lines split
  /// it differently; see `applySplitMarker`.
  std::optional<std::string> getResplitText(const PassNameLookup &passLookup);

private:
  void parseDirectives(const PassNameLookup &passLookup);
  std::vector<Diagnostic> getMlirOptDiagnostics(const syntax::Chunk &chunk,
                                                const MLIRCallbacks &callbacks);
  /// Matches `expectations` against `diagnostics`, both of which belong to
  /// `chunk`, and reports the unmatched expectations.
  void checkExpectations(const syntax::Chunk &chunk,
                         llvm::MutableArrayRef<ExpectedDiagnostic> expectations,
                         std::vector<Diagnostic> &diagnostics,
                         const MLIRCallbacks &callbacks);

  const syntax::Document &document;
  CommentIndex comments;
  /// Unset until the directives are parsed.
  std::optional<std::vector<Diagnostic>> directiveDiagnostics;
  RunConfiguration configuration;
  /// True if a RUN line may emit diagnostics other than those of the parser and
  /// verifier.
  bool runsPasses = false;
  /// True if a RUN line has `-verify-diagnostics`.
  bool verifiesDiagnostics = false;
  bool rejectsUnknownDialects = false;
  bool isSplit = false;
  /// Keyed by chunk version, with chunk-relative offsets.
  std::map<uint64_t, std::vector<Diagnostic>> mlirOptDiagnosticCache;
};

} // namespace mlird::lit
