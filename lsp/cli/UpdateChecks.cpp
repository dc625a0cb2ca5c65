// UpdateChecks.cpp - Implements `mlird update-checks`, which regenerates the
// CHECK lines of a test from the output of its RUN lines.

#include "compiler/support/Registry.h"
#include "lsp/cli/ErrorReporting.h"
#include "lsp/cli/FileIO.h"
#include "lsp/cli/Session.h"
#include "lsp/cli/Subcommand.h"
#include "lsp/cli/TemporaryCopy.h"
#include "lsp/ipc/ShellRequest.h"
#include "lsp/lit/CommentIndex.h"
#include "lsp/lit/FileCheck.h"
#include "lsp/lit/RunLines.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/TextBuffer.h"
#include "lsp/tools/CheckUpdate.h"
#include "lsp/tools/LocalNames.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <string>
#include <utility>
#include <vector>

using namespace llvm;

namespace mlird::cli {
namespace {

/// A bash function that replaces FileCheck. Its Nth call saves the arguments
/// and the input as N.arguments and N.input in `$capture_directory`.
constexpr StringLiteral captureFunction = R"(
capture_filecheck_input() {
  local index=0 input=- previous= argument
  while [[ -e $capture_directory/$index.arguments ]]; do index=$((index + 1)); done
  printf '%s\0' "$@" > "$capture_directory/$index.arguments"
  for argument; do
    case $previous in -input-file | --input-file) input=$argument ;; esac
    case $argument in -input-file=* | --input-file=*) input=${argument#*=} ;; esac
    previous=$argument
  done
  cat -- "$input" > "$capture_directory/$index.input"
}
)";

/// Returns a script that redirects each FileCheck command of `runLines`, such
/// as `FileCheck-22`, to `captureFunction`.
std::string buildCapturePrelude(ArrayRef<lit::RunLine> runLines,
                                StringRef directory) {
  std::string script =
      "capture_directory=" + quoteShellWord(directory) + captureFunction.str();
  for (const lit::RunLine &line : runLines) {
    SmallVector<StringRef> words;
    SplitString(line.script, words, " \t|;&<>");
    for (StringRef word : words)
      if (all_of(word,
                 [](char next) {
                   return isAlnum(next) || StringRef("_-./").contains(next);
                 }) &&
          lit::isFileCheck(lit::RunLine{{}, word.str()}.parseCommands()[0]))
        script += word.str() + "() { capture_filecheck_input \"$@\"; }\n";
  }
  return script;
}

/// Executes the RUN lines that pass a test to FileCheck.
class FileCheckRunner {
public:
  FileCheckRunner(Session &session, const Input &input,
                  const syntax::TextBuffer &text)
      : session(session), input(input), text(text), copy(input.path),
        runLines(lit::findRunLines(text, lit::CommentIndex(text))) {}

  /// Returns the input of each FileCheck command whose check file is the test.
  Expected<std::vector<tools::FileCheckInput>> captureInputs() {
    if (Error error = writeTest(input.text))
      return error;
    if (Error error = executeRunLines(
            buildCapturePrelude(runLines, copy.getDirectory()), ""))
      return error;
    std::vector<tools::FileCheckInput> inputs;
    for (size_t index = 0;; ++index) {
      std::string stem = copy.getDirectory() + "/" + utostr(index);
      if (!sys::fs::exists(stem + ".arguments"))
        break;
      Expected<std::string> arguments = readFile(stem + ".arguments");
      if (!arguments)
        return arguments.takeError();
      lit::Command command;
      for (StringRef argument : split(*arguments, '\0'))
        command.arguments.push_back(argument.str());
      if (!is_contained(command.arguments, copy.getPath()))
        continue;
      Expected<std::string> output = readFile(stem + ".input");
      if (!output)
        return output.takeError();
      inputs.push_back({lit::parseFileCheckInvocation(command).prefixes,
                        std::move(*output)});
    }
    if (inputs.empty())
      return createStringError("'" + input.name +
                               "' has no RUN line that runs 'FileCheck %s'");
    return inputs;
  }

  /// Returns an error unless the RUN lines pass on `updatedText`.
  Error verifyTest(StringRef updatedText) {
    if (Error error = writeTest(updatedText))
      return error;
    return executeRunLines("", " with the generated CHECK lines");
  }

  const std::string &getDirectory() const { return copy.getDirectory(); }

private:
  /// Writes the copy without a byte order mark, which MLIR's tools reject.
  Error writeTest(StringRef contents) {
    return copy.writeText(contents.drop_front(text.getBomSize()));
  }

  /// Executes each line after `prelude`. `circumstance` extends the message of
  /// a failure.
  Error executeRunLines(const std::string &prelude, StringRef circumstance) {
    lit::TestPaths paths{sys::path::parent_path(input.path).str(),
                         copy.getPath(), copy.getDirectory()};
    for (const auto &[index, line] : enumerate(runLines)) {
      if (none_of(line.parseCommands(), lit::isFileCheck))
        continue;
      auto result = session.runTask(
          input.project,
          ipc::ShellRequest{prelude + lit::buildScript(runLines, index, paths),
                            copy.getDirectory()});
      if (result && result->isSuccess)
        continue;
      std::string reason;
      if (result)
        reason = result->exitDescription + "\n" + result->errorOutput;
      else
        reason = result.error().isTimeout() ? "it timed out"
                                            : result.error().message;
      return createStringError(
          "the RUN line at " + input.name + ":" +
          Twine(text.getLineNumber(line.lines.front().begin) + 1) + " failed" +
          circumstance + ": " + StringRef(reason).rtrim());
    }
    return Error::success();
  }

  Session &session;
  const Input &input;
  const syntax::TextBuffer &text;
  TemporaryCopy copy;
  std::vector<lit::RunLine> runLines;
};

struct UpdateChecksCommand final : Subcommand {
  UpdateChecksCommand()
      : Subcommand("update-checks",
                   "Regenerate the CHECK lines of a test from its RUN lines") {}

  cl::opt<std::string> file{cl::Positional, cl::Required, cl::desc("FILE"),
                            cl::sub(options)};
  cl::opt<bool> write{"write", cl::sub(options),
                      cl::desc("Change the file instead of printing it")};

  ExitStatus runCommand(Session &session) const override {
    if (write && file == "-")
      return reportError(ExitStatus::UsageError,
                         "--write requires a file, not standard input");
    if (Error error = updateFile(session))
      return reportError(std::move(error));
    return ExitStatus::Success;
  }

  Error updateFile(Session &session) const {
    Expected<Input> input = session.readInput(file);
    if (!input)
      return input.takeError();
    if (Error denial = session.trust.checkSource(input->path))
      return createStringError("cannot execute the RUN lines of '" +
                               input->name + "', since " +
                               toString(std::move(denial)));
    syntax::Document document(input->text);
    if (Error error = tools::checkNestingDepth(document, input->name))
      return error;
    FileCheckRunner runner(session, *input, document.getText());
    auto inputs = runner.captureInputs();
    if (!inputs)
      return inputs.takeError();
    Expected<std::string> updatedText =
        tools::updateChecks(document, *inputs, runner.getDirectory());
    if (!updatedText)
      return updatedText.takeError();
    if (Error error = runner.verifyTest(*updatedText))
      return error;
    if (write && *updatedText == input->text)
      return Error::success();
    return writeFile(write ? StringRef(file) : "-", *updatedText, input->text);
  }
};
MLIRD_REGISTER(Subcommand, UpdateChecksCommand);

} // namespace
} // namespace mlird::cli
