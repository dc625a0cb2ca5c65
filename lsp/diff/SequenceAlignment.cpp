#include "lsp/diff/SequenceAlignment.h"

#include "compiler/support/Assert.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <algorithm>
#include <cstdint>
#include <utility>

using namespace llvm;

namespace mlird {
namespace {

constexpr size_t maxTableCells = 40'000;

struct DiffRange {
  size_t from, fromEnd, to, toEnd;
};

class SequenceAligner {
public:
  SequenceAligner(ArrayRef<StringRef> from, ArrayRef<StringRef> to)
      : from(from), to(to), matches(from.size()) {}

  std::vector<std::optional<size_t>> computeMatches() {
    worklist.push_back({0, from.size(), 0, to.size()});
    while (!worklist.empty()) {
      DiffRange s = worklist.pop_back_val();
      while (s.from < s.fromEnd && s.to < s.toEnd && from[s.from] == to[s.to])
        matches[s.from++] = s.to++;
      while (s.from < s.fromEnd && s.to < s.toEnd &&
             from[s.fromEnd - 1] == to[s.toEnd - 1])
        matches[--s.fromEnd] = --s.toEnd;
      size_t cellCount = (s.fromEnd - s.from) * (s.toEnd - s.to);
      if (cellCount > maxTableCells)
        splitAtUniqueItems(s);
      else if (cellCount > 0)
        alignExactly(s);
    }
    return std::move(matches);
  }

private:
  void alignExactly(const DiffRange &s) {
    size_t rowCount = s.fromEnd - s.from, columnCount = s.toEnd - s.to;
    std::vector<uint16_t> table((rowCount + 1) * (columnCount + 1));
    auto getCommonLength = [&](size_t i, size_t j) -> uint16_t & {
      return table[i * (columnCount + 1) + j];
    };
    for (size_t i = rowCount; i-- > 0;)
      for (size_t j = columnCount; j-- > 0;)
        getCommonLength(i, j) = from[s.from + i] == to[s.to + j]
                                    ? getCommonLength(i + 1, j + 1) + 1
                                    : std::max(getCommonLength(i + 1, j),
                                               getCommonLength(i, j + 1));
    for (size_t i = 0, j = 0; i < rowCount && j < columnCount;) {
      if (from[s.from + i] == to[s.to + j])
        matches[s.from + i++] = s.to + j++;
      else if (getCommonLength(i + 1, j) >= getCommonLength(i, j + 1))
        ++i;
      else
        ++j;
    }
  }

  /// Returns the index pairs of the items that occur once on each side of `s`,
  /// in the order of `from`.
  std::vector<std::pair<size_t, size_t>>
  findUniquePairs(const DiffRange &s) const {
    struct OccurrenceCount {
      unsigned fromCount = 0, toCount = 0;
      size_t toIndex = 0;
    };
    DenseMap<StringRef, OccurrenceCount> counts;
    for (size_t i = s.from; i < s.fromEnd; ++i)
      ++counts[from[i]].fromCount;
    for (size_t j = s.to; j < s.toEnd; ++j)
      if (auto found = counts.find(to[j]); found != counts.end()) {
        ++found->second.toCount;
        found->second.toIndex = j;
      }
    std::vector<std::pair<size_t, size_t>> pairs;
    for (size_t i = s.from; i < s.fromEnd; ++i)
      if (OccurrenceCount item = counts.lookup(from[i]);
          item.fromCount == 1 && item.toCount == 1)
        pairs.emplace_back(i, item.toIndex);
    return pairs;
  }

  void splitAtUniqueItems(DiffRange s) {
    std::vector<std::pair<size_t, size_t>> pairs = findUniquePairs(s);
    if (pairs.empty())
      return;
    // Find the longest subsequence of pairs that is increasing on both sides.
    std::vector<size_t> subsequenceEnds;
    std::vector<std::optional<size_t>> previous(pairs.size());
    for (size_t p = 0; p < pairs.size(); ++p) {
      auto position = llvm::partition_point(subsequenceEnds, [&](size_t q) {
        return pairs[q].second < pairs[p].second;
      });
      if (position != subsequenceEnds.begin())
        previous[p] = position[-1];
      if (position == subsequenceEnds.end())
        subsequenceEnds.push_back(p);
      else
        *position = p;
    }
    for (std::optional<size_t> p = subsequenceEnds.back(); p;
         p = previous[*p]) {
      auto [i, j] = pairs[*p];
      matches[i] = j;
      worklist.push_back({i + 1, s.fromEnd, j + 1, s.toEnd});
      s.fromEnd = i;
      s.toEnd = j;
    }
    worklist.push_back(s);
  }

  ArrayRef<StringRef> from, to;
  std::vector<std::optional<size_t>> matches;
  SmallVector<DiffRange> worklist;
};

} // namespace

std::vector<std::optional<size_t>> alignSequences(ArrayRef<StringRef> from,
                                                  ArrayRef<StringRef> to) {
  std::vector<std::optional<size_t>> matches =
      SequenceAligner(from, to).computeMatches();
  size_t minIndex = 0;
  for (auto [item, match] : llvm::zip_equal(from, matches)) {
    if (!match)
      continue;
    MLIRD_ASSERT(minIndex <= *match && *match < to.size(),
                 "expected the matched indices of `to` to increase");
    MLIRD_ASSERT(item == to[*match], "expected matched items to be equal");
    minIndex = *match + 1;
  }
  return matches;
}

} // namespace mlird
