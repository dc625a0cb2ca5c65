// SettingsNames.h - The names in an mlird.json that only a worker can validate.

#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace mlird {

struct SettingsName {
  enum class Kind { DiagnosticCode, Stage };
  Kind kind;
  std::string name;
  /// Its byte range in the JSON text.
  size_t begin, end;
};

/// Returns the codes under `disabled` and the stages under `pipelines` in
/// `text`, except named pipelines and the operand of `if-available`.
std::vector<SettingsName> findSettingsNames(llvm::StringRef text);

} // namespace mlird
