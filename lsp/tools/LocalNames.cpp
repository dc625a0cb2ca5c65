#include "lsp/tools/LocalNames.h"

#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/NestingLimit.h"
#include "lsp/syntax/TextBuffer.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <utility>
#include <vector>

using namespace llvm;

namespace mlird::tools {
namespace {

class LocalNameResolver {
  using Name = syntax::Name;

public:
  explicit LocalNameResolver(const syntax::TextBuffer &text) : text(text) {}

  /// Resolves the names in `blocks`, which form one region.
  void resolveRegion(ArrayRef<const syntax::Block *> blocks) {
    size_t outerCount = shadowed.size();
    std::vector<std::pair<const syntax::Op *, SmallVector<Name, 0>>> headers;
    for (const syntax::Block *block : blocks) {
      for (const Name &name : block->getNames())
        if (name.role != Name::Role::Use && name.kind <= Name::Kind::Block)
          defineName(name, block->getParent()->getParent());
      for (const syntax::Op *op : block->getOps()) {
        headers.emplace_back(op, op->getHeaderNames());
        for (const Name &name : headers.back().second)
          if (name.role == Name::Role::Result)
            defineName(name, *op);
      }
    }
    for (const auto &[op, header] : headers)
      resolveOp(*op, header);
    restoreScope(outerCount);
  }

  LocalNameMap names;

private:
  void defineName(const Name &name, const syntax::Op &op) {
    names[name.span.begin] = {name, &op, name.span.begin};
    StringRef identifier = text.getView(name.span);
    shadowed.emplace_back(identifier,
                          std::exchange(visible[identifier], name.span.begin));
  }

  void restoreScope(size_t definitionCount) {
    for (; shadowed.size() > definitionCount; shadowed.pop_back())
      visible[shadowed.back().first] = shadowed.back().second;
  }

  /// Returns true if the header of `op` binds `name` for its regions. Corrects
  /// the role that the syntax tree guessed, using the visible `definition`.
  bool isRegionArgument(const Name &name, const syntax::Op &op,
                        std::optional<Offset> definition) const {
    if (name.kind != Name::Kind::Value)
      return false;
    if (name.role == Name::Role::Use)
      return !definition && !op.getRegions().empty();
    if (!definition || op.isFunction() ||
        syntax::Lexer(text, name.span.end)
            .lexToken()
            .is(syntax::Token::Kind::Equal))
      return true;
    // MLIR rejects a redefinition, so the name is a use if it is already bound.
    const LocalName &outer = names.find(*definition)->second;
    return outer.name.role == Name::Role::Result &&
           outer.op->getSpan().end > name.span.begin;
  }

  void resolveOp(const syntax::Op &op, ArrayRef<Name> header) {
    SmallVector<Name> arguments;
    for (const Name &name : header) {
      if (name.kind > Name::Kind::Block || name.role == Name::Role::Result)
        continue;
      std::optional<Offset> definition =
          visible.lookup(text.getView(name.span));
      if (isRegionArgument(name, op, definition))
        arguments.push_back({name.span, name.kind, Name::Role::Argument, 0});
      else
        names[name.span.begin] = {
            {name.span, name.kind, Name::Role::Use, name.number},
            &op,
            definition};
    }
    size_t outerCount = shadowed.size();
    ArrayRef<Name> pending = arguments;
    for (const syntax::Region *region : op.getRegions()) {
      while (!pending.empty() && pending.front().span < region->getSpan())
        defineName(pending.consume_front(), op);
      resolveRegion(region->getBlocks());
    }
    for (const Name &name : pending)
      defineName(name, op);
    restoreScope(outerCount);
  }

  const syntax::TextBuffer &text;
  DenseMap<StringRef, std::optional<Offset>> visible;
  /// The previous entry of `visible` for each definition in an open scope.
  std::vector<std::pair<StringRef, std::optional<Offset>>> shadowed;
};

} // namespace

Error checkNestingDepth(const syntax::Document &document, StringRef name) {
  for (const syntax::Chunk *chunk : document.getChunks())
    for (const syntax::Op *op : chunk->getBody().getOps())
      if (syntax::exceedsNestingLimit(*op))
        return createStringError("the nesting depth of '" + name +
                                 "' exceeds the limit of " +
                                 Twine(syntax::maxNestingDepth) + " levels");
  return Error::success();
}

LocalNameMap resolveLocalNames(const syntax::Document &document) {
  LocalNameResolver resolver(document.getText());
  for (const syntax::Chunk *chunk : document.getChunks()) {
    const syntax::Block *body = &chunk->getBody();
    resolver.resolveRegion(body);
  }
  return std::move(resolver.names);
}

StringRef getMnemonic(const syntax::Op &op) {
  return op.getName().substr(op.getName().rfind('.') + 1);
}

const syntax::Op *findPlainModule(const syntax::Chunk &chunk) {
  auto ops =
      filter_to_vector(chunk.getBody().getOps(), [](const syntax::Op *op) {
        return op->getKind() == syntax::Op::Kind::Operation;
      });
  if (ops.size() != 1 || ops[0]->getRegions().size() != 1)
    return nullptr;
  syntax::Lexer lexer(chunk.getBody().getText(), ops[0]->getSpan());
  syntax::Token name = lexer.lexToken();
  return (name.isWord("module") || name.isWord("builtin.module")) &&
                 lexer.lexToken().is(syntax::Token::Kind::LeftBrace) &&
                 ops[0]->getRegions()[0]->isClosed()
             ? ops[0]
             : nullptr;
}

} // namespace mlird::tools
