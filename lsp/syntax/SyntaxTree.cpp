// SyntaxTree.cpp - Offset computation, search and traversal of syntax nodes.

#include "lsp/syntax/SyntaxTree.h"

#include "compiler/config/MLIRCompat.h"
#include "lsp/syntax/BoundaryHeuristics.h"
#include "lsp/syntax/DefinitionTable.h"

#include <algorithm>
#include <iterator>
#include <optional>

namespace mlird::syntax {

NameFilter::NameFilter(llvm::StringRef name) {
  uint64_t hash = hashName(name);
  for (int shift : {58, 52, 46})
    bits |= uint64_t(1) << (hash >> shift & 63);
}

Block::Block(const TreeStorage &storage) : storage(storage) {}
Block::~Block() = default;

Offset Block::getBeginOffset() const {
  uint64_t layout = uint64_t(storage.layoutVersion) << 32;
  auto getCachedBegin = [&](const Block *block) -> std::optional<Offset> {
    if (!block->region)
      return block->start;
    uint64_t stored = block->cachedBegin.load(std::memory_order_relaxed);
    if ((stored ^ layout) >> 32)
      return std::nullopt;
    return Offset(stored);
  };
  auto getEnclosingBlock = [](const Block *block) {
    return block->region->op->block;
  };
  auto getOffsetInEnclosingBlock = [](const Block *block) {
    return block->start + block->region->start +
           block->region->op->getOffsetInBlock();
  };
  Offset sum = 0;
  const Block *base = this;
  for (; !getCachedBegin(base); base = getEnclosingBlock(base))
    sum += getOffsetInEnclosingBlock(base);
  Offset result = sum += *getCachedBegin(base);
  for (const Block *block = this; block != base;
       block = getEnclosingBlock(block)) {
    block->cachedBegin.store(layout | sum, std::memory_order_relaxed);
    sum -= getOffsetInEnclosingBlock(block);
  }
  return result;
}

Span Block::getLabelSpan() const {
  return {getBeginOffset(), getBeginOffset() + labelSize};
}

size_t Block::countOpsBefore(Offset offset) const {
  Offset base = getBeginOffset();
  return llvm::partition_point(children,
                               [&](const Op *op) {
                                 return base + op->getOffsetInBlock() < offset;
                               }) -
         children.begin();
}

Span Region::getSpan() const {
  Offset begin = op->getSpan().begin + start;
  return {begin, begin + size};
}

const Block *Region::findBlockAt(Offset offset) const {
  Offset base = getSpan().begin;
  const auto *after = llvm::partition_point(children, [&](const Block *block) {
    return base + block->start <= offset;
  });
  return after == children.begin() ? nullptr : after[-1];
}

Span Op::getNameSpan() const {
  Offset begin = nameSize ? getSpan().begin + nameStart : getSpan().end;
  return {begin, begin + nameSize};
}

llvm::StringRef Op::getName() const {
  return block->getText().getView(getNameSpan()).trim('"');
}

bool Op::isFunction() const {
  return getOwnerKind(getName()) == Region::ParseContext::Owner::Function;
}

bool Op::isModule() const {
  return getOwnerKind(getName()) == Region::ParseContext::Owner::Module;
}

const Region *Op::findRegionAt(Offset offset) const {
  if (children.empty())
    return nullptr;
  Offset base = getSpan().begin;
  const auto *after =
      llvm::partition_point(children, [&](const Region *region) {
        return base + region->start <= offset;
      });
  return after == children.begin() ? nullptr : after[-1];
}

void Op::recomputeDepth() {
  fullDepth = headerDepth;
  for (const Region *region : children)
    for (const Block *inner : region->children)
      fullDepth = std::max(fullDepth, region->bracketDepth + inner->depth);
}

void Op::destroy(Op *op) {
  llvm::SmallVector<Op *> worklist{op};
  while (!worklist.empty()) {
    std::unique_ptr<Op> next(worklist.pop_back_val());
    for (Region *region : next->children) {
      if (region->op != next.get())
        continue;
      for (Block *inner : region->children) {
        llvm::copy_if(inner->children, std::back_inserter(worklist),
                      [&](Op *child) { return child->block == inner; });
        delete inner;
      }
      delete region;
    }
  }
}

Chunk::~Chunk() {
  for (Op *op : topLevelBlock.children)
    Op::destroy(op);
}

Span Chunk::getDumpTitleSpan() const {
  llvm::StringRef comment = topLevelBlock.getText().getView(getSeparatorSpan());
  llvm::StringRef title = compat::getDumpTitle(comment);
  if (title.empty())
    return {};
  Offset begin = getSeparatorSpan().begin + (title.data() - comment.data());
  return {begin, Offset(begin + title.size())};
}

const Op *findInnermostOp(const Block &block, Offset offset) {
  const Op *found = nullptr;
  for (const Block *inner = &block; inner;) {
    size_t count = inner->countOpsBefore(offset + 1);
    if (count == 0 || !inner->getOps()[count - 1]->getSpan().contains(offset))
      break;
    found = inner->getOps()[count - 1];
    const Region *region = found->findRegionAt(offset);
    inner = region ? region->findBlockAt(offset) : nullptr;
  }
  return found;
}

static llvm::ArrayRef<const Op *> getOverlappingOps(const Block &block,
                                                    std::optional<Span> span) {
  if (!span)
    return block.getOps();
  llvm::ArrayRef<const Op *> ops =
      block.getOps().take_front(block.countOpsBefore(span->end));
  size_t first = block.countOpsBefore(span->begin);
  if (first > 0 && block.getOps()[first - 1]->getSpan().end > span->begin)
    --first;
  return ops.drop_front(first);
}

static void walk(llvm::ArrayRef<const Op *> ops, std::optional<Span> span,
                 llvm::function_ref<bool(const Op &)> visitOp) {
  llvm::SmallVector<llvm::ArrayRef<const Op *>> pending{ops};
  while (!pending.empty()) {
    for (ops = pending.pop_back_val(); !ops.empty();) {
      const Op &op = *ops.consume_front();
      if (!visitOp(op) || op.getRegions().empty())
        continue;
      pending.push_back(ops);
      for (const Region *region : llvm::reverse(op.getRegions()))
        for (const Block *block : llvm::reverse(region->getBlocks()))
          pending.push_back(getOverlappingOps(*block, span));
      break;
    }
  }
}

void walk(llvm::ArrayRef<const Op *> ops,
          llvm::function_ref<bool(const Op &)> visitOp) {
  walk(ops, std::nullopt, visitOp);
}

void walk(const Block &block, Span span,
          llvm::function_ref<bool(const Op &)> visitOp) {
  walk(getOverlappingOps(block, span), span, visitOp);
}

void walk(const Block &block, llvm::function_ref<bool(const Op &)> visitOp) {
  walk(block.getOps(), visitOp);
}

void walk(const Op &op, llvm::function_ref<bool(const Op &)> visitOp) {
  walk(op.getParent().getOps().slice(op.getIndex(), 1), visitOp);
}

} // namespace mlird::syntax
