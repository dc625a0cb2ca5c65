// CandidateBuilder.cpp - Applies deletions, and substitutes the deleted values
// and blocks in their remaining uses.

#include "lsp/syntax/NameLookup.h"
#include "lsp/syntax/TextBuffer.h"
#include "lsp/tools/OpSyntax.h"
#include "lsp/tools/ReductionCandidates.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <iterator>
#include <map>

using namespace llvm;

namespace mlird::tools {

class CandidateBuilder {
public:
  CandidateBuilder(const ReductionCandidates &candidates,
                   ValueSubstitute substitute, TypeLookup lookUpType)
      : candidates(candidates), text(candidates.text), names(candidates.names),
        substitute(substitute), lookUpType(lookUpType) {}

  std::optional<std::string> buildText(ArrayRef<Deletion> deletions) {
    for (const Deletion &deletion : deletions)
      append_range(deletedSpans, deletion);
    mergeDeletedSpans();
    if (!replaceBranches() || !replaceValues())
      return std::nullopt;
    for (Span span : deletedSpans)
      edits.push_back({span, ""});
    stable_sort(edits, [](const TextEdit &a, const TextEdit &b) {
      return a.span < b.span;
    });
    // An insertion may be inside a deleted span.
    std::string result;
    Offset cursor = 0;
    for (const TextEdit &edit : edits) {
      if (cursor < edit.span.begin)
        text.appendTo(result, {cursor, edit.span.begin});
      result += edit.text;
      cursor = std::max(cursor, edit.span.end);
    }
    text.appendTo(result, {cursor, text.size()});
    return result;
  }

private:
  static constexpr StringLiteral placeholderPrefix =
      "builtin.unrealized_conversion_cast to ";

  void mergeDeletedSpans() {
    llvm::sort(deletedSpans);
    std::vector<Span> merged;
    for (Span span : deletedSpans)
      if (!merged.empty() && span.begin <= merged.back().end)
        merged.back().end = std::max(merged.back().end, span.end);
      else
        merged.push_back(span);
    deletedSpans = std::move(merged);
  }

  /// Returns the deleted span that contains `offset`, or null.
  const Span *findDeletedSpan(Offset offset) const {
    auto found = partition_point(deletedSpans,
                                 [&](Span span) { return span.end <= offset; });
    return found != deletedSpans.end() && found->contains(offset) ? &*found
                                                                  : nullptr;
  }

  bool isDanglingUse(const LocalName &use, syntax::Name::Kind kind) const {
    return use.name.kind == kind && use.definition &&
           findDeletedSpan(*use.definition) &&
           !findDeletedSpan(use.name.span.begin);
  }

  /// Replaces each branch to a deleted block by a terminator of its region that
  /// has no operands. Returns false if there is none.
  bool replaceBranches() {
    DenseSet<const syntax::Op *> branches;
    std::vector<Span> branchSpans;
    for (const auto &entry : names) {
      const syntax::Op *branch = entry.second.op;
      if (!isDanglingUse(entry.second, syntax::Name::Kind::Block) ||
          !branches.insert(branch).second)
        continue;
      const syntax::Region *region = branch->getParent().getParent();
      auto blocks = reverse(region->getBlocks());
      auto exitBlock = find_if(blocks, [](const syntax::Block *block) {
        return !block->getOps().empty() &&
               block->getOps().back()->getNames().empty();
      });
      if (exitBlock == blocks.end())
        return false;
      Span span = branch->getSpan();
      edits.push_back(
          {{span.begin, span.begin},
           text.copyText((*exitBlock)->getOps().back()->getSpan())});
      branchSpans.push_back(span);
    }
    append_range(deletedSpans, branchSpans);
    mergeDeletedSpans();
    return true;
  }

  bool replaceValues() {
    std::map<std::pair<Offset, uint32_t>, std::string> substitutes;
    for (const auto &entry : names) {
      const LocalName &use = entry.second;
      if (!isDanglingUse(use, syntax::Name::Kind::Value))
        continue;
      std::string &name = substitutes[{*use.definition, use.name.number}];
      if (name.empty()) {
        std::optional<std::string> found =
            findSubstitute(names.lookup(*use.definition), use.name.number);
        if (!found)
          return false;
        name = std::move(*found);
      }
      edits.push_back(
          {syntax::Occurrence{use.name, use.op}.getSpanWithResultNumber(),
           name});
    }
    return true;
  }

