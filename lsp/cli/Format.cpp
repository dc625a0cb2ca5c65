// Format.cpp - Implements `mlird format`, which indents files by their
// structure.

#include "lsp/features/Format.h"
#include "compiler/support/Registry.h"
#include "lsp/cli/ErrorReporting.h"
#include "lsp/cli/FileIO.h"
#include "lsp/cli/Session.h"
#include "lsp/cli/Subcommand.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/TextBuffer.h"

#include <algorithm>
#include <string>
#include <vector>

namespace mlird::cli {
namespace {

namespace cl = llvm::cl;

struct FormatCommand final : Subcommand {
  FormatCommand() : Subcommand("format", "Indent files by their structure") {}

  cl::list<std::string> paths{cl::Positional, cl::OneOrMore, cl::sub(options),
                              cl::desc("<files or directories>")};
  cl::opt<bool> check{
      "check", cl::sub(options),
      cl::desc("List the files that would change, and fail if there are any")};
  cl::opt<bool> write{"write", cl::sub(options),
                      cl::desc("Change the files instead of printing them")};

  ExitStatus runCommand(Session &session) const override {
    auto files = findFiles(std::vector(paths.begin(), paths.end()));
    if (!files)
      return reportError(files.takeError());
    if (files->empty())
      return reportError(ExitStatus::UsageError, "found no .mlir file");
    ExitStatus status = ExitStatus::Success;
    for (const std::string &path : *files)
      status = std::max(status, formatFile(session, path));
    return status;
  }

  ExitStatus formatFile(Session &session, const std::string &path) const {
    llvm::Expected<Input> input = session.readInput(path);
    if (!input)
      return reportError(input.takeError());
    if (input->isBytecode)
      return reportError(ExitStatus::Failed,
                         "'" + input->name +
                             "' is bytecode, which cannot be formatted");
    syntax::Document document(input->text);
    const syntax::TextBuffer &text = document.getText();
    std::vector<TextEdit> edits = features::formatDocument(
        document, {0, text.size()}, features::detectIndentUnit(document));

    bool failsCheck = check && !edits.empty();
    if (failsCheck)
      llvm::outs() << input->name << ":"
                   << text.getLineNumber(edits[0].span.begin) + 1
                   << ": not formatted\n";
    std::string target = write ? path : "-";
    if (target == "-" ? !check : !edits.empty())
      if (llvm::Error error = writeFile(
              target, text.copyText({0, text.size()}, edits), input->text))
        return reportError(std::move(error));
    return failsCheck ? ExitStatus::Failed : ExitStatus::Success;
  }
};
MLIRD_REGISTER(Subcommand, FormatCommand);

} // namespace
} // namespace mlird::cli
