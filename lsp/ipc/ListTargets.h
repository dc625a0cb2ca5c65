// ListTargets.h - The request that lists the preview targets.

#pragma once

#include "lsp/ipc/Serialization.h"

#include <string>
#include <vector>

namespace mlird::ipc {

/// A target's name and language, and the fields of its `TargetPresentation`.
struct TargetDescriptor {
  std::string name, language, label, fileSuffix, commentToken, binaryTarget;
  bool usesSpirvEnvironment = false;

  void serialize(auto &archive) {
    archive(name, language, label, fileSuffix, commentToken, binaryTarget,
            usesSpirvEnvironment);
  }
};

struct ListTargetsRequest {
  static constexpr llvm::StringLiteral name = "list-targets";
  /// The targets in menu order.
  using Result = std::vector<TargetDescriptor>;

  void serialize(auto &archive) {}
};

} // namespace mlird::ipc
