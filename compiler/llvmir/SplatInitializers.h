// SplatInitializers.h - Initializes large splat globals with a loop.
//
// LLVM IR has no syntax for an array of one repeated value other than zero, so
// the text of such an initializer would be proportional to its element count.

#pragma once

#include "mlir/IR/BuiltinOps.h"

#include <cstdint>
#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace mlird {

struct SplatInitializer {
  std::string globalName;
  llvm::APInt elementBits;
  int64_t elementCount;
};

/// Replaces each large nonzero splat that initializes a global of `module`,
/// which is in the LLVM dialect, with zero. Returns the original initializers.
llvm::SmallVector<SplatInitializer>
extractSplatInitializers(mlir::ModuleOp module);

/// Adds a global constructor to `module` that applies `initializers`.
void createSplatConstructor(llvm::Module &module,
                            llvm::ArrayRef<SplatInitializer> initializers);

} // namespace mlird
