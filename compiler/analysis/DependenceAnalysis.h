// DependenceAnalysis.h - Decides whether two loop iterations may access the
// same element.
//
// It handles affine, memref, vector and emithls accesses, also through subviews
// and calls. An access with non-linear subscripts, or an unknown effect, may
// access everything that it may alias. Subscripts are assumed to be in bounds.

#pragma once

#include "compiler/analysis/CallResolver.h"
#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/LinearConstraintSystem.h"
#include "compiler/analysis/MemoryAliasAnalysis.h"
#include "compiler/analysis/MemoryEffects.h"
#include "compiler/analysis/Reductions.h"
#include "compiler/support/ir/SourceLocations.h"

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace mlird {

struct Dependence {
  /// At least one of the two is a write.
  MemoryAccess first, second;

  /// Returns the reason for the dependence, such as "%a and %b may be the same
  /// buffer". For two accesses to one buffer, `sameBuffer` completes the
  /// sentence that starts with "an element of %a".
  std::string formatReason(const ValueNamer &name,
                           const llvm::Twine &sameBuffer) const;
  /// Returns the reason why a read cannot move past the writes of a loop.
  std::string formatOverwriteReason(const ValueNamer &name) const;
};

/// A memory dependence analysis. It caches its results, so it must not outlive
/// a change of the IR.
class DependenceAnalysis {
public:
  /// Instances 0 and 1 may be different iterations of `scope`, which may be
  /// null.
  DependenceAnalysis(mlir::Operation *scope, const CallResolver &resolver)
      : system(scope, /*trustIndex=*/true), scope(scope), resolver(resolver),
        aliasing(resolver, scope) {}

  /// Treats two updates such as `a[0] += x` as independent, which is valid if
  /// iterations are only reordered as a whole. Must precede `groupAccesses`.
  void allowReductionReordering() { reductionsCommute = true; }

  /// Returns the ops whose overflow flags must be dropped for the results of
  /// `findDependence` to hold, because their reductions are reordered.
  llvm::ArrayRef<mlir::Operation *> getReassociatedOps() const {
    return reassociatedOps.getArrayRef();
  }

  /// Returns the induction variable of `loop` in `instance`.
  LinearExpr getInductionVar(const CountedLoop &loop, unsigned instance) {
    return system.getExpr(loop.getInductionVar(),
                          {loop.isUnsigned(), instance});
  }

  /// An access, with its subscripts if they distinguish elements.
  struct LinearizedAccess {
    MemoryAccess access;
    /// The value that the subscripts index: the memory, or the source of its
    /// subviews.
    mlir::Value base;
    Constraints subscripts;
    std::optional<ReductionKind> reductionKind;
    /// For an access in a callee, the path constraints in that callee.
    Constraints calleeConstraints;
    /// Distinguishes the element of a rank-0 view from an unknown element.
    bool hasSubscripts = false;
  };
  /// The accesses of each group differ only in the constants of their
  /// subscripts, as in unrolled code, so one proof often covers them all.
  using AccessGroups = std::vector<std::vector<LinearizedAccess>>;
  AccessGroups groupAccesses(llvm::ArrayRef<MemoryAccess> accesses,
                             unsigned instance);

  /// Returns two accesses, of instance 0 in `first` and of instance 1 in
  /// `second`, that may access the same element when `order` holds.
  std::optional<Dependence> findDependence(const AccessGroups &first,
                                           const AccessGroups &second,
                                           const Constraints &order = {});

private:
  using AccessGroup = llvm::ArrayRef<LinearizedAccess>;

  LinearizedAccess linearizeAccess(const MemoryAccess &access,
                                   unsigned instance);
  void resolveSubviews(LinearizedAccess &linearized, unsigned instance);
  bool linearizeCalleeAccesses(const MemoryAccess &access, unsigned instance,
                               unsigned &remainingCount,
                               std::vector<LinearizedAccess> &group);
  LinearExpr linearizeSize(mlir::OpFoldResult size, unsigned instance);
  LinearExpr getLaneVariable(size_t dimension, const LinearExpr &extent,
                             unsigned instance);
  std::optional<Dependence> findDependenceByBisection(AccessGroup a,
                                                      AccessGroup b,
                                                      const Constraints &order);
  bool mayOverlap(AccessGroup a, AccessGroup b, const Constraints &order);
  Constraints getOverlapConstraints(AccessGroup a, AccessGroup b);
  bool isAllocatedPerIteration(mlir::Value memory);
  const Constraints &getPathConstraints(AccessGroup group, unsigned instance);

  LinearConstraintSystem system;
  mlir::Operation *scope;
  const CallResolver &resolver;
  MemoryAliasAnalysis aliasing;
  std::map<mlir::Operation *, std::vector<MemoryAccess>> calleeAccesses;
  /// For each memory, the ops with overflow flags that update its elements.
  llvm::DenseMap<mlir::Value, llvm::SetVector<mlir::Operation *>> flaggedOps;
  llvm::SetVector<mlir::Operation *> reassociatedOps;
  bool reductionsCommute = false;
  /// The dimension, extent and instance of each variable that `getLaneVariable`
  /// has created.
  std::vector<std::tuple<size_t, LinearExpr, unsigned, LinearExpr>> lanes;
  std::map<std::pair<mlir::Block *, unsigned>, Constraints> pathConstraintCache;
};

} // namespace mlird
