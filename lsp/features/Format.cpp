// Format.cpp - Each op indents its own lines, and records the indentation of
// its regions.

#include "lsp/features/Format.h"

#include "lsp/lit/CommentIndex.h"
#include "lsp/lit/SplitFile.h"
#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/syntax/TextBuffer.h"

#include "llvm/ADT/DenseMap.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <utility>

namespace mlird::features {
namespace {

using namespace syntax;
using Kind = Token::Kind;
using llvm::StringRef;

/// Keeps the output size proportional to the input at any nesting depth.
constexpr size_t maxIndent = 240;

bool isBlank(char c) { return c == ' ' || c == '\t'; }

/// Returns the line that contains `offset`, without a byte order mark.
Span getEnclosingLine(const TextBuffer &text, Offset offset) {
  Span line = text.getLineSpan(text.getLineNumber(offset));
  return {std::max(line.begin, text.getBomSize()), line.end};
}

Span getIndentSpan(const TextBuffer &text, Offset offset) {
  Span line = getEnclosingLine(text, offset);
  return {line.begin,
          Offset(line.begin + text.getView(line).take_while(isBlank).size())};
}

class Formatter {
public:
  Formatter(const TextBuffer &text, Span lines, StringRef indentUnit)
      : text(text), lines(lines), indentUnit(indentUnit) {}

  void indentOp(const Op &op) {
    Span span = op.getSpan();
    Span old = getIndentSpan(text, span.begin);
    std::string indent;
    if (const Region *region = op.getParent().getParent()) {
      indent = braceIndents[region];
      if (region->getSpan().begin < old.begin)
        indent = increaseIndent(indent);
    }
    if (old.end == span.begin)
      setIndent(old, indent);
    if (!op.getRegions().empty() ||
        getEnclosingLine(text, span.begin).end < span.end)
      indentContinuationLines(op, text.getView(old), indent);
  }

  std::vector<TextEdit> edits;

private:
  struct Bracket {
    Kind kind;
    /// The old and new indentation of the bracket's line.
    StringRef oldIndent;
    std::string indent;
  };
  using OpenBrackets = std::vector<Bracket>;

  std::string increaseIndent(const std::string &indent) const {
    return indent.size() < maxIndent ? indent + indentUnit.str() : indent;
  }

  /// If `token` closes a bracket, pops that bracket from `open` and returns it.
  static std::optional<Bracket> popMatchingBracket(const Token &token,
                                                   OpenBrackets &open) {
    auto isInAngles = [&] {
      return !open.empty() && open.back().kind == Kind::Less;
    };
    if (token.is(Kind::RightParen, Kind::RightSquare, Kind::RightBrace,
                 Kind::MetadataEnd)) {
      // The `<` of `d0 <= 4` is not a bracket.
      while (isInAngles())
        open.pop_back();
    } else if (!token.is(Kind::Greater) || !isInAngles()) {
      return std::nullopt;
    }
    if (open.empty())
      return std::nullopt;
    Bracket closed = std::move(open.back());
    open.pop_back();
    return closed;
  }

  void setIndent(Span old, const std::string &indent) {
    if (lines.containsInclusive(old.begin) && text.getView(old) != indent)
      edits.push_back({old, indent});
  }

