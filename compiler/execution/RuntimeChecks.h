// RuntimeChecks.h - Instruments IR to report undefined behavior at its op.

#pragma once

#include "mlir/IR/BuiltinOps.h"

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace mlird::execution {

/// The function that a failed check calls, with the index of the check and two
/// values, all `i64`. It must not return.
constexpr llvm::StringLiteral checkFailureHandlerName = "__mlird_check_failed";

struct RuntimeCheck {
  mlir::Location location;
  /// Returns the message for the two values that the handler received.
  std::function<std::string(int64_t, int64_t)> formatMessage;
};

/// Inserts a `cf.assert` for each constraint on the dynamic shapes of the
/// linalg ops in `module`.
void insertShapeAssertions(mlir::ModuleOp module);

/// Instruments `module`, which has no tensors or affine ops, and returns the
/// checks by index. If `rejectsPoison`, an op that produces poison also fails.
std::vector<RuntimeCheck> insertRuntimeChecks(mlir::ModuleOp module,
                                              bool rejectsPoison);

} // namespace mlird::execution
