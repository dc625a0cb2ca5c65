// LspPositionConverter.h - Converts between byte offsets and LSP positions,
// ranges and edits.

#pragma once

#include "lsp/encoding/Json.h"
#include "lsp/encoding/PositionConverter.h"
#include "lsp/protocol/Params.h"
#include "lsp/syntax/Span.h"

namespace mlird::protocol {

class LspPositionConverter : public PositionConverter {
public:
  using PositionConverter::PositionConverter;

  /// Returns an LSP `Position`, `Range`, `TextEdit` or `TextEdit[]`.
  Json serializePosition(Offset offset);
  Json serializeRange(Span span);
  Json serializeEdit(const TextEdit &edit);
  Json serializeEdits(llvm::ArrayRef<TextEdit> edits);

  /// Returns the offset of `serializePosition`, clamped to the text.
  Offset resolvePosition(const ClientPosition &position) const;
  /// Returns the span of `serializeRange`, whose ends may be in either order.
  Span resolveRange(const ClientRange &range) const;
};

} // namespace mlird::protocol
