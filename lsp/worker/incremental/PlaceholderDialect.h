// PlaceholderDialect.h - The internal `_mlird` dialect, which lets MLIR parse
// part of a file.
//
// MLIR's parser accepts only complete files. Here the ops are wrapped in a
// `_mlird.scope`, whose parser extracts them before MLIR reports names that are
// defined elsewhere. The other ops are placeholders for invalid or unregistered
// text, so that the IR is always well formed.

#pragma once

#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/SMLoc.h"

namespace mlird::incremental {

/// The inputs of this dialect's parsers for one invocation of MLIR's parser.
struct ParseRequest {
  llvm::StringRef defaultDialect;
  /// `#_mlird.known<N>` and `!_mlird.known<N>`: the values of aliases.
  llvm::SmallVector<mlir::Attribute> attributes;
  llvm::SmallVector<mlir::Type> types;
  /// `#_mlird.hex<N>`: the digits of large `dense` literals.
  llvm::SmallVector<llvm::StringRef> hexDigits;
  /// Receives the scope op's body and the location after it. Externally defined
  /// operands are results of ops without a block, located at their first use.
  llvm::function_ref<void(mlir::Region &, llvm::SMLoc)> consumeRegion;
};

/// Returns a reference to the request that this thread's parser is processing.
const ParseRequest *&getCurrentParseRequest();

void loadPlaceholderDialect(mlir::MLIRContext &context);

inline constexpr llvm::StringLiteral scopeOpName = "_mlird.scope";
/// Marks the position of a block's ops in the text of an op without its region
/// bodies.
inline constexpr llvm::StringLiteral slotOpName = "_mlird.slot";
/// The name of the placeholder op for text that MLIR cannot parse.
inline constexpr llvm::StringLiteral placeholderOpName = "_mlird.hole";
/// The name of the op whose result has the operand type that a user expects.
/// Its own operand, if any, is the value that the user references.
inline constexpr llvm::StringLiteral placeholderValueOpName = "_mlird.value";

inline bool hasOpName(mlir::Operation *op, llvm::StringRef name) {
  return op && op->getName().getStringRef() == name;
}
inline bool isPlaceholderOp(mlir::Operation *op) {
  return hasOpName(op, placeholderOpName);
}
inline bool isPlaceholderValueOp(mlir::Operation *op) {
  return hasOpName(op, placeholderValueOpName);
}

/// Returns true if `op` is a placeholder op, a placeholder value, or a generic
/// op of an unregistered dialect.
bool isUnknownOp(mlir::Operation *op);

bool containsUnknownOp(mlir::Operation *op);

/// Returns the type of the values that a placeholder op defines.
mlir::Type getUnknownType(mlir::MLIRContext &context);

} // namespace mlird::incremental
