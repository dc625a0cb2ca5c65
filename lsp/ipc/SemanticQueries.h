// SemanticQueries.h - Queries on the incremental IR for hover, completion and
// inlay hints.

#pragma once

#include "lsp/ipc/Serialization.h"
#include "lsp/syntax/Span.h"

#include <cstdint>
#include <string>
#include <vector>

namespace mlird::ipc {

/// A hover query. Long types and attributes in the result are elided.
struct HoverQuery {
  static constexpr llvm::StringLiteral name = "hover";
  enum class HoverKind : uint8_t { Value, Op, Alias };
  /// Fields that MLIR cannot determine are empty.
  struct Result {
    /// The type of the value, or of each result in a group.
    std::vector<std::string> types;
    /// A description such as "Result 0 of `arith.addi`".
    std::string role;
    /// A value's constant, an alias's expansion, or an op's generic form.
    std::string valueText;
    bool isRegistered = false;

    void serialize(auto &archive) {
      archive(types, role, valueText, isRegistered);
    }
  };
  HoverKind kind;
  /// The span of the name.
  Span span;
  /// The size of the result group, if the name defines `%r:N`.
  uint32_t resultCount = 1;

  void serialize(auto &archive) { archive(kind, span, resultCount); }
};

struct CompletionQuery {
  static constexpr llvm::StringLiteral name = "complete";
  /// The kinds of position at which types imply a completion.
  enum class Slot : uint8_t {
    None,
    Type,
    Operand,
    LinalgAttributes,
    LinalgLabel,
    LinalgArgumentType
  };
  struct Value {
    Offset definitionOffset;
    /// The value's index in its result group.
    uint32_t resultNumber;

    void serialize(auto &archive) { archive(definitionOffset, resultNumber); }
  };
  struct Result {
    /// The type of each of `values`; empty if unknown.
    std::vector<std::string> types;
    std::vector<std::string> keywords;
    /// The op names of the project's dialects.
    std::vector<std::string> ops;
    /// The text that the context implies at `slot`, or empty.
    std::string impliedText;
    /// For each of `values`: a score that is higher if its type fits. May be
    /// empty.
    std::vector<unsigned> valueScores;

    void serialize(auto &archive) {
      archive(types, keywords, ops, impliedText, valueScores);
    }
  };
  /// The start of the token that is being typed.
  Offset offset = 0;
  std::vector<Value> values;
  bool includeKeywords = false;
  bool includeOps = false;
  Slot slot = Slot::None;
  /// The offset of the name of the op that `slot` belongs to.
  Offset opOffset = 0;
  /// The end of the token that is being typed.
  Offset tokenEnd = 0;

  void serialize(auto &archive) {
    archive(offset, values, includeKeywords, includeOps, slot, opOffset,
            tokenEnd);
  }
};

struct InlayHint {
  Offset offset;
  std::string label;
  /// A type hint directly follows a name; any other hint is padded.
  bool isType = false;
  std::string tooltip;

  void serialize(auto &archive) { archive(offset, label, isType, tooltip); }
};

struct InlayHintQuery {
  static constexpr llvm::StringLiteral name = "hints";
  using Result = std::vector<InlayHint>;
  Span span;

  void serialize(auto &archive) { archive(span); }
};

} // namespace mlird::ipc
