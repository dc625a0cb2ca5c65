// DirectiveLints.h - Lints the RUN and CHECK lines of a test.
//
// Nothing is reported where a project's lit configuration, or a tool built with
// other passes, could make the line valid.

#pragma once

#include "lsp/lit/CommentIndex.h"
#include "lsp/lit/RunLines.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/TextBuffer.h"

#include <functional>
#include <string>
#include <vector>

namespace mlird::lit {

/// Callbacks that look up the passes and pipelines of a tool.
struct PassNameLookup {
  std::function<bool(const Command &)> matchesTool;
  std::function<bool(llvm::StringRef)> hasPass;
  /// Returns all pass names. May be slow.
  std::function<llvm::ArrayRef<std::string>()> listPasses;
};

/// Returns diagnostics for misspelled FileCheck directives and unbound
/// variables.
std::vector<Diagnostic>
lintFileCheckDirectives(const syntax::TextBuffer &text,
                        const CommentIndex &comments,
                        llvm::ArrayRef<RunLine> runLines);

/// Returns diagnostics for misspelled pass names in `runLines`.
std::vector<Diagnostic> lintPassNames(const syntax::TextBuffer &text,
                                      llvm::ArrayRef<RunLine> runLines,
                                      const PassNameLookup &passLookup);

} // namespace mlird::lit
