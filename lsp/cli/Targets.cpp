// Targets.cpp - `mlird targets`: lists the values of `mlird preview --target`.

#include "compiler/support/Registry.h"
#include "lsp/cli/ErrorReporting.h"
#include "lsp/cli/Session.h"
#include "lsp/cli/Subcommand.h"
#include "lsp/ipc/ListTargets.h"

#include "llvm/Support/FormatVariadic.h"

namespace mlird::cli {
namespace {

struct TargetsCommand final : Subcommand {
  TargetsCommand() : Subcommand("targets", "List the preview targets") {}

  ExitStatus runCommand(Session &session) const override {
    auto targets = session.runTask({}, ipc::ListTargetsRequest());
    if (!targets)
      return reportError(ExitStatus::Failed, targets.error().message);
    for (const ipc::TargetDescriptor &target : *targets)
      llvm::outs() << llvm::formatv("{0,-14} {1}\n", target.name, target.label);
    return ExitStatus::Success;
  }
};
MLIRD_REGISTER(Subcommand, TargetsCommand);

} // namespace
} // namespace mlird::cli
