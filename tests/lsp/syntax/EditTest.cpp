// EditTest.cpp - Tests that an edited syntax tree equals one parsed from
// scratch.
//
// MLIRD_EDIT_ROUNDS=N multiplies the number of seeded edits by N.

#include "lsp/syntax/Span.h"
#include "tests/lsp/syntax/Inputs.h"
#include "tests/support/SyntaxTreeOracle.h"

#include "llvm/Support/FormatVariadic.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <random>
#include <string>
#include <vector>

namespace mlird::testing {
namespace {

constexpr llvm::StringRef snippets[] = {"{",
                                        "}",
                                        "}",
                                        "{\n",
                                        "}\n",
                                        "(",
                                        ")",
                                        "[",
                                        "]",
                                        "<",
                                        ">",
                                        "\"",
                                        "//",
                                        "\n",
                                        "\r",
                                        "\r\n",
                                        " ",
                                        "  ",
                                        "\t",
                                        ",",
                                        ":",
                                        "=",
                                        "%",
                                        "%x",
                                        "%x = ",
                                        "@f",
                                        "^bb1",
                                        "\n^bb1(%a: i32):\n",
                                        "\n#a = 1\n",
                                        "x",
                                        "return",
                                        "a.b ",
                                        "{-#",
                                        "#-}",
                                        "\n// -----\n",
                                        "\xEF\xBB\xBF",
                                        "} else {",
                                        "\n  scf.if %c {\n",
                                        "\nfunc.func @g() {\n",
                                        "\"a.b\"() ({\n",
                                        "\\"};

/// Applies `count` random edits to `bytes`. Some undo earlier edits, so that
/// the text stays nearly valid.
void applyRandomEdits(const std::string &bytes, int count,
                      std::mt19937 &random) {
  SyntaxTreeOracle oracle(bytes);
  std::vector<TextEdit> undo;
  for (int i = 0; i < count; ++i) {
    std::string text = oracle.getText();
    auto getRandomBelow = [&](size_t limit) {
      return Offset(random() % limit);
    };
    auto getClampedSpan = [&](Offset begin, size_t size) -> Span {
      begin = std::min<size_t>(begin, text.size());
      return {begin, Offset(std::min(begin + size, text.size()))};
    };
    auto findNextOf = [&](const char *characters, Offset begin) {
      return Offset(
          std::min(text.find_first_of(characters, begin), text.size()));
    };
    Offset offset = undo.empty() || getRandomBelow(2)
                        ? getRandomBelow(text.size() + 1)
                        : undo.back().span.end;
    TextEdit edit;
    if (undo.size() > getRandomBelow(5)) {
      edit = undo.back();
      undo.pop_back();
    } else {
      switch (getRandomBelow(8)) {
      case 0:
        edit = {getClampedSpan(offset, getRandomBelow(4))};
        break;
      case 1:
        edit = {getClampedSpan(findNextOf("{}", offset), 1)};
        break;
      case 2:
        offset = findNextOf("\n", offset);
        edit = {{offset, findNextOf("\n", offset + 1 +
                                              getRandomBelow(2) *
                                                  getRandomBelow(200))}};
        break;
      case 3:
        edit = {
            getClampedSpan(offset, getRandomBelow(2) * getRandomBelow(60)),
            text.substr(getRandomBelow(text.size() + 1), getRandomBelow(300))};
        break;
      case 4:
        offset = findNextOf("\n", offset) + getRandomBelow(2);
        [[fallthrough]];
      default:
        edit = {getClampedSpan(offset, 0),
                snippets[getRandomBelow(std::size(snippets))].str()};
      }
      undo.push_back(
          {{edit.span.begin, Offset(edit.span.begin + edit.text.size())},
           text.substr(edit.span.begin, edit.span.size())});
    }
    ASSERT_EQ(oracle.applyEdit(edit.span, edit.text), "")
        << text.substr(0, edit.span.begin) << "«"
        << text.substr(edit.span.begin, edit.span.size()) << "→" << edit.text
        << "»" << text.substr(edit.span.end);
  }
}

int getRepetitionCount() {
  const char *value = std::getenv("MLIRD_EDIT_ROUNDS");
  return value ? std::atoi(value) : 1;
}

TEST(Edit, MatchesFullParseOnInputFiles) {
  std::mt19937 random(1);
  for (const auto &path : listInputFiles()) {
    SCOPED_TRACE(path);
    std::string bytes = readFileContents(path);
    constexpr size_t window = 3000;
    if (bytes.size() > window)
      bytes = bytes.substr(random() % (bytes.size() - window), window);
    ASSERT_NO_FATAL_FAILURE(
        applyRandomEdits(bytes, 20 * getRepetitionCount(), random));
  }
}

/// Uses an input large enough for several text buffers and for definition
/// tables.
TEST(Edit, MatchesFullParseOnLongBlock) {
  std::mt19937 random(2);
  std::string bytes = "func.func @f(%v0: i32) {\r\n";
  for (int i = 1; i < 400; ++i)
    bytes +=
        llvm::formatv("  %v{0} = a.b %v{1}, %v{2} {{s = \"{3}\"}\r\n", i, i - 1,
                      i / 2, std::string(i == 200 ? 40000 : 60, 'x'));
  applyRandomEdits(bytes + "}\r\n", 400 * getRepetitionCount(), random);
}

} // namespace
} // namespace mlird::testing
