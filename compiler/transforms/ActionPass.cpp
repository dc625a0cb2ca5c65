// ActionPass.cpp - Registers `--mlird-ID` for every action.

#include "compiler/analysis/CallResolver.h"
#include "compiler/support/Extension.h"
#include "compiler/support/Registry.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/ActionDriver.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/Pass.h"

#include <cstdint>
#include <memory>
#include <string>

using namespace mlir;

namespace mlird {
namespace {

class ActionPass final : public PassWrapper<ActionPass, OperationPass<>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ActionPass)

  explicit ActionPass(const Action &action)
      : action(action), argument(("mlird-" + action.getId()).str()),
        description(
            ("Apply " + action.getId() + " wherever it is legal").str()) {}
  ActionPass(const ActionPass &other) : ActionPass(other.action) {}

  StringRef getName() const override { return argument; }
  StringRef getArgument() const override { return argument; }
  StringRef getDescription() const override { return description; }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry
        .insert<affine::AffineDialect, arith::ArithDialect, func::FuncDialect,
                memref::MemRefDialect, scf::SCFDialect>();
  }

  void runOnOperation() override {
    Selection scope{getOperation()};
    if (factor != 0)
      scope.arguments = makeFactorArguments(factor.getValue());
    // Computing a printed name requires a walk over the function.
    if (!explain)
      scope.name = [](Value) { return std::string(); };
    // Under a nested pass manager, other threads modify the other functions.
    WholeModuleCallResolver wholeFile;
    if (!getOperation()->getParentOp())
      scope.resolver = &wholeFile;
    ActionDriverResult result = applyEverywhere(action, scope);
    if (explain)
      for (const ActionDriverResult::LegalityFailure &failure : result.failures)
        emitRemark(failure.location)
            << action.getId() << ": " << failure.reason;
    if (result.applicationCount == 0)
      markAllAnalysesPreserved();
  }

private:
  const Action &action;
  std::string argument, description;
  Option<uint64_t> factor{
      *this, "factor",
      llvm::cl::desc("The unroll factor or tile size; 0 for the default")};
  Option<bool> explain{
      *this, "explain",
      llvm::cl::desc(
          "Emit a remark with the reason wherever the action is illegal")};
};

struct ActionPasses final : Extension {
  void addPasses() const override {
    for (const Action *action : Registry<Action>::getAll())
      registerPass([action] { return std::make_unique<ActionPass>(*action); });
  }
};
MLIRD_REGISTER(Extension, ActionPasses);

} // namespace
} // namespace mlird
