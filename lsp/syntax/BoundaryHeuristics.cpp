// BoundaryHeuristics.cpp - Op boundary heuristics based on the conventions of
// MLIR's custom syntax.

#include "lsp/syntax/BoundaryHeuristics.h"

#include <algorithm>

namespace mlird::syntax {
namespace {

using Kind = Token::Kind;
using Owner = Region::ParseContext::Owner;
using Phase = OpParseState::Phase;
using llvm::StringRef;

bool isOneOf(StringRef word, std::initializer_list<StringRef> words) {
  return llvm::is_contained(words, word);
}

StringRef getMnemonic(StringRef opName) {
  return opName.substr(opName.rfind('.') + 1).trim('"');
}

bool isTerminator(StringRef word) {
  word = getMnemonic(word);
  return word.ends_with("yield") || word.ends_with("terminator") ||
         isOneOf(word, {"return", "Return", "unreachable", "merge"});
}

/// Returns true if `token` is likely an op name: most op names have a dialect
/// prefix, and few keywords contain a dot.
bool isOpNameToken(const Token &token) {
  return token.is(Kind::Word) &&
         (token.text.contains('.') ||
          isOneOf(token.text, {"return", "call", "call_indirect", "module",
                               "yield", "unrealized_conversion_cast"}));
}

bool isClauseKeyword(StringRef word) {
  return isOneOf(word, {"attributes", "else", "case", "default", "to", "into",
                        "from", "step", "in", "as", "with", "where", "do"});
}

/// Returns true if `token` cannot be the last token of a valid op.
bool requiresContinuation(const Token &token) {
  return token.is(Kind::Comma, Kind::Colon, Kind::Equal, Kind::Arrow,
                  Kind::Minus, Kind::LeftParen, Kind::LeftSquare, Kind::Less,
                  Kind::LeftBrace) ||
         token.isWord("to") || token.isWord("into") || token.isWord("applies");
}

enum class AssignmentKind : uint8_t {
  None,
  /// `%a = %b` or `%i = 0`, as in a loop's header.
  Binding,
  /// The line ends after the `=`.
  Open,
  /// `%a = word`
  Word,
  Operation
};

/// Classifies the assignment, if any, on the current line. `rest` is positioned
/// after the first value of a value list.
AssignmentKind classifyAssignment(Lexer rest) {
  Token token = rest.lexTokenOnLine();
  while (!token.is(Kind::Equal)) {
    if (!token.is(Kind::Comma, Kind::Colon))
      return AssignmentKind::None;
    Kind expectedKind = token.is(Kind::Comma) ? Kind::Value : Kind::Number;
    if (!rest.lexTokenOnLine().is(expectedKind))
      return AssignmentKind::None;
    token = rest.lexTokenOnLine();
  }
  token = rest.lexTokenOnLine();
  if (!token)
    return AssignmentKind::Open;
  if (isOpNameToken(token) ||
      (token.is(Kind::String) && rest.lexTokenOnLine().is(Kind::LeftParen)))
    return AssignmentKind::Operation;
  if (token.is(Kind::Word, Kind::String) &&
      !isOneOf(token.text, {"max", "min", "symbol"}))
    return AssignmentKind::Word;
  return AssignmentKind::Binding;
}

/// Returns true if the tokens after the block name `next` have the syntax of a
/// block label.
bool isBlockLabel(const Lookahead &next) {
  Lexer rest = next.rest;
  Token last = next.token;
  Token token = rest.lexTokenOnLine();
  if (token.is(Kind::LeftParen)) {
    for (int open = 1; open > 0;) {
      last = rest.lexTokenOnLine();
      if (!last || last.is(Kind::Block))
        return next.token.startsLine;
      open += last.is(Kind::LeftParen) - last.is(Kind::RightParen);
    }
    token = rest.lexTokenOnLine();
  }
  return token.is(Kind::Colon) &&
         (next.token.startsLine || token.span.begin == last.span.end);
}

/// Returns true if `next` ends `op` despite an unclosed bracket, which must not
/// consume the following lines.
bool isOpBoundaryInBrackets(const OpParseState &op, const Lookahead &next) {
  const Token &token = next.token;
  if (token.is(Kind::Value))
    return classifyAssignment(next.rest) == AssignmentKind::Operation;
  if (next.indent > op.indent && !op.isLabel && !isTerminator(token.text))
    return false;
  Token after = next.rest.peekTokenOnLine();
  switch (token.kind) {
  case Kind::Word:
    return isOpNameToken(token) &&
           (after.is(Kind::Value, Kind::Symbol, Kind::Block, Kind::Word,
                     Kind::LeftBrace) ||
            (!after && (!op.openDictionaryCount || isTerminator(token.text))));
  case Kind::String:
    return after.is(Kind::LeftParen) && token.text.contains('.');
  case Kind::Block:
    return isBlockLabel(next);
  case Kind::Attribute:
  case Kind::Type:
    return after.is(Kind::Equal);
  default:
    return false;
  }
}

bool isOpBoundaryAtLineStart(const OpParseState &op, const Lookahead &next) {
  const Token &token = next.token;
  bool isHangingIndent = next.indent > op.indent;
  bool isIndependentLine =
      !isHangingIndent && !requiresContinuation(op.previous);
  switch (token.kind) {
  case Kind::Value: {
    if (op.phase == Phase::Results && op.previous.is(Kind::Comma))
      return false;
    AssignmentKind assignment = classifyAssignment(next.rest);
    if (assignment >= AssignmentKind::Open)
      return true;
    if (!op.hasTypes && assignment == AssignmentKind::None)
      return isIndependentLine && !next.rest.peekTokenOnLine();
    return isIndependentLine;
  }
  case Kind::Word: {
    if (op.phase == Phase::Name)
      return !isHangingIndent &&
             (isTerminator(token.text) ||
              isOneOf(getMnemonic(token.text), {"store", "br", "func"}));
    Token after = next.rest.peekTokenOnLine();
    if (!isOpNameToken(token) && after.is(Kind::Equal, Kind::Less))
      return false;
    if (isHangingIndent &&
        after.is(Kind::Equal, Kind::Comma, Kind::LeftParen) &&
        !token.text.contains('.'))
      return false;
    if (after.is(Kind::Equal, Kind::Less, Kind::Comma) &&
        requiresContinuation(op.previous))
      return false;
    if (isOpNameToken(token))
      return !op.previous.isWord("applies");
    return isIndependentLine && !isClauseKeyword(token.text) &&
           !after.is(Kind::LeftParen, Kind::LeftBrace, Kind::LeftSquare);
  }
  case Kind::String:
    if (op.phase == Phase::Name)
      return false;
    if (next.rest.peekTokenOnLine().is(Kind::LeftParen))
      return !isHangingIndent || op.phase != Phase::AfterName ||
             token.text.contains('.');
    return isIndependentLine && op.phase != Phase::AfterName;
  case Kind::Block:
    return isBlockLabel(next)
               ? !isHangingIndent || !op.previous.is(Kind::Comma, Kind::Arrow)
               : next.indent < op.indent && !requiresContinuation(op.previous);
  case Kind::Attribute:
  case Kind::Type:
    return isIndependentLine ||
           (!(isHangingIndent && requiresContinuation(op.previous)) &&
            next.rest.peekTokenOnLine().is(Kind::Equal));
  default:
    return false;
  }
}

bool isOpBoundaryWithinLine(const OpParseState &op, const Lookahead &next) {
  const Token &token = next.token;
  if (op.phase < Phase::AfterName || requiresContinuation(op.previous))
    return false;
  bool mayBeComplete = op.hasTypes || op.kind == Op::Kind::Alias ||
                       op.previous.is(Kind::RightBrace, Kind::Block);
  switch (token.kind) {
  case Kind::Value:
    return next.rest.mayPrecedeEqual() &&
           classifyAssignment(next.rest) >= (mayBeComplete
                                                 ? AssignmentKind::Word
                                                 : AssignmentKind::Operation);
  case Kind::Word:
    return (mayBeComplete || isTerminator(token.text)) &&
           isOpNameToken(token) && !next.rest.peekTokenOnLine().is(Kind::Equal);
  case Kind::String:
    return mayBeComplete && next.rest.peekTokenOnLine().is(Kind::LeftParen);
  case Kind::Block:
    return !op.previous.isWord("unwind") && isBlockLabel(next) &&
           (op.phase != Phase::AfterName || isTerminator(op.name.text));
  case Kind::Attribute:
  case Kind::Type:
    return mayBeComplete && next.rest.peekTokenOnLine().is(Kind::Equal);
  default:
    return false;
  }
}

} // namespace

bool isOpBoundary(const OpParseState &op, const Lookahead &next) {
  if (op.openBracketCount)
    return next.token.startsLine && isOpBoundaryInBrackets(op, next);
  return next.token.startsLine ? isOpBoundaryAtLineStart(op, next)
                               : isOpBoundaryWithinLine(op, next);
}

std::optional<RegionConfidence>
getRequiredRegionConfidence(const OpParseState &op) {
  if (op.kind == Op::Kind::Alias)
    return std::nullopt;
  // An unclosed dictionary must not consume the following region.
  if (op.openDictionaryCount)
    return RegionConfidence::Strong;
  if (op.name.is(Kind::String))
    return op.openBracketCount == 1 && !op.hasTypes &&
                   op.previous.is(Kind::LeftParen, Kind::Comma)
               ? RegionConfidence::None
               : RegionConfidence::Strong;
  if (op.previous.isWord("attributes") || op.previous.text == "=>" ||
      op.previous.is(Kind::Equal, Kind::Less, Kind::LeftSquare))
    return RegionConfidence::Strong;
  if (op.openBracketCount)
    return RegionConfidence::Weak;
  if (isOneOf(op.name.text, {"func.func", "module", "builtin.module"}))
    return RegionConfidence::None;
  // These ops specify their payload op in braces: `linalg.map { arith.addf }`.
  if (op.phase == Phase::AfterName &&
      isOneOf(op.name.text, {"linalg.map", "linalg.reduce"}))
    return std::nullopt;
  return RegionConfidence::Empty;
}

RegionConfidence computeRegionConfidence(Lexer afterBrace) {
  Token first = afterBrace.lexToken();
  Token second = afterBrace.peekTokenOnLine();
  switch (first.kind) {
  case Kind::End:
  case Kind::Separator:
    return RegionConfidence::Empty;
  case Kind::RightBrace:
    return !first.startsLine && second.is(Kind::Colon, Kind::LeftBrace)
               ? RegionConfidence::None
               : RegionConfidence::Empty;
  case Kind::Block:
    return RegionConfidence::Strong;
  case Kind::Value:
    if (classifyAssignment(afterBrace) >= AssignmentKind::Open)
      return RegionConfidence::Strong;
    return first.startsLine ? RegionConfidence::Empty : RegionConfidence::None;
  case Kind::String:
    if (second.is(Kind::LeftParen))
      return RegionConfidence::Strong;
    return first.startsLine && !second ? RegionConfidence::Empty
                                       : RegionConfidence::None;
  case Kind::Word:
    if (second.is(Kind::Equal, Kind::Comma) && !first.text.starts_with("pdl."))
      return RegionConfidence::None;
    if (isTerminator(first.text) ||
        (isOpNameToken(first) &&
         second.is(Kind::Value, Kind::Symbol, Kind::Less)))
      return RegionConfidence::Weak;
    // A branch table: `{ default: ^next }`.
    if (second.is(Kind::Colon) && first.isWord("default"))
      return RegionConfidence::None;
    if (second.is(Kind::RightBrace, Kind::Colon) ||
        (!second && !first.startsLine))
      return first.startsLine ? RegionConfidence::Empty
                              : RegionConfidence::None;
    return isOpNameToken(first) && second ? RegionConfidence::Weak
                                          : RegionConfidence::Empty;
  default:
    return RegionConfidence::None;
  }
}

Owner getOwnerKind(StringRef opName) {
  StringRef word = getMnemonic(opName);
  if (word == "module")
    return Owner::Module;
  return isOneOf(word, {"func", "function", "named_sequence"}) ? Owner::Function
                                                               : Owner::Other;
}

bool isOutdented(const Region::ParseContext &region,
                 std::optional<uint32_t> lastIndent, const Lookahead &next) {
  if (!next.token.startsLine || next.indent > region.ownerIndent)
    return false;
  bool isLeftOfOwner = next.indent < region.ownerIndent;
  if (next.token.is(Kind::RightBrace))
    return isLeftOfOwner;
  if (next.token.is(Kind::Block))
    return isLeftOfOwner && region.owner == Owner::Other;
  if (isLeftOfOwner || (lastIndent && *lastIndent > region.ownerIndent))
    return true;
  // The body is empty so far, or is not indented.
  if (region.owner == Owner::Module)
    return false;
  return getOwnerKind(next.token.text) != Owner::Other ||
         (!lastIndent && region.owner == Owner::Other && region.ownerIndent);
}

bool isMisplacedBrace(const Region::ParseContext &region,
                      const Lookahead &brace) {
  return region.isMultiline &&
         (!brace.token.startsLine ||
          brace.indent > std::max(region.ownerIndent, region.braceIndent));
}

} // namespace mlird::syntax
