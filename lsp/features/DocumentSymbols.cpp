// DocumentSymbols.cpp - Names each op outside functions after what it defines.

#include "lsp/features/DocumentSymbols.h"

#include "compiler/config/MLIRCompat.h"
#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/NameLookup.h"
#include "lsp/syntax/TextBuffer.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>

namespace mlird::features {
namespace {

using namespace syntax;
using llvm::StringRef;

/// Limits the depth, because editors traverse the symbol tree recursively.
constexpr uint32_t maxDepth = 32;

/// Returns the truncated text of `op` from `begin` to the end of the line or
/// its first region.
std::string formatDetail(const Op &op, Offset begin) {
  constexpr Offset maxSize = 80;
  Offset end = op.getSpan().end;
  if (!op.getRegions().empty())
    end = std::max(begin, op.getRegions()[0]->getSpan().begin);
  StringRef bytes = op.getParent().getText().getView(
      {begin, std::min(end, begin + maxSize + 1)});
  bytes = bytes.take_until([](char c) { return c == '\n' || c == '\r'; });
  if (bytes.size() <= maxSize)
    return bytes.ltrim("= \t").rtrim().str();
  size_t size = maxSize;
  while (size > 0 && (bytes[size] & 0xC0) == 0x80)
    --size;
  return bytes.take_front(size).ltrim("= \t").str() + "…";
}

std::optional<DocumentSymbol> createAliasSymbol(const Op &op) {
  Lexer lexer(op.getParent().getText(), op.getSpan());
  Token name = lexer.lexToken();
  lexer.lexToken();
  if (lexer.lexToken().isWord("loc"))
    return std::nullopt;
  return DocumentSymbol{name.is(Token::Kind::Type)
                            ? DocumentSymbol::Kind::Type
                            : DocumentSymbol::Kind::Attribute,
                        name.text.str(), formatDetail(op, name.span.end),
                        op.getSpan(), name.span};
}

void addBlockSymbols(const Block &block, uint32_t depth,
                     std::vector<DocumentSymbol> &symbols) {
  for (const Op *op : block.getOps()) {
    std::optional<DocumentSymbol> symbol = createOpSymbol(*op);
    if (!symbol)
      continue;
    symbol->depth = depth;
    symbols.push_back(std::move(*symbol));
    if (symbols.back().kind != DocumentSymbol::Kind::Function &&
        depth < maxDepth)
      for (const Region *region : op->getRegions())
        for (const Block *inner : region->getBlocks())
          addBlockSymbols(*inner, depth + 1, symbols);
  }
}

} // namespace

std::optional<DocumentSymbol> createOpSymbol(const Op &op) {
  if (op.getKind() == Op::Kind::Alias)
    return createAliasSymbol(op);
  StringRef opName = op.getName();

  const TextBuffer &text = op.getParent().getText();
  DocumentSymbol symbol{op.isModule() ? DocumentSymbol::Kind::Module
                                      : DocumentSymbol::Kind::Operation,
                        opName.str(), "", op.getSpan(), op.getNameSpan()};
  if (std::optional<Name> definedSymbol = findDefinedSymbol(op)) {
    StringRef name = getBareSymbolName(text.getView(definedSymbol->span));
    symbol.name =
        name.trim().empty() ? text.getView(definedSymbol->span) : name;
    symbol.nameSpan = definedSymbol->span;
    symbol.detail = opName;
    // An unregistered op is treated as a function if it has a signature.
    bool hasSignature =
        text.getViewFrom(definedSymbol->span.end).starts_with("(");
    if (hasSignature)
      symbol.detail = formatDetail(op, definedSymbol->span.end);
    if (op.isFunction() || hasSignature)
      symbol.kind = DocumentSymbol::Kind::Function;
    else if (op.getRegions().empty() || opName.contains_insensitive("global"))
      symbol.kind = DocumentSymbol::Kind::Variable;
    return symbol;
  }
  symbol.isNamed = false;
  // An op without a symbol is listed only at module level.
  const Op *parent = op.getParentOp();
  if (opName.trim().empty() ||
      (!op.isModule() && parent && !parent->isModule()))
    return std::nullopt;
  if (Token result = Lexer(text, op.getSpan()).lexToken();
      result.is(Token::Kind::Value))
    return DocumentSymbol{DocumentSymbol::Kind::Variable,
                          result.text.str(),
                          opName.str(),
                          op.getSpan(),
                          result.span,
                          false};
  return symbol;
}

std::vector<DocumentSymbol> collectDocumentSymbols(const Document &document) {
  std::vector<DocumentSymbol> symbols;
  for (const Chunk *chunk : document.getChunks()) {
    Span title = chunk->getDumpTitleSpan();
    if (title.size() > 0) {
      StringRef banner = document.getText().getView(chunk->getSeparatorSpan());
      symbols.push_back(
          {DocumentSymbol::Kind::Pass,
           document.getText().copyText(title),
           compat::isDumpBeforePass(banner) ? "before" : "after",
           {chunk->getSeparatorSpan().begin,
            chunk->getBody().getOps().empty()
                ? chunk->getSpan().begin
                : chunk->getBody().getOps().back()->getSpan().end},
           title});
    }
    addBlockSymbols(chunk->getBody(), title.size() > 0, symbols);
  }
  return symbols;
}

std::optional<int> computeMatchRank(StringRef name, StringRef query) {
  if (name.starts_with_insensitive(query))
    return name.size() == query.size() ? 0 : 1;
  if (name.contains_insensitive(query))
    return 2;
  for (char c : name)
    if (!query.empty() && llvm::toLower(c) == llvm::toLower(query[0]))
      query = query.drop_front();
  return query.empty() ? std::optional(3) : std::nullopt;
}

} // namespace mlird::features
