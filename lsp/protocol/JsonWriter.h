// JsonWriter.h - Writes JSON text without building a tree.
//
// Building a tree is ten times slower, which matters for a response with
// thousands of ranges.

#pragma once

#include "lsp/encoding/Json.h"
#include "lsp/encoding/PositionConverter.h"
#include "lsp/protocol/LspPositionConverter.h"
#include "lsp/syntax/Span.h"

#include <charconv>
#include <cstdint>
#include <iterator>
#include <string>

namespace mlird::protocol {

class JsonWriter {
public:
  explicit JsonWriter(LspPositionConverter positions) : positions(positions) {}

  /// Appends `json` verbatim.
  JsonWriter &operator<<(llvm::StringRef json) {
    text.append(json.data(), json.size());
    return *this;
  }
  JsonWriter &operator<<(uint64_t number) {
    char digits[20];
    text.append(digits, std::to_chars(digits, std::end(digits), number).ptr);
    return *this;
  }
  JsonWriter &operator<<(Position position) {
    return *this << "{\"line\":" << position.line
                 << ",\"character\":" << position.character << "}";
  }
  /// Appends `span` as an LSP `Range`.
  JsonWriter &operator<<(Span span) {
    *this << "{\"start\":" << positions.getPosition(span.begin);
    return *this << ",\"end\":" << positions.getPosition(span.end) << "}";
  }
  JsonWriter &writeString(llvm::StringRef bytes) {
    auto isUnescaped = [](char c) {
      return c >= ' ' && c <= '~' && c != '"' && c != '\\';
    };
    if (llvm::all_of(bytes, isUnescaped))
      return *this << "\"" << bytes << "\"";
    return *this << serializeJson(bytes.str());
  }
  /// Appends the separator before an array element, unless it is the first.
  JsonWriter &beginElement() {
    return text.ends_with('[') ? *this : *this << ",";
  }

  /// Appends an array, calling `writeElement` for each of `elements`.
  JsonWriter &writeArray(auto &&elements, auto &&writeElement) {
    *this << "[";
    for (const auto &element : elements) {
      beginElement();
      writeElement(element);
    }
    return *this << "]";
  }
  /// Appends `edits` as an LSP `TextEdit[]`.
  JsonWriter &writeEdits(llvm::ArrayRef<TextEdit> edits) {
    return writeArray(edits, [&](const TextEdit &edit) {
      (*this << "{\"range\":" << edit.span << ",\"newText\":")
              .writeString(edit.text)
          << "}";
    });
  }

  LspPositionConverter positions;
  std::string text;
};

} // namespace mlird::protocol
