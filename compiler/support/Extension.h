// Extension.h - Declares the hook that adds dialects and passes to every mlird
// executable.

#pragma once

#include "compiler/support/Registry.h"

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace mlird {

/// A set of dialects and passes. Register one with `MLIRD_REGISTER(Extension,
/// MyExtension)`.
class Extension {
public:
  virtual ~Extension() = default;
  virtual void addDialects(mlir::DialectRegistry &registry) const {}
  /// Registers passes and pass pipelines.
  virtual void addPasses() const {}
};

} // namespace mlird
