// Params.h - The parameter types that several messages share.
//
// A type that only one feature uses is defined in that feature's file. If a
// type has `getDocumentUri`, its request is bound to that document before the
// handler runs.

#pragma once

#include "lsp/encoding/Json.h"
#include "lsp/protocol/ParamDecoder.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mlird::protocol {

struct EmptyParams {
  void decodeMembers(ParamDecoder &) {}
};

/// An LSP `Position` as the client sent it, which may be outside the text.
struct ClientPosition {
  int64_t line = 0;
  int64_t character = 0;

  void decodeMembers(ParamDecoder &decoder) {
    decoder.decodeRequired("line", line);
    decoder.decodeRequired("character", character);
  }
};

struct ClientRange {
  ClientPosition start;
  ClientPosition end;

  void decodeMembers(ParamDecoder &decoder) {
    decoder.decodeRequired("start", start);
    decoder.decodeRequired("end", end);
  }
};

/// An LSP `TextDocumentIdentifier` or `WorkspaceFolder`.
struct UriParams {
  std::string uri;

  void decodeMembers(ParamDecoder &decoder) {
    decoder.decodeRequired("uri", uri);
  }
};

struct DocumentParams {
  UriParams textDocument;

  void decodeMembers(ParamDecoder &decoder) {
    decoder.decodeRequired("textDocument", textDocument);
  }
  const std::string *getDocumentUri() const { return &textDocument.uri; }
};

struct PositionParams : DocumentParams {
  ClientPosition position;

  void decodeMembers(ParamDecoder &decoder) {
    DocumentParams::decodeMembers(decoder);
    decoder.decodeRequired("position", position);
  }
};

struct RangeParams : DocumentParams {
  ClientRange range;

  void decodeMembers(ParamDecoder &decoder) {
    DocumentParams::decodeMembers(decoder);
    decoder.decodeRequired("range", range);
  }
};

struct InitializeParams {
  std::optional<int64_t> processId;
  std::optional<std::string> rootUri;
  std::optional<std::string> rootPath;
  std::vector<UriParams> workspaceFolders;
  Json capabilities;

  void decodeMembers(ParamDecoder &decoder) {
    decoder.decodeOptional("processId", processId);
    decoder.decodeOptional("rootUri", rootUri);
    decoder.decodeOptional("rootPath", rootPath);
    decoder.decodeOptional("workspaceFolders", workspaceFolders);
    decoder.decodeOptional("capabilities", capabilities);
  }
};

} // namespace mlird::protocol
