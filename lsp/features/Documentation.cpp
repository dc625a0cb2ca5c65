#include "lsp/features/Documentation.h"

#include "lsp/ods/SyntaxTemplate.h"
#include "lsp/syntax/HeaderLexer.h"
#include "lsp/syntax/Lexer.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <cstdint>

namespace mlird::features {

using syntax::Lexer;
using syntax::Op;
using syntax::Token;
using Kind = Token::Kind;

std::string formatCodeBlock(llvm::StringRef mlir) {
  // Backticks in a string literal must not end the block.
  std::string fence = "```";
  while (mlir.contains(fence))
    fence += '`';
  return fence + "mlir\n" + mlir.str() + "\n" + fence + "\n\n";
}

std::string formatSourceSnippet(const syntax::TextBuffer &text, Span span) {
  constexpr size_t maxTokenSize = 80, maxListSize = 200, maxSize = 1000;
  std::string snippet;
  Offset last = span.begin;
  // The open bracket counts, and the position in `snippet` of the outermost
  // `<`.
  unsigned angleDepth = 0, squareDepth = 0;
  size_t listStart = 0;
  for (Lexer lexer(text, span); Token token = lexer.lexToken();) {
    if (snippet.size() > maxSize)
      return snippet + " …";
    if (!snippet.empty() && token.startsLine)
      snippet += "\n  ";
    else if (token.span.begin > last && !snippet.empty())
      snippet += ' ';
    last = token.span.end;
    snippet += token.text.take_front(maxTokenSize);
    if (token.text.size() > maxTokenSize)
      snippet += token.is(Kind::String) ? "…\"" : "…";

    if (token.is(Kind::Less) && !angleDepth++)
      listStart = snippet.size();
    angleDepth -= angleDepth && token.is(Kind::Greater);
    squareDepth += token.is(Kind::LeftSquare) - token.is(Kind::RightSquare);
    if (!angleDepth || !squareDepth || !token.is(Kind::Number) ||
        snippet.size() - listStart < maxListSize)
      continue;
    // A list of numbers contains no `>`.
    snippet += " …";
    while (last < span.end) {
      llvm::StringRef bytes =
          text.getViewFrom(last).take_front(span.end - last);
      size_t end = bytes.find('>');
      last += std::min(end, bytes.size());
      if (end != bytes.npos)
        break;
    }
    lexer.seek(last);
    squareDepth = 0;
  }
  return snippet;
}

std::string formatDefinitionSnippet(const syntax::Occurrence &definition) {
  const Op &op = *definition.op;
  const syntax::TextBuffer &text = op.getParent().getText();
  Offset position = definition.name.span.begin;
  const syntax::Region *region = op.findRegionAt(position);
  if (region && region->getSpan().contains(position) &&
      region->findBlockAt(position))
    return formatSourceSnippet(text,
                               region->findBlockAt(position)->getLabelSpan());
  if (op.getRegions().empty())
    return formatSourceSnippet(text, op.getSpan());
  return formatSourceSnippet(
      text, {op.getSpan().begin, op.getRegions().front()->getSpan().begin});
}

std::string getLeadingComment(const Op &op) {
  constexpr size_t maxLines = 20;
  const syntax::TextBuffer &text = op.getParent().getText();
  llvm::SmallVector<llvm::StringRef> lines;
  uint32_t line = text.getLineNumber(op.getSpan().begin);
  if (!text.getView({text.getLineSpan(line).begin, op.getSpan().begin})
           .trim()
           .empty())
    return "";
  while (line-- > 0 && lines.size() < maxLines) {
    llvm::StringRef comment = text.getView(text.getLineSpan(line)).trim();
    if (!comment.starts_with("//"))
      break;
    comment = comment.ltrim('/').ltrim().take_front(500);
    llvm::StringRef head = comment.take_until([](char c) { return c == ':'; });
    bool isDirective = head.size() < comment.size() && !head.contains(' ') &&
                       head.upper() == head && !head.starts_with("TODO") &&
                       !head.starts_with("NOTE");
    if (comment.starts_with("---") || comment.starts_with("==="))
      break;
    if (!isDirective && !comment.starts_with("expected-"))
      lines.push_back(comment);
  }
  // Escape Markdown syntax, so that the comment is rendered literally.
  std::string markdown;
  for (char c : llvm::join(llvm::reverse(lines), "\n")) {
    if (llvm::StringRef("\\`*_[]<>#|&~").contains(c))
      markdown += '\\';
    markdown += c;
  }
  return markdown;
}

std::string getDeclaredType(const syntax::Occurrence &definition) {
  if (definition.name.role != syntax::Name::Role::Argument)
    return "";
  const syntax::TextBuffer &text = definition.op->getParent().getText();
  Lexer lexer(text, definition.name.span.end);
  if (!lexer.lexToken().is(Kind::Colon))
    return "";
  Token first = lexer.lexToken();
  if (!first.is(Kind::Word, Kind::Type))
    return "";
  Span type = first.span;
  for (unsigned depth = 0; depth || lexer.peekTokenOnLine().is(Kind::Less);) {
    Token token = lexer.lexTokenOnLine();
    if (!token || token.span.begin - type.begin > 1000)
      return "";
    depth += token.is(Kind::Less) - token.is(Kind::Greater);
    type.end = token.span.end;
  }
  return text.copyText(type);
}

llvm::StringRef getDefaultDialect(const Op *op) {
  // An op without a dialect prefix has the dialect of its parent.
  for (int ancestorCount = 0;
       op && ancestorCount < 4 && op->getName() != "module" &&
       !op->getName().contains('.');
       ++ancestorCount)
    op = op->getParentOp();
  llvm::StringRef dialect = op ? op->getName().split('.').first : "";
  // Default dialects are defined only in C++, not in ODS.
  return llvm::is_contained({"func", "async", "emitc", "irdl", "pdl", "shape",
                             "smt", "transform"},
                            dialect)
             ? dialect
             : "builtin";
}

std::optional<ods::ODSRecord> findOpRecord(const Op &op) {
  llvm::StringRef name = op.getName();
  if (op.getKind() != Op::Kind::Operation || name.empty())
    return std::nullopt;
  if (name.contains('.'))
    return ods::findRecord(name);
  for (llvm::StringRef dialect :
       {getDefaultDialect(op.getParentOp()), {"builtin"}, {"func"}})
    if (auto record = ods::findRecord((dialect + "." + name).str()))
      return record;
  return std::nullopt;
}

std::string formatBriefDocumentation(const ods::ODSRecord &record) {
  std::string markdown;
  if (!record.summary.empty())
    markdown = llvm::toUpper(record.summary.front()) +
               record.summary.drop_front().str() + "\n\n";
  if (record.syntaxTemplate)
    markdown += formatCodeBlock(record.name.str() +
                                ods::formatTemplate(*record.syntaxTemplate));
  return markdown;
}

std::string formatDetailedDocumentation(const ods::ODSRecord &record) {
  constexpr size_t maxCases = 20;
  std::string markdown;
  for (const ods::ODSMember &member : record.parseMembers()) {
    markdown += "- " + member.kind.str();
    if (!member.name.empty())
      markdown += " `" + member.name.str() + "`";
    if (!member.constraint.empty())
      markdown += ": " + member.constraint.take_front(200).str() +
                  (member.constraint.size() > 200 ? "…" : "");
    if (!member.cases.empty() && member.cases.size() <= maxCases)
      markdown += " (`" + llvm::join(member.cases, "`, `") + "`)";
    markdown += '\n';
  }
  if (!markdown.empty())
    markdown += '\n';
  return markdown + record.description.str();
}

const Op *findHeaderOpAt(const syntax::Document &document, Offset offset) {
  const syntax::TextBuffer &text = document.getText();
  Offset lineBegin = text.getLineSpan(text.getLineNumber(offset)).begin;
  size_t contentSize = text.getView({lineBegin, offset}).rtrim().size();
  const Op *op =
      document.findOpAt(contentSize ? lineBegin + contentSize - 1 : offset);
  if (!op || op->getSpan().begin >= offset)
    return nullptr;
  const syntax::Region *region = op->findRegionAt(offset - 1);
  if (!region || (region->isClosed() && offset >= region->getSpan().end))
    return op;
  return nullptr;
}

} // namespace mlird::features
