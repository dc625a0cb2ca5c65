// Comparison.h - Tests whether two versions of a function behave equally.
//
// It compares their results, their memref arguments after the call, and their
// output. An input is skipped if the original has undefined behavior, produces
// poison, reads uninitialized memory or exceeds a timeout on it.

#pragma once

#include "compiler/execution/Arguments.h"
#include "compiler/execution/Program.h"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace mlird::execution {

constexpr CompileOptions originalCompileOptions{true, true};
constexpr CompileOptions modifiedCompileOptions{false, true};

struct ComparisonOptions {
  unsigned trialCount = 0;
  uint64_t seed = 0;
  ShapeMap shapes;
  /// The limits of one call.
  ChildLimits limits;
  /// If set, the only input, which is not shrunk.
  std::optional<std::vector<Argument>> input;
  /// Called before each call of either program.
  std::function<void()> reportProgress;
};

struct Difference {
  std::vector<Argument> input;
  /// Names the first differing element, with both values.
  std::string description;
  /// Set if the modified version did not return.
  std::optional<Fault> fault;
};

struct Comparison {
  /// The numbers of distinct inputs.
  unsigned equalCount = 0, skippedCount = 0;
  /// The fault of the original on the first skipped input, if it had one.
  std::optional<Fault> firstFault;
  std::optional<Difference> difference;
};

/// Calls `original` and `modified` on generated inputs until they differ or are
/// equal on `options.trialCount`. Fails if their signatures are incompatible.
llvm::Expected<Comparison> comparePrograms(const Program &original,
                                           const Program &modified,
                                           const ComparisonOptions &options);

} // namespace mlird::execution
