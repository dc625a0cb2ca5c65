#include "lsp/features/SignatureHelp.h"

#include "lsp/features/Documentation.h"
#include "lsp/ods/ODSDatabase.h"
#include "lsp/ods/SyntaxTemplate.h"
#include "lsp/syntax/HeaderLexer.h"
#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/NameLookup.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/syntax/TextBuffer.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <utility>

namespace mlird::features {
namespace {

using ods::TemplateToken;
using syntax::HeaderLexer;
using syntax::Op;
using syntax::Token;
using Kind = Token::Kind;

/// Beyond this offset in a header the cursor is in a large constant, where
/// signature help is skipped.
constexpr Offset maxHeaderSize = 64 << 10;

int getNestingDelta(const Token &token) {
  return token.is(Kind::LeftParen, Kind::LeftSquare, Kind::LeftBrace,
                  Kind::Less) -
         token.is(Kind::RightParen, Kind::RightSquare, Kind::RightBrace,
                  Kind::Greater);
}

/// Returns the header tokens after the name of `op` that begin before `offset`.
/// A region is represented by a `{` and a `}`.
std::vector<Token> collectTypedTokens(const Op &op, Offset offset) {
  std::vector<Token> tokens;
  HeaderLexer lexer(op, op.getNameSpan().end);
  for (Token token; (token = lexer.lexToken()) && token.span.begin < offset;) {
    tokens.push_back(token);
    if (const syntax::Region *region = op.findRegionAt(token.span.begin);
        region && region->getSpan().begin == token.span.begin)
      tokens.push_back({Kind::RightBrace, false, token.span, "}"});
  }
  return tokens;
}

/// Returns the signature of the function `callee`, with its arguments as
/// parameters.
std::optional<Signature>
createCalleeSignature(const syntax::Occurrence &callee) {
  Signature signature{callee.getIdentifier().str(),
                      getLeadingComment(*callee.op)};
  const syntax::TextBuffer &text = callee.op->getParent().getText();
  HeaderLexer lexer(*callee.op, callee.name.span.end);
  if (!lexer.lexToken().is(Kind::LeftParen))
    return std::nullopt;
  signature.label += '(';
  std::optional<Span> argument;
  int depth = 1;
  for (Token token; depth && (token = lexer.lexToken());) {
    depth += getNestingDelta(token);
    if (depth > 1 || (depth && !token.is(Kind::Comma))) {
      argument = {argument.value_or(token.span).begin, token.span.end};
    } else if (argument) {
      Offset begin = signature.label.size();
      signature.label +=
          formatSourceSnippet(text, *std::exchange(argument, {}));
      signature.parameters.push_back({{begin, Offset(signature.label.size())}});
      signature.label += depth ? ", " : "";
    }
  }
  signature.label += ')';
  if (Token arrow = lexer.lexToken(); arrow.is(Kind::Arrow)) {
    Span results = arrow.span;
    for (Token token; (token = lexer.lexToken());
         depth += getNestingDelta(token)) {
      if (!depth && (token.is(Kind::LeftBrace) || token.isWord("attributes") ||
                     token.isWord("loc")))
        break;
      results.end = token.span.end;
    }
    signature.label += " " + formatSourceSnippet(text, results);
  }
  return signature;
}

/// Returns the callee's signature if `tokens` end inside the parentheses of
/// `@callee(...)`.
std::optional<Signature> createCallSignature(const syntax::Document &document,
                                             llvm::ArrayRef<Token> tokens) {
  size_t commaCount = 0;
  int depth = 0;
  for (; tokens.size() > 1; tokens = tokens.drop_back()) {
    depth -= getNestingDelta(tokens.back());
    commaCount += depth == 0 && tokens.back().is(Kind::Comma);
    if (depth < 0)
      break;
  }
  if (depth >= 0 || !tokens.back().is(Kind::LeftParen) ||
      !tokens.drop_back().back().is(Kind::Symbol))
    return std::nullopt;
  auto use =
      syntax::findOccurrenceAt(document, tokens.drop_back().back().span.end);
  auto callee =
      use && !use->isDefinition() ? syntax::findDefinition(*use) : std::nullopt;
  auto signature = callee ? createCalleeSignature(*callee) : std::nullopt;
  if (signature)
    signature->activeParameter =
        std::min(commaCount, signature->parameters.size());
  return signature;
}

/// Matches typed tokens against a syntax template, tolerating mismatches.
class SyntaxTemplateMatcher {
public:
  explicit SyntaxTemplateMatcher(llvm::StringRef syntaxTemplate) {
    unsigned group = 0, groupCount = 0, depth = 0;
    for (const TemplateToken &templateToken :
         ods::tokenizeTemplate(syntaxTemplate)) {
      if (templateToken.kind == TemplateToken::Kind::BeginOptional) {
        group = depth++ ? group : ++groupCount;
      } else if (templateToken.kind == TemplateToken::Kind::EndOptional) {
        group = --depth ? group : 0;
      } else if (templateToken.kind == TemplateToken::Kind::Placeholder) {
        elements.push_back({"", group, templateToken.isList()});
      } else {
        syntax::TextBuffer text(templateToken.kind ==
                                        TemplateToken::Kind::Region
                                    ? "{}"
                                    : templateToken.text.str());
        for (syntax::Lexer lexer(text, 0); Token token = lexer.lexToken();)
          elements.push_back({token.text.str(), group});
      }
    }
  }

