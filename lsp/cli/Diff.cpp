// Diff.cpp - Implements `mlird diff`, which compares two files by structure.

#include "compiler/support/Registry.h"
#include "lsp/cli/ErrorReporting.h"
#include "lsp/cli/Session.h"
#include "lsp/cli/Subcommand.h"
#include "lsp/syntax/Document.h"
#include "lsp/tools/LocalNames.h"
#include "lsp/tools/StructuralDiff.h"

#include <string>
#include <utility>
#include <vector>

using namespace llvm;

namespace mlird::cli {
namespace {

struct DiffCommand final : Subcommand {
  DiffCommand() : Subcommand("diff", "Compare two files by structure") {}

  cl::opt<std::string> file{cl::Positional, cl::Required, cl::desc("FILE"),
                            cl::sub(options)};
  cl::opt<std::string> otherFile{cl::Positional, cl::Required,
                                 cl::desc("OTHER_FILE"), cl::sub(options)};

  ExitStatus runCommand(Session &session) const override {
    if (file == "-" && otherFile == "-")
      return reportError(ExitStatus::UsageError,
                         "only one of the files can be standard input");
    std::vector<syntax::Document> documents;
    std::vector<std::string> names;
    for (const std::string &path : {file.getValue(), otherFile.getValue()}) {
      // Exit status 1 means only that the files differ.
      Expected<Input> input = session.readInput(path);
      if (!input)
        return reportError(ExitStatus::UsageError,
                           describeError(input.takeError()).message);
      names.push_back(input->name);
      documents.emplace_back(std::move(input->text));
      if (Error error = tools::checkNestingDepth(documents.back(), input->name))
        return reportError(ExitStatus::UsageError, toString(std::move(error)));
    }
    std::string hunks = tools::formatStructuralDiff(documents[0], documents[1]);
    if (hunks.empty())
      return ExitStatus::Success;
    outs() << "--- " << names[0] << "\n+++ " << names[1] << '\n' << hunks;
    return ExitStatus::Failed;
  }
};
MLIRD_REGISTER(Subcommand, DiffCommand);

} // namespace
} // namespace mlird::cli
