// Fix.cpp - Implements `mlird fix`, which lists actions, or applies one and
// outputs the new text.
//
// Nothing is printed or written if the request is rejected.

#include "compiler/support/Registry.h"
#include "lsp/cli/ErrorReporting.h"
#include "lsp/cli/FileIO.h"
#include "lsp/cli/Session.h"
#include "lsp/cli/Subcommand.h"
#include "lsp/features/ActionSelection.h"
#include "lsp/features/ActionSession.h"
#include "lsp/ipc/Actions.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/syntax/TextBuffer.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

namespace mlird::cli {
namespace {

namespace cl = llvm::cl;
using llvm::StringRef;

/// Returns the offset of `argument`, a LINE[:COL], in `text`. Columns count
/// bytes from 1, as in the output of `mlird check`.
std::optional<Offset> parsePosition(const syntax::TextBuffer &text,
                                    StringRef argument) {
  auto [lineDigits, columnDigits] = argument.split(':');
  uint32_t line = 0, column = 1;
  if (!llvm::to_integer(lineDigits, line, 10) ||
      (argument.contains(':') && !llvm::to_integer(columnDigits, column, 10)) ||
      line == 0 || column == 0 || line > text.getLineCount())
    return std::nullopt;
  Span span = text.getLineSpan(line - 1);
  span.begin = std::max(span.begin, text.getBomSize());
  return span.begin + std::min(column - 1, span.size());
}

std::optional<Span> parseRange(const syntax::TextBuffer &text,
                               StringRef argument) {
  auto [from, to] = argument.split('-');
  std::optional<Offset> begin = parsePosition(text, from), end = begin;
  if (argument.contains('-'))
    end = parsePosition(text, to);
  if (!begin || !end)
    return std::nullopt;
  if (argument.contains('-') && !to.contains(':'))
    end = text.getLineSpan(text.getLineNumber(*end)).end;
  return *begin <= *end ? std::optional(Span{*begin, *end}) : std::nullopt;
}

std::string formatLocation(const Input &input, const syntax::TextBuffer &text,
                           Offset offset) {
  uint32_t line = text.getLineNumber(offset);
  Offset begin = std::max(text.getLineSpan(line).begin, text.getBomSize());
  return llvm::formatv("{0}:{1}:{2}: ", input.name, line + 1,
                       offset - begin + 1);
}

std::string applyEdits(StringRef text, llvm::ArrayRef<TextEdit> edits) {
  std::string edited;
  Offset copiedEnd = 0;
  for (const TextEdit &edit : edits) {
    edited += text.slice(copiedEnd, edit.span.begin);
    edited += edit.text;
    copiedEnd = edit.span.end;
  }
  return edited += text.drop_front(copiedEnd);
}

struct FixCommand final : Subcommand {
  FixCommand()
      : Subcommand("fix", "Apply an action, or list those that apply") {}

  cl::opt<std::string> file{cl::Positional, cl::Required, cl::sub(options),
                            cl::desc("<file>")};
  cl::opt<bool> list{
      "list", cl::sub(options),
      cl::desc(
          "List the applicable actions, and the reason for each illegal one")};
  cl::opt<std::string> action{
      "action", cl::sub(options), cl::value_desc("ID"),
      cl::desc("The action (default: the fixes of all hints)")};
  cl::opt<std::string> rangeOption{
      "at", cl::sub(options), cl::value_desc("LINE:COL[-LINE:COL]"),
      cl::desc("The op or range of ops to transform (default: every op where "
               "the action is legal)")};
  cl::opt<uint64_t> factor{"factor", cl::sub(options), cl::value_desc("N"),
                           cl::desc("The unroll factor or tile size")};
  cl::opt<bool> write{"write", cl::sub(options),
                      cl::desc("Replace the file instead of printing it")};

