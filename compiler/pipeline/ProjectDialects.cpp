#include "compiler/pipeline/ProjectDialects.h"

#include "compiler/pipeline/PassRegistryInfo.h"
#include "compiler/pipeline/Registration.h"
#include "compiler/support/ir/SourceLocations.h"

#include "mlir/Dialect/IRDL/IRDLLoading.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

#include <csignal>
#include <cstring>
#include <dlfcn.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>

using namespace mlir;
using llvm::createStringError;
using llvm::Error;

namespace mlird {
namespace {

/// Runs `load` in a forked process, and returns its error or its crash as an
/// error.
Error runInChildProcess(function_ref<Error()> load) {
  constexpr unsigned cpuSeconds = 3;
  int status = 0;
  std::string printed = captureOutput([&] {
    pid_t child = fork();
    if (child != 0) {
      waitpid(child, &status, 0);
      return;
    }
    for (int crash : {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP})
      signal(crash, SIG_DFL);
    const itimerval limit{{}, {cpuSeconds, 0}};
    setitimer(ITIMER_PROF, &limit, nullptr);
    Error error = load();
    bool hasFailed = bool(error);
    llvm::errs() << '\n' << toString(std::move(error));
    _exit(hasFailed);
  });
  if (status == 0)
    return Error::success();
  StringRef lastLine = StringRef(printed).trim();
  lastLine = lastLine.substr(lastLine.rfind('\n') + 1);
  if (WIFEXITED(status))
    return createStringError(lastLine);
  return createStringError("loading it crashed (" +
                           Twine(strsignal(WTERMSIG(status))) + ")" +
                           (lastLine.empty() ? "" : ": ") + lastLine);
}

/// Returns an error if the plugin at `path` links another major version of MLIR
/// or LLVM, because two versions in one process corrupt each other.
Error checkLinkedVersions(const std::string &path) {
  auto bytes = llvm::MemoryBuffer::getFile(path);
  if (!bytes)
    return llvm::errorCodeToError(bytes.getError());
  for (StringRef library : {"libMLIR.so.", "libLLVM.so."}) {
    StringRef version = (*bytes)->getBuffer().split(library).second;
    unsigned major = LLVM_VERSION_MAJOR;
    if (!version.consumeInteger(10, major) && major != LLVM_VERSION_MAJOR)
      return createStringError("it was built for MLIR " + Twine(major));
  }
  return Error::success();
}

Error loadPlugin(const std::string &path, DialectRegistry &registry) {
  // LLVM binds symbols lazily, so a missing symbol would terminate the process
  // later.
  void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (!library)
    return createStringError(dlerror());
  bool hasDialects = dlsym(library, "mlirGetDialectPluginInfo");
  bool hasPasses = dlsym(library, "mlirGetPassPluginInfo");
  if (!hasDialects && !hasPasses)
    return createStringError("it defines neither mlirGetDialectPluginInfo nor "
                             "mlirGetPassPluginInfo");
  if (hasDialects) {
    llvm::Expected<DialectPlugin> plugin = DialectPlugin::load(path);
    if (!plugin)
      return plugin.takeError();
    plugin->registerDialectRegistryCallbacks(registry);
  }
  if (hasPasses) {
    llvm::Expected<PassPlugin> plugin = PassPlugin::load(path);
    if (!plugin)
      return plugin.takeError();
    plugin->registerPassRegistryCallbacks();
  }
  return Error::success();
}

Error loadIrdl(StringRef text, MLIRContext &context) {
  std::string reason;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (!reason.empty())
      return;
    if (FileLineColRange location = getSourceRange(diagnostic.getLocation()))
      reason = "line " + std::to_string(location.getStartLine()) + ": ";
    reason += diagnostic.str();
  });
  text.consume_front("\xEF\xBB\xBF");
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(text, &context);
  if (!module)
    return createStringError(reason);
  for (Operation &op : *module->getBody())
    if (op.getName().getStringRef() == "irdl.dialect")
      if (StringRef name = SymbolTable::getSymbolName(&op);
          context.getOrLoadDialect(name))
        return createStringError("there is already a dialect '" + name + "'");
  return failed(irdl::loadDialects(*module)) ? createStringError(reason)
                                             : Error::success();
}

} // namespace

ProjectDialects::ProjectDialects(ArrayRef<std::string> irdlFiles,
                                 ArrayRef<std::string> plugins) {
  registerDialects(registry);
  for (const std::string &path : plugins)
    if (Error error = addPlugin(path))
      loadErrors.push_back(
          "can't load the plugin " + path + ": " + toString(std::move(error)) +
          ". A plugin must be built for MLIR " LLVM_VERSION_STRING
          "; for another version, set 'opt' in mlird.json");
  for (const std::string &path : irdlFiles)
    if (Error error = addIrdl(path))
      loadErrors.push_back("can't load the IRDL file " + path + ": " +
                           toString(std::move(error)));
}

Error ProjectDialects::addPlugin(const std::string &path) {
  static llvm::StringMap<llvm::sys::TimePoint<>> modificationTimes;
  llvm::sys::fs::file_status status;
  if (std::error_code error = llvm::sys::fs::status(path, status))
    return llvm::errorCodeToError(error);
  if (auto loaded = modificationTimes.find(path);
      loaded != modificationTimes.end() &&
      loaded->second != status.getLastModificationTime()) {
    hasStalePlugin = true;
    return createStringError("it has changed since it was loaded");
  }
  if (Error error = checkLinkedVersions(path))
    return error;
  registerPasses();
  if (Error error = runInChildProcess([&] {
        DialectRegistry pluginRegistry;
        Error loading = loadPlugin(path, pluginRegistry);
        std::unique_ptr<MLIRContext> context = createContext();
        context->appendDialectRegistry(pluginRegistry);
        for (StringRef dialect : pluginRegistry.getDialectNames())
          context->getOrLoadDialect(dialect);
        return loading;
      }))
    return error;
  modificationTimes[path] = status.getLastModificationTime();
  return loadPlugin(path, registry);
}

Error ProjectDialects::addIrdl(const std::string &path) {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return llvm::errorCodeToError(file.getError());
  StringRef text = (*file)->getBuffer();
  if (Error error =
          runInChildProcess([&] { return loadIrdl(text, *createContext()); }))
    return error;
  irdlTexts.push_back(text.str());
  return Error::success();
}

std::unique_ptr<MLIRContext> ProjectDialects::createContext() const {
  auto context =
      std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  for (const std::string &text : irdlTexts)
    cantFail(loadIrdl(text, *context));
  return context;
}

} // namespace mlird
