#include "compiler/lowering/HostOnlyOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Interfaces/CastInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace mlird {
namespace {

/// Returns the ops that must be erased with `instrumentationOps`: those, and
/// the transitive users of their results.
FailureOr<SetVector<Operation *>>
collectDependentOps(ArrayRef<Operation *> instrumentationOps) {
  SetVector<Operation *> ops(instrumentationOps.begin(),
                             instrumentationOps.end());
  for (size_t index = 0; index < ops.size(); ++index)
    for (Operation *user : ops[index]->getUsers())
      if (ops.insert(user) &&
          (user->getNumRegions() > 0 || !isMemoryEffectFree(user) ||
           user->hasTrait<OpTrait::IsTerminator>()))
        return emitError(user->getLoc())
               << "'" << user->getName()
               << "' uses a measured time, but the target has no clock; a time "
                  "may only be printed";
  return ops;
}

/// Erases `ops`, and the casts and constants that only they use.
void eraseWithOperandCasts(SetVector<Operation *> ops) {
  for (size_t index = 0; index < ops.size(); ++index) {
    SmallVector<Value> operands(ops[index]->getOperands());
    ops[index]->dropAllReferences();
    for (Value operand : operands)
      if (Operation *producer = operand.getDefiningOp();
          producer && producer->use_empty() &&
          (isa<CastOpInterface>(producer) ||
           producer->hasTrait<OpTrait::ConstantLike>()))
        ops.insert(producer);
  }
  for (Operation *op : ops)
    op->erase();
}

} // namespace

bool isInstrumentationFunction(Operation *function) {
  auto declaration = dyn_cast_if_present<func::FuncOp>(function);
  if (!declaration || !declaration.isExternal())
    return false;
  StringRef name = declaration.getName();
  name.consume_front("_mlir_ciface_");
  if (!name.consume_front("print"))
    return name == "rtclock" || name == "nanoTime";
  return declaration.getNumResults() == 0 &&
         (name.starts_with("Memref") ||
          llvm::is_contained({"I64", "U64", "F16", "BF16", "F32", "F64",
                              "String", "Open", "Close", "Comma", "Newline",
                              "Flops"},
                             name));
}

LogicalResult eraseInstrumentation(ModuleOp module) {
  SymbolTableCollection symbols;
  SmallVector<Operation *> ops;
  SetVector<Operation *> declarations;
  module.walk([&](Operation *op) {
    StringRef name = op->getName().getStringRef();
    if (auto call = dyn_cast<func::CallOp>(op)) {
      Operation *callee = call.resolveCallableInTable(&symbols);
      if (!isInstrumentationFunction(callee))
        return;
      declarations.insert(callee);
      emitWarning(op->getLoc())
          << "the call of @" << call.getCallee()
          << " is omitted: the target has no "
          << (op->getNumResults() > 0 ? "clock" : "standard output");
      ops.push_back(op);
    } else if (name == "vector.print" || name == "gpu.printf") {
      emitWarning(op->getLoc())
          << "'" << name << "' is omitted: the target has no standard output";
      ops.push_back(op);
    }
  });
  FailureOr<SetVector<Operation *>> dependentOps = collectDependentOps(ops);
  if (failed(dependentOps))
    return failure();
  eraseWithOperandCasts(std::move(*dependentOps));
  for (Operation *declaration : declarations)
    if (SymbolTable::symbolKnownUseEmpty(declaration, module))
      declaration->erase();
  return success();
}

void eraseTransformScripts(ModuleOp module) {
  for (Operation &op : llvm::make_early_inc_range(*module.getBody())) {
    auto nested = dyn_cast<ModuleOp>(op);
    if (nested)
      eraseTransformScripts(nested);
    if (op.getName().getDialectNamespace() == "transform" ||
        (nested && nested.getBody()->empty() &&
         nested->hasAttr("transform.with_named_sequence"))) {
      op.dropAllUses();
      op.erase();
    }
  }
}

} // namespace mlird
