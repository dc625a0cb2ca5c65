// Reductions.h - Recognizes reductions, whose operands may be combined in any
// order.
//
// Float sums and products qualify only with `fastmath<reassoc>`. Another order
// has other partial results, so reordering must drop the overflow flags of
// integer ops.

#pragma once

#include "compiler/analysis/MemoryEffects.h"

#include <optional>
#include <vector>

namespace mlird {

/// The operator of a reduction. Two updates of one value commute if they have
/// the same kind.
enum class ReductionKind {
  Sum,
  Product,
  And,
  Or,
  Xor,
  Min,
  Max,
  MinUnsigned,
  MaxUnsigned,
  MinNumber,
  MaxNumber
};

/// Returns the ops that combine values into `carried`, an argument of a counted
/// loop, also in inner loops and branches. Returns nothing unless they all
/// combine in one way and no other op reads a partial result.
std::optional<llvm::SmallVector<mlir::Operation *>>
matchReduction(mlir::BlockArgument carried);

/// Returns the ops that extract from and insert into `carried`, a tensor
/// argument of a counted loop, as accesses to `memory`. Returns nothing unless
/// each iteration yields `carried` with only those insertions.
std::optional<std::vector<MemoryAccess>>
matchTensorUpdates(mlir::BlockArgument carried, mlir::Value memory);

/// Returns the reduction kind if `access` is the read or the write of an
/// in-place update, such as `a[i] += x`.
std::optional<ReductionKind> getReductionKind(const MemoryAccess &access);

/// Returns true if `op` has the `nsw` or `nuw` flag.
bool hasOverflowFlags(mlir::Operation *op);

/// Returns the op with overflow flags that computes the new value of the update
/// `access`, for which `getReductionKind` has a result. Returns null if there
/// is none.
mlir::Operation *getFlaggedCombiner(const MemoryAccess &access);

} // namespace mlird
