#include "lsp/worker/incremental/ParseBuffer.h"

#include "compiler/support/Assert.h"
#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/SyntaxTree.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <utility>

using namespace mlir;

namespace mlird::incremental {
namespace {

/// Shorter hex literals are not worth eliding from MLIR's input.
constexpr size_t minElidedHexLength = 1024;
/// The digits of a resource's alignment and first bytes, which is all that
/// parsing validates.
constexpr size_t resourcePrefixDigitCount = 16;

struct PlaceholderTag {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PlaceholderTag)
};

bool isHex(StringRef digits) {
  uint8_t hasInvalidDigit = digits.size() % 2;
  // No early exit, so that it vectorizes.
  for (uint8_t c : digits)
    hasInvalidDigit |= uint8_t(c - '0') > 9 && uint8_t((c | 32) - 'a') > 5;
  return !hasInvalidDigit;
}

/// Returns the text between the quotes of `literal`, which may be unterminated.
StringRef getStringContents(StringRef literal) {
  literal = literal.drop_front();
  literal.consume_back("\"");
  return literal;
}

} // namespace

std::optional<uint32_t> ParseBuffer::findBufferOffset(Location location) const {
  auto position = dyn_cast<FileLineColRange>(location);
  if (!position || position.getFilename() != name ||
      position.getStartLine() <= preambleLineCount)
    return std::nullopt;
  size_t line = position.getStartLine() - preambleLineCount - 1;
  return lineStarts[std::min(line, lineStarts.size() - 1)] +
         position.getStartColumn() - 1;
}

const ParseBuffer::Segment &ParseBuffer::getSegmentAt(uint32_t offset) const {
  MLIRD_ASSERT(!segments.empty() && segments.front().begin <= offset,
               "expected an offset in a segment of the parse buffer");
  return *std::prev(
      llvm::partition_point(segments, [&](const Segment &segment) {
        return segment.begin <= offset;
      }));
}

UnitLocation ParseBuffer::mapToUnitLocation(uint32_t offset) const {
  const Segment &segment = getSegmentAt(offset);
  return {segment.unitLocation.unit,
          segment.unitLocation.offset +
              std::min(offset - segment.begin, segment.size)};
}

Location ParseBuffer::getLocation(uint32_t offset) const {
  size_t line = llvm::upper_bound(lineStarts, offset) - lineStarts.begin();
  return FileLineColLoc::get(name, preambleLineCount + line,
                             offset - lineStarts[line - 1] + 1);
}

Location ParseBuffer::getLocation(UnitLocation unitLocation) const {
  for (const Segment &segment : segments)
    if (segment.unitLocation.unit == unitLocation.unit &&
        unitLocation.offset - segment.unitLocation.offset < segment.size)
      return getLocation(segment.begin + unitLocation.offset -
                         segment.unitLocation.offset);
  return UnknownLoc::get(name.getContext());
}

std::shared_ptr<ParseBuffer>
ParseBufferPool::acquireBuffer(MLIRContext &context) {
  if (freeBuffers.empty()) {
    ParseBuffer &buffer = buffers.emplace_back();
    buffer.name = StringAttr::get(&context, Twine(buffers.size()));
    buffersByName[buffer.name] = &buffer;
    freeBuffers.push_back(&buffer);
  }
  ParseBuffer *buffer = freeBuffers.back();
  freeBuffers.pop_back();
  return {buffer, [this](ParseBuffer *released) {
            *released = {released->name};
            freeBuffers.push_back(released);
          }};
}

std::optional<UnitLocation>
ParseBufferPool::mapToUnitLocation(Location location) const {
  if (auto placeholderLoc = dyn_cast<OpaqueLoc>(location)) {
    if (placeholderLoc.getUnderlyingTypeID() != TypeID::get<PlaceholderTag>())
      return std::nullopt;
    auto *unit =
        reinterpret_cast<ParseUnit *>(placeholderLoc.getUnderlyingLocation());
    return UnitLocation{unit, getNameOffset(*unit)};
  }
  auto position = dyn_cast<FileLineColRange>(location);
  ParseBuffer *buffer =
      position ? buffersByName.lookup(position.getFilename()) : nullptr;
  if (!buffer || buffer->segments.empty())
    return std::nullopt;
  std::optional<uint32_t> offset = buffer->findBufferOffset(location);
  return offset ? std::optional(buffer->mapToUnitLocation(*offset))
                : std::nullopt;
}

ParseUnit *ParseBufferPool::findOwningUnit(Operation *op) const {
  for (; op; op = op->getParentOp()) {
    // The syntax node of a placeholder op's unit may be freed.
    if (isPlaceholderOp(op) || isPlaceholderValueOp(op))
      if (auto placeholderLoc = dyn_cast<OpaqueLoc>(op->getLoc()))
        return reinterpret_cast<ParseUnit *>(
            placeholderLoc.getUnderlyingLocation());
    if (std::optional<UnitLocation> unitLocation =
            mapToUnitLocation(op->getLoc()))
      return unitLocation->unit;
  }
  return nullptr;
}

