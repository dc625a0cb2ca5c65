// TypoCorrection.h - Finds the closest known name to a misspelled one.

#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace mlird {

/// Returns the number of insertions, deletions, substitutions and adjacent
/// transpositions between `input` and `candidate`, or `limit + 1` if it exceeds
/// `limit`.
unsigned computeEditDistance(llvm::StringRef input, llvm::StringRef candidate,
                             unsigned limit);

/// Returns the first of `names` with the smallest edit distance to `input`, if
/// that is at most `limit`.
std::optional<std::string> findClosestName(llvm::StringRef input,
                                           llvm::ArrayRef<std::string> names,
                                           unsigned limit);

/// Returns "; did you mean 'NAME'?" for the closest of `names` to `input`, or
/// an empty string if none is close.
std::string formatSuggestion(llvm::StringRef input,
                             llvm::ArrayRef<std::string> names);

} // namespace mlird
