// OpenDocument.h - The server's state for a document that is open in the
// client.

#pragma once

#include "lsp/encoding/Json.h"
#include "lsp/encoding/PositionConverter.h"
#include "lsp/ipc/Project.h"
#include "lsp/protocol/LspPositionConverter.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/TextBuffer.h"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace mlird::protocol {

struct OpenDocument {
  std::string uri;
  /// The file path; empty if the URI names no local file.
  std::string path;
  int64_t version;
  Encoding encoding;
  ipc::Project project;
  /// The document's ID in `Server::documentWorker`.
  uint32_t id;
  syntax::Document syntax;
  /// The document worker's diagnostics for this version; unset until they
  /// arrive.
  std::optional<std::vector<Diagnostic>> diagnostics;
  /// The diagnostics that `Server::setExtraDiagnostics` added to this version,
  /// by source.
  std::map<std::string, std::vector<Diagnostic>> extraDiagnostics;

  const syntax::TextBuffer &getText() const { return syntax.getText(); }
  /// Returns a converter for the current text. Reuse it to convert many
  /// offsets.
  LspPositionConverter getPositionConverter() const {
    return {getText(), encoding};
  }
};

/// Returns `diagnostic` of the document `uri` as an LSP `Diagnostic`.
Json convertDiagnostic(const std::string &uri, const Diagnostic &diagnostic,
                       LspPositionConverter &positions);

} // namespace mlird::protocol
