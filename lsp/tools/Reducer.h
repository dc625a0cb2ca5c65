// Reducer.h - Shrinks a text by delta debugging on its syntax tree.

#pragma once

#include "lsp/syntax/Span.h"

#include <cstdint>
#include <string>

namespace mlird::tools {

/// The test that a reduced text must pass.
class ReductionOracle {
public:
  virtual ~ReductionOracle() = default;
  /// Tests `candidate`, and makes it the current text if it passes.
  virtual bool tryCandidate(const std::string &candidate) = 0;
  virtual const std::string &getCurrentText() const = 0;
  /// Returns the type of a value of the current text; see `TypeLookup`.
  virtual std::string lookUpType(Offset definition, uint32_t resultNumber) = 0;
  virtual bool isCancelled() const = 0;
};

/// Submits candidates to `oracle` until no deletion passes, or until it is
/// cancelled. Its text must pass `checkNestingDepth`.
void reduceText(ReductionOracle &oracle);

} // namespace mlird::tools