  /// Indents the lines of `op` after the first. A manually aligned line moves
  /// with the line that opened its brackets, or with the op. Any other line
  /// gets a hanging indent relative to that line.
  void indentContinuationLines(const Op &op, StringRef oldIndent,
                               const std::string &indent) {
    llvm::ArrayRef<const Region *> regions = op.getRegions();
    std::string lineIndent = indent;
    StringRef oldLineIndent = oldIndent;
    OpenBrackets open;
    bool followsRegion = false;
    bool followsComma = false;
    for (Lexer lexer(text, op.getSpan()); Token token = lexer.lexToken();) {
      std::optional<Bracket> closed = popMatchingBracket(token, open);
      if (Span old; token.startsLine &&
                    (old = getIndentSpan(text, token.span.begin)).end ==
                        token.span.begin) {
        StringRef alignment = oldLineIndent = text.getView(old);
        const Bracket *bracket = closed         ? &*closed
                                 : open.empty() ? nullptr
                                                : &open.back();
        if (bracket && alignment != oldIndent &&
            alignment.consume_front(bracket->oldIndent))
          lineIndent = bracket->indent + alignment.str();
        else if (alignment.consume_front(oldIndent) && !alignment.empty())
          lineIndent = indent + alignment.str();
        else if (bracket)
          lineIndent =
              closed ? bracket->indent : increaseIndent(bracket->indent);
        else
          lineIndent = followsRegion || isUnindentedContinuation(token) ||
                               (followsComma && startsListEntry(op, token))
                           ? indent
                           : increaseIndent(indent);
        setIndent(old, lineIndent);
      }
      followsComma = token.is(Kind::Comma);
      followsRegion =
          !regions.empty() && regions[0]->getSpan().begin == token.span.begin;
      if (!followsRegion) {
        if (token.is(Kind::LeftParen, Kind::LeftSquare, Kind::LeftBrace,
                     Kind::Less, Kind::MetadataBegin))
          open.push_back({token.kind, oldLineIndent, lineIndent});
        continue;
      }
      // A `}` that is aligned with the line of its `{` stays aligned.
      const Region &region = *regions.consume_front();
      Span brace = getIndentSpan(text, region.getSpan().end - 1);
      if (!region.isClosed() || brace.end != region.getSpan().end - 1 ||
          text.getView(brace) != oldLineIndent || oldLineIndent == oldIndent)
        lineIndent = indent;
      oldLineIndent = text.getView(brace);
      indentRegion(region, lineIndent);
      lexer.seek(region.getSpan().end);
    }
  }

  /// Returns whether `token`, which follows a comma, starts another entry of a
  /// list that fills a region. The index parses such a list as one op, `op`.
  bool startsListEntry(const Op &op, const Token &token) const {
    Token first = Lexer(text, op.getSpan()).lexToken();
    return op.getParentOp() && token.kind == first.kind &&
           (!op.getName().contains('.') || token.text.contains('.'));
  }

  static bool isUnindentedContinuation(const Token &token) {
    return token.is(Kind::LeftBrace, Kind::RightParen, Kind::RightSquare,
                    Kind::RightBrace, Kind::MetadataEnd) ||
           token.isWord("case") || token.isWord("default") ||
           token.isWord("cond");
  }

  void indentRegion(const Region &region, const std::string &indent) {
    braceIndents[&region] = indent;
    auto indentIfAtLineStart = [&](Offset offset) {
      if (Span old = getIndentSpan(text, offset); old.end == offset)
        setIndent(old, indent);
    };
    for (const Block *block : region.getBlocks())
      if (block->getLabelSpan().size() > 0)
        indentIfAtLineStart(block->getLabelSpan().begin);
    if (region.isClosed())
      indentIfAtLineStart(region.getSpan().end - 1);
  }

