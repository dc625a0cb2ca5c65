// TextBuffer.cpp - Stores text as pieces of complete lines, so that an edit
// moves the bytes of only one piece.

#include "lsp/syntax/TextBuffer.h"

#include "compiler/support/Assert.h"

#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <iterator>

namespace mlird::syntax {
namespace {

constexpr Offset targetPieceSize = 16 << 10;

/// Returns the offset after each line terminator whose last byte is in `span`.
std::vector<Offset> findLineBreaks(llvm::StringRef bytes, Span span) {
  std::vector<Offset> lineBreaks;
  // Scan in windows, so that the second search hits the CPU cache.
  for (size_t windowBegin = span.begin; windowBegin < span.end;
       windowBegin += targetPieceSize) {
    llvm::StringRef window = bytes.take_front(
        std::min<size_t>(windowBegin + targetPieceSize, span.end));
    size_t lineFeed = window.find('\n', windowBegin);
    size_t carriageReturn = window.find('\r', windowBegin);
    while (lineFeed != carriageReturn) {
      if (lineFeed < carriageReturn) {
        lineBreaks.push_back(lineFeed + 1);
        lineFeed = window.find('\n', lineFeed + 1);
        continue;
      }
      if (!bytes.substr(carriageReturn + 1).starts_with("\n"))
        lineBreaks.push_back(carriageReturn + 1);
      carriageReturn = window.find('\r', carriageReturn + 1);
    }
  }
  return lineBreaks;
}

} // namespace

TextBuffer::TextBuffer(std::string bytes)
    : original(std::make_unique<const std::string>(std::move(bytes))) {
  pieces = splitIntoPieces(
      *original, findLineBreaks(*original, {0, Offset(original->size())}));
  recomputePieceOffsets();
}

std::vector<TextBuffer::Piece>
TextBuffer::splitIntoPieces(llvm::StringRef bytes,
                            const std::vector<Offset> &lineBreaks) {
  std::vector<Piece> result(1);
  Offset pieceBegin = 0;
  Offset lineBegin = 0;
  auto startPieceIfFull = [&](Offset lineEnd) {
    if (lineBegin == pieceBegin || lineEnd == lineBegin ||
        lineEnd - pieceBegin <= targetPieceSize)
      return;
    result.back().bytes = bytes.slice(pieceBegin, lineBegin);
    result.emplace_back();
    pieceBegin = lineBegin;
  };
  for (Offset lineEnd : lineBreaks) {
    startPieceIfFull(lineEnd);
    result.back().lineBreaks.push_back(lineEnd - pieceBegin);
    lineBegin = lineEnd;
  }
  startPieceIfFull(bytes.size());
  result.back().bytes = bytes.substr(pieceBegin);
  return result;
}

void TextBuffer::recomputePieceOffsets() {
  pieceStarts.assign(1, 0);
  pieceLines.assign(1, 0);
  for (const Piece &piece : pieces) {
    pieceStarts.push_back(pieceStarts.back() + piece.bytes.size());
    pieceLines.push_back(pieceLines.back() + piece.lineBreaks.size());
  }
  ++pieceLines.back();
}

size_t TextBuffer::getPieceIndex(Offset offset) const {
  return std::upper_bound(pieceStarts.begin(), pieceStarts.end() - 1, offset) -
         pieceStarts.begin() - 1;
}

void TextBuffer::mergePieces(size_t first, size_t last) {
  Piece &piece = pieces[first];
  if (!piece.ownedBytes)
    piece.ownedBytes = std::make_unique<std::string>(piece.bytes);
  if (first == last)
    return;
  for (size_t next = first + 1; next <= last; ++next) {
    for (Offset lineEnd : pieces[next].lineBreaks)
      piece.lineBreaks.push_back(piece.ownedBytes->size() + lineEnd);
    *piece.ownedBytes += pieces[next].bytes;
  }
  pieces.erase(pieces.begin() + first + 1, pieces.begin() + last + 1);
  piece.bytes = *piece.ownedBytes;
  recomputePieceOffsets();
}

void TextBuffer::splitPiece(size_t index) {
  std::vector<Piece> parts =
      splitIntoPieces(pieces[index].bytes, pieces[index].lineBreaks);
  if (parts.size() == 1)
    return;
  for (Piece &part : parts) {
    part.ownedBytes = std::make_unique<std::string>(part.bytes);
    part.bytes = *part.ownedBytes;
  }
  pieces.insert(pieces.erase(pieces.begin() + index),
                std::make_move_iterator(parts.begin()),
                std::make_move_iterator(parts.end()));
  recomputePieceOffsets();
}

void TextBuffer::replace(Span span, llvm::StringRef replacement) {
  MLIRD_ASSERT(span.begin <= span.end && span.end <= size(),
               "expected a span within the text");
  size_t index = getPieceIndex(span.begin);
  // The edit may add an LF after a CR that ends the previous piece.
  if (index > 0 && span.begin == pieceStarts[index] &&
      pieces[index - 1].bytes.ends_with("\r"))
    --index;
  mergePieces(index, getPieceIndex(span.end));

  Piece &piece = pieces[index];
  Offset begin = span.begin - pieceStarts[index];
  Offset sizeDelta = replacement.size() - span.size();
  piece.ownedBytes->replace(begin, span.size(), replacement);
  if (piece.ownedBytes->capacity() >
      4 * (piece.ownedBytes->size() + targetPieceSize))
    piece.ownedBytes->shrink_to_fit();
  piece.bytes = *piece.ownedBytes;

  std::vector<Offset> added = findLineBreaks(
      piece.bytes, {begin ? begin - 1 : 0, Offset(begin + replacement.size())});
  auto first = llvm::lower_bound(piece.lineBreaks, begin);
  auto last = llvm::upper_bound(piece.lineBreaks, begin + span.size());
  uint32_t lineCountDelta = added.size() - (last - first);
  for (Offset &lineEnd : llvm::make_range(last, piece.lineBreaks.end()))
    lineEnd += sizeDelta;
  piece.lineBreaks.insert(piece.lineBreaks.erase(first, last), added.begin(),
                          added.end());

  for (size_t laterIndex = index + 1; laterIndex < pieceStarts.size();
       ++laterIndex) {
    pieceStarts[laterIndex] += sizeDelta;
    pieceLines[laterIndex] += lineCountDelta;
  }
  MLIRD_ASSERT(pieceStarts[index + 1] - pieceStarts[index] ==
                   piece.bytes.size(),
               "expected the offset table to match the edited piece");
  MLIRD_ASSERT(piece.lineBreaks.empty() ||
                   piece.lineBreaks.back() <= piece.bytes.size(),
               "expected the line breaks to lie within the edited piece");
  if (piece.bytes.size() > 2 * targetPieceSize)
    splitPiece(index);
}

llvm::StringRef TextBuffer::getViewFrom(Offset offset) const {
  size_t index = getPieceIndex(offset);
  return pieces[index].bytes.substr(offset - pieceStarts[index]);
}

llvm::StringRef TextBuffer::getView(Span span) const {
  return getViewFrom(span.begin).take_front(span.size());
}

void TextBuffer::appendTo(std::string &out, Span span) const {
  for (llvm::StringRef part; !(part = getView(span)).empty();
       span.begin += part.size())
    out += part;
}

std::string TextBuffer::copyText(Span span,
                                 llvm::ArrayRef<TextEdit> edits) const {
  std::string bytes;
  bytes.reserve(span.size());
  for (const TextEdit &edit : edits) {
    appendTo(bytes, {span.begin, edit.span.begin});
    bytes += edit.text;
    span.begin = edit.span.end;
  }
  appendTo(bytes, span);
  return bytes;
}

uint32_t TextBuffer::getLineNumber(Offset offset) const {
  size_t index = getPieceIndex(offset);
  const std::vector<Offset> &lineBreaks = pieces[index].lineBreaks;
  return pieceLines[index] +
         (llvm::upper_bound(lineBreaks, offset - pieceStarts[index]) -
          lineBreaks.begin());
}

Span TextBuffer::getLineSpan(uint32_t line) const {
  if (line >= getLineCount())
    return {size(), size()};
  size_t index =
      std::upper_bound(pieceLines.begin(), pieceLines.end() - 1, line) -
      pieceLines.begin() - 1;
  const Piece &piece = pieces[index];
  line -= pieceLines[index];
  Offset begin = line ? piece.lineBreaks[line - 1] : 0;
  llvm::StringRef bytes = piece.bytes.slice(
      begin, line < piece.lineBreaks.size() ? piece.lineBreaks[line] : size());
  bytes.consume_back("\n");
  bytes.consume_back("\r");
  begin += pieceStarts[index];
  return {begin, Offset(begin + bytes.size())};
}

Offset TextBuffer::getBomSize() const {
  llvm::StringRef bom = "\xEF\xBB\xBF";
  return getViewFrom(0).starts_with(bom) ? bom.size() : 0;
}

} // namespace mlird::syntax
