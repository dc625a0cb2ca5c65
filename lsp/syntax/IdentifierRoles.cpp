// IdentifierRoles.cpp - Extracts the identifiers of an op and classifies them
// heuristically as definitions or uses.
//
// The classification depends only on the op's header and block labels.

#include "lsp/syntax/BoundaryHeuristics.h"
#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"

#include "llvm/ADT/StringExtras.h"

#include <cstdint>

namespace mlird::syntax {
namespace {

using Kind = Token::Kind;
using Role = Name::Role;
using llvm::StringRef;

Name::Kind getNameKind(const Token &token) {
  return Name::Kind(uint8_t(token.kind) - uint8_t(Kind::Value));
}

uint32_t parseNumberOr(StringRef digits, uint32_t defaultValue) {
  uint32_t number;
  return digits.getAsInteger(10, number) ? defaultValue : number;
}

bool containsAny(StringRef text, std::initializer_list<StringRef> parts) {
  return llvm::any_of(
      parts, [&](StringRef part) { return text.contains_insensitive(part); });
}

/// Returns true if a leading symbol in the custom op `opName`, which has no
/// results, is a definition.
bool declaresSymbol(StringRef opName, bool hasRegions) {
  StringRef mnemonic = opName.substr(opName.find('.') + 1);
  if (opName == "vm.export" || mnemonic.ends_with(".set") ||
      containsAny(mnemonic,
                  {"call", "launch", "invoke", "store", "include", "load",
                   "get_", "set_", "apply", "dispatch", "start", "ifdef",
                   "transition", "instan", "layerblock", "dpi.import"}))
    return false;
  return hasRegions ||
         containsAny(mnemonic,
                     {"func",   "global",   "module",    "decl",    "sequence",
                      "extern", "variable", "constant",  "symbol",  "binary",
                      "grid",   "mesh",     "selector",  "field",   "private",
                      "recipe", "type",     "attribute", "routine", "import",
                      "export", "rodata",   "hierpath",  "signal",  "domain",
                      "schema", "class"});
}

class HeaderNameCollector {
public:
  explicit HeaderNameCollector(const Op &op)
      : op(op), opName(op.getNameSpan()), hasRegions(!op.getRegions().empty()),
        lexer(op.getParent().getText(), op.getSpan()) {}

  llvm::SmallVector<Name> collectNames() {
    llvm::ArrayRef<const Region *> regions = op.getRegions();
    parseResults();
    for (; token; consumeToken()) {
      if (regions.empty() || token.span.begin != regions[0]->getSpan().begin) {
        classifyToken();
        continue;
      }
      const Region &region = *regions.consume_front();
      if (region.getBlocks().empty() ||
          region.getBlocks()[0]->getLabelSpan().size() == 0)
        for (size_t index : typedValues)
          markAsArgument(index);
      typedValues.clear();
      mayDeclare = false;
      lexer.seek(region.getSpan().end);
      token = {Kind::RightBrace};
    }
    return std::move(names);
  }

private:
  /// A pair of brackets.
  struct BracketGroup {
    size_t firstNameIndex;
    /// The token before the opening bracket.
    Token precedingToken;
    /// `(%i, %j)` or `(%i : index)`
    bool hasOnlyValues = true;
    /// True if a value has no type, like the first in `(%a, %b : i32)`.
    bool hasUntypedValue = false;
  };

  void consumeToken() {
    beforePrevious = previous;
    previous = token;
    lexer.lexTokenInto(token);
  }

  void markAsArgument(size_t index) {
    if (names[index].kind == Name::Kind::Value)
      names[index].role = Role::Argument;
  }

  void parseResults() {
    consumeToken();
    if (op.getKind() == Op::Kind::Alias) {
      names.push_back({token.span, getNameKind(token), Role::Definition, 0});
      return consumeToken();
    }
    for (; token.is(Kind::Value, Kind::Comma, Kind::Colon, Kind::Number) &&
           op.getKind() == Op::Kind::Operation;
         consumeToken())
      if (token.is(Kind::Value))
        names.push_back({token.span, Name::Kind::Value, Role::Result, 1});
      else if (token.is(Kind::Number) && previous.is(Kind::Colon))
        names.back().number = parseNumberOr(token.text, 1);
    // Without `=`, the values may be the remaining operands of another op.
    if (!token.is(Kind::Equal))
      for (Name &name : names)
        name = {name.span, name.kind, Role::Use, 0};
    else
      consumeToken();
    hasResults = !names.empty();
  }

