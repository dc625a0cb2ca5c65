#include "lsp/tools/CanonicalForm.h"

#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/NameLookup.h"
#include "lsp/syntax/TextBuffer.h"
#include "lsp/tools/LocalNames.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <string>

using namespace llvm;

namespace mlird::tools {
namespace {

using syntax::Token;
using TokenKind = Token::Kind;

struct AliasExpansion {
  uint32_t index;
  SmallVector<uint32_t> ids;
};

/// Encodes the tokens of one segment. Each bracket group becomes one ID, so the
/// expansion of nested aliases takes linear space.
class SegmentEncoder {
public:
  SegmentEncoder(TokenInterner &interner, const LocalNameMap &names,
                 const StringMap<AliasExpansion> &aliases, Segment &segment)
      : interner(interner), names(names), aliases(aliases), segment(segment) {}

  void addToken(const Twine &token) {
    SmallString<32> buffer;
    ids.push_back(interner.internToken(token.toStringRef(buffer)));
  }

  void encodeSpan(const syntax::TextBuffer &text, Span span) {
    for (syntax::Lexer lexer(text, span); Token token = lexer.lexToken();) {
      // After these tokens, a location is the value of an attribute.
      if (token.isWord("loc") &&
          !previous.is(TokenKind::Equal, TokenKind::Comma, TokenKind::Less,
                       TokenKind::LeftSquare, TokenKind::LeftParen) &&
          syntax::Lexer(lexer).lexToken().is(TokenKind::LeftParen)) {
        skipParentheses(lexer);
        continue;
      }
      encodeToken(token);
      previous = token;
    }
  }

  SmallVector<uint32_t> ids;

private:
  struct Group {
    TokenKind closingKind;
    /// The index in `ids` of the opening bracket.
    size_t begin;
    /// The number of value and block names before the group.
    size_t nameCount;
    bool hasAssignment = false;
  };

  static void skipParentheses(syntax::Lexer &lexer) {
    for (int depth = 0; Token token = lexer.lexToken();) {
      depth += token.is(TokenKind::LeftParen) - token.is(TokenKind::RightParen);
      if (depth == 0)
        return;
    }
  }

  size_t countNames() const {
    return segment.definitions.size() + segment.uses.size();
  }

  void encodeToken(const Token &token) {
    switch (token.kind) {
    case TokenKind::Value:
    case TokenKind::Block:
      return encodeLocalName(token);
    case TokenKind::Attribute:
    case TokenKind::Type:
      return encodeAlias(token);
    case TokenKind::Symbol:
      return addToken("@" + syntax::getBareSymbolName(token.text));
    case TokenKind::Word:
      return encodeWord(token.text);
    case TokenKind::Number:
      return encodeNumber(token.text);
    case TokenKind::LeftParen:
      return openGroup(token, TokenKind::RightParen);
    case TokenKind::LeftSquare:
      return openGroup(token, TokenKind::RightSquare);
    case TokenKind::LeftBrace:
      return openGroup(token, TokenKind::RightBrace);
    case TokenKind::Less:
      return openGroup(token, TokenKind::Greater);
    case TokenKind::RightParen:
    case TokenKind::RightSquare:
    case TokenKind::RightBrace:
    case TokenKind::Greater:
      return closeGroup(token);
    default:
      if (token.is(TokenKind::Equal) && !groups.empty())
        groups.back().hasAssignment = true;
      if (token.is(TokenKind::Arrow, TokenKind::Colon))
        declaresAffineNames = false;
      return addToken(token.text);
    }
  }

  void encodeLocalName(const Token &token) {
    const auto *found = names.find(token.span.begin);
    if (found == names.end())
      return addToken(token.text);
    const LocalName &name = found->second;
    if (!name.definition)
      return addToken(token.text + "#" + Twine(name.name.number));
    (name.isDefinition() ? segment.definitions : segment.uses)
        .emplace_back(*name.definition, name.name.number);
    addToken(token.text.take_front() + (name.isDefinition() ? " def" : " use"));
  }

  void encodeAlias(const Token &token) {
    // The `#1` of `%r#1` is part of the value.
    if (previous.is(TokenKind::Value) && token.text.size() > 1 &&
        token.is(TokenKind::Attribute) && isDigit(token.text[1]))
      return;
    auto alias = aliases.find(token.text);
    if (alias == aliases.end())
      return addToken(token.text);
    segment.aliasIndices.push_back(alias->second.index);
    append_range(ids, alias->second.ids);
  }

  void encodeWord(StringRef word) {
    if (word == "affine_map" || word == "affine_set") {
      affineDepth = groups.size();
      affineNames.clear();
      declaresAffineNames = true;
      return addToken(word);
    }
    if (affineDepth && declaresAffineNames)
      affineNames.try_emplace(word, affineNames.size());
    if (auto found = affineNames.find(word);
        affineDepth && found != affineNames.end())
      return addToken("affine " + Twine(found->second));
    if (word.starts_with("x") &&
        previous.is(TokenKind::Other, TokenKind::RightSquare,
                    TokenKind::Number))
      return encodeShape(word);
    addToken(word);
  }

