// CallResolver.h - Resolves callees and callers for interprocedural queries.
//
// A function slice omits most callers, and incremental IR may omit the invalid
// ones, so only the owner of the IR can determine completeness. An incomplete
// resolver only makes the analyses more conservative.

#pragma once

#include "mlir/IR/SymbolTable.h"

#include <optional>
#include <vector>

namespace mlird {

/// The base class resolves nothing: a call may have any effect, and any
/// arguments may alias.
class CallResolver {
public:
  virtual ~CallResolver() = default;
  static const CallResolver &getConservative();

  /// Returns the op that `symbol` refers to at `from` if its body is complete,
  /// or null.
  virtual mlir::Operation *lookupDefinition(mlir::Operation *from,
                                            mlir::SymbolRefAttr symbol) const {
    return nullptr;
  }

  /// Returns every op of the file that references `function`, or nullopt if one
  /// may be missing from the IR.
  virtual std::optional<std::vector<mlir::Operation *>>
  lookupUsers(mlir::Operation *function) const {
    return std::nullopt;
  }

  /// Discards what is cached about `op`. Must be called after modifying it,
  /// before the next query.
  virtual void invalidate(mlir::Operation *op) const {}
};

/// A resolver for IR whose functions are complete, although some may be
/// missing. It caches symbols, so it must not outlive the erasure of a
/// function.
class CalleeResolver : public CallResolver {
public:
  mlir::Operation *lookupDefinition(mlir::Operation *from,
                                    mlir::SymbolRefAttr symbol) const override;

private:
  mutable mlir::SymbolTableCollection symbols;
};

/// A resolver for IR that contains every transitive caller of the queried
/// functions. It walks the module once, at the first query.
class WholeModuleCallResolver : public CalleeResolver {
public:
  std::optional<std::vector<mlir::Operation *>>
  lookupUsers(mlir::Operation *function) const override;
  void invalidate(mlir::Operation *op) const override;

private:
  /// The functions and globals that reference each name. They remain valid
  /// while actions clone and erase their nested ops.
  using SymbolUserMap =
      llvm::DenseMap<mlir::StringAttr, llvm::SetVector<mlir::Operation *>>;
  mutable std::optional<SymbolUserMap> topLevelUsers;
  /// For each such op that has not been invalidated, the nested ops that
  /// reference each name.
  mutable llvm::DenseMap<mlir::Operation *, SymbolUserMap> nestedUsers;
};

} // namespace mlird
