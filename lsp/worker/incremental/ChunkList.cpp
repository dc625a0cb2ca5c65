#include "lsp/worker/incremental/ChunkList.h"

#include "compiler/support/Assert.h"
#include "lsp/worker/incremental/ContextLock.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace mlird::incremental {

ChunkList::ChunkList(std::string text, const DocumentOptions &options,
                     std::shared_ptr<CrashSafeContext> context)
    : context(std::move(context)), options(options), document(std::move(text)) {
}

void ChunkList::applyEdit(Span span, llvm::StringRef replacement) {
  document.applyEdit(span, replacement);
  isUpToDate = false;
}

std::unique_ptr<IncrementalChunk>
ChunkList::updateChunk(const syntax::Chunk &syntaxChunk,
                       std::unique_ptr<IncrementalChunk> old) {
  auto createChunk = [&](std::shared_ptr<CrashSafeContext> chunkContext) {
    bool allowsThreads = chunkContext == context;
    auto chunk = std::make_unique<IncrementalChunk>(
        std::move(chunkContext), document, options, allowsThreads);
    chunk->update(syntaxChunk);
    return chunk;
  };
  std::unique_ptr<IncrementalChunk> chunk = std::move(old);
  if (chunk && chunk->canUpdate(syntaxChunk))
    chunk->update(syntaxChunk);
  else
    chunk = createChunk(context);
  // A context retains the bodies of named structs from all text that it has
  // parsed.
  if (chunk->hasStructConflict())
    chunk = createChunk(
        std::make_shared<CrashSafeContext>(options.createContext()));
  return chunk;
}

void ChunkList::updateChunks(llvm::ArrayRef<size_t> indices) {
  llvm::ArrayRef<const syntax::Chunk *> syntaxChunks = document.getChunks();
  // A large chunk uses two threads by itself.
  size_t smallBytes = 0;
  std::vector<size_t> smallIndices;
  auto updateChunkAt = [&](size_t index) {
    chunks[index] = updateChunk(*syntaxChunks[index], std::move(chunks[index]));
  };
  for (size_t index : indices) {
    Offset size = syntaxChunks[index]->getSpan().size();
    if (size > minBytesForTwoThreads) {
      updateChunkAt(index);
      continue;
    }
    smallIndices.push_back(index);
    smallBytes += size;
  }
  auto updateSmallChunks = [&, next = size_t(0)]() mutable {
    while (next < smallIndices.size())
      updateChunkAt(smallIndices[next++]);
  };
  if (smallBytes > minBytesForTwoThreads && !options.isCrashIsolationEnabled())
    runOnTwoThreads(context->getMLIRContext(), updateSmallChunks);
  else
    updateSmallChunks();
}

llvm::ArrayRef<std::unique_ptr<IncrementalChunk>>
ChunkList::getUpdatedChunks() {
  if (std::exchange(isUpToDate, true))
    return chunks;
  lastFoundChunk = nullptr;
  llvm::ArrayRef<const syntax::Chunk *> syntaxChunks = document.getChunks();
  auto hasSameVersion = [&](size_t old, size_t index) {
    return chunks[old]->isUpToDate(*syntaxChunks[index]);
  };
  size_t first = 0, oldEnd = chunks.size(), end = syntaxChunks.size();
  while (first < std::min(oldEnd, end) && hasSameVersion(first, first))
    ++first;
  while (first < std::min(oldEnd, end) && hasSameVersion(oldEnd - 1, end - 1))
    --oldEnd, --end;
  if (oldEnd != end) {
    std::vector<std::unique_ptr<IncrementalChunk>> newSlots(end - first);
    chunks.erase(chunks.begin() + first, chunks.begin() + oldEnd);
    chunks.insert(chunks.begin() + first,
                  std::make_move_iterator(newSlots.begin()),
                  std::make_move_iterator(newSlots.end()));
  }
  MLIRD_ASSERT(chunks.size() == syntaxChunks.size(),
               "expected one incremental chunk for each syntax chunk");
  std::vector<size_t> outdated;
  for (size_t index = first; index < end; ++index)
    if (!chunks[index] || !hasSameVersion(index, index))
      outdated.push_back(index);
  updateChunks(outdated);
  return chunks;
}

IncrementalChunk &ChunkList::getChunkAt(Offset offset) {
  Offset begin = document.getChunkAt(offset).getSpan().begin;
  return **llvm::partition_point(getUpdatedChunks(), [&](const auto &chunk) {
    return chunk->getSyntax().getSpan().begin < begin;
  });
}

IncrementalChunk &ChunkList::getContainingChunk(mlir::Operation *op) {
  while (op->getParentOp())
    op = op->getParentOp();
  if (!lastFoundChunk || lastFoundChunk->getRoot().op != op) {
    auto owner = llvm::find_if(
        chunks, [&](const auto &chunk) { return chunk->getRoot().op == op; });
    MLIRD_ASSERT(owner != chunks.end(), "expected an op of this document");
    lastFoundChunk = owner->get();
  }
  return *lastFoundChunk;
}

bool ChunkList::isSoleContextOwner() const {
  return context.use_count() ==
         1 + llvm::count_if(chunks, [&](const auto &chunk) {
           return &chunk->getContext() == context.get();
         });
}

bool ChunkList::needsContextRebuild() const {
  return context->discardedBytes >
         std::max<size_t>(minBytesForContextRebuild, document.getText().size());
}

} // namespace mlird::incremental
