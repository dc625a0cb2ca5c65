#include "lsp/tools/CheckUpdate.h"

#include "lsp/diff/SequenceAlignment.h"
#include "lsp/lit/CommentIndex.h"
#include "lsp/lit/FileCheck.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/syntax/TextBuffer.h"
#include "lsp/tools/CheckPatterns.h"
#include "lsp/tools/LocalNames.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

using namespace llvm;

namespace mlird::tools {
namespace {

/// Maps a line of the test to the directives to insert above it.
using CheckPlacement = std::map<uint32_t, std::vector<CheckLine>>;

/// Returns the line of the first op of `chunk`, or its last line if it is
/// empty.
uint32_t getFirstCodeLine(const syntax::Chunk &chunk) {
  ArrayRef<const syntax::Op *> ops = chunk.getBody().getOps();
  return chunk.getBody().getText().getLineNumber(
      ops.empty() ? chunk.getSpan().end : ops.front()->getSpan().begin);
}

/// Places each of `sections` of `output` above the op of `test` that defines
/// its symbol. FileCheck requires the order of `output`, so a symbol that is
/// new or has moved is placed with a neighbor.
CheckPlacement placeSections(const syntax::Document &test,
                             const syntax::Document &output,
                             ArrayRef<CheckSection> sections) {
  bool hasSameChunks = test.getChunks().size() == output.getChunks().size();
  auto getKey = [&](size_t chunkIndex, StringRef symbol) {
    return utostr(hasSameChunks ? chunkIndex : 0) + "@" + symbol.str();
  };
  std::vector<SymbolDefinition> symbols = collectSymbols(test);
  std::vector<std::string> sectionKeys, symbolKeys;
  for (const CheckSection &section : sections)
    sectionKeys.push_back(getKey(section.chunkIndex, section.symbol));
  for (const SymbolDefinition &symbol : symbols)
    symbolKeys.push_back(getKey(symbol.chunkIndex, symbol.name));
  std::vector<std::optional<size_t>> matches =
      alignSequences(to_vector_of<StringRef>(sectionKeys),
                     to_vector_of<StringRef>(symbolKeys));
  auto getSymbolLine = [&](size_t index) {
    return test.getText().getLineNumber(symbols[index].op->getSpan().begin);
  };

  CheckPlacement placement;
  uint32_t line = getFirstCodeLine(*test.getChunks().front());
  for (size_t index = 0; index < sections.size(); ++index) {
    size_t chunkIndex = sections[index].chunkIndex;
    if (index == 0 || sections[index - 1].chunkIndex != chunkIndex) {
      size_t next = index;
      auto isInChunk = [&] {
        return next < sections.size() &&
               sections[next].chunkIndex == chunkIndex;
      };
      while (isInChunk() && !matches[next])
        ++next;
      if (hasSameChunks)
        line = getFirstCodeLine(*test.getChunks()[chunkIndex]);
      else if (isInChunk())
        line = getSymbolLine(*matches[next]);
    }
    if (matches[index])
      line = getSymbolLine(*matches[index]);
    append_range(placement[line], sections[index].lines);
  }

  // Assert the absence of each symbol that the passes erased.
  StringSet<> remainingKeys;
  remainingKeys.insert_range(sectionKeys);
  for (size_t index = 0; index < symbols.size(); ++index)
    if (hasSameChunks && !remainingKeys.contains(symbolKeys[index]) &&
        findPlainModule(*output.getChunks()[symbols[index].chunkIndex]))
      placement[getSymbolLine(index)].push_back(
          {"-NOT", "@" + escapePattern(symbols[index].name)});
  return placement;
}

class CheckUpdater {
public:
  CheckUpdater(const syntax::Document &test, ArrayRef<FileCheckInput> inputs)
      : test(test), text(test.getText()), inputs(inputs) {
    for (const auto &[index, input] : enumerate(inputs))
      for (const std::string &prefix : input.prefixes) {
        if (!inputsByPrefix.contains(prefix))
          prefixes.push_back(prefix);
        inputsByPrefix[prefix].push_back(index);
      }
    // Prefer the prefix that the most commands share.
    stable_sort(prefixes, [&](const std::string &a, const std::string &b) {
      return inputsByPrefix.at(a).size() > inputsByPrefix.at(b).size();
    });
  }

