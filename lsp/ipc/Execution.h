// Execution.h - Requests that run a function, or compare two versions of it.

#pragma once

#include "lsp/ipc/Serialization.h"
#include "lsp/syntax/Diagnostic.h"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace mlird::ipc {

struct ProgramSource {
  std::string text, function;

  void serialize(auto &archive) { archive(text, function); }
};

struct ArgumentText {
  std::string text;
  /// The contents of the .npy file that `text` names, if any.
  std::optional<std::string> npyBytes;

  void serialize(auto &archive) { archive(text, npyBytes); }
};

/// The input and the memory limit of a call.
struct CallSettings {
  std::vector<ArgumentText> arguments;
  /// Maps an argument name to its shape.
  std::map<std::string, std::vector<int64_t>> shapes;
  uint64_t seed = 0;
  uint64_t megabytes = 0;

  void serialize(auto &archive) { archive(arguments, shapes, seed, megabytes); }
};

struct RunRequest {
  static constexpr llvm::StringLiteral name = "run";
  struct FormattedArgument {
    std::string name, value;
    bool isMutable = false;

    void serialize(auto &archive) { archive(name, value, isMutable); }
  };
  struct Result {
    /// Contains an error unless the function returned.
    std::vector<Diagnostic> diagnostics;
    std::vector<std::string> results;
    std::vector<FormattedArgument> arguments;
    std::string output;

    void serialize(auto &archive) {
      archive(diagnostics, results, arguments, output);
    }
  };

  ProgramSource program;
  CallSettings settings;
  /// Whether to format the values as JSON.
  bool isJson = false;

  void serialize(auto &archive) { archive(program, settings, isJson); }
};

struct CompareRequest {
  static constexpr llvm::StringLiteral name = "compare";
  struct DifferingArgument {
    std::string originalName, modifiedName;
    /// The value of `--arg`.
    std::string text;
    /// The value of `--shape`, if `text` and the type do not determine it.
    std::vector<int64_t> shape;

    void serialize(auto &archive) {
      archive(originalName, modifiedName, text, shape);
    }
  };
  struct Result {
    /// Contain an error if the versions could not be compared.
    std::vector<Diagnostic> originalDiagnostics, modifiedDiagnostics;
    unsigned equalCount = 0, skippedCount = 0;
    /// Whether floats were compared with a tolerance.
    bool usesFastMath = false;
    /// Empty if the versions are equal.
    std::string difference;
    std::vector<DifferingArgument> input;
    /// The fault of the modified version on `input`, if any.
    std::vector<Diagnostic> faultDiagnostics;

    void serialize(auto &archive) {
      archive(originalDiagnostics, modifiedDiagnostics, equalCount,
              skippedCount, usesFastMath, difference, input, faultDiagnostics);
    }
  };
  /// Sent before each call, to restart the timeout.
  using Partial = bool;

  ProgramSource original, modified;
  /// If it has arguments, they are the only input.
  CallSettings settings;
  unsigned trialCount = 0;
  /// The timeout of each call.
  double seconds = 0;

  void serialize(auto &archive) {
    archive(original, modified, settings, trialCount, seconds);
  }
};

} // namespace mlird::ipc