  void classifyToken() {
    if (!groups.empty()) {
      groups.back().hasOnlyValues &=
          token.is(Kind::Value, Kind::Comma, Kind::RightParen, Kind::Colon) ||
          previous.is(Kind::Colon) || token.isWord("_");
      groups.back().hasUntypedValue |=
          previous.is(Kind::Value) && !token.is(Kind::Colon);
    }
    if (previous.is(Kind::Value))
      classifyTokenAfterValue();
    else if (previous.is(Kind::RightParen) && lastClosedGroup.hasOnlyValues &&
             !lastClosedGroup.precedingToken.is(Kind::Arrow) &&
             (token.is(Kind::Equal) || (token.isWord("in") && hasRegions)))
      markGroupAsArguments(lastClosedGroup);

    switch (token.kind) {
    case Kind::Value:
      names.push_back({token.span, Name::Kind::Value, Role::Use, 0});
      if (isBoundByPrevious())
        markAsArgument(names.size() - 1);
      break;
    case Kind::Attribute:
      if (previous.is(Kind::Value) && token.text.size() > 1 &&
          llvm::isDigit(token.text[1])) {
        names.back().number = parseNumberOr(token.text.drop_front(), 0);
        break;
      }
      [[fallthrough]];
    case Kind::Block:
    case Kind::Type:
      names.push_back({token.span, getNameKind(token), Role::Use, 0});
      break;
    case Kind::Symbol:
      addSymbol(isSymbolDefinition());
      break;
    case Kind::String:
      if (previous.is(Kind::Equal) &&
          beforePrevious.text.trim('"') == "sym_name" && !hasSymbol &&
          isInOpAttributeDictionary())
        addSymbol(true);
      break;
    case Kind::LeftParen:
    case Kind::LeftSquare:
    case Kind::LeftBrace:
      groups.push_back({names.size(), previous});
      dictionaryDepth += token.is(Kind::LeftBrace);
      break;
    case Kind::RightParen:
    case Kind::RightSquare:
    case Kind::RightBrace:
      closeGroup();
      break;
    default:
      break;
    }
    if (token.span == opName)
      mayDeclare = token.is(Kind::Word);
    else if (groups.empty() &&
             !token.is(Kind::Word, Kind::String, Kind::Less, Kind::Greater,
                       Kind::RightParen, Kind::RightBrace))
      mayDeclare = false;
  }

  bool isSymbolDefinition() const {
    if (!mayDeclare || !groups.empty() || hasResults ||
        op.getParent().getText().getViewFrom(token.span.end).starts_with("::"))
      return false;
    return previous.isWord("public") || previous.isWord("private") ||
           declaresSymbol(op.getName(), hasRegions);
  }

  bool isInOpAttributeDictionary() const {
    return dictionaryDepth == 1 && groups.size() == 1 &&
           op.getKind() == Op::Kind::Operation;
  }

  void addSymbol(bool isDefinition) {
    names.push_back({token.span, Name::Kind::Symbol,
                     isDefinition ? Role::Definition : Role::Use, 0});
    hasSymbol |= isDefinition;
    hasSignature |= isDefinition && token.is(Kind::Symbol);
  }

  /// Returns true if the previous tokens make the current value an argument:
  /// `@f(%a: i32)`, `%token as %value` or `%host -> %inner`.
  bool isBoundByPrevious() const {
    if (hasSignature && !groups.empty() &&
        previous.is(Kind::LeftParen, Kind::Comma, Kind::Word, Kind::Equal) &&
        Lexer(lexer).lexToken().is(Kind::Colon, Kind::String))
      return true;
    return hasRegions && !groups.empty() &&
           (previous.isWord("as") || previous.is(Kind::Arrow));
  }

  void classifyTokenAfterValue() {
    size_t index = names.size() - 1;
    // After an arrow, a value is the operand that a result is tied to.
    if (token.is(Kind::Equal) && (hasRegions || isLoop()) && !dictionaryDepth &&
        !beforePrevious.is(Kind::Arrow))
      return markAsArgument(index);
    if (!hasRegions)
      return;
    if (token.isWord("in") && op.getName().starts_with("sparse_tensor."))
      return markAsArgument(index);
    if (token.is(Kind::Colon) && groups.empty() && isTypedInductionVariable())
      return markAsArgument(index);
    if (token.is(Kind::Colon) && isInitializedAfterType())
      return markAsArgument(index);
    if (token.is(Kind::Colon) && groups.size() == 1 &&
        !groups.back().hasUntypedValue &&
        beforePrevious.is(Kind::LeftParen, Kind::LeftSquare, Kind::Comma) &&
        isArgumentList(groups.back().precedingToken))
      typedValues.push_back(index);
  }

