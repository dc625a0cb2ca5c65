// SyntaxTreeOracle.cpp - Compares syntax trees through their public interface.

#include "tests/support/SyntaxTreeOracle.h"

#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/NameLookup.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/syntax/TextBuffer.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace mlird::testing {
namespace {

using namespace syntax;

/// Returns the observable state of `document` as a sequence of integers.
std::vector<uint32_t> serializeDocument(const Document &document) {
  std::vector<uint32_t> values;
  auto append = [&](Span span, auto... more) {
    values.insert(values.end(), {span.begin, span.end, uint32_t(more)...});
  };
  const TextBuffer &text = document.getText();
  for (uint32_t line = 0; line < text.getLineCount(); ++line)
    append(text.getLineSpan(line),
           text.getLineNumber(text.getLineSpan(line).end));
  for (const Chunk *chunk : document.getChunks()) {
    append(chunk->getSpan(), chunk->isBalanced());
    append(chunk->getDumpTitleSpan());
    walk(chunk->getBody(), [&](const Op &op) {
      append(op.getSpan(), op.getKind(), op.getDepth(), op.getIndex(),
             op.getRegions().size());
      append(op.getNameSpan());
      for (const Name &name : op.getNames()) {
        append(name.span, name.kind, name.role, name.number);
        if (auto definition = findDefinition({name, &op}))
          append(definition->name.span);
      }
      for (const Region *region : op.getRegions()) {
        append(region->getSpan(), region->isClosed(),
               region->getBlocks().size());
        for (const Block *block : region->getBlocks())
          append(block->getLabelSpan(), block->getOps().size());
      }
      return true;
    });
  }
  return values;
}

bool areAllTokensInOps(const Document &document) {
  for (Lexer lexer(document.getText(), 0); Token token = lexer.lexToken();) {
    const Op *op = findInnermostOp(
        document.getChunkAt(token.span.begin).getBody(), token.span.begin);
    if (!token.is(Token::Kind::Separator) &&
        !(op && op->getSpan().contains(token.span.end - 1)))
      return false;
  }
  return true;
}

struct OpSnapshot {
  const Op *op;
  Span span;
  bool isLeaf;
};

llvm::DenseMap<uint64_t, OpSnapshot>
collectOpsByVersion(const Document &document) {
  llvm::DenseMap<uint64_t, OpSnapshot> ops;
  for (const Chunk *chunk : document.getChunks())
    walk(chunk->getBody(), [&](const Op &op) {
      ops[op.getVersion()] = {&op, op.getSpan(), op.getRegions().empty()};
      return true;
    });
  return ops;
}

} // namespace

std::string SyntaxTreeOracle::applyEdit(Span span,
                                        llvm::StringRef replacement) {
  auto touchesSeparator = [&](Span edited) {
    const TextBuffer &lines = document.getText();
    std::string bytes = lines.copyText(
        {lines.getLineSpan(lines.getLineNumber(edited.begin)).begin,
         lines.getLineSpan(lines.getLineNumber(edited.end)).end});
    return edited.begin < 3 || llvm::StringRef(bytes).contains("// -----") ||
           llvm::StringRef(bytes).contains("// ***");
  };
  auto before = collectOpsByVersion(document);
  std::string oldText = text;
  bool mayRecreateOps = touchesSeparator(span);
  text.replace(span.begin, span.size(), replacement);
  document.applyEdit(span, replacement);
  Offset sizeDelta = replacement.size() - span.size();
  mayRecreateOps |= touchesSeparator({span.begin, span.end + sizeDelta});

  if (document.getText().copyText({0, document.getText().size()}) != text)
    return "the document text differs from the expected text";
  std::vector<uint32_t> edited = serializeDocument(document);
  std::vector<uint32_t> expected = serializeDocument(Document(text));
  if (edited != expected) {
    size_t mismatchIndex =
        std::ranges::mismatch(edited, expected).in1 - edited.begin();
    auto getContext = [&](llvm::ArrayRef<uint32_t> values) {
      return values
          .drop_front(mismatchIndex - std::min<size_t>(mismatchIndex, 6))
          .take_front(12);
    };
    return llvm::formatv("the edited tree has {0:$[ ]}, but a tree parsed from "
                         "scratch has {1:$[ ]}",
                         llvm::iterator_range(getContext(edited)),
                         llvm::iterator_range(getContext(expected)));
  }
  if (!areAllTokensInOps(document))
    return "a token belongs to no op";
  tokenCache.update(document);
  if (tokenCache.getTokens() != llvm::ArrayRef(features::findSemanticTokens(
                                    document, {0, Offset(text.size())})))
    return "the semantic tokens are out of date";
  auto after = collectOpsByVersion(document);
  for (const auto &[version, old] : before) {
    if (auto now = after.find(version); now != after.end()) {
      if (now->second.op != old.op ||
          document.getText().copyText(now->second.span) !=
              oldText.substr(old.span.begin, old.span.size()))
        return "an op changed but its version did not";
      continue;
    }
    Offset shift = old.span.begin >= span.end ? sizeDelta : 0;
    const Op *replacementOp = document.findOpAt(old.span.begin + shift);
    if (!mayRecreateOps && old.isLeaf && replacementOp &&
        replacementOp->getRegions().empty() &&
        (old.span.end <= span.begin || old.span.begin >= span.end) &&
        replacementOp->getSpan() ==
            Span{old.span.begin + shift, old.span.end + shift} &&
        replacementOp->getKind() == Op::Kind::Operation)
      return "the version of an unedited op changed";
  }
  return "";
}

} // namespace mlird::testing
