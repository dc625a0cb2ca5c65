// Main.cpp - The entry point of `mlird`: runs the language server or a
// subcommand.

#include "compiler/support/Registry.h"
#include "lsp/cli/ErrorReporting.h"
#include "lsp/cli/Session.h"
#include "lsp/cli/Subcommand.h"
#include "lsp/protocol/Framing.h"
#include "lsp/protocol/Server.h"
#include "lsp/supervisor/Log.h"

#include "llvm/Config/llvm-config.h"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <sys/resource.h>
#include <system_error>
#include <unistd.h>
#include <utility>

namespace cl = llvm::cl;

namespace mlird::cli {
namespace {

using protocol::InputStyle;
using supervisor::LogLevel;

cl::opt<bool> trust("trust", cl::sub(cl::SubCommand::getAll()),
                    cl::desc("Allow loading the plugins and running the tools "
                             "that the project specifies"));
cl::opt<LogLevel> logLevel(
    "log", cl::sub(cl::SubCommand::getAll()), cl::init(LogLevel::Error),
    cl::desc("The level of logging to standard error"),
    cl::values(clEnumValN(LogLevel::Error, "error", "Errors only (default)"),
               clEnumValN(LogLevel::Info, "info", "The method of each message"),
               clEnumValN(LogLevel::Verbose, "verbose",
                          "The full text of each message")));
cl::opt<bool> stdio("stdio",
                    cl::desc("Serve on standard input and output (default)"));
cl::opt<int> clientProcessId("clientProcessId", cl::Hidden);
cl::opt<bool> pretty("pretty", cl::desc("Indent the JSON output"));
cl::opt<InputStyle> inputStyle(
    "input-style", cl::init(InputStyle::Standard),
    cl::desc("The framing of input messages"),
    cl::values(clEnumValN(InputStyle::Standard, "standard",
                          "After a Content-Length header (default)"),
               clEnumValN(InputStyle::Delimited, "delimited",
                          "Between '// -----' lines, with '//' comments")));
cl::opt<bool> litTest("lit-test",
                      cl::desc("Short for --input-style=delimited --pretty "
                               "--log=verbose"));

/// Hides the options that LLVM registers, which have no effect in mlird.
void hideLibraryOptions() {
  for (llvm::StringRef name :
       {"color", "disable-auto-upgrade-debug-info", "help-list"})
    if (cl::Option *option = cl::getRegisteredOptions().lookup(name))
      option->setHiddenFlag(cl::ReallyHidden);
}

void prepareProcess() {
  // Report a closed pipe or an exceeded quota as an error instead of
  // terminating.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Restore SIGCHLD, which the parent may have ignored, to receive each
  // worker's exit status.
  std::signal(SIGCHLD, SIG_DFL);
  // JSON serialization recurses on nesting depth. The kernel reserves 128 MB
  // for stack growth.
  rlimit stack;
  getrlimit(RLIMIT_STACK, &stack);
  stack.rlim_cur =
      std::max(stack.rlim_cur, std::min<rlim_t>(stack.rlim_max, 120 << 20));
  setrlimit(RLIMIT_STACK, &stack);
}

ExitStatus runSubcommand(const Subcommand &subcommand) {
  for (llvm::raw_ostream *out : {&llvm::outs(), &llvm::errs()})
    out->enable_colors(out->has_colors() && !std::getenv("NO_COLOR"));
  Session session(trust);
  ExitStatus status = subcommand.runCommand(session);
  llvm::outs().flush();
  std::error_code error = llvm::outs().error();
  llvm::outs().clear_error();
  if (error && error != std::errc::broken_pipe)
    status = reportError(ExitStatus::UsageError,
                         "can't write to standard output: " + error.message());
  llvm::errs().clear_error();
  return status;
}

[[noreturn]] void runServer() {
  if (litTest) {
    inputStyle = InputStyle::Delimited;
    pretty = true;
    supervisor::logLevel = LogLevel::Verbose;
  }
  if (isatty(STDIN_FILENO))
    llvm::errs() << "mlird is waiting for an editor on standard input. For the "
                    "command line, see 'mlird --help'.\n";
  protocol::Server({{inputStyle, pretty}, trust}).runMainLoop();
}

} // namespace
} // namespace mlird::cli

int main(int argc, char **argv) {
  using namespace mlird;
  using namespace mlird::cli;
  prepareProcess();
  hideLibraryOptions();
  cl::SetVersionPrinter([](llvm::raw_ostream &out) {
    out << "mlird " MLIRD_VERSION " (MLIR " LLVM_VERSION_STRING ")\n";
  });
  // LLVM requires the subcommand to be the first argument.
  if (argc > 2 && argv[1] == llvm::StringRef("--trust"))
    std::swap(argv[1], argv[2]);
  if (!cl::ParseCommandLineOptions(
          argc, argv, "A language server and command line for MLIR\n",
          &llvm::errs()))
    return static_cast<int>(ExitStatus::UsageError);
  supervisor::logLevel = logLevel;

  for (const Subcommand *subcommand : Registry<Subcommand>::getAll())
    if (subcommand->options)
      return static_cast<int>(runSubcommand(*subcommand));
  runServer();
}
