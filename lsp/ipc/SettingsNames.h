// SettingsNames.h - Reports the unknown codes and passes in an mlird.json.

#pragma once

#include "lsp/ipc/Serialization.h"
#include "lsp/syntax/Diagnostic.h"

#include <string>
#include <vector>

namespace mlird::ipc {

struct SettingsNamesTask {
  static constexpr llvm::StringLiteral name = "settings-names";
  using Result = std::vector<Diagnostic>;
  /// The contents of the mlird.json.
  std::string text;
  /// False if a plugin or the opt tool is untrusted or missing. It may define
  /// any pass, so passes are then not validated.
  bool areToolsAvailable = true;

  bool operator==(const SettingsNamesTask &) const = default;
  void serialize(auto &archive) { archive(text, areToolsAvailable); }
};

} // namespace mlird::ipc
