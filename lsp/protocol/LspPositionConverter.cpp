#include "lsp/protocol/LspPositionConverter.h"

#include <algorithm>

namespace mlird::protocol {

// Objects are filled by key: an initializer list is several times slower.

Json LspPositionConverter::serializePosition(Offset offset) {
  Position position = getPosition(offset);
  Json json;
  json["line"] = position.line;
  json["character"] = position.character;
  return json;
}

Json LspPositionConverter::serializeRange(Span span) {
  Json json;
  json["start"] = serializePosition(span.begin);
  json["end"] = serializePosition(span.end);
  return json;
}

Json LspPositionConverter::serializeEdit(const TextEdit &edit) {
  Json json;
  json["range"] = serializeRange(edit.span);
  json["newText"] = edit.text;
  return json;
}

Json LspPositionConverter::serializeEdits(llvm::ArrayRef<TextEdit> edits) {
  Json json = Json::array();
  for (const TextEdit &element : edits)
    json.push_back(serializeEdit(element));
  return json;
}

Offset
LspPositionConverter::resolvePosition(const ClientPosition &position) const {
  return getOffset(position.line, position.character);
}

Span LspPositionConverter::resolveRange(const ClientRange &range) const {
  Offset start = resolvePosition(range.start), end = resolvePosition(range.end);
  return {std::min(start, end), std::max(start, end)};
}

} // namespace mlird::protocol
