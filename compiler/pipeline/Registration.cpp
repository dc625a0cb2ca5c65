#include "compiler/pipeline/Registration.h"

#include "compiler/support/Extension.h"
#include "compiler/support/Registry.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"

#include <mutex>

namespace mlird {

void registerDialects(mlir::DialectRegistry &registry) {
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  // As in mlir-opt, for `gpu-module-to-binary`.
  mlir::registerAllGPUToLLVMIRTranslations(registry);
  for (const Extension *extension : Registry<Extension>::getAll())
    extension->addDialects(registry);
}

void registerPasses() {
  static std::once_flag once;
  std::call_once(once, [] {
    mlir::registerAllPasses();
    for (const Extension *extension : Registry<Extension>::getAll())
      extension->addPasses();
  });
}

} // namespace mlird
