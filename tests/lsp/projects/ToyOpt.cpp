// ToyOpt.cpp - Implements the opt tool of the toy project.

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlir::registerAllPasses();
  mlirGetDialectPluginInfo().registerDialectRegistryCallbacks(&registry);
  mlirGetPassPluginInfo().registerPassRegistryCallbacks();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "The toy optimizer\n", registry));
}
