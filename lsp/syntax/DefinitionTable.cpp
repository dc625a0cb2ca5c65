// DefinitionTable.cpp - Searches near the use first, where most definitions
// are.

#include "lsp/syntax/DefinitionTable.h"

#include <algorithm>
#include <memory>

namespace mlird::syntax {

/// Returns a 31-bit hash of `name`, which avoids the keys that DenseMap
/// reserves.
static uint32_t computeNameKey(llvm::StringRef name) {
  return hashName(name) >> 33;
}

const Op *DefinitionTable::findDefiningOp(
    const Block &block, llvm::StringRef name, size_t nearIndex,
    llvm::function_ref<bool(const Op &)> predicate) {
  constexpr size_t shortSearchLimit = 64;
  constexpr uint32_t tableCreationThreshold = 48;
  NameFilter filter(name);
  auto findFirstMatch = [&](auto &&ops) -> const Op * {
    for (const Op *op : ops)
      if (op->mayContainName(filter) && predicate(*op))
        return op;
    return nullptr;
  };
  llvm::ArrayRef<const Op *> before = block.getOps().take_front(nearIndex);
  if (!block.definitions) {
    if (const Op *op =
            findFirstMatch(llvm::reverse(before.take_back(shortSearchLimit))))
      return op;
    if (block.getOps().size() <= shortSearchLimit ||
        ++block.longSearchCount < tableCreationThreshold) {
      const Op *op = findFirstMatch(llvm::reverse(
          before.drop_back(std::min(shortSearchLimit, before.size()))));
      return op ? op : findFirstMatch(block.getOps().drop_front(before.size()));
    }
    block.definitions = std::make_unique<DefinitionTable>();
    for (const Op *op : block.getOps())
      block.definitions->addOp(*op);
  }
  auto entry = block.definitions->opsByKey.find(computeNameKey(name));
  if (entry == block.definitions->opsByKey.end())
    return nullptr;
  llvm::ArrayRef<const Op *> ops = entry->second;
  before = ops.take_front(
      llvm::partition_point(
          ops, [&](const Op *op) { return op->getIndex() < nearIndex; }) -
      ops.begin());
  const Op *op = findFirstMatch(llvm::reverse(before));
  return op ? op : findFirstMatch(ops.drop_front(before.size()));
}

void DefinitionTable::addOp(const Op &op) {
  for (const Name &name : op.getHeaderNames()) {
    if (name.role != Name::Role::Result && name.role != Name::Role::Definition)
      continue;
    uint32_t key = computeNameKey(op.getParent().getText().getView(name.span));
    llvm::TinyPtrVector<const Op *> &ops = opsByKey[key];
    ops.insert(llvm::partition_point(ops,
                                     [&](const Op *other) {
                                       return other->getIndex() < op.getIndex();
                                     }),
               &op);
    keysByOp[&op].push_back(key);
  }
}

void DefinitionTable::removeOp(const Op &op) {
  for (uint32_t key : keysByOp.lookup(&op)) {
    llvm::TinyPtrVector<const Op *> &ops = opsByKey[key];
    ops.erase(llvm::find(ops, &op));
    if (ops.empty())
      opsByKey.erase(key);
  }
  keysByOp.erase(&op);
}

} // namespace mlird::syntax
