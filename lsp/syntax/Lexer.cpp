// Lexer.cpp - Matches MLIR's lexer on valid text, and never fails.

#include "lsp/syntax/Lexer.h"

#include "compiler/config/MLIRCompat.h"
#include "compiler/support/Assert.h"

#include <algorithm>
#include <array>

namespace mlird::syntax {
namespace {

using Kind = Token::Kind;

enum CharClass : uint8_t {
  Digit = 1,
  Letter = 2,
  WordPunctuation = 4,
  Dash = 8,
  Whitespace = 16,
  LineBreak = 32,
  NonAscii = 64,
  InList = 128,
  InWord = Digit | Letter | WordPunctuation
};

constexpr auto charClasses = [] {
  std::array<uint8_t, 256> table{};
  for (int c = 0; c < 256; ++c)
    if (c >= '0' && c <= '9')
      table[c] = Digit;
    else if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_')
      table[c] = Letter;
    else if (c >= 128)
      table[c] = NonAscii;
  table['$'] = table['.'] = WordPunctuation;
  table['-'] = Dash;
  table['%'] = table[','] = table[':'] = InList;
  table[' '] = table['\t'] = table[0] = Whitespace;
  table['\n'] = table['\r'] = LineBreak;
  return table;
}();

constexpr auto firstCharKinds = [] {
  std::array<Kind, 256> table{};
  for (int c = 0; c < 256; ++c)
    table[c] = charClasses[c] == Digit    ? Kind::Number
               : charClasses[c] == Letter ? Kind::Word
                                          : Kind::Other;
  table['"'] = Kind::String;
  table['%'] = Kind::Value;
  table['^'] = Kind::Block;
  table['@'] = Kind::Symbol;
  table['#'] = Kind::Attribute;
  table['!'] = Kind::Type;
  table['('] = Kind::LeftParen;
  table[')'] = Kind::RightParen;
  table['['] = Kind::LeftSquare;
  table[']'] = Kind::RightSquare;
  table['{'] = Kind::LeftBrace;
  table['}'] = Kind::RightBrace;
  table['<'] = Kind::Less;
  table['>'] = Kind::Greater;
  table[','] = Kind::Comma;
  table[':'] = Kind::Colon;
  table['='] = Kind::Equal;
  table['-'] = Kind::Minus;
  return table;
}();

uint8_t getCharClass(char c) { return charClasses[uint8_t(c)]; }

const char *skipChars(const char *from, const char *end, uint8_t classMask) {
  while (from != end && (getCharClass(*from) & classMask))
    ++from;
  return from;
}

/// Returns true if `comment` separates chunks. `mlir-opt --split-input-file`
/// parses the text after the marker as IR, so in a valid file a longer line of
/// dashes, or a heading between dashes, is not a marker.
bool isSeparator(llvm::StringRef comment) {
  if (!comment.consume_front("// -----"))
    return compat::isStarredDumpBanner(comment);
  comment = comment.ltrim();
  return comment.empty() || comment.starts_with("//");
}

/// Returns the first line break in [`from`, `limit`), or `limit`.
const char *findLineBreak(const char *from, const char *limit) {
  // The window bounds the search for a kind of line break that does not occur.
  constexpr ptrdiff_t windowSize = 1024;
  while (from != limit) {
    llvm::StringRef window(from, std::min(limit - from, windowSize));
    llvm::StringRef line = window.substr(0, window.find('\n'));
    line = line.substr(0, line.find('\r'));
    from = line.end();
    if (line.size() != window.size())
      break;
  }
  return from;
}

/// Returns the end of the string literal whose contents start at `from`.
/// `findLineEnd` has the contract of `findLineBreak`.
const char *findStringEnd(const char *from, const char *end, auto findLineEnd) {
  constexpr ptrdiff_t shortStringSize = 48;
  for (const char *stop = from + std::min(end - from, shortStringSize);
       from != stop && *from != '\\'; ++from) {
    if (*from == '"')
      return from + 1;
    if (getCharClass(*from) == LineBreak)
      return from;
  }
  while (true) {
    llvm::StringRef contents(from, end - from);
    contents = contents.substr(0, contents.find('"'));
    const char *lineEnd = findLineEnd(from, contents.end());
    if (lineEnd != contents.end() || lineEnd == end)
      return lineEnd;
    from = contents.end() + 1;
    if ((contents.size() - contents.rtrim('\\').size()) % 2 == 0)
      return from;
  }
}

/// Advances `cursor` past the token that it points to, and returns its kind.
LLVM_ATTRIBUTE_ALWAYS_INLINE Kind scanToken(const char *&cursor,
                                            const char *end, auto findLineEnd) {
  char first = *cursor++;
  auto consumeBytes = [&](llvm::StringRef bytes) {
    bool found = llvm::StringRef(cursor, end - cursor).starts_with(bytes);
    cursor += found ? bytes.size() : 0;
    return found;
  };
  auto isFollowedBy = [&](uint8_t classMask) {
    return cursor != end && (getCharClass(*cursor) & classMask);
  };
  Kind kind = firstCharKinds[uint8_t(first)];
  switch (kind) {
  case Kind::Word:
    cursor = skipChars(cursor, end, InWord);
    return kind;
  case Kind::Number:
    cursor = skipChars(cursor, end, InWord);
    if ((cursor[-1] | ' ') == 'e' && (consumeBytes("-") || consumeBytes("+")))
      cursor = skipChars(cursor, end, Digit);
    return kind;
  case Kind::String:
    cursor = findStringEnd(cursor, end, findLineEnd);
    return kind;
  case Kind::Symbol:
    cursor = consumeBytes("\"") ? findStringEnd(cursor, end, findLineEnd)
                                : skipChars(cursor, end, InWord);
    return kind;
  case Kind::Attribute:
    if (consumeBytes("-}"))
      return Kind::MetadataEnd;
    [[fallthrough]];
  case Kind::Value:
  case Kind::Block:
  case Kind::Type:
    cursor =
        skipChars(cursor, end, isFollowedBy(Digit) ? Digit : InWord | Dash);
    return kind;
  case Kind::LeftBrace:
    return consumeBytes("-#") ? Kind::MetadataBegin : kind;
  case Kind::Less:
    // Distinguishes the arrow `<-` from the negative number in `<-1>`.
    if (llvm::StringRef(cursor, end - cursor).starts_with("- ") &&
        consumeBytes("-"))
      return Kind::Arrow;
    return kind;
  case Kind::Minus:
  case Kind::Equal:
    return consumeBytes(">") ? Kind::Arrow : kind;
  case Kind::Other:
    if (first == '/' && consumeBytes("/")) {
      const char *from = cursor - 2;
      cursor = findLineEnd(from, end);
      return isSeparator({from, size_t(cursor - from)}) ? Kind::Separator
                                                        : Kind::Comment;
    }
    if (getCharClass(first) == NonAscii)
      cursor = skipChars(cursor, end, NonAscii);
    return kind;
  default:
    return kind;
  }
}

} // namespace

Token lexToken(llvm::StringRef buffer, size_t offset) {
  MLIRD_ASSERT(offset <= buffer.size(), "expected an offset in the buffer");
  const char *cursor = buffer.begin() + offset, *end = buffer.end();
  while (true) {
    const char *from = cursor = skipChars(cursor, end, Whitespace | LineBreak);
    Kind kind = from == end ? Kind::End : scanToken(cursor, end, findLineBreak);
    if (kind != Kind::Comment && kind != Kind::Separator)
      return {kind,
              false,
              {Offset(from - buffer.begin()), Offset(cursor - buffer.begin())},
              {from, size_t(cursor - from)}};
  }
}

Lexer::Lexer(const TextBuffer &text, Span span, CommentMode commentMode)
    : text(&text), limit(span.end), commentMode(commentMode) {
  seek(span.begin ? span.begin : text.getBomSize());
}

void Lexer::seek(Offset offset) {
  if (offset >= getOffset(cursor) && offset < endOffset) {
    cursor = end - (endOffset - offset);
    return;
  }
  llvm::StringRef bytes = text->getViewFrom(offset);
  cursor = begin = bytes.begin();
  end = bytes.end();
  endOffset = offset + bytes.size();
}

const char *Lexer::findLineEnd(const char *from) const {
  return end - (endOffset -
                text->getLineSpan(text->getLineNumber(getOffset(from))).end);
}

void Lexer::lexTokenInto(Token &token) {
  bool startsLine = false;
  while (true) {
    const char *from = cursor;
    for (uint8_t found; from != end && ((found = getCharClass(*from)) &
                                        (Whitespace | LineBreak));
         ++from)
      startsLine |= found == LineBreak;
    cursor = from;
    Offset offset = getOffset(from);
    if (offset >= limit || (from == end && offset >= text->size())) {
      token = {Kind::End, startsLine, {offset, offset}, {}};
      return;
    }
    if (from == end) {
      seek(offset);
      continue;
    }
    Kind kind =
        scanToken(cursor, end, [this](const char *first, const char *bound) {
          return std::min(findLineEnd(first), bound);
        });
    if (kind == Kind::Comment && commentMode == CommentMode::Skip)
      continue;
    token = {kind,
             startsLine,
             {offset, getOffset(cursor)},
             {from, size_t(cursor - from)}};
    return;
  }
}

bool Lexer::mayPrecedeEqual() const {
  constexpr ptrdiff_t shortListLength = 64;
  const char *stop = cursor + std::min(end - cursor, shortListLength);
  const char *other =
      skipChars(cursor, stop, InWord | Dash | Whitespace | InList);
  return other == stop || *other == '=';
}

Token Lexer::lexTokenOnLine() {
  cursor = skipChars(cursor, end, Whitespace);
  llvm::StringRef rest(cursor, end - cursor);
  if (rest.empty() || getCharClass(rest[0]) == LineBreak ||
      rest.starts_with("//"))
    return {};
  return lexToken();
}

} // namespace mlird::syntax