Location getPlaceholderLocation(ParseUnit &unit, MLIRContext &context) {
  return OpaqueLoc::get(reinterpret_cast<uintptr_t>(&unit),
                        TypeID::get<PlaceholderTag>(),
                        UnknownLoc::get(&context));
}

ParseBufferBuilder::ParseBufferBuilder(const syntax::TextBuffer &source,
                                       std::shared_ptr<ParseBuffer> buffer,
                                       bool preserveHexLiterals)
    : buffer(std::move(buffer)), source(source),
      preserveHexLiterals(preserveHexLiterals) {}

void ParseBufferBuilder::appendUnit(ParseUnit &unit) {
  appendSourceRange(unit.syntax->getSpan(), {&unit, 0});
  text += '\n';
}

void ParseBufferBuilder::appendUnitWithoutBody(ParseUnit &unit, Offset end) {
  UnitOffset before = 0;
  for (Span part : getHeaderSpans(*unit.syntax)) {
    if (before != 0)
      appendSyntheticText("\n" + slotOpName + "\n");
    appendSourceRange({part.begin, std::clamp(end, part.begin, part.end)},
                      {&unit, before});
    if (end <= part.end)
      return;
    before += part.size() + 1;
  }
  text += '\n';
}

void ParseBufferBuilder::addDialectPrefix(StringRef before) {
  size_t begin = before.size();
  while (begin > 0 &&
         (llvm::isAlnum(before[begin - 1]) || before[begin - 1] == '_'))
    --begin;
  if (begin < before.size() && llvm::isAlpha(before[begin]))
    dialectPrefixes.insert(before.substr(begin));
}

void ParseBufferBuilder::appendSourceRange(Span span,
                                           UnitLocation unitLocation) {
  StringRef original = sourceCopies.emplace_back(source.copyText(span));
  auto getUnitLocation = [&](size_t index) {
    return UnitLocation{unitLocation.unit,
                        UnitOffset(unitLocation.offset + index)};
  };
  size_t copied = 0;
  auto replaceRange = [&](size_t begin, size_t end, const Twine &replacement) {
    MLIRD_ASSERT(copied <= begin && begin <= end,
                 "expected replacements in text order");
    buffer->segments.push_back({uint32_t(text.size()), uint32_t(begin - copied),
                                getUnitLocation(copied)});
    text += original.slice(copied, begin);
    appendSyntheticText(replacement);
    copied = end;
  };
  auto elideHexLiteral = [&](size_t open, size_t close) {
    StringRef digits = original.slice(open + 3, close);
    if (unitLocation.unit->syntax->getKind() == syntax::Op::Kind::Metadata) {
      if (isHex(digits))
        replaceRange(open + 3 + resourcePrefixDigitCount, close, "");
    } else if (original.take_front(open).ends_with("dense<") &&
               original.substr(close).starts_with("\">")) {
      replaceRange(open - strlen("dense<"), close + 2,
                   "#_mlird.hex<" + Twine(hexDigits.size()) + ">");
      hexDigits.push_back(digits);
    }
  };

  using enum syntax::Token::Kind;
  syntax::Token previous;
  bool isAfterLocationKeyword = false;
  for (syntax::Token token;
       (token = syntax::lexToken(original, previous.span.end));
       previous = token) {
    StringRef name = token.text;
    Offset begin = token.span.begin;
    bool isLocationOperand = std::exchange(
        isAfterLocationKeyword, token.is(LeftParen) && previous.isWord("loc"));
    hasLocations |= isAfterLocationKeyword;
    switch (token.kind) {
    case String:
      name = getStringContents(name);
      if (!name.starts_with("0x"))
        addDialectPrefix(name.split('.').first);
      else if (!preserveHexLiterals && name.size() >= minElidedHexLength)
        elideHexLiteral(begin, begin + 1 + name.size());
      continue;
    case Attribute:
    case Type:
      // Skips a lone sigil, and the result number in `%name#1`.
      if (name.size() == 1 || (token.is(Attribute) && previous.is(Value) &&
                               previous.span.end == begin))
        continue;
      if (name.contains('.') ||
          original.substr(token.span.end).starts_with("<")) {
        references.push_back({ExternalReference::Kind::Dialect,
                              name.drop_front().split('.').first,
                              getUnitLocation(begin)});
        dialectPrefixes.insert(references.back().name);
      } else {
        references.push_back({isLocationOperand
                                  ? ExternalReference::Kind::LocationAlias
                                  : ExternalReference::Kind::ParsedAlias,
                              name, getUnitLocation(begin)});
      }
      break;
    case Block:
      if (name.size() > 1)
        references.push_back(
            {ExternalReference::Kind::Block, name, getUnitLocation(begin)});
      continue;
    case Symbol:
      name = name.drop_front();
      references.push_back(
          {ExternalReference::Kind::Symbol,
           name.starts_with("\"") ? getStringContents(name) : name,
           getUnitLocation(begin)});
      continue;
    case Word:
      break;
    default:
      continue;
    }
    for (size_t dot = 0; (dot = name.find('.', dot + 1)) != StringRef::npos;)
      addDialectPrefix(name.take_front(dot));
  }
  replaceRange(original.size(), original.size(), "");
}

} // namespace mlird::incremental
