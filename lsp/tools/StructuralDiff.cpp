#include "lsp/tools/StructuralDiff.h"

#include "lsp/diff/SequenceAlignment.h"
#include "lsp/syntax/TextBuffer.h"
#include "lsp/tools/CanonicalForm.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

using namespace llvm;

namespace mlird::tools {
namespace {

/// The number of alignment passes. Each aligns the segments between the matches
/// of the previous pass, using a coarser key.
constexpr size_t alignmentLevelCount = 4;

/// One side of a comparison.
struct DiffSide {
  DiffSide(const syntax::Document &document, TokenInterner &interner)
      : text(document.getText()),
        form(computeCanonicalForm(document, interner)) {
    DenseMap<ValueId, size_t> valueHashes;
    for (const Segment &segment : form.segments) {
      size_t dataflowHash = hash_combine(segment.tokensId, segment.depth);
      for (const ValueId &use : segment.uses)
        dataflowHash = hash_combine(dataflowHash, valueHashes.lookup(use));
      for (const auto &[index, value] : enumerate(segment.definitions))
        valueHashes[value] = hash_combine(dataflowHash, index);
      keys.push_back({hash_value(segment.symbol), dataflowHash,
                      segment.tokensId, hash_value(segment.mnemonic)});
    }
  }

  /// Appends to `indices` and `items` the segments in [begin, end) that are
  /// aligned at `level`, and their keys.
  void collectKeys(size_t level, size_t begin, size_t end,
                   std::vector<size_t> &indices,
                   std::vector<StringRef> &items) const {
    for (size_t index = begin; index < end; ++index)
      if (level > 0 || form.segments[index].isBoundary) {
        indices.push_back(index);
        items.emplace_back(reinterpret_cast<const char *>(&keys[index][level]),
                           sizeof(size_t));
      }
  }

  void printSegment(const Segment &segment, char sign,
                    std::string &output) const {
    std::string source = text.copyText(segment.span);
    std::string indent(2 * segment.depth, ' ');
    for (StringRef rest = source; !rest.empty();) {
      StringRef line = rest.substr(0, rest.find_first_of("\r\n"));
      output += sign + std::exchange(indent, "") + line.str() + "\n";
      rest = rest.drop_front(line.size()).ltrim("\r\n");
    }
  }

  /// Returns the one-based line of the segment `index`, or the last line.
  uint32_t getLine(size_t index) const {
    if (index < form.segments.size())
      return text.getLineNumber(form.segments[index].span.begin) + 1;
    return text.getLineCount();
  }

  const syntax::TextBuffer &text;
  CanonicalForm form;
  std::vector<std::array<size_t, alignmentLevelCount>> keys;
  /// The counterpart of each value on the other side.
  DenseMap<ValueId, ValueId> counterparts;
};

class StructuralComparison {
public:
  StructuralComparison(const syntax::Document &fromDocument,
                       const syntax::Document &toDocument)
      : from(fromDocument, interner), to(toDocument, interner) {
    alignRange(0, {0, 0}, getEndIndices());
    // Uses pair the values whose defining ops were not aligned.
    for (auto values : {&Segment::definitions, &Segment::uses})
      for (auto [fromIndex, toIndex] : matches)
        pairValues(from.form.segments[fromIndex].*values,
                   to.form.segments[toIndex].*values);
  }

  DenseMap<Offset, Offset> getMatchedDefinitions() const {
    DenseMap<Offset, Offset> definitions;
    for (const auto &[value, counterpart] : to.counterparts)
      if (value.second == 0)
        definitions[value.first] = counterpart.first;
    return definitions;
  }

  std::string formatHunks() const {
    std::vector<IndexPair> equalPairs;
    copy_if(matches, std::back_inserter(equalPairs),
            [&](IndexPair match) { return areEqual(match); });
    equalPairs.push_back(getEndIndices());
    std::string output;
    DenseSet<uint32_t> fromAliases, toAliases;
    auto printRange = [&](const DiffSide &side, size_t begin, size_t end,
                          char sign, DenseSet<uint32_t> &usedAliases) {
      for (size_t index = begin; index < end; ++index) {
        side.printSegment(side.form.segments[index], sign, output);
        usedAliases.insert_range(side.form.segments[index].aliasIndices);
      }
    };
    IndexPair begin{0, 0};
    for (IndexPair end : equalPairs) {
      if (begin != end) {
        StringRef symbol = begin.first < end.first
                               ? from.form.segments[begin.first].symbol
                               : to.form.segments[begin.second].symbol;
        output += formatv("@@ -{0} +{1} @@{2}{3}\n", from.getLine(begin.first),
                          to.getLine(begin.second), symbol.empty() ? "" : " @",
                          symbol)
                      .str();
        printRange(from, begin.first, end.first, '-', fromAliases);
        printRange(to, begin.second, end.second, '+', toAliases);
      }
      begin = {end.first + 1, end.second + 1};
    }
    std::string aliases = formatAliases(from, to, fromAliases, '-') +
                          formatAliases(to, from, toAliases, '+');
    return aliases.empty() ? output : "@@ aliases @@\n" + aliases + output;
  }

private:
  /// The indices of a segment of `from` and a segment of `to`.
  using IndexPair = std::pair<size_t, size_t>;

