// ValueNameUtils.h - Assigns SSA names to the values that a lowering creates.

#pragma once

#include "compiler/support/ir/SourceLocations.h"

#include "llvm/ADT/StringExtras.h"

#include <optional>

namespace mlird {

/// Returns the source name of `value`, or nullopt if it has none or a numeric
/// one such as `%0`.
inline std::optional<llvm::StringRef>
getNonNumericSourceName(mlir::Value value) {
  std::optional<llvm::StringRef> name = getSourceName(value);
  return name && !name->empty() && !llvm::isDigit(name->front()) ? name
                                                                 : std::nullopt;
}

/// Returns `location` without its SSA name, for an op that computes an
/// intermediate value.
inline mlir::Location stripValueName(mlir::Location location) {
  auto name = llvm::dyn_cast<mlir::NameLoc>(location);
  return name ? name.getChildLoc() : location;
}

/// Returns the location for a value that replaces `value` and inherits its SSA
/// name.
inline mlir::Location getNamedLocation(mlir::Value value) {
  std::optional<llvm::StringRef> name = getSourceName(value);
  return name ? withValueName(value.getLoc(), *name) : value.getLoc();
}

/// Names `inductionVar` of a generated loop `i`, `j`, `k` and so on, according
/// to `depth`.
inline void nameInductionVar(mlir::Value inductionVar, unsigned depth) {
  llvm::StringRef letters = "ijklmnpq";
  inductionVar.setLoc(withValueName(inductionVar.getLoc(),
                                    letters.substr(depth % letters.size(), 1)));
}

} // namespace mlird