  /// Returns the type of a value. For an op that MLIR cannot parse, guesses it
  /// from the text.
  std::optional<std::string> findType(const LocalName &definition,
                                      uint32_t number) const {
    Span span = definition.name.span;
    if (std::string type = lookUpType(span.begin, number); !type.empty())
      return type;
    if (definition.name.role != syntax::Name::Role::Result)
      return std::nullopt;
    std::optional<TypeListSyntax> types = findResultTypes(*definition.op);
    if (!types || types->elements.empty())
      return std::nullopt;
    size_t index = number, resultCount = 0;
    for (const syntax::Name &name : definition.op->getHeaderNames())
      if (name.role == syntax::Name::Role::Result) {
        index += name.span < span ? name.number : 0;
        resultCount += name.number;
      }
    // The result types are the last ones.
    size_t count = types->elements.size();
    index += count - std::min(count, resultCount);
    return text.copyText(types->elements[std::min(index, count - 1)]);
  }

  std::optional<std::string> findSubstitute(const LocalName &definition,
                                            uint32_t number) {
    std::optional<std::string> type = findType(definition, number);
    if (!type)
      return std::nullopt;
    Offset deletionBegin = findDeletedSpan(definition.name.span.begin)->begin;
    if (substitute == ValueSubstitute::PrecedingResult)
      if (auto name = findPrecedingResult(*definition.op, *type))
        return name;
    if (auto name = getOrAddArgument(*definition.op, *type))
      return name;
    // Replacing one placeholder by another would never terminate.
    if (text.getViewFrom(definition.op->getNameSpan().begin)
            .starts_with(placeholderPrefix))
      return std::nullopt;
    std::string name = createValueName();
    edits.push_back({{deletionBegin, deletionBegin},
                     name + " = " + placeholderPrefix.str() + *type + "\n"});
    return name;
  }

  /// Returns the name of the nearest remaining result of `type` before `op` in
  /// its block.
  std::optional<std::string>
  findPrecedingResult(const syntax::Op &op, const std::string &type) const {
    const syntax::Block &block = op.getParent();
    constexpr unsigned maxStepCount = 16;
    size_t index = op.getIndex();
    for (unsigned step = 0; step < maxStepCount && index > 0; ++step) {
      Offset begin = block.getOps()[--index]->getSpan().begin;
      if (const Span *deleted = findDeletedSpan(begin)) {
        index = block.countOpsBefore(deleted->begin);
        continue;
      }
      LocalName result = names.lookup(begin);
      if (result.isDefinition() && findType(result, 0) == type)
        return text.getView(result.name.span).str();
    }
    return std::nullopt;
  }

  /// Returns the name of a new argument of `type` in the function around `op`.
  /// Returns nullopt if the function has callers, or is in generic form.
  std::optional<std::string> getOrAddArgument(const syntax::Op &op,
                                              const std::string &type) {
    const syntax::Op *function = &op;
    while (function && !function->isFunction())
      function = function->getParentOp();
    if (!function)
      return std::nullopt;
    if (auto found = newArguments.find({function, type});
        found != newArguments.end())
      return found->second;
    std::optional<ListSyntax> arguments = findArgumentList(*function);
    if (!arguments ||
        any_of(candidates.getUsers(*syntax::findDefinedSymbol(*function)),
               [&](const syntax::Op *user) {
                 return !findDeletedSpan(user->getSpan().begin);
               }))
      return std::nullopt;
    bool isFirst = extendedFunctions.insert(function).second &&
                   arguments->elements.empty();
    std::string name = createValueName();
    edits.push_back({{arguments->end, arguments->end},
                     (isFirst ? "" : ", ") + name + ": " + type});
    return newArguments[{function, type}] = name;
  }

  std::string createValueName() {
    if (nameCount == 0)
      for (const auto &entry : names)
        if (!findDeletedSpan(entry.first))
          remainingNames.insert(text.getView(entry.second.name.span));
    std::string name;
    do
      name = "%value" + utostr(nameCount++);
    while (remainingNames.contains(name));
    return name;
  }

  const ReductionCandidates &candidates;
  const syntax::TextBuffer &text;
  const LocalNameMap &names;
  ValueSubstitute substitute;
  TypeLookup lookUpType;

  /// Sorted and disjoint.
  std::vector<Span> deletedSpans;
  std::vector<TextEdit> edits;
  std::map<std::pair<const syntax::Op *, std::string>, std::string>
      newArguments;
  DenseSet<const syntax::Op *> extendedFunctions;
  DenseSet<StringRef> remainingNames;
  size_t nameCount = 0;
};

std::optional<std::string>
ReductionCandidates::applyDeletions(ArrayRef<Deletion> deletions,
                                    ValueSubstitute substitute,
                                    TypeLookup lookUpType) const {
  return CandidateBuilder(*this, substitute, lookUpType).buildText(deletions);
}

} // namespace mlird::tools
