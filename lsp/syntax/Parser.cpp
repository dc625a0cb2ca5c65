// Parser.cpp - A pushdown parser with its stack on the heap.

#include "lsp/syntax/Parser.h"

#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/TextBuffer.h"

#include <algorithm>

namespace mlird::syntax {

using Kind = Token::Kind;
using Phase = OpParseState::Phase;

Parser::Parser(TreeStorage &storage, Offset begin, int32_t chunkBraceBalance,
               const Block *old, DirtyRanges dirtyRanges)
    : storage(storage), chunkBraceBalance(chunkBraceBalance),
      dirtyRanges(std::move(dirtyRanges)), oldBlock(old),
      lookahead{{}, 0, Lexer(storage.text, begin)} {
  seek(begin);
}

static uint32_t getIndentWidth(char blank) { return blank == '\t' ? 4 : 1; }

uint32_t Parser::computeLineIndent(Offset lineBegin) const {
  uint32_t indent = 0;
  for (char c : storage.text.getViewFrom(lineBegin)) {
    if (c != ' ' && c != '\t' && c != 0)
      break;
    indent += getIndentWidth(c);
  }
  return indent;
}

void Parser::consumeToken() {
  balance += lookahead.token.is(Kind::LeftBrace) -
             lookahead.token.is(Kind::RightBrace);
  lastEnd = lookahead.token.span.end;
  lookahead.rest.lexTokenInto(lookahead.token);
  if (!lookahead.token.startsLine || !lookahead.token)
    return;
  lookahead.indent = 0;
  llvm::StringRef line = lookahead.rest.getBytesBefore(lookahead.token);
  for (; !line.empty() && line.back() != '\n' && line.back() != '\r';
       line = line.drop_back())
    lookahead.indent += getIndentWidth(line.back());
}

void Parser::seek(Offset offset) {
  lookahead.rest.seek(offset);
  lookahead.token = {Kind::End, false, {offset, offset}, {}};
  consumeToken();
  if (lookahead.token.startsLine)
    return;
  const TextBuffer &text = storage.text;
  Offset lineBegin = std::max(
      text.getLineSpan(text.getLineNumber(offset)).begin, text.getBomSize());
  lookahead.indent = computeLineIndent(lineBegin);
  lookahead.token.startsLine =
      text.getView({lineBegin, lookahead.token.span.begin})
          .find_first_not_of({" \t\0", 3}) == llvm::StringRef::npos;
}

bool Parser::isAtEnd() const {
  return lookahead.token.is(Kind::End, Kind::Separator);
}

bool Parser::recordIndentMismatch(bool preferIndentation) {
  indentMismatches.push_back(lookahead.token.span.begin);
  return preferIndentation;
}

Parser::ParseAction Parser::getNextAction(const Region::ParseContext *region,
                                          std::optional<uint32_t> lastIndent) {
  if (isAtEnd())
    return ParseAction::Abandon;
  if (!region)
    return ParseAction::Op;
  if (isOutdented(*region, lastIndent, lookahead) &&
      recordIndentMismatch(chunkBraceBalance > 0))
    return ParseAction::Abandon;
  if (lookahead.token.is(Kind::RightBrace))
    return isMisplacedBrace(*region, lookahead) &&
                   recordIndentMismatch(chunkBraceBalance < 0)
               ? ParseAction::Op
               : ParseAction::Close;
  return lookahead.token.is(Kind::Block) ? ParseAction::Label : ParseAction::Op;
}

void Parser::parseOp(Block &block, Offset blockBegin) {
  auto finishCurrentOp = [&] {
    if (frames.size() == 1)
      return finishOp(block, blockBegin);
    OpFrame &outer = frames.end()[-2];
    Block &inner = *outer.region->children.back();
    finishOp(inner, outer.regionBegin + inner.start);
  };
  beginOp(block, blockBegin);
  while (!frames.empty()) {
    OpFrame &frame = frames.back();
    if (!frame.region) {
      if (!parseHeader(frame))
        finishCurrentOp();
      continue;
    }
    Region &region = *frame.region;
    switch (getNextAction(&region.parseContext, frame.lastIndent)) {
    case ParseAction::Op: {
      Block &inner = region.children.empty()
                         ? addBlock(frame, frame.regionBegin + 1)
                         : *region.children.back();
      frame.lastIndent = lookahead.indent;
      beginOp(inner, frame.regionBegin + inner.start);
      break;
    }
    case ParseAction::Label:
      parseLabel(frame);
      break;
    case ParseAction::Close:
      consumeToken();
      region.closed = true;
      region.size = lastEnd - frame.regionBegin;
      frame.region = nullptr;
      break;
    case ParseAction::Abandon:
      region.size = lastEnd - frame.regionBegin;
      finishCurrentOp();
      break;
    }
  }
}

void Parser::beginOp(Block &block, Offset blockBegin) {
  const Token &token = lookahead.token;
  Offset begin = token.span.begin;
  const Op *old = findOldOpAtLookahead();
  if (old && old->getSpan().begin != *getOldOffset())
    old = nullptr;
  if (old && (isOutsideDirtyRanges(*old) || hasUnchangedEnd(*old))) {
    appendOp(block, const_cast<Op *>(old), begin - blockBegin, true);
    return seek(begin + old->size);
  }

  OpFrame &frame =
      frames.emplace_back(OpFrame{new Op, old, begin, reusedNodes.size()});
  OpParseState &state = frame.state;
  state.indent = lookahead.indent;
  if (token.is(Kind::Value, Kind::Word, Kind::String)) {
    state.kind = Op::Kind::Operation;
    state.phase = token.is(Kind::Value) ? Phase::Results : Phase::Name;
  } else if (token.is(Kind::Attribute, Kind::Type) &&
             lookahead.rest.peekTokenOnLine().is(Kind::Equal, Kind::End)) {
    state.kind = Op::Kind::Alias;
    state.name = token;
  } else if (token.is(Kind::MetadataBegin)) {
    state.kind = Op::Kind::Metadata;
  }
  if (!token.is(Kind::LeftBrace) || !beginRegion(frame))
    consumeHeaderToken(frame);
}

/// Parses up to the op's next region and enters it, or up to the op's end.
/// Returns false at the end.
bool Parser::parseHeader(OpFrame &frame) {
  while (!isHeaderEnd(frame)) {
    if (lookahead.token.is(Kind::LeftBrace) && beginRegion(frame))
      return true;
    consumeHeaderToken(frame);
  }
  return false;
}

bool Parser::isHeaderEnd(const OpFrame &frame) {
  const OpParseState &state = frame.state;
  if (isAtEnd())
    return true;
  if (state.kind == Op::Kind::Metadata)
    return state.previous.is(Kind::MetadataEnd);
  const Token &token = lookahead.token;
  bool ends = token.is(Kind::MetadataBegin);
  if (token.isName() || token.is(Kind::Word, Kind::String))
    ends = isOpBoundary(state, lookahead);
  else if (token.is(Kind::RightBrace))
    ends = !frame.openCounts[Brace] ||
           (token.startsLine && lookahead.indent < state.indent);
  // Balanced braces always match, however they were classified.
  return ends && (!frame.openCounts[Brace] ||
                  recordIndentMismatch(chunkBraceBalance > 0));
}

void Parser::consumeHeaderToken(OpFrame &frame) {
  const Token &token = lookahead.token;
  OpParseState &state = frame.state;
  switch (state.phase) {
  case Phase::Results:
    if (token.is(Kind::Equal))
      state.phase = Phase::Name;
    else if (!token.is(Kind::Value, Kind::Comma, Kind::Colon, Kind::Number))
      state.phase = Phase::Body;
    break;
  case Phase::Name:
    state.phase = Phase::Body;
    if (token.is(Kind::Word, Kind::String)) {
      state.phase = Phase::AfterName;
      state.name = token;
    }
    break;
  default:
    state.phase = Phase::Body;
    state.hasTypes |= token.is(Kind::Colon) && !state.openBracketCount;
  }
  if (token.isName() ||
      (token.is(Kind::String) && state.previous.is(Kind::Equal) &&
       state.openDictionaryCount))
    frame.op->headerNameFilter.add(NameFilter(token.text));
  if (token.isName() || token.is(Kind::Word, Kind::String))
    frame.lastWordEnd = token.span.end;
  else
    trackBrackets(frame);
  state.previous = token;
  consumeToken();
}

void Parser::trackBrackets(OpFrame &frame) {
  OpParseState &state = frame.state;
  auto openBracket = [&](Bracket bracket) {
    brackets.push_back(bracket);
    ++frame.openCounts[bracket];
    ++state.openBracketCount;
  };
  // Also closes unclosed inner brackets, such as the `<` of `d0 <= 4`.
  auto closeBracket = [&](Bracket bracket) {
    for (uint32_t count = frame.openCounts[bracket];
         count && frame.openCounts[bracket] == count; brackets.pop_back()) {
      --frame.openCounts[brackets.back()];
      --state.openBracketCount;
    }
  };
  switch (lookahead.token.kind) {
  case Kind::LeftParen:
    openBracket(Paren);
    break;
  case Kind::LeftSquare:
    openBracket(Square);
    break;
  case Kind::LeftBrace:
    openBracket(Brace);
    break;
  case Kind::Less:
    openBracket(Angle);
    break;
  case Kind::RightParen:
    closeBracket(Paren);
    break;
  case Kind::RightSquare:
    closeBracket(Square);
    break;
  case Kind::RightBrace:
    closeBracket(Brace);
    break;
  case Kind::Greater:
    if (state.openBracketCount && brackets.back() == Angle)
      closeBracket(Angle);
    break;
  case Kind::Minus:
    frame.consecutiveMinusCount =
        state.previous.is(Kind::Minus) ? frame.consecutiveMinusCount + 1 : 1;
    frame.op->headerDepth =
        std::max(frame.op->headerDepth,
                 state.openBracketCount + frame.consecutiveMinusCount);
    return;
  default:
    return;
  }
  state.openDictionaryCount = frame.openCounts[Brace];
  frame.op->headerDepth =
      std::max(frame.op->headerDepth, state.openBracketCount);
}

bool Parser::beginRegion(OpFrame &frame) {
  OpParseState &state = frame.state;
  std::optional<RegionConfidence> requiredConfidence =
      getRequiredRegionConfidence(state);
  if (!requiredConfidence || state.kind == Op::Kind::Metadata ||
      computeRegionConfidence(lookahead.rest) < *requiredConfidence)
    return false;
  Region::ParseContext context{
      state.indent, lookahead.indent, getOwnerKind(state.name.text),
      *requiredConfidence, !lookahead.rest.peekTokenOnLine()};
  state.phase = Phase::Body;
  state.previous = {Kind::RightBrace};
  frame.op->headerDepth =
      std::max(frame.op->headerDepth, state.openBracketCount + 1);
  if (reuseRegion(frame, context))
    return true;

  frame.region = new Region;
  frame.regionBegin = lookahead.token.span.begin;
  frame.lastIndent.reset();
  frame.region->op = frame.op;
  frame.region->start = frame.regionBegin - frame.begin;
  frame.region->bracketDepth = state.openBracketCount + 1;
  frame.region->parseContext = context;
  frame.op->children.push_back(frame.region);
  consumeToken();
  return true;
}

Block &Parser::addBlock(OpFrame &frame, Offset begin) {
  Block &block = *frame.region->children.emplace_back(new Block(storage));
  block.region = frame.region;
  block.start = begin - frame.regionBegin;
  return block;
}

void Parser::parseLabel(OpFrame &frame) {
  Offset begin = lookahead.token.span.begin;
  Block &block = addBlock(frame, begin);
  // A label's brackets use the same nesting and error recovery as an op's.
  Op temporaryOp;
  OpFrame label{&temporaryOp};
  label.state.isLabel = true;
  label.state.indent = lookahead.indent;
  consumeHeaderToken(label);
  if (lookahead.token.is(Kind::LeftParen))
    do
      consumeHeaderToken(label);
    while (label.state.openBracketCount && !isHeaderEnd(label));
  brackets.resize(brackets.size() - label.state.openBracketCount);
  block.isLabelComplete = lookahead.token.is(Kind::Colon);
  if (block.isLabelComplete)
    consumeToken();
  block.labelSize = lastEnd - begin;
  frame.lastWordEnd = lastEnd;
  block.labelNameFilter = temporaryOp.headerNameFilter;
  block.depth = block.labelDepth = temporaryOp.headerDepth;
  frame.lastIndent.reset();
}

void Parser::finishOp(Block &block, Offset blockBegin) {
  OpFrame &frame = frames.back();
  Op *op = frame.op;
  const Token &name = frame.state.name;
  op->opKind = frame.state.kind;
  op->size = lastEnd - frame.begin;
  op->nameStart = name.span.begin - frame.begin;
  op->nameSize = name.span.size();
  const OpParseState &state = frame.state;
  op->hasTypes = state.hasTypes;
  if (op->children.empty() && !state.openBracketCount &&
      state.phase == Phase::Body && state.previous.span.size() <= UINT8_MAX)
    op->lastTokenSize = state.previous.span.size();
  brackets.resize(brackets.size() - frame.state.openBracketCount);

  const Op *old = frame.oldOp;
  bool isReused = old &&
                  (old->getSpan().end <= dirtyRanges.edit.begin ||
                   old->getSpan().begin >= dirtyRanges.edit.end) &&
                  haveSameStructure(*old, *op);
  if (isReused) {
    reusedNodes.resize(frame.firstReusedIndex);
    Op::destroy(op);
    op = const_cast<Op *>(old);
  } else {
    op->version = ++storage.lastVersion;
    op->recomputeDepth();
    reparsedSpan = {std::min(reparsedSpan.begin, frame.begin),
                    std::max(reparsedSpan.end, frame.lastWordEnd)};
  }
  appendOp(block, op, frame.begin - blockBegin, isReused);
  frames.pop_back();
}

void Parser::appendOp(Block &block, Op *op, Offset start, bool isReused) {
  uint32_t position = block.children.size();
  block.children.push_back(op);
  block.depth = std::max(block.depth, op->fullDepth);
  if (isReused)
    return reusedNodes.push_back({op, nullptr, &block, start, position});
  op->block = &block;
  op->start = start;
  op->position = position;
}

std::optional<Offset> Parser::getOldOffset() const {
  Offset offset = lookahead.token.span.begin;
  if (offset < dirtyRanges.edit.begin)
    return offset;
  if (offset >= dirtyRanges.edit.end + dirtyRanges.sizeDelta)
    return offset - dirtyRanges.sizeDelta;
  return std::nullopt;
}

/// Returns the innermost old op that contained the lookahead token, or null.
const Op *Parser::findOldOpAtLookahead() {
  if (!oldBlock || !getOldOffset())
    return nullptr;
  Offset offset = *getOldOffset();
  if (oldIndex + 1 < oldBlock->getOps().size() &&
      oldBlock->getOps()[oldIndex + 1]->getSpan().begin == offset)
    return oldBlock->getOps()[++oldIndex];
  const Op *found;
  while (!(found = findInnermostOp(*oldBlock, offset)) && oldBlock->region)
    oldBlock = oldBlock->region->op->block;
  if (found) {
    oldBlock = found->block;
    oldIndex = found->getIndex();
  }
  return found;
}

bool Parser::isOutsideDirtyRanges(const Op &old) const {
  llvm::ArrayRef<const Op *> later =
      old.block->getOps().slice(old.getIndex() + 1);
  return dirtyRanges.isDisjointFrom(
      {old.getSpan().begin, later.empty() ? std::numeric_limits<Offset>::max()
                                          : later[0]->getSpan().begin});
}

/// Returns true if `old`, an op just before the dirty ranges, still ends at the
/// same token. Lexes only its name and last token, since it may be a large
/// constant.
bool Parser::hasUnchangedEnd(const Op &old) {
  if (old.lastTokenSize == 0 || !dirtyRanges.isDisjointFrom(old.getSpan()))
    return false;
  Lookahead first = lookahead;
  Offset begin = first.token.span.begin;
  OpFrame frame{};
  frame.state.kind = old.opKind;
  frame.state.hasTypes = old.hasTypes;
  frame.state.indent = first.indent;
  if (old.nameSize)
    frame.state.name = Lexer(storage.text, begin + old.nameStart).lexToken();
  frame.state.previous =
      Lexer(storage.text, begin + old.size - old.lastTokenSize).lexToken();
  seek(begin + old.size);
  bool ends = isHeaderEnd(frame);
  lookahead = first;
  return ends;
}

bool Parser::reuseRegion(OpFrame &frame, const Region::ParseContext &context) {
  const Op *owner = findOldOpAtLookahead();
  const Region *old = owner ? owner->findRegionAt(*getOldOffset()) : nullptr;
  if (!old || !old->closed || old->parseContext != context ||
      old->bracketDepth != frame.state.openBracketCount + 1)
    return false;
  Span span = old->getSpan();
  Offset begin = lookahead.token.span.begin;
  // An edit to the header may be on the line of the `{`, provided no nested op
  // is.
  Offset firstToken =
      span.begin + (Lexer(lookahead.rest).lexToken().span.begin - begin);
  if (span.begin != *getOldOffset() ||
      (span.begin < dirtyRanges.edit.end &&
       span.end > dirtyRanges.edit.begin) ||
      !dirtyRanges.isDisjointFrom({firstToken, span.end - 1}))
    return false;
  frame.op->children.push_back(const_cast<Region *>(old));
  reusedNodes.push_back(
      {frame.op, const_cast<Region *>(old), nullptr, begin - frame.begin});
  seek(begin + span.size());
  return true;
}

bool Parser::haveSameStructure(const Op &left, const Op &right) {
  auto isSameBlock = [](const Block *a, const Block *b) {
    return a->start == b->start && a->labelSize == b->labelSize &&
           a->children == b->children;
  };
  auto isSameRegion = [&](const Region *a, const Region *b) {
    return a == b ||
           (a->start == b->start && a->size == b->size &&
            a->closed == b->closed && a->parseContext == b->parseContext &&
            llvm::equal(a->children, b->children, isSameBlock));
  };
  return left.size == right.size && left.opKind == right.opKind &&
         llvm::equal(left.children, right.children, isSameRegion);
}

void Parser::reparentReusedNodes() {
  for (const ReusedNode &move : reusedNodes) {
    if (move.region) {
      move.region->op = move.op;
      move.region->start = move.start;
      continue;
    }
    move.op->block = move.block;
    move.op->start = move.start;
    move.op->position = move.position;
  }
}

} // namespace mlird::syntax
