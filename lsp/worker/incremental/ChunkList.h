// ChunkList.h - A document's text and the verified IR of each of its chunks.

#pragma once

#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/worker/incremental/CrashSafeContext.h"
#include "lsp/worker/incremental/IncrementalChunk.h"
#include "lsp/worker/incremental/IncrementalDocument.h"

#include <memory>
#include <string>
#include <vector>

namespace mlird::incremental {

/// Below this many discarded bytes, a new context costs more than it frees.
inline constexpr size_t minBytesForContextRebuild = 4 << 20;

class ChunkList {
public:
  ChunkList(std::string text, const DocumentOptions &options,
            std::shared_ptr<CrashSafeContext> context);

  void applyEdit(Span span, llvm::StringRef replacement);
  const syntax::Document &getSyntax() const { return document; }

  /// Applies the pending edits to the IR, and returns the chunks in the order
  /// of `getSyntax().getChunks()`.
  llvm::ArrayRef<std::unique_ptr<IncrementalChunk>> getUpdatedChunks();
  IncrementalChunk &getChunkAt(Offset offset);
  IncrementalChunk &getContainingChunk(mlir::Operation *op);

  /// Returns true if the context retains enough discarded IR that it should be
  /// replaced.
  bool needsContextRebuild() const;
  /// Returns true if only this document references its context.
  bool isSoleContextOwner() const;

  const std::shared_ptr<CrashSafeContext> context;

private:
  std::unique_ptr<IncrementalChunk>
  updateChunk(const syntax::Chunk &syntaxChunk,
              std::unique_ptr<IncrementalChunk> old);
  void updateChunks(llvm::ArrayRef<size_t> indices);

  const DocumentOptions &options;
  syntax::Document document;
  std::vector<std::unique_ptr<IncrementalChunk>> chunks;
  bool isUpToDate = false;
  IncrementalChunk *lastFoundChunk = nullptr;
};

} // namespace mlird::incremental
