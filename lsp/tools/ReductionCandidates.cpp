// ReductionCandidates.cpp - Lists the deletions of each kind.

#include "lsp/tools/ReductionCandidates.h"

#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/NameLookup.h"
#include "lsp/syntax/TextBuffer.h"
#include "lsp/tools/OpSyntax.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

#include <algorithm>

using namespace llvm;

namespace mlird::tools {
namespace {

/// Extends `span` over its lines and the following blank lines, unless it
/// shares a line with other code.
Span extendToLines(const syntax::TextBuffer &text, Span span) {
  Offset begin =
      std::max(text.getLineSpan(text.getLineNumber(span.begin)).begin,
               text.getBomSize());
  uint32_t line = text.getLineNumber(span.end);
  StringRef after =
      text.getView({span.end, text.getLineSpan(line).end}).ltrim();
  if (!text.getView({begin, span.begin}).ltrim().empty() ||
      (!after.empty() && !after.starts_with("//")))
    return span;
  while (++line < text.getLineCount())
    if (Span next = text.getLineSpan(line); !text.getView(next).ltrim().empty())
      return {begin, next.begin};
  return {begin, text.size()};
}

} // namespace

ReductionCandidates::ReductionCandidates(std::string source)
    : document(std::move(source)), text(document.getText()),
      names(resolveLocalNames(document)) {
  DenseMap<const syntax::Op *, size_t> childDepths;
  document.walk({0, text.size()}, [&](const syntax::Op &op) {
    size_t depth = childDepths.lookup(op.getParentOp());
    if (!op.getRegions().empty())
      childDepths[&op] = depth + 1;
    opsByDepth.resize(std::max(opsByDepth.size(), depth + 1));
    opsByDepth[depth].push_back(&op);
    ops.push_back(&op);
    for (const syntax::Name &name : op.getNames())
      if (name.kind >= syntax::Name::Kind::Symbol &&
          name.role == syntax::Name::Role::Use)
        usersByName[getGlobalName(name)].push_back(&op);
    return true;
  });
}

ReductionCandidates::GlobalName
ReductionCandidates::getGlobalName(const syntax::Name &name) const {
  return {&document.getChunkAt(name.span.begin),
          syntax::getBareSymbolName(text.getView(name.span))};
}

ArrayRef<const syntax::Op *>
ReductionCandidates::getUsers(const syntax::Name &name) const {
  auto found = usersByName.find(getGlobalName(name));
  if (found == usersByName.end())
    return {};
  return found->second;
}

std::vector<Deletion> ReductionCandidates::listChunks() const {
  ListSyntax chunks;
  for (const syntax::Chunk *chunk : document.getChunks())
    chunks.elements.push_back(chunk->getSpan());
  std::vector<Deletion> deletions;
  if (chunks.elements.size() > 1)
    for (size_t index = 0; index < chunks.elements.size(); ++index)
      deletions.push_back({chunks.getSpanWithComma(index)});
  return deletions;
}

std::vector<Deletion> ReductionCandidates::listComments() const {
  std::vector<Deletion> deletions;
  for (syntax::Lexer lexer(text, {0, text.size()},
                           syntax::Lexer::CommentMode::Keep);
       syntax::Token token = lexer.lexToken();)
    if (token.is(syntax::Token::Kind::Comment))
      deletions.push_back({extendToLines(text, token.span)});
  return deletions;
}

std::vector<Deletion> ReductionCandidates::listOps(unsigned depth) const {
  std::vector<Deletion> deletions;
  if (depth >= opsByDepth.size())
    return deletions;
  for (const syntax::Op *op : opsByDepth[depth]) {
    if (op->getKind() == syntax::Op::Kind::Alias || isLikelyTerminator(*op))
      continue;
    deletions.push_back({extendToLines(text, op->getSpan())});
    if (std::optional<syntax::Name> symbol = syntax::findDefinedSymbol(*op))
      for (const syntax::Op *user : getUsers(*symbol))
        deletions.back().push_back(extendToLines(text, user->getSpan()));
  }
  return deletions;
}

std::vector<Deletion> ReductionCandidates::listFunctionResults() const {
  std::vector<Deletion> deletions;
  for (const syntax::Op *op : ops) {
    std::optional<Span> results = findFunctionResults(*op);
    if (!results || op->getRegions().empty())
      continue;
    deletions.push_back({*results});
    for (const syntax::Block *block : op->getRegions().back()->getBlocks())
      if (!block->getOps().empty())
        if (const syntax::Op *last = block->getOps().back();
            getMnemonic(*last).contains_insensitive("return"))
          deletions.back().push_back(
              {last->getNameSpan().end, last->getSpan().end});
  }
  return deletions;
}

std::vector<Deletion> ReductionCandidates::listBlockBoundaries() const {
  std::vector<Deletion> deletions;
  for (const syntax::Op *op : ops)
    for (const syntax::Region *region : op->getRegions()) {
      ArrayRef<const syntax::Block *> blocks = region->getBlocks();
      for (size_t index = 1; index < blocks.size(); ++index) {
        deletions.push_back(
            {extendToLines(text, blocks[index]->getLabelSpan())});
        if (!blocks[index - 1]->getOps().empty())
          deletions.back().push_back(extendToLines(
              text, blocks[index - 1]->getOps().back()->getSpan()));
      }
    }
  return deletions;
}

std::vector<Deletion> ReductionCandidates::listRegionWrappers() const {
  std::vector<Deletion> deletions;
  for (const syntax::Op *op : ops)
    for (const syntax::Region *region : op->getRegions()) {
      if (op->isFunction() || region->getBlocks().size() != 1)
        continue;
      ArrayRef<const syntax::Op *> body = region->getBlocks()[0]->getOps();
      if (!body.empty() && isLikelyTerminator(*body.back()))
        body = body.drop_back();
      if (!body.empty())
        deletions.push_back(
            {Span{op->getSpan().begin, body.front()->getSpan().begin},
             Span{body.back()->getSpan().end, op->getSpan().end}});
    }
  return deletions;
}

std::vector<Deletion> ReductionCandidates::listOperands() const {
  std::vector<Deletion> deletions;
  for (const syntax::Op *op : ops) {
    if (op->isFunction())
      continue;
    ListSyntax operands;
    for (const syntax::Name &name : op->getHeaderNames())
      if (name.kind == syntax::Name::Kind::Value &&
          name.role == syntax::Name::Role::Use)
        operands.elements.push_back(
            syntax::Occurrence{name, op}.getSpanWithResultNumber());
    if (operands.elements.empty())
      continue;
    std::optional<TypeListSyntax> types = findOperandTypes(*op);
    for (size_t index = 0; index < operands.elements.size(); ++index) {
      Deletion &deletion = deletions.emplace_back();
      deletion.push_back(operands.getSpanWithComma(index));
      if (!types || types->elements.size() != operands.elements.size())
        continue;
      deletion.push_back(types->elements.size() == 1 && !types->isParenthesized
                             ? Span{types->begin, types->end}
                             : types->getSpanWithComma(index));
    }
  }
  return deletions;
}

std::vector<Deletion> ReductionCandidates::listUnusedArguments() const {
  DenseSet<Offset> usedDefinitions;
  for (const auto &entry : names)
    if (entry.second.definition && !entry.second.isDefinition())
      usedDefinitions.insert(*entry.second.definition);
  std::vector<Deletion> deletions;
  for (const syntax::Op *op : ops)
    if (std::optional<ListSyntax> arguments = findArgumentList(*op))
      for (size_t index = 0; index < arguments->elements.size(); ++index)
        if (!usedDefinitions.contains(arguments->elements[index].begin))
          deletions.push_back({arguments->getSpanWithComma(index)});
  return deletions;
}

std::vector<Deletion> ReductionCandidates::listUnusedAliases() const {
  std::vector<Deletion> deletions;
  for (const syntax::Op *op : ops)
    if (op->getKind() == syntax::Op::Kind::Alias &&
        getUsers(op->getHeaderNames().front()).empty())
      deletions.push_back({extendToLines(text, op->getSpan())});
  return deletions;
}

} // namespace mlird::tools
