// Document.h - A text buffer and its incrementally updated syntax tree.
//
// Accepts any text and does not recurse on nesting depth. The cost of an edit
// is proportional to the edit, and the resulting tree equals that of a full
// parse.

#pragma once

#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/syntax/TextBuffer.h"

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace mlird::syntax {

class Document {
public:
  explicit Document(std::string bytes);
  void applyEdit(Span span, llvm::StringRef replacement);

  const TextBuffer &getText() const { return storage->text; }
  /// Returns the chunks in text order. There is always at least one.
  llvm::ArrayRef<const Chunk *> getChunks() const { return chunkList; }
  /// Returns the chunk that contains `offset`. A separator belongs to the chunk
  /// that follows it.
  const Chunk &getChunkAt(Offset offset) const;
  /// Returns the innermost op that contains or ends at `offset`, or null.
  const Op *findOpAt(Offset offset) const;
  /// Returns the span of the token that contains `offset`, or an empty span at
  /// `offset`.
  Span findTokenSpanAt(Offset offset) const;
  /// Calls `syntax::walk` on the ops that overlap `span`.
  void walk(Span span, llvm::function_ref<bool(const Op &)> visitOp) const;

  /// Returns the number of edits applied so far.
  uint64_t getRevision() const { return editCount; }
  /// Returns a span outside which every token has the same text, role and
  /// distance from the start or end of the document as at `revision`. The span
  /// is empty if there was no edit.
  Span getChangedSpanSince(uint64_t revision) const;

private:
  /// The byte counts of the prefix and suffix that an edit left unchanged.
  struct UnchangedExtent {
    Offset prefixSize;
    Offset suffixSize;
  };

  size_t getChunkIndex(Offset offset) const;
  void parseChunks(size_t first, size_t last, Span separator, Offset end);

  std::unique_ptr<TreeStorage> storage;
  std::vector<std::unique_ptr<Chunk>> ownedChunks;
  std::vector<const Chunk *> chunkList;
  uint64_t editCount = 0;
  /// A ring buffer of the most recent edits, indexed by revision.
  std::array<UnchangedExtent, 64> editHistory{};
};

} // namespace mlird::syntax
