// LoopBounds.h - Validates the bounds of an `emithls.for`, and proposes
// corrections.
//
// It works on integers only, so that the verifier and the editor's quick fix
// share it. Every correction is itself valid.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mlird::emithls {

struct LoopBounds {
  int64_t lower, upper, step;

  /// Returns the trip count, or zero if the loop does not count up.
  uint64_t getTripCount() const;
};

struct LoopBoundsError {
  struct Correction {
    /// The title of the quick fix, such as "Change the step to 1".
    std::string title;
    LoopBounds bounds;
  };
  /// States the bounds and the valid range. Continues the phrase "the loop".
  std::string message;
  /// Sorted by likelihood. Empty if the intended bounds are ambiguous.
  std::vector<Correction> corrections;
};

/// Returns the error in `bounds`, or nullopt if they are valid.
std::optional<LoopBoundsError> checkLoopBounds(LoopBounds bounds);

} // namespace mlird::emithls
