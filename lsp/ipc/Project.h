// Project.h - The settings that determine how a worker parses a document.

#pragma once

#include "compiler/config/Settings.h"

#include <cstdint>
#include <string>

namespace mlird::ipc {

/// Contains only settings that are trusted and whose files exist, so a worker
/// may use all of them.
struct Project : Settings {
  /// The directory of the project's mlird.json; empty if there is none.
  std::string directory;
  /// Changes whenever a file that the settings reference changes.
  uint64_t version = 0;

  bool operator==(const Project &) const = default;
  void serialize(auto &archive) {
    Settings::serialize(archive);
    archive(directory, version);
  }
};

} // namespace mlird::ipc
