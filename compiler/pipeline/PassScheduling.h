// PassScheduling.h - Queries which ops a pass can run on.

#pragma once

#include "mlir/Pass/Pass.h"

#include <optional>

namespace mlird {

/// Returns whether `name` is a registered op that `pass` can be scheduled on.
inline bool canSchedulePass(const mlir::Pass &pass, mlir::OperationName name) {
  // Exposes the protected `Pass::canScheduleOn`.
  struct PassScheduleAccessor : mlir::Pass {
    using mlir::Pass::canScheduleOn;
  };
  bool (mlir::Pass::*canScheduleOn)(mlir::RegisteredOperationName) const =
      &PassScheduleAccessor::canScheduleOn;
  std::optional<mlir::RegisteredOperationName> op = name.getRegisteredInfo();
  return op && (pass.*canScheduleOn)(*op);
}

} // namespace mlird
