// ParserDifferentialTest.cpp - Compares the syntax tree with MLIR's parser on
// the inputs that MLIR accepts.

#include "lsp/syntax/Document.h"
#include "lsp/syntax/NameLookup.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/syntax/TextBuffer.h"
#include "tests/lsp/syntax/Inputs.h"
#include "tests/lsp/syntax/ReferenceParser.h"

#include <gtest/gtest.h>
#include <optional>
#include <string>

namespace mlird::testing {
namespace {

using State = mlir::AsmParserState;

struct MatchCounter {
  size_t total = 0;
  size_t matchCount = 0;

  double getMatchRatio() const { return double(matchCount) / total; }
};

/// Returns true if `op` ends at `end`. MLIR skips the `<...>` of a dialect type
/// without lexing it, so it may report an end before that suffix.
bool endsAt(const syntax::Op &op, Offset end) {
  if (end >= op.getSpan().end)
    return end == op.getSpan().end;
  std::string rest = op.getParent().getText().copyText({end, op.getSpan().end});
  return rest.ends_with('>');
}

class ParserComparison {
public:
  MatchCounter uses, ops;

  void compareChunk(const std::string &path, const syntax::Document &document,
                    const syntax::Chunk &chunk) {
    auto parsed =
        ReferenceParser::create(document.getText().copyText(chunk.getSpan()));
    if (!parsed)
      return;
    const State &state = parsed->state;

    auto getOffset = [&](llvm::SMLoc location) {
      return Offset(location.getPointer() - parsed->text.data() +
                    chunk.getSpan().begin);
    };
    auto recordResult = [&](MatchCounter &counter, bool isMatch,
                            Offset offset) {
      ++counter.total;
      counter.matchCount += isMatch;
      const syntax::TextBuffer &text = document.getText();
      Span line = text.getLineSpan(text.getLineNumber(offset));
      if (!isMatch)
        llvm::errs() << path << ":" << text.getLineNumber(offset) + 1 << ": "
                     << text.getView({line.begin, offset}).take_back(60).ltrim()
                     << (&counter == &ops ? "«op»" : "«use»")
                     << text.getView({offset, line.end}).take_front(60) << "\n";
    };
    auto compareUses = [&](llvm::ArrayRef<llvm::SMRange> ranges,
                           auto &&isExpected) {
      for (llvm::SMRange location : ranges) {
        auto use =
            syntax::findOccurrenceAt(document, getOffset(location.Start));
        auto found = use ? syntax::findDefinition(*use) : std::nullopt;
        recordResult(uses, found && isExpected(*found),
                     getOffset(location.Start));
      }
    };
    auto compareDefinition = [&](const State::SMDefinition &definition) {
      compareUses(definition.uses, [&](const syntax::Occurrence &found) {
        return found.name.span.begin == getOffset(definition.loc.Start);
      });
    };

    for (const State::OperationDefinition &op : state.getOpDefs()) {
      Offset name = getOffset(op.loc.Start);
      const syntax::Op *syntaxOp = document.findOpAt(name);
      recordResult(ops,
                   syntaxOp && syntaxOp->getNameSpan().begin == name &&
                       endsAt(*syntaxOp, getOffset(op.scopeLoc.End)),
                   name);
      for (const auto &group : op.resultGroups)
        compareDefinition(group.definition);
      compareUses(op.symbolUses, [&](const syntax::Occurrence &found) {
        return found.op == syntaxOp;
      });
    }
    for (const State::BlockDefinition &definition : state.getBlockDefs()) {
      compareDefinition(definition.definition);
      for (const State::SMDefinition &argument : definition.arguments)
        compareDefinition(argument);
    }
    for (const auto &alias : state.getAttributeAliasDefs())
      compareDefinition(alias.definition);
    for (const auto &alias : state.getTypeAliasDefs())
      compareDefinition(alias.definition);
  }
};

TEST(ParserDifferential, MatchesMlirParser) {
  ParserComparison comparison;
  for (const auto &path : listInputFiles()) {
    syntax::Document document(readFileContents(path));
    for (const syntax::Chunk *chunk : document.getChunks())
      comparison.compareChunk(path, document, *chunk);
  }
  llvm::errs() << comparison.uses.matchCount << " of " << comparison.uses.total
               << " uses agree, and " << comparison.ops.matchCount << " of "
               << comparison.ops.total << " ops\n";
  EXPECT_GE(comparison.uses.getMatchRatio(), 0.999);
  EXPECT_GE(comparison.ops.getMatchRatio(), 0.999);
}

} // namespace
} // namespace mlird::testing
