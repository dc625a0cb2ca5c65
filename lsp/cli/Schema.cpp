// Schema.cpp - Implements `mlird schema`.

#include "compiler/config/Settings.h"
#include "compiler/support/Registry.h"
#include "lsp/cli/ErrorReporting.h"
#include "lsp/cli/Session.h"
#include "lsp/cli/Subcommand.h"

namespace mlird::cli {
namespace {

struct SchemaCommand final : Subcommand {
  SchemaCommand()
      : Subcommand("schema", "Print the JSON schema of mlird.json") {}

  ExitStatus runCommand(Session &) const override {
    llvm::outs() << printSettingsSchema();
    return ExitStatus::Success;
  }
};
MLIRD_REGISTER(Subcommand, SchemaCommand);

} // namespace
} // namespace mlird::cli
