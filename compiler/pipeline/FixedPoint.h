// FixedPoint.h - Repeats a transformation until the IR is unchanged.

#pragma once

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/LogicalResult.h"

#include <string>
#include <utility>

namespace mlird {

enum class FixedPointResult { Converged, NotConverged, Failed };

/// Calls `runIteration` until it fails or leaves the result of `printIR`
/// unchanged, at most `maxIterations` times.
inline FixedPointResult
runToFixedPoint(unsigned maxIterations,
                llvm::function_ref<llvm::LogicalResult()> runIteration,
                llvm::function_ref<std::string()> printIR) {
  std::string previous = printIR();
  for (unsigned iteration = 0; iteration < maxIterations; ++iteration) {
    if (llvm::failed(runIteration()))
      return FixedPointResult::Failed;
    std::string current = printIR();
    if (current == previous)
      return FixedPointResult::Converged;
    previous = std::move(current);
  }
  return FixedPointResult::NotConverged;
}

} // namespace mlird
