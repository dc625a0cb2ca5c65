// OpRangeUtils.h - Extracts, clones, moves and erases ranges of ops or blocks.
//
// It follows the control-flow editing of Mesa's NIR. Each operation merges the
// blocks that it splits, so blocks keep their terminators and branches their
// targets. The caller must maintain dominance. Every change goes through the
// rewriter.

#pragma once

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"

#include <memory>

namespace mlird {

/// A position between two ops of a block.
struct OpPosition {
  mlir::Block *block;
  mlir::Block::iterator next;

  static OpPosition getBefore(mlir::Operation *op);
  static OpPosition getAfter(mlir::Operation *op);
  static OpPosition getBlockBegin(mlir::Block *block);
  /// Returns the position before the terminator of `block`, or its end if it
  /// has none.
  static OpPosition getBlockEnd(mlir::Block *block);
  /// Returns the insertion point of `builder`.
  static OpPosition get(const mlir::OpBuilder &builder);
};

/// The ops between two positions of one region. If these are in different
/// blocks, control must enter only at `begin` and leave only at `end`.
struct OpRange {
  OpPosition begin, end;

  /// Returns the range from `first` to `last`, inclusive.
  static OpRange get(mlir::Operation *first, mlir::Operation *last);
  /// Returns the ops of `block` without its terminator.
  static OpRange get(mlir::Block *block);
};

/// Ops that belong to no function. They must be reinserted or erased.
class [[nodiscard]] DetachedOps {
public:
  /// Detaches `range`, and merges the blocks before and after it.
  static DetachedOps extract(mlir::RewriterBase &rewriter, OpRange range);
  /// Clones `range`. `mapping` remaps its operands, and receives the values
  /// that it defines.
  static DetachedOps clone(mlir::RewriterBase &rewriter, OpRange range,
                           mlir::IRMapping &mapping);

  /// Inserts the ops at `position`, and returns the position after them.
  OpPosition reinsert(mlir::RewriterBase &rewriter, OpPosition position) &&;
  /// Erases the ops. Their results must have no other users.
  void erase(mlir::RewriterBase &rewriter) &&;

private:
  DetachedOps() = default;

  /// The first block has no predecessor, and the last no terminator.
  std::unique_ptr<mlir::Region> blocks = std::make_unique<mlir::Region>();
};

/// Moves `range` to `position`, which must be outside it.
void moveOpRange(mlir::RewriterBase &rewriter, OpRange range,
                 OpPosition position);

/// Clones `range` at the insertion point of `rewriter`, and advances that past
/// the clone.
void cloneOpRange(mlir::RewriterBase &rewriter, OpRange range,
                  mlir::IRMapping &mapping);

} // namespace mlird
