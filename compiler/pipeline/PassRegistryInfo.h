// PassRegistryInfo.h - Enumerates MLIR's pass registry.

#pragma once

#include "compiler/config/MLIRCompat.h"

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace mlird {

/// Returns every registered pass and pass pipeline, including those of plugins.
/// Takes milliseconds.
std::vector<compat::PassRegistryEntryInfo> listRegisteredPasses();

std::vector<std::string>
getPassNames(llvm::ArrayRef<compat::PassRegistryEntryInfo> passes);

/// Runs `action`, and returns what it writes to standard output and standard
/// error. MLIR reports a pass's options and invalid option values only there.
std::string captureOutput(llvm::function_ref<void()> action);

} // namespace mlird
