// TransformScriptLints.cpp - Warns about mistakes in a transform script that
// MLIR detects only when it runs the script, or never.

#include "compiler/analysis/Lint.h"
#include "compiler/config/TypoCorrection.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/SourceLocations.h"

#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/IR/Operation.h"

#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace mlird {
namespace {

/// Returns a message if `name` has the prefix of a dialect of `registry`, but
/// is not one of its ops.
std::optional<std::string>
diagnoseOpName(llvm::StringRef name, const mlir::DialectRegistry &registry) {
  llvm::StringRef prefix = name.split('.').first;
  mlir::DialectAllocatorFunctionRef allocate =
      registry.getDialectAllocator(prefix);
  // The ops of the transform dialect depend on its extensions.
  if (!allocate || prefix == "transform")
    return std::nullopt;
  // Lints may run concurrently, so they must not load a dialect into the
  // document's context. This one is never freed, since a plugin may own a
  // dialect of it.
  static std::mutex mutex;
  static auto *context =
      new mlir::MLIRContext(mlir::MLIRContext::Threading::DISABLED);
  std::lock_guard lock(mutex);
  mlir::Dialect *dialect = allocate(context);
  if (!dialect || dialect->allowsUnknownOperations() ||
      context->isOperationRegistered(name))
    return std::nullopt;
  std::vector<std::string> names;
  for (mlir::RegisteredOperationName op : context->getRegisteredOperations())
    if (op.getDialectNamespace() == prefix)
      names.push_back(op.getStringRef().str());
  return "dialect '" + prefix.str() + "' has no op '" + name.str() +
         "', so this name matches nothing" + formatSuggestion(name, names);
}

struct UnknownOpNameLint final : Lint {
  llvm::StringRef getCode() const override { return "unknown-op-name"; }

  void check(mlir::Operation *op, const ValueNamer &,
             std::vector<LintDiagnostic> &diagnostics) const override {
    if (op->getName().getDialectNamespace() != "transform")
      return;
    for (llvm::StringRef attributeName : {"ops", "op_names", "op_name"})
      if (mlir::Attribute names = op->getAttr(attributeName))
        names.walk([&](mlir::StringAttr name) {
          if (std::optional<std::string> message = diagnoseOpName(
                  name.getValue(), op->getContext()->getDialectRegistry()))
            diagnostics.push_back(
                {op, LintDiagnostic::Level::Warning, *message});
        });
  }
};

struct ConsumedHandleLint final : Lint {
  llvm::StringRef getCode() const override { return "consumed-handle"; }

  void check(mlir::Operation *op, const ValueNamer &name,
             std::vector<LintDiagnostic> &diagnostics) const override {
    auto consumer = llvm::dyn_cast<mlir::transform::TransformOpInterface>(op);
    if (!consumer || !llvm::isa<mlir::MemoryEffectOpInterface>(op))
      return;
    for (mlir::Value handle : op->getOperands()) {
      if (handle.hasOneUse() ||
          !mlir::transform::isHandleConsumed(handle, consumer))
        continue;
      for (mlir::Operation *user : handle.getUsers())
        if (mlir::Operation *ancestor =
                op->getBlock()->findAncestorOpInBlock(*user);
            ancestor && user->isRegistered() && op->isBeforeInBlock(ancestor))
          diagnostics.push_back({user, LintDiagnostic::Level::Warning,
                                 name(handle) + " is used after '" +
                                     op->getName().getStringRef().str() +
                                     "' consumed it"});
    }
  }
};

} // namespace
MLIRD_REGISTER(Lint, UnknownOpNameLint);
MLIRD_REGISTER(Lint, ConsumedHandleLint);
} // namespace mlird
