// RunLines.h - Parses the RUN lines of a lit test, and the commands in them.

#pragma once

#include "lsp/lit/CommentIndex.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/TextBuffer.h"

#include <optional>
#include <string>
#include <vector>

namespace mlird::lit {

struct Command {
  /// The executable's file name, after any `not` and `env`, and without a
  /// version suffix such as `-22`.
  std::string tool;
  /// Unquoted, without redirections.
  std::vector<std::string> arguments;

  /// Returns true if the tool's passes are those of mlird's pass registry.
  bool isKnownOpt() const { return tool == "mlir-opt" || tool == "mlird-opt"; }
  /// Returns the values of all `-name=value` and `--name value` arguments.
  std::vector<llvm::StringRef> getFlagValues(llvm::StringRef name) const;
  bool hasFlag(llvm::StringRef flag) const;
  bool allowsUnregisteredDialects() const;
  /// Returns the pipeline text that an opt tool would run, or an empty string
  /// for another executable.
  std::string getPipelineText() const;
};

struct RunLine {
  /// The span from `RUN:` to the end of the line, for the first line and each
  /// continuation line.
  std::vector<Span> lines;
  /// The shell command, with the file's `DEFINE:` substitutions applied.
  std::string script;

  std::vector<Command> parseCommands() const;
};

std::vector<RunLine> findRunLines(const syntax::TextBuffer &text,
                                  const CommentIndex &comments);

std::vector<Command> collectCommands(llvm::ArrayRef<RunLine> lines);

struct TestPaths {
  /// The directory of the saved test, the path of a copy of the editor's text,
  /// and the directory for `%t`.
  std::string sourceDirectory, sourceCopy, temporaryDirectory;
};

/// Returns the shell script for `lines[index]`, with lit's substitutions
/// applied. If it uses `%t`, the earlier lines that use `%t` are prepended.
std::string buildScript(llvm::ArrayRef<RunLine> lines, size_t index,
                        const TestPaths &paths);

} // namespace mlird::lit
