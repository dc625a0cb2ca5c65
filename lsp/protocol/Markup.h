// Markup.h - Formats documentation in a markup kind that the client supports.

#pragma once

#include "lsp/encoding/Json.h"
#include "lsp/features/PlainText.h"
#include "lsp/protocol/Server.h"

#include <string>

namespace mlird::protocol {

/// Returns the LSP `MarkupKind` to use, given the JSON pointer `formats` to a
/// client capability.
inline const char *getMarkupKind(const Server &server, const char *formats) {
  const Json &supported = server.getClientCapability(formats);
  return llvm::count(supported, "markdown") == 0 ? "plaintext" : "markdown";
}

/// Returns `markdown` in the `MarkupKind` `kind`.
inline std::string convertMarkup(llvm::StringRef markdown,
                                 llvm::StringRef kind) {
  return kind == "markdown" ? markdown.str()
                            : features::convertMarkdownToPlainText(markdown);
}

/// Returns `text` as an LSP `MarkupContent`.
inline Json createMarkup(const Server &server, const char *formats,
                         llvm::StringRef text) {
  const char *kind = getMarkupKind(server, formats);
  std::string value = convertMarkup(text, kind);
  return {{"kind", kind}, {"value", llvm::StringRef(value).rtrim()}};
}

} // namespace mlird::protocol
