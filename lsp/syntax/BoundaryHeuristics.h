// BoundaryHeuristics.h - Infers op and region boundaries without dialect
// information.
//
// A decision about a token reads no further than that token's line, and a
// decision about a `{` no further than the line of the following token.
// Incremental parsing depends on this invariant.

#pragma once

#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/SyntaxTree.h"

#include <cstdint>
#include <optional>

namespace mlird::syntax {

/// The parser state inside an op, used to classify the next token.
struct OpParseState {
  enum class Phase : uint8_t { Results, Name, AfterName, Body };

  Phase phase = Phase::Body;
  Op::Kind kind = Op::Kind::Stray;
  /// True if a `:` was parsed outside all brackets.
  bool hasTypes = false;
  /// True for a block label, whose ops are indented more than the label.
  bool isLabel = false;
  /// The indentation of the op's first line.
  uint32_t indent = 0;
  uint32_t openBracketCount = 0;
  uint32_t openDictionaryCount = 0;
  Token name;
  Token previous;
};

/// The next token, which the parser has not yet assigned to an op.
struct Lookahead {
  Token token;
  /// The indentation of the token's line.
  uint32_t indent = 0;
  /// A lexer positioned after `token`.
  Lexer rest;
};

/// Returns true if `next` begins a new op or block label instead of continuing
/// `op`.
bool isOpBoundary(const OpParseState &op, const Lookahead &next);

/// Returns the minimum confidence at which a `{` after the tokens of `op` opens
/// a region, or nullopt if it cannot open one.
std::optional<RegionConfidence>
getRequiredRegionConfidence(const OpParseState &op);
/// Returns the confidence that the tokens of `afterBrace` begin a region body.
RegionConfidence computeRegionConfidence(Lexer afterBrace);

Region::ParseContext::Owner getOwnerKind(llvm::StringRef opName);

/// Returns true if the indentation of `next` indicates the end of `region`.
/// `lastIndent` is the indentation of the previous op in the block.
bool isOutdented(const Region::ParseContext &region,
                 std::optional<uint32_t> lastIndent, const Lookahead &next);
/// Returns true if the position of `brace` indicates that it does not close
/// `region`.
bool isMisplacedBrace(const Region::ParseContext &region,
                      const Lookahead &brace);

} // namespace mlird::syntax
