// Lexer.h - Tokenizes arbitrary text.
//
// Every byte except whitespace and a leading byte order mark belongs to a
// token, and no token spans lines, so lexing may start at any line or token
// boundary.

#pragma once

#include "lsp/syntax/Span.h"
#include "lsp/syntax/TextBuffer.h"

#include <cstdint>
#include <limits>

namespace mlird::syntax {

struct Token {
  enum class Kind : uint8_t {
    End,
    /// A comment that separates chunks: `// -----` or an `IR Dump` banner.
    Separator,
    Comment,
    /// `arith.addi`, `to`, `i32`
    Word,
    /// Includes the letters that follow the digits: `1.5e-3`, `0xFF`,
    /// `4x8xf32`.
    Number,
    /// Extends to the end of the line if it is unterminated.
    String,
    /// `%name`, `^name`, `@name`, `#name` and `!name`. The name after the sigil
    /// may be empty.
    Value,
    Block,
    Symbol,
    Attribute,
    Type,
    LeftParen,
    RightParen,
    LeftSquare,
    RightSquare,
    LeftBrace,
    RightBrace,
    Less,
    Greater,
    Comma,
    Colon,
    Equal,
    Minus,
    /// `->`, `<-` or `=>`
    Arrow,
    /// `{-#` and `#-}`
    MetadataBegin,
    MetadataEnd,
    Other
  };

  Kind kind = Kind::End;
  /// True if there is a line break between the previous token and this one.
  bool startsLine = false;
  Span span;
  llvm::StringRef text;

  bool is(std::same_as<Kind> auto... kinds) const {
    return ((kind == kinds) || ...);
  }
  bool isWord(llvm::StringRef word) const {
    return kind == Kind::Word && text == word;
  }
  /// Returns true if the token starts with a sigil.
  bool isName() const { return kind >= Kind::Value && kind <= Kind::Type; }
  explicit operator bool() const { return kind != Kind::End; }
};

/// A lexer over a `TextBuffer`. It is cheap to copy, and a copy provides
/// lookahead. Usage:
///
/// `for (Lexer lexer(text, span); Token token = lexer.lexToken();)`
class Lexer {
public:
  enum class CommentMode : bool { Skip, Keep };

  /// Creates a lexer for the tokens that begin in `span`. Separators are
  /// returned in either comment mode.
  Lexer(const TextBuffer &text, Span span,
        CommentMode commentMode = CommentMode::Skip);
  Lexer(const TextBuffer &text, Offset begin)
      : Lexer(text, {begin, std::numeric_limits<Offset>::max()}) {}

  Token lexToken() {
    Token token;
    lexTokenInto(token);
    return token;
  }
  /// Lexes the next token into `token`, avoiding the copy of `lexToken`.
  void lexTokenInto(Token &token);
  /// Returns the next token, or an `End` token if it is on a later line.
  Token lexTokenOnLine();
  Token peekTokenOnLine() const { return Lexer(*this).lexTokenOnLine(); }
  /// Returns false only if no `=` follows the next names, commas and colons on
  /// this line. Much faster than lexing them.
  bool mayPrecedeEqual() const;
  /// Continues lexing at `offset`.
  void seek(Offset offset);
  /// Returns buffered text that ends where `token`, the last token lexed,
  /// begins. If `token.startsLine`, the text includes all of its indentation.
  llvm::StringRef getBytesBefore(const Token &token) const {
    return {begin, size_t(token.text.data() - begin)};
  }

private:
  Offset getOffset(const char *byte) const { return endOffset - (end - byte); }
  const char *findLineEnd(const char *from) const;

  const TextBuffer *text;
  const char *cursor = nullptr;
  /// The current contiguous buffer, and the document offset of its end.
  const char *begin = nullptr;
  const char *end = nullptr;
  Offset endOffset = 0;
  Offset limit;
  CommentMode commentMode;
};

/// Returns the first token of `buffer` at or after `offset`, skipping comments
/// and separators. Lexes as `Lexer` does, for text that has no line index, but
/// does not set `startsLine`.
Token lexToken(llvm::StringRef buffer, size_t offset = 0);

} // namespace mlird::syntax
