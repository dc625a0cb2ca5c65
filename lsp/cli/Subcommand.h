// Subcommand.h - The base class of `mlird` subcommands.
//
// A subcommand is one file in this directory. It declares its options as
// members with `llvm::cl::sub(options)`, overrides `runCommand`, and registers
// itself with `MLIRD_REGISTER(Subcommand, Name)`. Format.cpp is an example.

#pragma once

#include "compiler/support/Registry.h"
#include "lsp/cli/ErrorReporting.h"
#include "lsp/cli/FileIO.h"
#include "lsp/cli/Session.h"

#include "llvm/Support/CommandLine.h"

namespace mlird::cli {

class Subcommand {
public:
  Subcommand(llvm::StringRef name, llvm::StringRef description)
      : options(name, description) {}
  virtual ~Subcommand() = default;
  virtual ExitStatus runCommand(Session &session) const = 0;

  llvm::cl::SubCommand options;
};

} // namespace mlird::cli
