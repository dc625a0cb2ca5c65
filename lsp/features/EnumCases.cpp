#include "lsp/features/EnumCases.h"

#include "lsp/features/Documentation.h"
#include "lsp/features/SignatureHelp.h"
#include "lsp/ods/ODSDatabase.h"
#include "lsp/syntax/HeaderLexer.h"
#include "lsp/syntax/Lexer.h"

#include <optional>
#include <utility>

namespace mlird::features {
namespace {

using llvm::StringRef;
using syntax::Token;
using Kind = Token::Kind;
using Cases = llvm::SmallVector<StringRef>;

/// Returns the cases of the first enum member of `record` whose name begins
/// with `prefix`.
Cases findEnumCases(const std::optional<ods::ODSRecord> &record,
                    StringRef prefix) {
  if (record)
    for (const ods::ODSMember &member : record->parseMembers())
      if (!member.cases.empty() && member.name.starts_with(prefix))
        return member.cases;
  return {};
}

/// Returns the last token of the name in `name<a, b,` or `name = ["a",`, and
/// whether an enum case may follow at `offset`.
std::pair<Token, bool> findEnumNameToken(const syntax::Op &op, Offset offset) {
  Token nameToken, last, beforeLast;
  syntax::HeaderLexer lexer(op, op.getNameSpan().begin);
  for (Token token; (token = lexer.lexToken()) && token.span.begin < offset;
       beforeLast = std::exchange(last, token))
    if (token.is(Kind::Less, Kind::LeftSquare))
      nameToken = last.is(Kind::Equal) ? beforeLast : last;
    else if (!token.is(Kind::Word, Kind::String, Kind::Comma))
      nameToken = {};
  return {nameToken, last.is(Kind::Less, Kind::LeftSquare, Kind::Comma) ||
                         last.span == op.getNameSpan()};
}

} // namespace

Cases findEnumCasesAt(const syntax::Document &document, const syntax::Op &op,
                      Offset offset) {
  auto [nameToken, mayFollow] = findEnumNameToken(op, offset);
  if (!mayFollow)
    return {};
  if (nameToken.is(Kind::Attribute))
    return findEnumCases(ods::findRecord(nameToken.text), "");
  std::optional<ods::ODSRecord> record = findOpRecord(op);
  if (nameToken.is(Kind::Word) && nameToken.span != op.getNameSpan())
    return findEnumCases(record, nameToken.text);
  // Ops with a C++ parser quote their enum: `llvm.icmp "slt"`.
  if (record && !record->syntaxTemplate)
    return document.getText().getViewFrom(offset).starts_with("\"")
               ? findEnumCases(record, "")
               : Cases();
  std::optional<Signature> signature = computeSignatureHelp(document, offset);
  if (!signature || signature->activeParameter >= signature->parameters.size())
    return {};
  Span name = signature->parameters[signature->activeParameter].span;
  return findEnumCases(record,
                       StringRef(signature->label).slice(name.begin, name.end));
}

} // namespace mlird::features
