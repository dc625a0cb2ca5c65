// Settings.h - Parses a project's mlird.json.
//
// Parsing never fails: an invalid setting is reported, and keeps its default.
// Nothing in the file can grant trust.

#pragma once

#include "compiler/config/PipelineParser.h"

#include <cereal/cereal.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace mlird {

struct Settings {
  NamedPipelines pipelines;
  /// Absolute paths.
  std::vector<std::string> irdl, plugins;
  /// An executable, by absolute path or by name on PATH, and its arguments.
  std::vector<std::string> opt;
  /// Diagnostic codes.
  std::vector<std::string> disabled;

  bool operator==(const Settings &) const = default;
  void serialize(auto &archive) {
    archive(pipelines, irdl, plugins, opt, disabled);
  }
};

struct SettingsFile {
  struct ConfigDiagnostic {
    /// A byte offset in the invalid line.
    size_t offset;
    std::string message;
    /// False for an unknown key, because a later release may define it.
    bool isError = true;
  };
  Settings settings;
  std::vector<ConfigDiagnostic> diagnostics;
  /// For each entry of `irdl` and `plugins`, a byte offset in its line.
  std::map<std::string, size_t> pathOffsets;
};

/// Returns the path of the nearest mlird.json in `directory` or an ancestor.
std::optional<std::string> findSettings(llvm::StringRef directory);

/// Parses `text`, resolving relative paths against `directory`.
SettingsFile parseSettings(llvm::StringRef text, llvm::StringRef directory);

/// Returns the JSON schema of mlird.json.
std::string printSettingsSchema();

} // namespace mlird