  Expected<std::string> updateText(StringRef temporaryDirectory) {
    std::set<uint32_t> lines;
    for (const FileCheckInput &input : inputs) {
      syntax::Document output(input.text);
      if (Error error = checkNestingDepth(output, "the tool's output"))
        return error;
      placements.push_back(placeSections(
          test, output,
          createCheckSections(test, output, prefixes, temporaryDirectory)));
      for (const auto &entry : placements.back())
        lines.insert(entry.first);
    }
    removeDirectives();
    for (uint32_t line : lines)
      if (Error error = insertDirectives(line))
        return error;
    // FileCheck rejects a prefix that has no directive.
    for (const std::string &prefix : prefixes) {
      if (usedPrefixes.contains(prefix))
        continue;
      bool isEmpty = all_of(inputsByPrefix.at(prefix), [&](size_t index) {
        return StringRef(inputs[index].text).trim().empty();
      });
      insertLine(text.size(),
                 "// " + prefix + (isEmpty ? "-NOT: {{.}}" : ": {{.*}}"));
    }
    stable_sort(edits, [](const TextEdit &a, const TextEdit &b) {
      return a.span < b.span;
    });
    return text.copyText({0, text.size()}, edits);
  }

private:
  Offset getLineBegin(uint32_t line) const {
    return line < text.getLineCount()
               ? std::max(text.getLineSpan(line).begin, text.getBomSize())
               : text.size();
  }

  StringRef getLineText(uint32_t line) const {
    return text.getView({getLineBegin(line), text.getLineSpan(line).end});
  }

  void removeDirectives() {
    lit::CommentIndex comments(text);
    for (Span comment : comments.getDirectives()) {
      StringRef commentText = text.getView(comment);
      std::optional<lit::Directive> directive =
          lit::findDirective(commentText, prefixes);
      if (!directive)
        continue;
      uint32_t line = text.getLineNumber(comment.begin);
      StringRef lineText = getLineText(line);
      StringRef before =
          lineText.take_front(directive->name.data() - lineText.data());
      StringRef kept = before.take_front(before.rfind("//")).rtrim("/ \t");
      if (kept.empty()) {
        removedLines.insert(line);
        edits.push_back({{getLineBegin(line), getLineBegin(line + 1)}, ""});
      } else {
        edits.push_back(
            {{Offset(getLineBegin(line) + kept.size()), comment.end}, ""});
      }
    }
  }

  void insertLine(Offset offset, const std::string &content) {
    std::string terminator = text.getLineCount() > 1
                                 ? text.copyText({text.getLineSpan(0).end,
                                                  text.getLineSpan(1).begin})
                                 : "\n";
    uint32_t lastLine = text.getLineCount() - 1;
    if (offset == text.size() && !getLineText(lastLine).empty() &&
        !removedLines.contains(lastLine) &&
        !std::exchange(hasTerminatedLastLine, true))
      edits.push_back({{offset, offset}, terminator});
    edits.push_back({{offset, offset}, content + terminator});
  }

  /// Inserts the directives of all inputs for `line`.
  Error insertDirectives(uint32_t line) {
    StringRef code = getLineText(line);
    std::string indent = code.substr(0, code.find_first_not_of(" \t")).str();
    // Keep each `expected-*` comment next to its target line.
    uint32_t insertionLine = line;
    while (insertionLine > 0 &&
           (removedLines.contains(insertionLine - 1) ||
            (getLineText(insertionLine - 1).ltrim().starts_with("//") &&
             getLineText(insertionLine - 1).contains("expected-"))))
      --insertionLine;
    // A chunk without ops may end in an unterminated comment.
    Offset offset =
        line + 1 == text.getLineCount() && code.ltrim().starts_with("//")
            ? text.size()
            : getLineBegin(insertionLine);

    std::vector<bool> isCovered(inputs.size());
    for (const std::string &prefix : prefixes) {
      const std::vector<size_t> &indices = inputsByPrefix.at(prefix);
      const std::vector<CheckLine> &checks = placements[indices[0]][line];
      if (any_of(indices, [&](size_t index) {
            return isCovered[index] || placements[index][line] != checks;
          }))
        continue;
      for (size_t index : indices)
        isCovered[index] = true;
      for (const CheckLine &check : checks) {
        usedPrefixes.insert(prefix);
        std::string padding(StringRef("-LABEL ").size() - check.suffix.size(),
                            ' ');
        insertLine(offset, indent + "// " + prefix + check.suffix.str() + ":" +
                               padding + check.pattern);
      }
    }
    for (size_t index = 0; index < inputs.size(); ++index)
      if (!isCovered[index] && !placements[index][line].empty())
        return createStringError(
            "the FileCheck commands that share the prefix '" +
            inputs[index].prefixes.front() +
            "' receive different output for line " + Twine(line + 1) +
            "; add a distinct prefix to each with --check-prefixes");
    return Error::success();
  }

  const syntax::Document &test;
  const syntax::TextBuffer &text;
  ArrayRef<FileCheckInput> inputs;
  std::vector<std::string> prefixes;
  std::map<std::string, std::vector<size_t>> inputsByPrefix;
  /// The directives of each of `inputs`.
  std::vector<CheckPlacement> placements;
  std::set<uint32_t> removedLines;
  StringSet<> usedPrefixes;
  std::vector<TextEdit> edits;
  bool hasTerminatedLastLine = false;
};

} // namespace

Expected<std::string> updateChecks(const syntax::Document &test,
                                   ArrayRef<FileCheckInput> inputs,
                                   StringRef temporaryDirectory) {
  return CheckUpdater(test, inputs).updateText(temporaryDirectory);
}

} // namespace mlird::tools