  IndexPair getEndIndices() const {
    return {from.form.segments.size(), to.form.segments.size()};
  }

  /// Appends the matches in [begin, end) to `matches`, in order.
  void alignRange(size_t level, IndexPair begin, IndexPair end) {
    if (begin.first == end.first || begin.second == end.second)
      return;
    if (level == alignmentLevelCount) {
      if (end.first - begin.first == end.second - begin.second)
        for (; begin != end; ++begin.first, ++begin.second)
          matches.push_back(begin);
      return;
    }
    std::vector<size_t> fromIndices, toIndices;
    std::vector<StringRef> fromKeys, toKeys;
    from.collectKeys(level, begin.first, end.first, fromIndices, fromKeys);
    to.collectKeys(level, begin.second, end.second, toIndices, toKeys);
    std::vector<std::optional<size_t>> alignment =
        alignSequences(fromKeys, toKeys);
    for (size_t index = 0; index < alignment.size(); ++index) {
      if (!alignment[index])
        continue;
      IndexPair match{fromIndices[index], toIndices[*alignment[index]]};
      alignRange(level + 1, begin, match);
      matches.push_back(match);
      begin = {match.first + 1, match.second + 1};
    }
    alignRange(level + 1, begin, end);
  }

  void pairValues(ArrayRef<ValueId> fromValues, ArrayRef<ValueId> toValues) {
    if (fromValues.size() != toValues.size())
      return;
    for (auto [fromValue, toValue] : zip(fromValues, toValues))
      if (!from.counterparts.contains(fromValue) &&
          to.counterparts.try_emplace(toValue, fromValue).second)
        from.counterparts[fromValue] = toValue;
  }

  bool areEqual(IndexPair match) const {
    const Segment &fromSegment = from.form.segments[match.first];
    const Segment &toSegment = to.form.segments[match.second];
    return fromSegment.tokensId == toSegment.tokensId &&
           llvm::equal(fromSegment.uses, toSegment.uses,
                       [&](ValueId fromValue, ValueId toValue) {
                         auto found = from.counterparts.find(fromValue);
                         return found != from.counterparts.end() &&
                                found->second == toValue;
                       });
  }

  /// Returns the definitions of the aliases of `side` that are reachable from
  /// `usedAliases`, and that `other` does not define identically.
  static std::string formatAliases(const DiffSide &side, const DiffSide &other,
                                   DenseSet<uint32_t> &usedAliases, char sign) {
    auto getKey = [](const DiffSide &owner, const Segment &alias) {
      StringRef source = owner.text.getViewFrom(alias.span.begin);
      return std::pair(source.substr(0, source.find_first_of(" \t\r\n=")),
                       alias.tokensId);
    };
    DenseSet<std::pair<StringRef, uint32_t>> otherKeys;
    for (const Segment &alias : other.form.aliases)
      otherKeys.insert(getKey(other, alias));
    const std::vector<Segment> &aliases = side.form.aliases;
    for (uint32_t index = aliases.size(); index-- > 0;)
      if (usedAliases.contains(index))
        usedAliases.insert_range(aliases[index].aliasIndices);
    std::string output;
    for (uint32_t index = 0; index < aliases.size(); ++index)
      if (usedAliases.contains(index) &&
          !otherKeys.contains(getKey(side, aliases[index])))
        side.printSegment(aliases[index], sign, output);
    return output;
  }

  TokenInterner interner;
  DiffSide from, to;
  std::vector<IndexPair> matches;
};

} // namespace

std::string formatStructuralDiff(const syntax::Document &from,
                                 const syntax::Document &to) {
  return StructuralComparison(from, to).formatHunks();
}

DenseMap<Offset, Offset> matchDefinitions(const syntax::Document &from,
                                          const syntax::Document &to) {
  return StructuralComparison(from, to).getMatchedDefinitions();
}

} // namespace mlird::tools