  ExitStatus runCommand(Session &session) const override {
    if (list && (write || factor.getNumOccurrences()))
      return reportError(ExitStatus::UsageError,
                         "--list cannot be combined with --write or --factor");
    if (!list && action.empty() &&
        (!rangeOption.empty() || factor.getNumOccurrences()))
      return reportError(
          ExitStatus::UsageError,
          "--at and --factor require --action; --list shows the action IDs");
    llvm::Expected<Input> input = session.readInput(file);
    if (!input)
      return reportError(input.takeError());
    if (write && (input->path.empty() || input->isBytecode))
      return reportError(
          ExitStatus::UsageError,
          "--write requires a text file, not bytecode or standard input");

    syntax::Document document(input->text);
    std::optional<ipc::OpSelection> selection;
    if (rangeOption.getNumOccurrences()) {
      std::optional<Span> range = parseRange(document.getText(), rangeOption);
      if (!range)
        return reportError(
            ExitStatus::UsageError,
            "--at " + rangeOption +
                " is not a valid LINE:COL or LINE:COL-LINE:COL in " +
                input->name);
      selection = features::findOpSelection(document, *range);
      if (!selection)
        return reportError(ExitStatus::Failed, "there is no op at " +
                                                   input->name + ":" +
                                                   rangeOption);
    }
    return list ? listActions(session, *input, document, selection)
                : applyAction(session, *input, document, selection);
  }

  ExitStatus listActions(Session &session, const Input &input,
                         const syntax::Document &document,
                         std::optional<ipc::OpSelection> selection) const {
    ipc::ListActionsQuery query;
    if (selection)
      query.selections.push_back(*selection);
    else
      for (const syntax::Chunk *chunk : document.getChunks())
        syntax::walk(chunk->getBody(), [&](const syntax::Op &op) {
          query.selections.push_back({op.getSpan().begin});
          return true;
        });
    CheckedInput checked = session.checkInput(input);
    auto listed = checked.sendQuery(query);
    if (!listed)
      return reportError(ExitStatus::Failed, listed.error().message);
    for (const ipc::ListedAction &entry : listed->actions) {
      if (!action.empty() && entry.id != action)
        continue;
      llvm::outs() << formatLocation(input, document.getText(),
                                     entry.selection.first)
                   << entry.id;
      if (entry.factor)
        llvm::outs() << " --factor " << *entry.factor;
      llvm::outs() << ": "
                   << (entry.failureReason.empty()
                           ? entry.title
                           : "refused: " + entry.failureReason)
                   << '\n';
    }
    if (!hasErrors(checked.waitForDiagnostics()))
      return ExitStatus::Success;
    llvm::outs().flush();
    return reportError(ExitStatus::Failed,
                       input.name +
                           " has errors, and no action applies in the "
                           "functions that contain them; see `mlird check`");
  }

  ExitStatus applyAction(Session &session, const Input &input,
                         const syntax::Document &document,
                         std::optional<ipc::OpSelection> selection) const {
    features::ActionRequest request{action.empty() ? ipc::fixAllId.str()
                                                   : action.getValue()};
    if (factor.getNumOccurrences())
      request.factor = factor;
    features::ActionSession run =
        selection
            ? features::ActionSession::createForSelection(document, request,
                                                          *selection)
            : features::ActionSession::createForDocument(document, request);
    while (!run.isDone()) {
      if (auto result = session.runTask(input.project, run.createRequest()))
        run.handleResult(std::move(*result));
      else
        run.handleFailure(result.error().message);
    }
    features::ActionResult result;
    if (llvm::Error error = run.takeResult().moveInto(result))
      return reportError(ExitStatus::UsageError, toString(std::move(error)));

    bool isRejected = result.edits.empty() && !result.failures.empty();
    llvm::sort(result.failures,
               [](auto &a, auto &b) { return a.offset < b.offset; });
    std::string messages;
    for (const ipc::LegalityFailure &failure : result.failures)
      messages += formatLocation(input, document.getText(), failure.offset) +
                  (isRejected ? "error: " : "note: ") + request.action +
                  " refused: " + failure.reason + "\n";
    llvm::errs() << messages;
    if (isRejected)
      return ExitStatus::Failed;
    if (write && result.edits.empty())
      return ExitStatus::Success;
    if (llvm::Error error =
            writeFile(write ? file.getValue() : "-",
                      applyEdits(input.text, result.edits), input.text))
      return reportError(std::move(error));
    return ExitStatus::Success;
  }
};
MLIRD_REGISTER(Subcommand, FixCommand);

} // namespace
} // namespace mlird::cli
