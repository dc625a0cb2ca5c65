// TextBuffer.h - A piece-table text buffer with a line index, for fast edits at
// any size.
//
// Lines end in LF, CRLF or a bare CR. Each line is contiguous in memory, and no
// MLIR token spans lines. Views are valid until the next `replace`.

#pragma once

#include "lsp/syntax/Span.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace mlird::syntax {

class TextBuffer {
public:
  explicit TextBuffer(std::string bytes);
  void replace(Span span, llvm::StringRef replacement);

  Offset size() const { return pieceStarts.back(); }
  /// Returns the bytes of `span`, which must be within one line.
  llvm::StringRef getView(Span span) const;
  /// Returns the bytes from `offset` to the end of its line or of a later line.
  /// The result is empty only at the end of the text.
  llvm::StringRef getViewFrom(Offset offset) const;
  /// Appends the bytes of `span`, which may cross lines, to `out`.
  void appendTo(std::string &out, Span span) const;
  /// Returns the bytes of `span` with `edits` applied. The edits must be inside
  /// `span` and in text order.
  std::string copyText(Span span, llvm::ArrayRef<TextEdit> edits = {}) const;

  uint32_t getLineCount() const { return pieceLines.back(); }
  /// Returns the zero-based number of the line that contains `offset`.
  uint32_t getLineNumber(Offset offset) const;
  /// Returns the span of `line`, without the line terminator.
  Span getLineSpan(uint32_t line) const;
  /// Returns the size of the leading byte order mark, or 0.
  Offset getBomSize() const;

private:
  /// A sequence of complete lines. Only the last piece may be empty.
  struct Piece {
    llvm::StringRef bytes;
    /// Owns `bytes` once they are no longer part of `original`.
    std::unique_ptr<std::string> ownedBytes;
    /// The offset after each line terminator, relative to the piece.
    std::vector<Offset> lineBreaks;
  };

  static std::vector<Piece>
  splitIntoPieces(llvm::StringRef bytes, const std::vector<Offset> &lineBreaks);
  size_t getPieceIndex(Offset offset) const;
  void mergePieces(size_t first, size_t last);
  void splitPiece(size_t index);
  void recomputePieceOffsets();

  std::unique_ptr<const std::string> original;
  std::vector<Piece> pieces;
  /// The first offset and line number of each piece, followed by the totals.
  std::vector<Offset> pieceStarts;
  std::vector<uint32_t> pieceLines;
};

} // namespace mlird::syntax
