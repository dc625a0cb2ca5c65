// Preview.h - Requests that lower a text to a target, or run a pass pipeline on
// it.

#pragma once

#include "lsp/ipc/Serialization.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Span.h"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace mlird::ipc {

/// A range of the output, and the span of its source op.
struct SourceMapEntry {
  Span source, output;

  bool operator<(const SourceMapEntry &other) const {
    return std::tie(output, source) < std::tie(other.output, other.source);
  }
  void serialize(auto &archive) { archive(source, output); }
};

struct MappedText {
  std::string text;
  std::vector<SourceMapEntry> sourceMap;

  void serialize(auto &archive) { archive(text, sourceMap); }
};

/// The input text of a preview, and the target or pipeline to run on it.
struct PreviewInput {
  std::string text;
  /// The ranges of `text` that MLIR parses, each separately.
  std::vector<Span> chunks;
  /// Unset for a pipeline alone. With a target, `pipeline` runs first.
  std::optional<std::string> target;
  std::string pipeline;
  std::optional<std::string> function;
  /// "full", "minimal", or empty.
  std::string spirvEnvironment;
  /// The shapes of dynamic arguments, each of the form `NAME=4x8`.
  std::vector<std::string> shapes;
  /// `function` with its callers, if it has a dynamic argument.
  std::string callerText;

  void serialize(auto &archive) {
    archive(text, chunks, target, pipeline, function, spirvEnvironment, shapes,
            callerText);
  }
};

/// The diagnostic code of an error in the request rather than in the text.
constexpr const char *requestErrorCode = "request";

/// The status of a preview, in order of increasing severity.
enum class PreviewStatus : uint8_t {
  Success,
  Unsupported,
  InvalidInput,
  UnknownTarget
};

struct Preview {
  PreviewStatus status = PreviewStatus::Success;
  /// Empty for a binary.
  std::string language;
  MappedText output;
  /// A diagnostic that is not attached to an op has an empty span at offset 0.
  std::vector<Diagnostic> diagnostics;

  void serialize(auto &archive) {
    archive(status, language, output, diagnostics);
  }
};

struct PreviewRequest : PreviewInput {
  static constexpr llvm::StringLiteral name = "preview";
  using Result = Preview;
  /// The name of the pass that is starting.
  using Partial = std::string;
};

struct PassSnapshot {
  enum class Status : uint8_t {
    Running,
    Ok,
    Skipped,
    Failed,
    Crashed,
    Timeout
  };
  std::string passName;
  Status status = Status::Running;
  bool changed = false;
  double milliseconds = 0;
  /// Set only for the input, and if `changed`.
  MappedText output;
  std::vector<Diagnostic> diagnostics;

  void serialize(auto &archive) {
    archive(passName, status, changed, milliseconds, output, diagnostics);
  }
};

struct PassSnapshotsRequest : PreviewInput {
  static constexpr llvm::StringLiteral name = "steps";
  /// The result has no `output`.
  using Result = Preview;
  /// Each pass is reported twice: when it starts and when it ends.
  using Partial = PassSnapshot;
};

struct ListPassesRequest {
  static constexpr llvm::StringLiteral name = "stages";
  struct PassDescription {
    std::string name, kind, description;
    std::vector<std::string> options;

    void serialize(auto &archive) { archive(name, kind, description, options); }
  };
  struct Result {
    /// Maps each target name to its output language.
    std::map<std::string, std::string> targets;
    std::vector<PassDescription> passes;

    void serialize(auto &archive) { archive(targets, passes); }
  };

  void serialize(auto &archive) {}
};

} // namespace mlird::ipc