  void consumeToken(const Token &token) {
    if (!placeholderBracketDepth && advanceToLiteral(token))
      return;
    // The token is part of a placeholder. A second name begins the next
    // placeholder.
    if (!placeholderBracketDepth && isFilled && followsValue &&
        token.is(Kind::Value) && isPlaceholder(nextIndex + 1))
      ++nextIndex;
    isFilled = isPlaceholder(nextIndex);
    followsValue = token.is(Kind::Word, Kind::Value);
    placeholderBracketDepth =
        std::max(0, placeholderBracketDepth + getNestingDelta(token));
  }

  /// Returns the index of the placeholder that is being typed, or else of the
  /// next one.
  size_t getActivePlaceholder() const {
    return llvm::count_if(
        llvm::ArrayRef(elements).take_front(nextIndex),
        [](const TemplateElement &element) { return element.text.empty(); });
  }

private:
  struct TemplateElement {
    /// Empty for a placeholder.
    std::string text;
    /// The ID of the enclosing optional group, or 0.
    unsigned group;
    bool isList = false;
  };

  bool isPlaceholder(size_t index) const {
    return index < elements.size() && elements[index].text.empty();
  }

  bool advanceToLiteral(const Token &token) {
    if (isPlaceholder(nextIndex) &&
        (token.is(Kind::Comma) ? elements[nextIndex].isList
                               : !isFilled && getNestingDelta(token) > 0))
      return false;
    unsigned skippedGroup = 0;
    for (size_t i = nextIndex; i < elements.size(); ++i) {
      const TemplateElement &element = elements[i];
      if (element.group && element.group == skippedGroup)
        continue;
      if (element.text == token.text) {
        nextIndex = i + 1;
        isFilled = false;
        return true;
      }
      // A keyword resynchronizes the match, even after mismatched text.
      if (!element.text.empty() && !element.group && !token.is(Kind::Word))
        break;
      if (!element.text.empty())
        skippedGroup = element.group;
    }
    return false;
  }

  std::vector<TemplateElement> elements;
  size_t nextIndex = 0;
  bool isFilled = false, followsValue = false;
  int placeholderBracketDepth = 0;
};

/// Returns a syntax template of only the operands of `record`, as in the
/// generic syntax.
std::string createOperandTemplate(const ods::ODSRecord &record) {
  llvm::SmallVector<std::string> operands;
  for (const ods::ODSMember &member : record.parseMembers())
    if (member.kind == "operand")
      operands.push_back(
          "${%" + member.name.str() +
          (member.constraint.starts_with("variadic") ? "...}" : "}"));
  return llvm::join(operands, ", ");
}

Signature createOpSignature(const Op &op, const ods::ODSRecord &record,
                            llvm::ArrayRef<Token> tokens) {
  Signature signature{op.getParent().getText().copyText(op.getNameSpan()),
                      record.summary.str()};
  std::string syntaxTemplate;
  if (signature.label.starts_with('"'))
    syntaxTemplate = "(" + createOperandTemplate(record) +
                     ") : (${operand types...}) -> ${result types...}";
  else
    syntaxTemplate = record.syntaxTemplate
                         ? record.syntaxTemplate->str()
                         : " " + createOperandTemplate(record);

  std::vector<ods::ODSMember> members = record.parseMembers();
  Offset start = signature.label.size();
  signature.label +=
      ods::formatTemplate(syntaxTemplate, [&](size_t begin, size_t end) {
        signature.parameters.push_back(
            {{Offset(start + begin), Offset(start + end)}});
      });
  for (Signature::Parameter &parameter : signature.parameters) {
    llvm::StringRef name = llvm::StringRef(signature.label)
                               .slice(parameter.span.begin, parameter.span.end);
    for (const ods::ODSMember &member : members)
      if (member.name == name.ltrim("%@^").rtrim('.').split(' ').first)
        parameter.documentation = member.constraint;
  }
  SyntaxTemplateMatcher matcher(syntaxTemplate);
  for (const Token &token : tokens)
    matcher.consumeToken(token);
  signature.activeParameter = matcher.getActivePlaceholder();
  return signature;
}

} // namespace

std::optional<Signature> computeSignatureHelp(const syntax::Document &document,
                                              Offset offset) {
  const Op *op = findHeaderOpAt(document, offset);
  if (!op || op->getKind() != Op::Kind::Operation ||
      offset <= op->getNameSpan().end)
    return std::nullopt;
  Offset lastPart = op->findRegionAt(offset)
                        ? op->findRegionAt(offset)->getSpan().end
                        : op->getSpan().begin;
  if (offset > lastPart + maxHeaderSize)
    return std::nullopt;
  std::vector<Token> tokens = collectTypedTokens(*op, offset);
  if (std::optional<Signature> call = createCallSignature(document, tokens))
    return call;
  if (std::optional<ods::ODSRecord> record = findOpRecord(*op))
    return createOpSignature(*op, *record, tokens);
  return std::nullopt;
}

} // namespace mlird::features
