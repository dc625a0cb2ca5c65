#include "lsp/tools/Reproducer.h"

#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/SyntaxTree.h"

#include "llvm/ADT/StringExtras.h"

#include <cstdint>

using namespace llvm;

namespace mlird::tools {
namespace {

/// Returns the value of the MLIR string literal `literal`.
std::string decodeStringLiteral(StringRef literal) {
  literal.consume_front("\"");
  literal.consume_back("\"");
  std::string value;
  for (size_t index = 0; index < literal.size(); ++index) {
    StringRef rest = literal.drop_front(index + 1);
    uint8_t byte = 0;
    if (literal[index] != '\\' || rest.empty()) {
      value += literal[index];
    } else if (rest.size() >= 2 &&
               tryGetHexFromNibbles(rest[0], rest[1], byte)) {
      value += char(byte);
      index += 2;
    } else {
      value += rest[0] == 'n' ? '\n' : rest[0] == 't' ? '\t' : rest[0];
      ++index;
    }
  }
  return value;
}

} // namespace

std::optional<std::string>
findReproducerPipeline(const syntax::Document &document) {
  for (const syntax::Chunk *chunk : document.getChunks())
    for (const syntax::Op *op : chunk->getBody().getOps()) {
      if (op->getKind() != syntax::Op::Kind::Metadata)
        continue;
      bool isInReproducer = false;
      for (syntax::Lexer lexer(document.getText(), op->getSpan());
           syntax::Token token = lexer.lexToken();) {
        if (token.isWord("mlir_reproducer"))
          isInReproducer = true;
        else if (token.is(syntax::Token::Kind::RightBrace))
          isInReproducer = false;
        else if (isInReproducer && token.isWord("pipeline") &&
                 lexer.lexToken().is(syntax::Token::Kind::Colon))
          return decodeStringLiteral(lexer.lexToken().text);
      }
    }
  return std::nullopt;
}

} // namespace mlird::tools
