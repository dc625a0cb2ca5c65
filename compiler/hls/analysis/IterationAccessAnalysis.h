// IterationAccessAnalysis.h - Computes the elements that one iteration of a
// pipelined loop accesses.
//
// Pipelining unrolls every nested loop, so the body is evaluated symbolically.
// Only accesses that synthesis cannot eliminate are counted: an element is read
// and written at most once, and among data-dependent branches only the one with
// the most accesses counts.

#pragma once

#include "mlir/IR/Operation.h"
#include "llvm/ADT/MapVector.h"

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

namespace mlird::hls {

/// A constant plus a linear combination of run-time values.
struct Subscript {
  std::map<unsigned, int64_t> terms;
  int64_t constant = 0;

  auto operator<=>(const Subscript &) const = default;
};

struct ElementAccess {
  std::vector<Subscript> subscripts;
  bool writes = false;
  /// Distinguishes the accesses of a stream, which are never merged.
  unsigned sequenceNumber = 0;

  auto operator<=>(const ElementAccess &) const = default;
};

/// The accesses of each array or stream, in order of first use.
using IterationAccessMap =
    llvm::MapVector<mlir::Value, std::set<ElementAccess>>;

/// Returns the accesses of one iteration of `loop`, or nullopt if a nested loop
/// cannot be unrolled or exceeds the step limit.
std::optional<IterationAccessMap>
computeIterationAccesses(mlir::Operation *loop);

} // namespace mlird::hls
