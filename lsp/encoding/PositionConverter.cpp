#include "lsp/encoding/PositionConverter.h"

#include <algorithm>

namespace mlird {

/// Returns the number of UTF-16 code units that the UTF-8 `byte` starts.
static unsigned countUtf16Units(uint8_t byte) {
  return ((byte & 0xC0) != 0x80) + (byte >= 0xF0);
}

static uint32_t getUtf16Length(llvm::StringRef bytes) {
  uint32_t length = 0;
  for (char byte : bytes)
    length += countUtf16Units(byte);
  return length;
}

Position PositionConverter::getPosition(Offset offset) {
  offset = std::min(offset, text.size());
  if (!lastLine || !lastLine->containsInclusive(offset)) {
    lastPosition = {text.getLineNumber(offset), 0};
    lastLine = text.getLineSpan(lastPosition.line);
    lastOffset = lastLine->begin;
    // Clamp an offset between the two bytes of a CRLF.
    offset = std::min(offset, lastLine->end);
  }
  if (encoding == Encoding::Utf8)
    lastPosition.character = offset - lastLine->begin;
  else if (offset >= lastOffset)
    lastPosition.character +=
        getUtf16Length(text.getView({lastOffset, offset}));
  else
    lastPosition.character -=
        getUtf16Length(text.getView({offset, lastOffset}));
  lastOffset = offset;
  return lastPosition;
}

Offset PositionConverter::getOffset(int64_t lineNumber, int64_t column) const {
  if (lineNumber < 0)
    return 0;
  if (lineNumber >= text.getLineCount())
    return text.size();
  Span line = text.getLineSpan(lineNumber);
  llvm::StringRef bytes = text.getView(line);
  size_t index = std::clamp<int64_t>(column, 0, bytes.size());
  if (encoding == Encoding::Utf16) {
    // A byte is at most one code unit on average, so no stride passes the
    // column. On ASCII the first stride reaches it.
    int64_t remainingUnits = index;
    index = 0;
    while (remainingUnits > 0 && index < bytes.size()) {
      llvm::StringRef stride = bytes.substr(index, remainingUnits);
      remainingUnits -= getUtf16Length(stride);
      index += stride.size();
    }
  }
  while (index < bytes.size() && !countUtf16Units(bytes[index]))
    ++index;
  return line.begin + index;
}

} // namespace mlird
