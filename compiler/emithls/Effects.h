// Effects.h - Computes the memory effects that emithls ops report through their
// interfaces.
//
// Using a variable reads it, using an `expr` has the effects of its body, and
// reading a stream also writes it.

#pragma once

#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlird::emithls {

/// Appends the effects of `op` to `effects`, without those of its regions and
/// of the `expr` operands that it evaluates.
void addDirectEffects(
    mlir::Operation *op,
    llvm::SmallVectorImpl<mlir::MemoryEffects::EffectInstance> &effects);

void collectEffects(
    mlir::Operation *op,
    llvm::SmallVectorImpl<mlir::MemoryEffects::EffectInstance> &effects);

mlir::Speculation::Speculatability computeSpeculatability(mlir::Operation *op);

} // namespace mlird::emithls