  void encodeNumber(StringRef number) {
    // Distinct decimals of up to 15 digits are distinct doubles.
    constexpr size_t maxExactSize = 16;
    double value = 0;
    if (number.contains('.') && !number.contains('x') &&
        number.substr(0, number.find_first_of("eE")).size() <= maxExactSize &&
        !number.getAsDouble(value) && (value == 0 || std::isnormal(value)) &&
        (value != 0 || number.find_first_of("123456789") == StringRef::npos))
      return addToken("float " + Twine(std::bit_cast<uint64_t>(value)));
    encodeShape(number);
  }

  /// Splits `4x8xf32`, so that it equals `4 x 8 x f32` and `4x8x!alias`.
  void encodeShape(StringRef rest) {
    while (!rest.empty()) {
      StringRef part = rest.front() == 'x'     ? rest.take_front()
                       : isDigit(rest.front()) ? rest.take_while(isDigit)
                                               : rest;
      addToken(part);
      rest = rest.drop_front(part.size());
    }
  }

  void openGroup(const Token &token, TokenKind closingKind) {
    groups.push_back({closingKind, ids.size(), countNames()});
    addToken(token.text);
  }

  void closeGroup(const Token &token) {
    // The `<` of `d0 <= 4` is never closed.
    while (!token.is(TokenKind::Greater) && !groups.empty() &&
           groups.back().closingKind == TokenKind::Greater)
      groups.pop_back();
    if (groups.empty() || groups.back().closingKind != token.kind)
      return addToken(token.text);
    Group group = groups.pop_back_val();
    if (token.is(TokenKind::RightBrace) && group.hasAssignment &&
        group.nameCount == countNames())
      sortDictionary(group.begin + 1);
    addToken(token.text);
    uint32_t id =
        interner.internSequence(ArrayRef(ids).drop_front(group.begin));
    ids.truncate(group.begin);
    ids.push_back(id);
    if (affineDepth && *affineDepth >= groups.size())
      affineDepth.reset();
  }

  /// Sorts the comma-separated entries that start at `ids[begin]`.
  void sortDictionary(size_t begin) {
    uint32_t commaId = interner.internToken(",");
    SmallVector<uint32_t> entries;
    for (ArrayRef<uint32_t> rest = ArrayRef(ids).drop_front(begin);
         !rest.empty();) {
      size_t size = find(rest, commaId) - rest.begin();
      entries.push_back(interner.internSequence(rest.take_front(size)));
      rest = rest.drop_front(std::min(size + 1, rest.size()));
    }
    llvm::sort(entries);
    ids.truncate(begin);
    append_range(ids, entries);
  }

  TokenInterner &interner;
  const LocalNameMap &names;
  const StringMap<AliasExpansion> &aliases;
  Segment &segment;
  Token previous;
  SmallVector<Group> groups;
  /// The number of groups that enclose the current affine map or set.
  std::optional<size_t> affineDepth;
  StringMap<uint32_t> affineNames;
  bool declaresAffineNames = false;
};

class CanonicalFormBuilder {
public:
  CanonicalFormBuilder(const syntax::Document &document,
                       TokenInterner &interner)
      : text(document.getText()), interner(interner),
        names(resolveLocalNames(document)) {}

  void addChunk(const syntax::Chunk &chunk) {
    if (chunk.getSeparatorSpan().size() > 0)
      form.segments.push_back({.span = chunk.getSeparatorSpan(),
                               .isBoundary = true,
                               .tokensId = interner.internToken("// -----")});
    aliases.clear();
    for (const syntax::Op *op : chunk.getBody().getOps())
      if (op->getKind() == syntax::Op::Kind::Alias)
        addAlias(*op);
    const syntax::Op *module = findPlainModule(chunk);
    for (const syntax::Op *op : chunk.getBody().getOps())
      if (op == module)
        addRegion(*op->getRegions()[0], 0, "");
      else if (op->getKind() != syntax::Op::Kind::Alias)
        addOp(*op, 0, "");
  }

  CanonicalForm form;

private:
  void addAlias(const syntax::Op &op) {
    Segment segment{.span = op.getSpan()};
    SegmentEncoder encoder(interner, names, aliases, segment);
    encoder.encodeSpan(text, {op.getNameSpan().end, op.getSpan().end});
    // Omit the `=`.
    SmallVector<uint32_t> ids(
        drop_begin(encoder.ids, std::min<size_t>(1, encoder.ids.size())));
    segment.tokensId = interner.internSequence(ids);
    // Bound the expansion of malformed aliases, which can grow exponentially.
    constexpr size_t maxExpansionSize = 64;
    if (ids.size() > maxExpansionSize)
      ids = {segment.tokensId};
    aliases[op.getName()] = {uint32_t(form.aliases.size()), std::move(ids)};
    form.aliases.push_back(std::move(segment));
  }

