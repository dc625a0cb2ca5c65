// PositionConverter.h - Converts between byte offsets and lines and columns.
//
// The only code that depends on the column encoding. Consecutive offsets on one
// line are converted in time proportional to their distance.

#pragma once

#include "lsp/syntax/Span.h"
#include "lsp/syntax/TextBuffer.h"

#include <cstdint>
#include <optional>

namespace mlird {

/// The code unit in which columns are counted.
enum class Encoding { Utf8, Utf16 };

/// A zero-based line and column.
struct Position {
  uint32_t line = 0;
  uint32_t character = 0;
};

/// A converter that is cheap to construct, and valid until the text changes.
class PositionConverter {
public:
  PositionConverter(const syntax::TextBuffer &text, Encoding encoding)
      : text(text), encoding(encoding) {}

  /// Returns the position of `offset`, clamped to the end of the text.
  Position getPosition(Offset offset);
  /// Returns the offset of `column` on the line `lineNumber`, clamped to the
  /// text and to that line.
  Offset getOffset(int64_t lineNumber, int64_t column) const;

private:
  const syntax::TextBuffer &text;
  Encoding encoding;
  /// The last converted offset, its position, and the span of its line.
  Offset lastOffset = 0;
  Position lastPosition;
  std::optional<Span> lastLine;
};

} // namespace mlird
