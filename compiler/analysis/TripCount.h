// TripCount.h - Computes bounds on the trip count of a loop.
//
// The bounds are exact for empty, backward, narrow and unsigned ranges. A loop
// whose constant bounds make its induction variable wrap has no known trip
// count.

#pragma once

#include "compiler/analysis/CountedLoop.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace mlird {

struct TripCount {
  uint64_t min = 0;
  std::optional<uint64_t> max;

  std::optional<uint64_t> getExact() const {
    return max == min ? max : std::nullopt;
  }
};

/// Returns the trip count bounds of `loop` from constants, value ranges and the
/// difference of its bounds, without the solver.
TripCount getTripCountBounds(const CountedLoop &loop);

/// Returns the trip count bounds of any op for which `isLoop` holds. For
/// scf.parallel it counts all points, and for scf.while the executions of the
/// `do` region.
TripCount getTripCountBounds(mlir::Operation *loop);

/// Returns true if the body of `loop` executes whenever the loop is reached.
/// Unlike `getTripCountBounds`, it also uses the enclosing loops and branches.
bool isKnownToRun(const CountedLoop &loop);
bool isKnownToRun(mlir::Operation *loop);

/// Returns true if the upper bound of `loop` is never below its lower bound.
bool isKnownNotBackward(const CountedLoop &loop);

/// Returns true if the step of `loop` is a non-positive constant, or its
/// constant bounds make the induction variable overflow. MLIR leaves such a
/// loop undefined.
bool isIllFormed(const CountedLoop &loop);

/// The statically known results of the successive condition evaluations of an
/// scf.while.
struct WhileConditionTrace {
  enum class Outcome { Continues, Unknown, Exits };
  /// Ends at the first `Exits`, or at the limit.
  std::vector<Outcome> outcomes;

  bool isTerminating() const { return outcomes.back() == Outcome::Exits; }
};

/// Simulates at most `limit` + 1 condition evaluations of `loop`, an scf.while.
WhileConditionTrace evaluateWhileConditions(mlir::Operation *loop,
                                            uint64_t limit);

/// Returns the trip count, up to `limit`, after which a counter of the
/// scf.while `loop` would exceed an array that it indexes. It is a heuristic,
/// never a proof.
std::optional<uint64_t> estimateWhileTripCount(mlir::Operation *loop,
                                               uint64_t limit);

} // namespace mlird