  void addSegment(Span span, uint32_t depth, StringRef symbol) {
    Segment segment{.span = span, .depth = depth, .symbol = symbol};
    SegmentEncoder encoder(interner, names, aliases, segment);
    encoder.encodeSpan(text, span);
    segment.tokensId = interner.internSequence(encoder.ids);
    form.segments.push_back(std::move(segment));
  }

  /// Returns the name of `op` with the dialect that its parent implies.
  std::string getQualifiedName(const syntax::Op &op) const {
    StringRef name = text.getView(op.getNameSpan());
    if (name.contains('.') || name.starts_with("\""))
      return name.str();
    const syntax::Op *parent = op.getParentOp();
    StringRef dialect = "builtin";
    if (parent && parent->getName().contains('.') && name != "module")
      dialect = parent->getName().split('.').first;
    return (dialect + "." + name).str();
  }

  /// Adds the first segment of `op`, which ends at `end`, and returns its
  /// symbol.
  StringRef addHeader(const syntax::Op &op, Offset end, uint32_t depth,
                      StringRef symbol) {
    Span span{op.getSpan().begin, end};
    if (op.getKind() != syntax::Op::Kind::Operation ||
        op.getNameSpan().size() == 0) {
      addSegment(span, depth, symbol);
      return symbol;
    }
    Segment segment{span, depth, symbol, getMnemonic(op)};
    SegmentEncoder encoder(interner, names, aliases, segment);
    // The results beyond this count are matched by their uses.
    constexpr uint32_t maxGroupSize = 1024;
    uint64_t resultCount = 0;
    for (const syntax::Name &name : op.getHeaderNames()) {
      if (name.role == syntax::Name::Role::Result) {
        resultCount += name.number;
        for (uint32_t i = 0; i < std::min(name.number, maxGroupSize); ++i)
          segment.definitions.emplace_back(name.span.begin, i);
      } else if (name.role == syntax::Name::Role::Definition) {
        segment.symbol = syntax::getBareSymbolName(text.getView(name.span));
        segment.isBoundary = true;
      }
    }
    if (resultCount == 0)
      encoder.encodeSpan(text, {span.begin, op.getNameSpan().begin});
    encoder.addToken(Twine(resultCount) + " " + getQualifiedName(op));
    encoder.encodeSpan(text, {op.getNameSpan().end, end});
    segment.tokensId = interner.internSequence(encoder.ids);
    form.segments.push_back(std::move(segment));
    return form.segments.back().symbol;
  }

  void addOp(const syntax::Op &op, uint32_t depth, StringRef symbol) {
    ArrayRef<const syntax::Region *> regions = op.getRegions();
    auto getSegmentEnd = [&] {
      return regions.empty() ? op.getSpan().end
                             : regions.front()->getSpan().begin + 1;
    };
    symbol = addHeader(op, getSegmentEnd(), depth, symbol);
    while (!regions.empty()) {
      const syntax::Region &region = *regions.consume_front();
      addRegion(region, depth + 1, symbol);
      addSegment({region.getSpan().end - region.isClosed(), getSegmentEnd()},
                 depth, symbol);
    }
  }

  void addRegion(const syntax::Region &region, uint32_t depth,
                 StringRef symbol) {
    for (const syntax::Block *block : region.getBlocks()) {
      // The label of an entry block without arguments is optional.
      if (block != region.getBlocks().front() || block->getNames().size() > 1 ||
          (block->getOps().empty() && block->getLabelSpan().size() > 0))
        addSegment(block->getLabelSpan(), depth - (depth > 0), symbol);
      for (const syntax::Op *op : block->getOps())
        addOp(*op, depth, symbol);
    }
  }

  const syntax::TextBuffer &text;
  TokenInterner &interner;
  const LocalNameMap names;
  StringMap<AliasExpansion> aliases;
};

} // namespace

uint32_t TokenInterner::internToken(StringRef token) {
  return ids.try_emplace(token, ids.size()).first->second;
}

uint32_t TokenInterner::internSequence(ArrayRef<uint32_t> sequence) {
  // No token starts with a line break.
  SmallString<128> key("\n");
  key += StringRef(reinterpret_cast<const char *>(sequence.data()),
                   sequence.size() * sizeof(uint32_t));
  return internToken(key);
}

CanonicalForm computeCanonicalForm(const syntax::Document &document,
                                   TokenInterner &interner) {
  CanonicalFormBuilder builder(document, interner);
  for (const syntax::Chunk *chunk : document.getChunks())
    builder.addChunk(*chunk);
  return std::move(builder.form);
}

} // namespace mlird::tools
