#include "compiler/pipeline/PassRegistryInfo.h"

#include "mlir/Pass/PassRegistry.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"

#include <algorithm>
#include <mutex>
#include <sys/mman.h>
#include <unistd.h>

using namespace mlir;

namespace mlird {
namespace {

/// Returns the pass list option. The registry has no iterator, but this
/// option's help prints every entry.
const llvm::cl::Option &getPassListOption() {
  // mlird-opt has already registered the option, and it cannot be registered
  // twice.
  if (llvm::cl::Option *option =
          llvm::cl::getRegisteredOptions().lookup("canonicalize"))
    return *option;
  static mlir::PassPipelineCLParser parser("mlird-stages", "");
  return *llvm::cl::getRegisteredOptions().lookup("mlird-stages");
}

} // namespace

std::vector<compat::PassRegistryEntryInfo> listRegisteredPasses() {
  constexpr size_t width = 200;
  return compat::parsePassHelp(
      captureOutput([] { getPassListOption().printOptionInfo(width); }));
}

std::vector<std::string>
getPassNames(ArrayRef<compat::PassRegistryEntryInfo> passes) {
  std::vector<std::string> names;
  for (const compat::PassRegistryEntryInfo &pass : passes)
    names.push_back(pass.name);
  return names;
}

std::string captureOutput(function_ref<void()> action) {
  static std::recursive_mutex mutex;
  std::lock_guard lock(mutex);
  llvm::outs().flush();
  int memory = memfd_create("output", MFD_CLOEXEC);
  int out = dup(STDOUT_FILENO), err = dup(STDERR_FILENO);
  dup2(memory, STDOUT_FILENO);
  dup2(memory, STDERR_FILENO);
  action();
  llvm::outs().flush();
  dup2(out, STDOUT_FILENO);
  dup2(err, STDERR_FILENO);
  std::string text(std::max<off_t>(0, lseek(memory, 0, SEEK_END)), '\0');
  text.resize(std::max<ssize_t>(0, pread(memory, text.data(), text.size(), 0)));
  for (int descriptor : {memory, out, err})
    close(descriptor);
  return text;
}

} // namespace mlird
