#include "compiler/llvmir/LowerToLlvm.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace mlird {

// The passes that fold run after `lower-affine`, since `AffineForOp::fold`
// miscompiles. `arith-expand` is omitted, since it loses the sign of a zero.
StringRef getLlvmLoweringPipeline() {
  return "bufferize-to-loops,lower-affine,func.func(lower-vector-mask,"
         "lower-vector-multi-reduction),convert-vector-to-scf,"
         "expand-realloc,memref-expand,"
         "expand-strided-metadata,lower-affine,convert-math-to-funcs,"
         "complete-math-for-llvm,convert-scf-to-cf,"
         "convert-vector-to-llvm,convert-to-llvm,reconcile-unrealized-casts";
}

FailureOr<ModuleOp> getLoweredLlvmModule(ModuleOp module) {
  while (llvm::hasSingleElement(module.getOps()) &&
         isa<ModuleOp>(module.getBody()->front()))
    module = cast<ModuleOp>(module.getBody()->front());
  llvm::SmallDenseSet<OperationName> unsupportedOps;
  Operation *cast = nullptr;
  module.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<UnrealizedConversionCastOp>(op))
      cast = op;
    else if (op->getName().getDialectNamespace() != "llvm" &&
             unsupportedOps.insert(op->getName()).second)
      emitError(op->getLoc())
          << "'" << op->getName() << "' cannot be lowered to LLVM IR"
          << (isa<ModuleOp>(op)
                  ? " when it has sibling ops; preview one function"
                  : "");
  });
  if (unsupportedOps.empty() && cast)
    return emitError(cast->getLoc(),
                     "the type of this value is not representable in LLVM IR");
  if (!unsupportedOps.empty())
    return failure();
  return module;
}

FailureOr<ModuleOp> lowerToLlvmDialect(ModuleOp module) {
  auto passManager = PassManager::on<ModuleOp>(module.getContext());
  if (failed(parsePassPipeline(getLlvmLoweringPipeline(), passManager)) ||
      failed(passManager.run(module)))
    return failure();
  return getLoweredLlvmModule(module);
}

} // namespace mlird