  const TextBuffer &text;
  const Span lines;
  const StringRef indentUnit;
  llvm::DenseMap<const Region *, std::string> braceIndents;
};

void sortEdits(std::vector<TextEdit> &edits) {
  llvm::sort(edits, [](const TextEdit &a, const TextEdit &b) {
    return a.span < b.span;
  });
}

std::vector<TextEdit> reindentChunk(const Chunk &chunk, Span lines,
                                    StringRef indentUnit) {
  Formatter formatter(chunk.getBody().getText(), lines, indentUnit);
  walk(chunk.getBody(), lines, [&](const Op &op) {
    formatter.indentOp(op);
    return true;
  });
  sortEdits(formatter.edits);
  return std::move(formatter.edits);
}

/// Returns true if reformatting `chunk` after `edits` changes nothing. With
/// unbalanced brackets the structure is inferred from indentation, so the
/// original indentation is kept if the new one would parse differently.
bool isIdempotent(const Chunk &chunk, llvm::ArrayRef<TextEdit> edits,
                  StringRef indentUnit) {
  Document result(chunk.getBody().getText().copyText(chunk.getSpan(), edits));
  return reindentChunk(*result.getChunks()[0], {0, result.getText().size()},
                       indentUnit)
      .empty();
}

/// The indentation of a line of code, and the edit that changes it, if any.
struct CodeLine {
  Span indentation;
  const TextEdit *edit = nullptr;
};

/// Appends to `edits` those that keep a run of comment lines aligned with the
/// code line `below` or `above` it. `comments` holds their indentations.
void alignCommentRun(const TextBuffer &text, llvm::ArrayRef<Span> comments,
                     std::optional<CodeLine> above,
                     std::optional<CodeLine> below,
                     std::vector<TextEdit> &edits) {
  // A comment before a closing brace belongs to the region.
  if (below &&
      text.getView({below->indentation.end, below->indentation.end + 1}) == "}")
    std::swap(above, below);
  for (Span comment : comments)
    for (const std::optional<CodeLine> &code : {below, above})
      if (code && text.getView(code->indentation) == text.getView(comment)) {
        if (code->edit)
          edits.push_back({comment, code->edit->text});
        break;
      }
}

/// Returns the edits that move the comment lines in `lines` along with the code
/// lines that they are aligned with. `codeEdits` are sorted indentation edits.
std::vector<TextEdit> alignComments(const TextBuffer &text, Span lines,
                                    llvm::ArrayRef<TextEdit> codeEdits) {
  std::vector<TextEdit> edits;
  std::vector<Span> comments;
  std::optional<CodeLine> above;
  for (uint32_t number = text.getLineNumber(lines.begin),
                last = text.getLineNumber(text.size());
       number <= last; ++number) {
    Span line = text.getLineSpan(number);
    Span indentation = getIndentSpan(text, line.begin);
    StringRef content = text.getView({indentation.end, line.end});
    // Tools recognize their separators by the column.
    bool isSeparator =
        content.starts_with("//---") || content.starts_with("// -----");
    if (content.empty())
      continue;
    if (content.starts_with("//") && !isSeparator) {
      if (line.begin <= lines.end)
        comments.push_back(indentation);
      continue;
    }
    CodeLine code{indentation};
    while (!codeEdits.empty() && codeEdits.front().span.begin <= line.end)
      code.edit = &codeEdits.consume_front();
    alignCommentRun(text, comments, above, code, edits);
    comments.clear();
    above = code;
    if (line.begin > lines.end)
      break;
  }
  alignCommentRun(text, comments, above, std::nullopt, edits);
  return edits;
}

void trimTrailingWhitespace(const TextBuffer &text, Span lines,
                            std::vector<TextEdit> &edits) {
  for (uint32_t number = text.getLineNumber(lines.begin),
                last = text.getLineNumber(lines.end);
       number <= last; ++number) {
    Span line = text.getLineSpan(number);
    Offset end = line.begin + text.getView(line).rtrim(" \t").size();
    if (end == line.end)
      continue;
    // The whitespace may be part of a comment or an unterminated string.
    for (Lexer lexer(text, line, Lexer::CommentMode::Keep);
         Token token = lexer.lexToken();)
      end = std::max(end, token.span.end);
    if (end < line.end)
      edits.push_back({{end, line.end}, ""});
  }
}

} // namespace

std::vector<TextEdit> formatDocument(const Document &document, Span span,
                                     StringRef indentUnit) {
  const TextBuffer &text = document.getText();
  Span lines{text.getLineSpan(text.getLineNumber(span.begin)).begin,
             text.getLineSpan(text.getLineNumber(span.end)).end};
  std::vector<TextEdit> edits;
  for (const Chunk *chunk : document.getChunks()) {
    std::vector<TextEdit> chunkEdits = reindentChunk(*chunk, lines, indentUnit);
    bool coversChunk = lines.begin <= chunk->getSpan().begin &&
                       chunk->getSpan().end <= lines.end;
    if (!chunkEdits.empty() &&
        (!coversChunk || isIdempotent(*chunk, chunkEdits, indentUnit)))
      llvm::move(chunkEdits, std::back_inserter(edits));
  }
  if (!edits.empty())
    llvm::append_range(edits, alignComments(text, lines, edits));
  trimTrailingWhitespace(text, lines, edits);
  if (!edits.empty())
    if (lit::SplitFile parts(text, lit::CommentIndex(text)); parts.isSplit())
      std::erase_if(edits, [&](const TextEdit &edit) {
        return !parts.isMlirAt(edit.span.begin);
      });
  sortEdits(edits);
  return edits;
}

StringRef detectIndentUnit(const Document &document) {
  const TextBuffer &text = document.getText();
  int64_t tabSurplus = 0;
  document.walk({0, text.size()}, [&](const Op &op) {
    StringRef indent = text.getView(getIndentSpan(text, op.getSpan().begin));
    tabSurplus += indent.starts_with("\t") - indent.starts_with(" ");
    return true;
  });
  return tabSurplus > 0 ? "\t" : "  ";
}

} // namespace mlird::features
