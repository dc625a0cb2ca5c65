// MemoryPortAnalysis.h - Computes the minimum initiation interval (II) that
// memory ports allow.
//
// A bank has two ports unless `bind_storage` specifies otherwise, and a stream
// has one. Dependences and operators may force a higher II, so the result is a
// lower bound.

#pragma once

#include "compiler/emithls/EmitHLS.h"
#include "compiler/hls/analysis/IterationAccessAnalysis.h"

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

namespace mlird::hls {

/// The partition of one dimension into banks. A complete partition is a cyclic
/// one whose factor is the extent.
struct DimensionPartition {
  int64_t factor = 1;
  bool isBlock = false;

  bool operator==(const DimensionPartition &) const = default;
};
using Partition = llvm::SmallVector<DimensionPartition, 4>;

/// Returns the partition that the pragmas of `array` specify.
Partition getPartition(mlir::Value array);

struct PortUsage {
  mlir::Value memory;
  std::set<ElementAccess> accesses;
  /// The number of cycles that `accesses` require.
  uint64_t interval;
};

/// Returns the port usage of each array and stream in one iteration of `loop`,
/// or nullopt if `computeIterationAccesses` fails.
std::optional<std::vector<PortUsage>> computePortUsage(mlir::Operation *loop);

std::optional<uint64_t> computeMinInitiationInterval(mlir::Operation *loop);

/// Returns a partition with few banks under which the accesses of `usage` are
/// guaranteed to fit in `interval` cycles, if one exists within the bank limit.
std::optional<Partition> choosePartition(const PortUsage &usage,
                                         uint64_t interval);

} // namespace mlird::hls
