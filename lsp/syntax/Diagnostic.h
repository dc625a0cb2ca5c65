// Diagnostic.h - A message attached to a span of a document.

#pragma once

#include "lsp/syntax/Span.h"

#include <cstdint>
#include <string>
#include <vector>

namespace mlird {

enum class Severity : uint8_t { Error = 1, Warning, Information, Hint };

struct Note {
  Span span;
  std::string message;

  bool operator==(const Note &) const = default;
  void serialize(auto &archive) { archive(span, message); }
};

/// A quick fix whose edits are known without running a transform.
struct Fix {
  std::string title;
  std::vector<TextEdit> edits;
  /// True if the fix is heuristic. An editor applies a preferred fix without a
  /// prompt, so a guess is never preferred.
  bool isGuess = false;

  bool operator==(const Fix &) const = default;
  void serialize(auto &archive) { archive(title, edits, isGuess); }
};

struct Diagnostic {
  Span span;
  Severity severity = Severity::Error;
  /// Empty for MLIR's own messages.
  std::string code;
  std::string message;
  std::vector<Note> notes;
  std::vector<Fix> fixes;
  /// The ID of the action that fixes the diagnostic when applied at
  /// `span.begin`, or empty.
  std::string action;
  /// True if editors should render the span as unnecessary code.
  bool isUnnecessary = false;

  bool operator==(const Diagnostic &) const = default;
  void serialize(auto &archive) {
    archive(span, severity, code, message, notes, fixes, action, isUnnecessary);
  }
};

/// Adds `distance` to both ends of `span`. A negative distance is expressed by
/// unsigned wraparound.
inline void shift(Span &span, Offset distance) {
  span = {span.begin + distance, span.end + distance};
}

/// Adds `distance` to every span of `diagnostic`, its notes and its fixes.
inline void shift(Diagnostic &diagnostic, Offset distance) {
  shift(diagnostic.span, distance);
  for (Note &note : diagnostic.notes)
    shift(note.span, distance);
  for (Fix &fix : diagnostic.fixes)
    for (TextEdit &edit : fix.edits)
      shift(edit.span, distance);
}

} // namespace mlird
