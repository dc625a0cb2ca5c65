#include "lsp/features/Hover.h"

#include "lsp/features/Documentation.h"
#include "lsp/ods/ODSDatabase.h"
#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/NameLookup.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/syntax/TextBuffer.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace mlird::features {
namespace {

using QueryResult = ipc::HoverQuery::Result;
using HoverKind = ipc::HoverQuery::HoverKind;
using syntax::Name;
using syntax::Occurrence;
using syntax::Op;
using syntax::Token;

constexpr const char *horizontalRule = "---\n\n";

Hover createStaticHover(Span span, std::string markdown) {
  return {span, std::nullopt,
          [markdown](const QueryResult &) { return markdown; }};
}

std::string formatParagraph(const std::string &text) {
  return text.empty() ? "" : text + "\n\n";
}

/// Returns a description such as "32 elements, 128 bytes" if `type` is a
/// statically shaped type, otherwise an empty string.
std::string formatTypeSize(llvm::StringRef type) {
  auto [kind, shape] = type.split('<');
  if (!llvm::is_contained({"tensor", "memref", "vector", "!emithls.array"},
                          kind))
    return "";
  uint64_t count = 1, extent;
  bool overflowed = false;
  while (!overflowed && !shape.consumeInteger(10, extent) &&
         shape.consume_front("x"))
    count = llvm::SaturatingMultiply(count, extent, &overflowed);
  if (overflowed || shape.empty() || llvm::StringRef("?*[").contains(shape[0]))
    return "";
  std::string size =
      std::to_string(count) + (count == 1 ? " element" : " elements");
  uint64_t bits;
  if (shape.starts_with("tf") || !llvm::isAlpha(shape.front()) ||
      (shape = shape.ltrim("subfi")).consumeInteger(10, bits) || bits % 8)
    return size;
  uint64_t bytes = llvm::SaturatingMultiply(count, bits / 8, &overflowed);
  return overflowed ? size : size + ", " + std::to_string(bytes) + " bytes";
}

std::string formatDocumentation(llvm::StringRef title,
                                const ods::ODSRecord &record,
                                const std::string &instance = "") {
  return "### `" + title.str() + "`\n\n" + formatBriefDocumentation(record) +
         instance + formatDetailedDocumentation(record);
}

std::string formatDefinition(const Occurrence &definition) {
  return formatCodeBlock(formatDefinitionSnippet(definition));
}

Hover createValueHover(const syntax::TextBuffer &text,
                       const Occurrence &occurrence) {
  Span span = occurrence.name.span;
  if (Token next = syntax::Lexer(text, span.end).lexTokenOnLine();
      next.is(Token::Kind::Attribute) && next.span.begin == span.end)
    span.end = next.span.end;
  uint32_t count =
      occurrence.name.role == Name::Role::Result ? occurrence.name.number : 1;
  auto renderMarkdown = [&text, occurrence,
                         span](const QueryResult &queryResult) -> std::string {
    std::optional<Occurrence> definition = syntax::findDefinition(occurrence);
    if (!definition)
      return "";
    std::vector<std::string> types = queryResult.types;
    if (std::string declared = getDeclaredType(*definition);
        types.empty() && !declared.empty())
      types.push_back(declared);
    std::string name = text.copyText(span);
    llvm::SmallVector<std::string> lines;
    for (auto [index, type] : llvm::enumerate(types))
      lines.push_back(name +
                      (types.size() > 1 ? "#" + llvm::utostr(index) : "") +
                      " : " + type);
    std::string markdown =
        lines.empty() ? "" : formatCodeBlock(llvm::join(lines, "\n"));
    if (!queryResult.valueText.empty())
      markdown +=
          "Constant value:\n\n" + formatCodeBlock(queryResult.valueText);
    if (types.size() == 1)
      markdown += formatParagraph(formatTypeSize(types.front()));
    markdown +=
        llvm::formatv("{0} on line {1}:\n\n",
                      queryResult.role.empty() ? "Defined" : queryResult.role,
                      text.getLineNumber(definition->name.span.begin) + 1);
    markdown += formatDefinition(*definition);
    if (definition->name.role == Name::Role::Result)
      markdown += getLeadingComment(*definition->op);
    return markdown;
  };
  return {
      span, {{HoverKind::Value, occurrence.name.span, count}}, renderMarkdown};
}

std::string formatBlockHover(const Occurrence &definition) {
  const syntax::TextBuffer &text = definition.op->getParent().getText();
  std::vector<Occurrence> uses = syntax::findUses(definition);
  std::string markdown = formatDefinition(definition);
  if (uses.empty())
    return markdown + "No predecessors.";
  markdown += "Predecessors:";
  for (const Occurrence &use : llvm::ArrayRef(uses).take_front(20)) {
    llvm::SmallVector<Name> label = use.op->getParent().getNames();
    markdown += llvm::formatv(
        "\n- {0}, line {1}",
        label.empty() ? "the entry block"
                      : "`" + text.copyText(label.front().span) + "`",
        text.getLineNumber(use.name.span.begin) + 1);
  }
  return markdown + (uses.size() > 20 ? "\n- …" : "");
}

Hover createAliasHover(const Occurrence &occurrence,
                       const Occurrence &definition) {
  auto renderMarkdown = [definition](const QueryResult &queryResult) {
    std::string source = formatDefinitionSnippet(definition);
    std::string markdown = formatCodeBlock(source);
    if (!queryResult.valueText.empty() &&
        !source.ends_with(queryResult.valueText))
      markdown += "Expands to:\n\n" + formatCodeBlock(queryResult.valueText);
    return markdown + formatParagraph(formatTypeSize(queryResult.valueText)) +
           getLeadingComment(*definition.op);
  };
  return {occurrence.name.span,
          {{HoverKind::Alias, occurrence.name.span}},
          renderMarkdown};
}

std::optional<Hover> createNameHover(const syntax::TextBuffer &text,
                                     const Occurrence &occurrence) {
  Span span = occurrence.name.span;
  if (occurrence.name.kind == Name::Kind::Value)
    return createValueHover(text, occurrence);
  if (std::optional<Occurrence> definition =
          syntax::findDefinition(occurrence)) {
    if (occurrence.name.kind == Name::Kind::Block)
      return createStaticHover(span, formatBlockHover(*definition));
    if (occurrence.name.kind == Name::Kind::Symbol)
      return createStaticHover(span, formatDefinition(*definition) +
                                         getLeadingComment(*definition->op));
    return createAliasHover(occurrence, *definition);
  }
  // `#gpu<dim x>` is equivalent to `#gpu.dim<x>`.
  std::string name = occurrence.getIdentifier().str();
  if (syntax::Lexer lexer(text, span.end);
      !occurrence.getIdentifier().contains('.') &&
      lexer.lexToken().is(Token::Kind::Less))
    name += "." + lexer.lexToken().text.str();
  if (std::optional<ods::ODSRecord> record = ods::findRecord(name))
    return createStaticHover(span, formatDocumentation(record->name, *record));
  return std::nullopt;
}

Hover createOpHover(const Op &op) {
  auto renderMarkdown = [&op](const QueryResult &queryResult) -> std::string {
    std::string generic =
        queryResult.valueText.empty()
            ? ""
            : "In generic form:\n\n" + formatCodeBlock(queryResult.valueText);
    if (std::optional<ods::ODSRecord> record = findOpRecord(op))
      return formatDocumentation(record->name, *record) + "\n\n" +
             (generic.empty() ? "" : horizontalRule + generic);
    if (queryResult.isRegistered)
      return formatCodeBlock(op.getName()) +
             "Defined by a project dialect.\n\n" + generic;
    if (!op.getName().contains('.') ||
        ods::findRecord(op.getName().split('.').first))
      return "";
    return formatCodeBlock(op.getName()) +
           "This op's dialect is unregistered, so the op is not verified.\n\n" +
           generic;
  };
  return {
      op.getNameSpan(), {{HoverKind::Op, op.getNameSpan()}}, renderMarkdown};
}

/// Returns the hover for a builtin type or attribute at `offset`, or for the
/// name of an attribute of `op`.
std::optional<Hover> createKeywordHover(const syntax::Document &document,
                                        const Op &op, Offset offset) {
  const syntax::TextBuffer &text = document.getText();
  Span span = document.findTokenSpanAt(offset);
  llvm::StringRef word = text.getView(span);
  // The element type is the suffix of a shape token: `4x8xf32`, `xf32`.
  if (!word.empty() && (llvm::isDigit(word.front()) || word.front() == 'x')) {
    size_t shape = std::min(word.find_first_not_of("0123456789x"), word.size());
    span.begin += shape;
    word = word.drop_front(shape);
  }
  if (!span.contains(offset))
    return std::nullopt;
  llvm::StringRef after = text.getView(
      {span.end, text.getLineSpan(text.getLineNumber(offset)).end});

  if (auto record = ods::findKeywordRecord(word);
      record && !after.ltrim().starts_with("=")) {
    std::string size = formatTypeSize(
        text.getView({span.begin, Offset(span.end + after.size())}));
    return createStaticHover(
        span, formatDocumentation(word, *record, formatParagraph(size)));
  }
  if (std::optional<ods::ODSRecord> record = findOpRecord(op))
    for (const ods::ODSMember &member : record->parseMembers())
      if (member.name == word || llvm::is_contained(member.cases, word))
        return createStaticHover(
            span,
            llvm::formatv("`{0}`, {1} of `{2}`\n\n{3}", member.name,
                          member.kind, record->name,
                          member.cases.empty()
                              ? member.constraint.str()
                              : "One of `" + llvm::join(member.cases, "`, `") +
                                    "`"));
  return std::nullopt;
}

} // namespace

std::optional<Hover> computeHover(const syntax::Document &document,
                                  Offset offset) {
  const Op *op = document.findOpAt(offset);
  if (!op)
    return std::nullopt;
  if (op->getKind() == Op::Kind::Operation &&
      op->getNameSpan().contains(offset))
    return createOpHover(*op);
  if (std::optional<Occurrence> occurrence =
          syntax::findOccurrenceAt(document, offset))
    return createNameHover(document.getText(), *occurrence);
  if (op->getKind() == Op::Kind::Operation && op->getNameSpan().size() &&
      op->getNameSpan().end == offset)
    return createOpHover(*op);
  return createKeywordHover(document, *op, offset);
}

} // namespace mlird::features
