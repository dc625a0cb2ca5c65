// Actions.h - Requests that list the applicable actions and compute the edits
// of one.

#pragma once

#include "lsp/ipc/Serialization.h"
#include "lsp/syntax/Span.h"

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace mlird::ipc {

/// An op or a range of sibling ops, identified by their start offsets.
struct OpSelection {
  Offset first = 0;
  /// Unset for a cursor without a selection.
  std::optional<Offset> last;

  bool operator==(const OpSelection &) const = default;
  void serialize(auto &archive) { archive(first, last); }
};

struct ListedAction {
  std::string id;
  std::optional<uint64_t> factor;
  OpSelection selection;
  std::string title;
  /// Empty if the action is legal.
  std::string failureReason;

  void serialize(auto &archive) {
    archive(id, factor, selection, title, failureReason);
  }
};

struct ListActionsQuery {
  static constexpr llvm::StringLiteral name = "list-actions";
  struct Result {
    std::vector<ListedAction> actions;
    /// For each of `suggestions`: the action at that op or its nearest
    /// ancestor, if it is applicable.
    std::vector<std::optional<ListedAction>> suggested;

    void serialize(auto &archive) { archive(actions, suggested); }
  };
  std::vector<OpSelection> selections;
  /// Pairs of an action ID and the offset of the op whose diagnostic suggests
  /// it.
  std::vector<std::pair<std::string, Offset>> suggestions;

  void serialize(auto &archive) { archive(selections, suggestions); }
};

/// The ID of the action that applies the fixes of all hints that are
/// unconditional improvements.
constexpr llvm::StringLiteral fixAllId = "fix-all";

struct LegalityFailure {
  Offset offset = 0;
  std::string reason;

  void serialize(auto &archive) { archive(offset, reason); }
};

/// Applies an action to `text`. All offsets are relative to `text`.
struct ApplyActionRequest {
  static constexpr llvm::StringLiteral name = "apply-action";
  struct Result {
    enum class Status : uint8_t { Done, Failed, InvalidRequest };
    Status status = Status::Done;
    /// Why the text, the result or the request is invalid.
    std::string error;
    std::vector<TextEdit> edits;
    std::vector<LegalityFailure> failures;
    /// The functions whose body, and those whose callers, an analysis requested
    /// but that were not in `text`. Including them may make the action legal in
    /// more cases.
    std::vector<Offset> requestedBodies, requestedCallers;

    void serialize(auto &archive) {
      archive(status, error, edits, failures, requestedBodies,
              requestedCallers);
    }
  };
  /// A chunk or a function slice.
  std::string text;
  /// The only range that may be modified.
  Span editableSpan;
  /// The action ID, or empty to only verify `text`.
  std::string action;
  std::optional<uint64_t> factor;
  /// Unset to apply the action wherever it is legal in `editableSpan`.
  std::optional<OpSelection> selection;
  /// The functions whose callers are all in `text`; unset if that holds for
  /// every function.
  std::optional<std::vector<Offset>> functionsWithAllCallers;
  /// Symbols that are not in `text`, and that a new function must not use as
  /// its name.
  std::vector<std::string> reservedSymbols;

  void serialize(auto &archive) {
    archive(text, editableSpan, action, factor, selection,
            functionsWithAllCallers, reservedSymbols);
  }
};

} // namespace mlird::ipc
