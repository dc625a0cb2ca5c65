// Npy.h - Reads NumPy's .npy format.

#pragma once

#include "compiler/execution/Values.h"

namespace mlird::execution {

/// Returns the array in the file contents `bytes`, converted to `type`. Floats
/// are rounded. Fails if an element is not representable in an integer `type`.
llvm::Expected<Array> parseNpy(llvm::StringRef bytes, const ElementType &type);

} // namespace mlird::execution
