// EmitHLS.h - Declares the types and ops of the emithls dialect, and queries on
// them.

#pragma once

#include "compiler/emithls/LoopBounds.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "compiler/emithls/Dialect.h.inc"
#include "compiler/emithls/Enums.h.inc"

#include <cstdint>
#include <optional>
#define GET_TYPEDEF_CLASSES
#include "compiler/emithls/Types.h.inc"

namespace mlird::emithls {

/// Builds the body of a loop, given its induction variable.
using LoopBodyBuilder =
    llvm::function_ref<void(mlir::OpBuilder &, mlir::Location, mlir::Value)>;

/// Returns `type` if it is a stream, its element type if it is an array of
/// streams, and null otherwise.
StreamType getStreamType(mlir::Type type);

/// Returns the element type of an array, memref or pointer `type`, or `type`
/// itself if it is none of these.
mlir::Type getAccessedType(mlir::Type type);

/// Returns the literal of the const `variable` or other constant op that
/// defines `value`, or null.
mlir::Attribute getConstantAttr(mlir::Value value);

/// Returns the value of `value` if it is a constant of type `index`.
std::optional<int64_t> getConstantIndex(mlir::Value value);

/// Returns true if `value` is a mutable scalar variable, which each use reads.
bool isMutableScalar(mlir::Value value);

/// Returns the operand whose storage an `update` of `target` modifies: `target`
/// itself, or the variable or array that its `expr` slices.
mlir::OpOperand &getAssignedStorage(mlir::OpOperand &target);

/// Returns true if `op` is a directive without a body: a pragma or
/// `top_interface`.
bool isPragma(mlir::Operation *op);

} // namespace mlird::emithls

#define GET_OP_CLASSES
#include "compiler/emithls/Ops.h.inc"
