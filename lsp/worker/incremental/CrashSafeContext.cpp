#include "lsp/worker/incremental/CrashSafeContext.h"

#include "compiler/config/TypoCorrection.h"
#include "lsp/worker/incremental/ContextLock.h"
#include "lsp/worker/incremental/PlaceholderDialect.h"

#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/PrettyStackTrace.h"

#include <csignal>
#include <mutex>

using namespace mlir;

namespace mlird::incremental {
namespace {

/// An alternate signal stack, so that a thread's crash handler runs even after
/// a stack overflow.
struct SignalStack {
  SignalStack() {
    static std::once_flag once;
    std::call_once(once, [] {
      llvm::CrashRecoveryContext::Enable();
      for (int signal : {SIGSEGV, SIGBUS}) {
        struct sigaction action;
        sigaction(signal, nullptr, &action);
        action.sa_flags |= SA_ONSTACK;
        sigaction(signal, &action, nullptr);
      }
    });
    stack_t stack{.ss_sp = memory.data(), .ss_size = memory.size()};
    sigaltstack(&stack, &previous);
  }
  ~SignalStack() { sigaltstack(&previous, nullptr); }

  std::vector<char> memory = std::vector<char>(1 << 16);
  stack_t previous;
};

/// The diagnostics that MLIR has emitted on this thread.
thread_local std::vector<CapturedDiagnostic> capturedDiagnostics;

std::unique_ptr<MLIRContext>
configureContext(std::unique_ptr<MLIRContext> context) {
  context->disableMultithreading();
  context->allowUnregisteredDialects();
  context->printOpOnDiagnostic(false);
  loadPlaceholderDialect(*context);
  return context;
}

CapturedDiagnostic copyDiagnostic(mlir::Diagnostic &diagnostic) {
  CapturedDiagnostic message{diagnostic.getSeverity(), diagnostic.getLocation(),
                             diagnostic.str()};
  for (mlir::Diagnostic &note : diagnostic.getNotes())
    message.notes.emplace_back(note.getLocation(), note.str());
  for (const DiagnosticArgument &argument : diagnostic.getArguments())
    if (argument.getKind() == DiagnosticArgument::DiagnosticArgumentKind::Type)
      message.types.push_back(argument.getAsType());
  return message;
}

} // namespace

CrashSafeContext::CrashSafeContext(std::unique_ptr<MLIRContext> newContext)
    : context(configureContext(std::move(newContext))),
      placeholderOperationName(placeholderOpName, context.get()),
      placeholderValueOperationName(placeholderValueOpName, context.get()),
      unknownValueType(getUnknownType(*context)) {
  context->getDiagEngine().registerHandler([](mlir::Diagnostic &diagnostic) {
    capturedDiagnostics.push_back(copyDiagnostic(diagnostic));
  });
}

std::vector<CapturedDiagnostic>
CrashSafeContext::captureDiagnostics(function_ref<void()> callback) {
  capturedDiagnostics.clear();
  callback();
  return std::move(capturedDiagnostics);
}

GuardedCallResult CrashSafeContext::runGuarded(function_ref<void()> callback) {
  static thread_local const SignalStack signalStack;
  GuardedCallResult result;
  result.diagnostics = captureDiagnostics([&] {
    const void *trace = llvm::SavePrettyStackState();
    result.crashed = !llvm::CrashRecoveryContext().RunSafely(callback);
    llvm::RestorePrettyStackState(trace);
  });
  return result;
}

bool CrashSafeContext::hasDialect(StringRef name) {
  auto [entry, isNew] = dialects.try_emplace(name);
  if (isNew)
    entry->second = context->getLoadedDialect(name) ||
                    context->getDialectRegistry().getDialectAllocator(name);
  return entry->second;
}

void CrashSafeContext::loadDialect(StringRef dialect) {
  if (!context->getLoadedDialect(dialect) && hasDialect(dialect))
    runExclusive([&] { context->getOrLoadDialect(dialect); });
}

StringRef CrashSafeContext::getMissingDialect(StringRef name) {
  auto [dialect, rest] = name.split('.');
  if (!hasDialect(dialect))
    return dialect;
  // Projects add their own ops to this dialect.
  if (dialect != "transform")
    return {};
  loadDialect(dialect);
  if (RegisteredOperationName::lookup(name, context.get()) ||
      llvm::any_of(context->getRegisteredOperations(), [&](auto known) {
        return computeEditDistance(name, known.getStringRef(), 2) <= 2 ||
               known.getStringRef().starts_with(name);
      }))
    return {};
  return name.take_front(name.find_first_of("._", dialect.size() + 1));
}

/// Returns whether `name` is a dialect of another project, such as CIRCT, IREE
/// or JAX, whose edit distance from one of MLIR's is 1.
static bool isDownstreamDialect(StringRef name) {
  return llvm::is_contained({"arc", "cpu", "emit", "gpux", "ipu", "npu", "om",
                             "tf", "tpu", "vpu", "xpu"},
                            name);
}

StringRef CrashSafeContext::findDialectTypoCorrection(StringRef name) {
  auto [entry, isNew] = typoCorrections.try_emplace(name);
  if (!isNew)
    return entry->second;
  auto [typed, rest] = name.split('.');
  if (isDownstreamDialect(typed))
    return {};
  for (StringRef dialect : context->getAvailableDialects()) {
    if (computeEditDistance(typed, dialect, 1) != 1)
      continue;
    loadDialect(dialect);
    if (auto known = RegisteredOperationName::lookup(
            (dialect + "." + rest).str(), context.get()))
      return entry->second = known->getStringRef();
  }
  return {};
}

} // namespace mlird::incremental