  /// Returns true if the op name indicates a loop. A loop has no region while
  /// its header is being typed.
  bool isLoop() const {
    return op.getName().ends_with("for") || op.getName().ends_with("while");
  }

  /// Returns true if the current token is the colon of `%item : type in
  /// %range`.
  bool isTypedInductionVariable() const {
    Lexer rest = lexer;
    Token next = rest.lexTokenOnLine();
    while (next && !next.isWord("in") && !next.is(Kind::Value, Kind::LeftBrace))
      next = rest.lexTokenOnLine();
    return next.isWord("in");
  }

  /// Returns true if the current token is the colon of `%inner : type =
  /// %outer`.
  bool isInitializedAfterType() const {
    Lexer rest = lexer;
    rest.lexTokenOnLine();
    Token next = rest.lexTokenOnLine();
    for (int angleDepth = 0; next && (angleDepth || next.is(Kind::Less));
         next = rest.lexTokenOnLine())
      angleDepth += next.is(Kind::Less) - next.is(Kind::Greater);
    return next.is(Kind::Equal) &&
           rest.lexTokenOnLine().is(Kind::Value, Kind::Number);
  }

  /// Returns true if the group after `precedingToken` declares arguments, as in
  /// `reducer(%a: f32)` but not `ins(%a : f32)`. The current token is the
  /// colon.
  bool isArgumentList(const Token &precedingToken) const {
    StringRef name = op.getName();
    if (name.starts_with("gpu."))
      return precedingToken.isWord("workgroup") ||
             precedingToken.isWord("private");
    if (name.starts_with("linalg."))
      return !precedingToken.is(Kind::Word);
    if (name.starts_with("omp.") || name.starts_with("acc.") ||
        precedingToken.isWord("ins") || precedingToken.isWord("outs") ||
        precedingToken.is(Kind::String))
      return false;
    return precedingToken.isWord("reducer") || precedingToken.isWord("count") ||
           precedingToken.is(Kind::Equal) ||
           token.span.begin == previous.span.end;
  }

  void markGroupAsArguments(const BracketGroup &group) {
    for (size_t index = group.firstNameIndex; index < names.size(); ++index)
      markAsArgument(index);
  }

  void closeGroup() {
    lastClosedGroup = {names.size(), {}, false};
    if (groups.empty())
      return;
    lastClosedGroup = groups.pop_back_val();
    dictionaryDepth -= dictionaryDepth && token.is(Kind::RightBrace);
    if (hasRegions && lastClosedGroup.precedingToken.isWord("at") &&
        lastClosedGroup.hasOnlyValues)
      markGroupAsArguments(lastClosedGroup);
  }

  const Op &op;
  const Span opName;
  const bool hasRegions;
  Lexer lexer;
  Token token, previous, beforePrevious;
  llvm::SmallVector<Name> names;
  llvm::SmallVector<BracketGroup, 4> groups;
  BracketGroup lastClosedGroup{0, {}, false};
  uint32_t dictionaryDepth = 0;
  /// Indices of the values that are arguments if the next region has no entry
  /// block label.
  llvm::SmallVector<size_t> typedValues;
  bool hasResults = false;
  /// True if only keywords have followed the op name.
  bool mayDeclare = false;
  bool hasSymbol = false;
  bool hasSignature = false;
};

} // namespace

llvm::SmallVector<Name> Block::getNames() const {
  llvm::SmallVector<Name> names;
  if (labelSize == 0)
    return names;
  for (Lexer lexer(getText(), getLabelSpan()); Token token = lexer.lexToken();)
    if (token.isName())
      names.push_back({token.span, getNameKind(token),
                       names.empty()           ? Role::Definition
                       : token.is(Kind::Value) ? Role::Argument
                                               : Role::Use,
                       0});
  return names;
}

llvm::SmallVector<Name> Op::getHeaderNames() const {
  if (opKind == Kind::Metadata)
    return {};
  return HeaderNameCollector(*this).collectNames();
}

llvm::SmallVector<Name> Op::getNames() const {
  llvm::SmallVector<Name> names = getHeaderNames();
  size_t headerCount = names.size();
  for (const Region *region : getRegions())
    for (const Block *inner : region->getBlocks())
      names.append(inner->getNames());
  if (names.size() > headerCount)
    llvm::sort(names,
               [](const Name &a, const Name &b) { return a.span < b.span; });
  return names;
}

} // namespace mlird::syntax
