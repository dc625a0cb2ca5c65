// SequenceAlignment.h - Computes a common subsequence of two sequences.
//
// The result is a longest common subsequence for short ranges. Long ranges are
// first split at the items that occur once on each side, which keeps the time
// near linear.

#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <vector>

namespace mlird {

/// Returns, for each item of `from`, the index of the matching item of `to`, if
/// any. The indices are increasing.
std::vector<std::optional<size_t>>
alignSequences(llvm::ArrayRef<llvm::StringRef> from,
               llvm::ArrayRef<llvm::StringRef> to);

} // namespace mlird
