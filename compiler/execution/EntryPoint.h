// EntryPoint.h - Defines the calling convention between mlird and JIT code.
//
// The entry point wraps the user's function. It takes each argument as a
// memref, followed by one memref for each result. That stores a scalar or
// vector result itself, and the descriptor of a memref result.

#pragma once

#include "compiler/execution/Signature.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

#include <cstdint>
#include <vector>

namespace mlird::execution {

constexpr llvm::StringLiteral entryPointName = "__mlird_entry";

/// Returns the signature of the bufferized `function`, without names or
/// mutability. Emits an error and fails for an unsupported type.
mlir::FailureOr<Signature> getSignature(mlir::FunctionOpInterface function);

/// Inserts the entry point after `function`. Requires `getSignature` to
/// succeed.
void createEntryPoint(mlir::FunctionOpInterface function);

/// Calls the packed `entryPoint` with `arguments`. Returns the results,
/// followed by the arguments after the call. Frees no buffer.
std::vector<Array> callEntryPoint(void (*entryPoint)(void **),
                                  const Signature &signature,
                                  llvm::ArrayRef<Argument> arguments);

} // namespace mlird::execution
