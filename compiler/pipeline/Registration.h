// Registration.h - Registers every dialect and pass that mlird links, upstream
// and built-in.

#pragma once

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace mlird {

void registerDialects(mlir::DialectRegistry &registry);

/// Populates MLIR's global pass registry. Later calls have no effect.
void registerPasses();

} // namespace mlird
