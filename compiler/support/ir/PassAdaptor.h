// PassAdaptor.h - Implements a pass that is declared in ODS with one function.

#pragma once

#include "mlir/Pass/Pass.h"

namespace mlird {

/// Calls `run` on the root op, and fails if it returns failure. `GeneratedBase`
/// is the base class that mlir-tblgen generates for the pass.
template <template <typename> class GeneratedBase, auto run>
struct PassAdaptor final : GeneratedBase<PassAdaptor<GeneratedBase, run>> {
  void runOnOperation() override {
    if (mlir::failed(run(this->getOperation())))
      this->signalPassFailure();
  }
};

/// Creates the pass that `GeneratedBase` declares and `run` implements.
template <template <typename> class GeneratedBase, auto run>
std::unique_ptr<mlir::Pass> createAdaptedPass() {
  return std::make_unique<PassAdaptor<GeneratedBase, run>>();
}

} // namespace mlird
