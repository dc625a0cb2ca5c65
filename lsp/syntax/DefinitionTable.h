// DefinitionTable.h - Finds the ops of a block that define a name.
//
// A block is searched linearly through its ops' Bloom filters until the count
// of long searches reaches a threshold. The block then gets a hash table, which
// edits update.

#pragma once

#include "lsp/syntax/SyntaxTree.h"

#include "llvm/ADT/DenseMap.h"

#include <cstdint>

namespace mlird::syntax {

/// Returns the hash of `name`, ignoring quotes and `@`, so that `@f`, `@"f"`
/// and `"f"` have the same hash.
inline uint64_t hashName(llvm::StringRef name) {
  uint64_t hash = 0;
  for (char c : name)
    if (c != '"' && c != '@')
      hash = (hash << 7 | hash >> 57) ^ uint8_t(c);
  hash *= 0x9E3779B97F4A7C15;
  return (hash ^ hash >> 32) * 0x9E3779B97F4A7C15;
}

class DefinitionTable {
public:
  /// Returns the op of `block` that defines `name` as a result, symbol or alias
  /// and satisfies `predicate`: the last match before `nearIndex`, otherwise
  /// the first match, or null.
  static const Op *
  findDefiningOp(const Block &block, llvm::StringRef name, size_t nearIndex,
                 llvm::function_ref<bool(const Op &)> predicate);

  void addOp(const Op &op);
  void removeOp(const Op &op);

private:
  llvm::DenseMap<uint32_t, llvm::TinyPtrVector<const Op *>> opsByKey;
  /// The keys of each op, stored because its text is already replaced when the
  /// op is removed.
  llvm::DenseMap<const Op *, llvm::SmallVector<uint32_t, 2>> keysByOp;
};

} // namespace mlird::syntax
