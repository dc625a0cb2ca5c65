// UseIndex.h - Maps the aliases or symbols of a chunk to the units using them.

#pragma once

#include "lsp/worker/incremental/ParseUnit.h"

#include <cstdint>

namespace mlird::incremental {

template <typename Name>
class UseIndex {
public:
  /// Records that `unit` uses `name`. Returns false if that was recorded.
  bool addUser(Name name, ParseUnit &unit) {
    return users[name].insert(&unit).second;
  }
  void removeUser(Name name, ParseUnit &unit) {
    auto entry = users.find(name);
    if (entry != users.end() && entry->second.erase(&unit) &&
        entry->second.empty())
      users.erase(entry);
  }
  /// Returns a copy, which stays valid while the users are reparsed.
  llvm::SmallVector<ParseUnit *> getUsers(Name name) const {
    auto entry = users.find(name);
    return entry == users.end() ? llvm::SmallVector<ParseUnit *>()
                                : llvm::to_vector(entry->second);
  }

private:
  llvm::DenseMap<Name, llvm::SmallPtrSet<ParseUnit *, 1>> users;
};

/// Also detects the symbols whose definitions differ after an update.
class SymbolUseIndex : public UseIndex<mlir::StringAttr> {
public:
  void addDefinition(mlir::StringAttr symbol, uint64_t fingerprint) {
    fingerprintDeltas[symbol] += fingerprint;
  }
  void removeDefinition(mlir::StringAttr symbol, uint64_t fingerprint) {
    fingerprintDeltas[symbol] -= fingerprint;
  }
  /// Calls `visit` on the users of each symbol whose definitions changed since
  /// the previous call.
  void drainAffectedUsers(llvm::function_ref<void(ParseUnit *)> visit) {
    for (auto [symbol, delta] : fingerprintDeltas)
      if (delta != 0)
        llvm::for_each(getUsers(symbol), visit);
    fingerprintDeltas.shrink_and_clear();
  }

private:
  /// The fingerprints of the added definitions, minus those of the removed.
  llvm::DenseMap<mlir::StringAttr, uint64_t> fingerprintDeltas;
};

} // namespace mlird::incremental
