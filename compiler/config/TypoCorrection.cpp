#include "compiler/config/TypoCorrection.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <numeric>

using namespace llvm;

namespace mlird {

unsigned computeEditDistance(StringRef input, StringRef candidate,
                             unsigned limit) {
  if (AbsoluteDifference(input.size(), candidate.size()) > limit)
    return limit + 1;
  SmallVector<unsigned, 64> row(candidate.size() + 1), above(row),
      twoAbove(row);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= input.size(); ++i) {
    twoAbove = above;
    above = row;
    row[0] = i;
    for (size_t j = 1; j <= candidate.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1,
                         above[j - 1] + (input[i - 1] != candidate[j - 1])});
      if (i > 1 && j > 1 && input[i - 1] == candidate[j - 2] &&
          input[i - 2] == candidate[j - 1])
        row[j] = std::min(row[j], twoAbove[j - 2] + 1);
    }
  }
  return std::min(row.back(), limit + 1);
}

std::optional<std::string>
findClosestName(StringRef input, ArrayRef<std::string> names, unsigned limit) {
  std::optional<std::string> closest;
  unsigned minDistance = limit + 1;
  for (const std::string &name : names)
    if (unsigned distance = computeEditDistance(input, name, limit);
        distance < minDistance) {
      minDistance = distance;
      closest = name;
    }
  return closest;
}

std::string formatSuggestion(StringRef input, ArrayRef<std::string> names) {
  std::optional<std::string> name = findClosestName(
      input, names, std::max<size_t>(1, (input.size() + 1) / 3));
  return name ? "; did you mean '" + *name + "'?" : "";
}

} // namespace mlird
