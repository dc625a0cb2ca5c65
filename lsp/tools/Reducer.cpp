#include "lsp/tools/Reducer.h"

#include "lsp/tools/ReductionCandidates.h"

#include "llvm/ADT/Hashing.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <utility>
#include <vector>

using namespace llvm;

namespace mlird::tools {
namespace {

class Reducer {
public:
  explicit Reducer(ReductionOracle &oracle) : oracle(oracle) {
    candidates.emplace(oracle.getCurrentText());
    testedHashes.insert(hash_value(oracle.getCurrentText()));
  }

  /// Tries each kind of deletion, the largest first. Returns true if the text
  /// changed.
  bool runIteration() {
    hasChanged = false;
    bisectDeletions(&ReductionCandidates::listChunks);
    bisectDeletions(&ReductionCandidates::listComments);
    for (unsigned depth = 0; depth < candidates->getDepthLimit(); ++depth) {
      bisectDeletions([depth](const ReductionCandidates &current) {
        return current.listOps(depth);
      });
      if (depth == 0)
        continue;
      bisectDeletions(&ReductionCandidates::listFunctionResults);
      bisectDeletions(&ReductionCandidates::listBlockBoundaries);
    }
    bisectDeletions(&ReductionCandidates::listRegionWrappers);
    bisectDeletions(&ReductionCandidates::listOperands);
    bisectDeletions(&ReductionCandidates::listUnusedArguments);
    bisectDeletions(&ReductionCandidates::listUnusedAliases);
    return hasChanged;
  }

private:
  /// Tries to apply all of the deletions that `listDeletions` returns, then
  /// each half, and so on down to each single one.
  void bisectDeletions(
      const std::function<std::vector<Deletion>(const ReductionCandidates &)>
          &listDeletions) {
    std::vector<Deletion> deletions = listDeletions(*candidates);
    for (size_t size = deletions.size(); size > 0;
         size = size == 1 ? 0 : std::min((size + 1) / 2, deletions.size())) {
      // Iterate backwards, so that a success does not shift the pending
      // indices.
      for (size_t end = deletions.size(); end > 0 && !oracle.isCancelled();) {
        size_t begin = end - std::min(end, size);
        if (tryDeletions(ArrayRef(deletions).slice(begin, end - begin)))
          deletions = listDeletions(*candidates);
        end = std::min(begin, deletions.size());
      }
    }
  }

  bool tryDeletions(ArrayRef<Deletion> deletions) {
    auto lookUpType = [&](Offset definition, uint32_t resultNumber) {
      return oracle.lookUpType(definition, resultNumber);
    };
    for (ValueSubstitute substitute :
         {ValueSubstitute::NewValue, ValueSubstitute::PrecedingResult}) {
      std::optional<std::string> text =
          candidates->applyDeletions(deletions, substitute, lookUpType);
      if (text && testedHashes.insert(hash_value(*text)).second &&
          oracle.tryCandidate(*text)) {
        candidates.emplace(std::move(*text));
        hasChanged = true;
        return true;
      }
    }
    return false;
  }

  ReductionOracle &oracle;
  std::optional<ReductionCandidates> candidates;
  std::set<size_t> testedHashes;
  bool hasChanged = false;
};

} // namespace

void reduceText(ReductionOracle &oracle) {
  Reducer reducer(oracle);
  while (!oracle.isCancelled() && reducer.runIteration()) {
  }
}

} // namespace mlird::tools
