// LoopDistribution.h - Splits a loop into consecutive loops over the same
// range.
//
// The body is divided into segments, each of which ends with a statement: an op
// that is not read-only. A read-only op that a later loop needs is cloned.

#pragma once

#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/DependenceAnalysis.h"
#include "compiler/support/Legality.h"
#include "compiler/transforms/Action.h"

#include "llvm/ADT/DenseMap.h"

#include <cstddef>
#include <string>
#include <vector>

namespace mlird {

class LoopDistribution {
public:
  /// Analyzes `selection.op`, which must be a `CountedLoop`.
  explicit LoopDistribution(const Selection &selection);

  /// Returns a legal result if the loop can be split at least once. It is not
  /// applicable if the body has one segment.
  const LegalityResult &getLegality() const { return legality; }
  /// Returns the number of loops after `apply`.
  size_t getLoopCount() const;
  /// Returns true if one of the resulting loops has a loop of the same kind as
  /// its only statement.
  bool createsPerfectNest() const;

  void apply(mlir::RewriterBase &rewriter) const;

private:
  struct Segment {
    llvm::SmallVector<mlir::Operation *> ops, statements;
    DependenceAnalysis::AccessGroups earlierAccesses, laterAccesses;
    /// Why the segment cannot start a new loop. Empty if it can.
    std::string mergeReason;

    bool startsLoop() const { return mergeReason.empty(); }
  };

  void createSegments();
  LegalityResult checkLegality();
  void mergeSegments(size_t first, size_t last, const std::string &reason);
  void mergeByMemoryDependences(DependenceAnalysis &dependences);
  void mergeByValueUses(DependenceAnalysis &dependences);
  bool canClone(mlir::Operation *op, size_t lastUser,
                DependenceAnalysis &dependences) const;

  const Selection &selection;
  CountedLoop loop;
  std::vector<Segment> segments;
  llvm::DenseMap<mlir::Operation *, size_t> segmentIndices;
  LegalityResult legality;
};

} // namespace mlird
