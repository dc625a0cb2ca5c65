// MemoryAliasAnalysis.h - Decides whether two values may refer to the same
// memory.
//
// Distinct allocations and distinct globals do not alias. Arguments may, unless
// one is `llvm.noalias`, both come from `memref.distinct_objects`, or every
// caller passes distinct buffers. Only a private function can have all its
// callers in the file.

#pragma once

#include "compiler/analysis/CallResolver.h"
#include "compiler/analysis/MemoryEffects.h"
#include "compiler/support/ir/SourceLocations.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace mlird {

/// Returns the values that `value` is directly a view of, or is selected from.
llvm::SmallVector<mlir::Value, 2> getAliasSources(mlir::Value value);

/// Returns the values that `memory` may transitively be a view of, or be
/// selected from.
llvm::SmallVector<mlir::Value, 2> collectAliasOrigins(mlir::Value memory);

/// Returns true if equal subscripts address the same element in `a` and `b`.
bool isSameView(mlir::Value a, mlir::Value b);

/// Returns true if `memory` is the same view in every iteration of `loop`.
bool isLoopInvariantView(mlir::Value memory, mlir::Operation *loop);

/// Returns the name of the global that `memory` refers to, or null.
mlir::StringAttr getGlobalName(mlir::Value memory);

/// Returns the function that `op` calls directly with one operand for each
/// parameter, or null if `resolver` does not provide its body.
mlir::FunctionOpInterface getVisibleCallee(mlir::Operation *op,
                                           const CallResolver &resolver);

/// Returns true if the owner of `use` only reads, writes, frees or measures the
/// buffer, and keeps no reference to it.
bool isNonCapturingUse(mlir::OpOperand &use);

/// Returns true if no other thread can access `memory` while `user` runs.
bool isThreadLocal(mlir::Value memory, mlir::Operation *user);

/// A may-alias analysis. It caches its results, so it must not outlive a change
/// of the IR.
class MemoryAliasAnalysis {
public:
  /// The two values of a query may come from different iterations of `scope`,
  /// which may be null.
  explicit MemoryAliasAnalysis(const CallResolver &resolver,
                               mlir::Operation *scope = nullptr)
      : resolver(resolver), scope(scope) {}

  /// Returns true if `origin` is allocated by its defining op, or by the callee
  /// of that op.
  bool isNewAllocation(mlir::Value origin);

  /// Returns true if `a` and `b` may overlap. Either may be null, as in a
  /// `MemoryAccess`.
  bool mayAlias(mlir::Value a, mlir::Value b);

  /// Returns true if the order of the accesses `a` and `b` may matter.
  bool mayConflict(const MemoryAccess &a, const MemoryAccess &b) {
    return (a.writes || b.writes) && mayAlias(a.memory, b.memory) &&
           !isConstant(a.memory) && !isConstant(b.memory);
  }

  /// Returns an access of `first` and an access of `second` whose order may
  /// matter, if any.
  std::optional<std::pair<MemoryAccess, MemoryAccess>>
  findConflict(llvm::ArrayRef<MemoryAccess> first,
               llvm::ArrayRef<MemoryAccess> second);

private:
  bool isConstant(mlir::Value memory) const;
  bool originsMayAlias(mlir::Value a, mlir::Value b);
  bool parameterMayAlias(mlir::BlockArgument parameter, mlir::Value other);
  const std::vector<mlir::Operation *> &getAllCalls(mlir::Operation *function);
  bool callResultsMayAlias(mlir::OpResult a, mlir::OpResult b);

  const CallResolver &resolver;
  mlir::Operation *scope;
  llvm::DenseMap<mlir::Value, bool> freshCallResults;
  llvm::DenseMap<std::pair<mlir::Value, mlir::Value>, bool> aliasCache;
  std::map<mlir::Operation *, std::vector<mlir::Operation *>> calls;
  unsigned depth = 0;
};

/// Returns the name of the memory of `access` in the function that contains the
/// access.
std::string formatMemoryName(const MemoryAccess &access,
                             const ValueNamer &name);

/// Returns the reason why `a` and `b` conflict, such as "%a and %b may be the
/// same buffer".
std::string explainConflict(const MemoryAccess &a, const MemoryAccess &b,
                            const ValueNamer &name);

} // namespace mlird
