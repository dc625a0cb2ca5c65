// HLSUtils.h - Provides queries on emithls loops and top-level ports.

#pragma once

#include "compiler/emithls/EmitHLS.h"
#include "compiler/emithls/LoopBounds.h"
#include "compiler/transforms/LoopPragmaUtils.h"

#include <cstdint>
#include <optional>

namespace mlird::hls {

/// Returns true if `op` is a loop that may contain a pipeline or unroll pragma.
bool isHlsLoop(mlir::Operation *op);

/// Returns the value of `value` if it is a constant integer or index.
std::optional<int64_t> getConstantInt(mlir::Value value);

/// Returns the bounds of the emithls loop `loop` if they are constants.
std::optional<emithls::LoopBounds> getConstantBounds(mlir::Operation *loop);

/// Returns true if `value` is a parameter of a function with
/// `emithls.top_interface`.
bool isTopLevelPort(mlir::Value value);

} // namespace mlird::hls
