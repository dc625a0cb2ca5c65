// RewriteTest.cpp - Tests that formatting and renaming preserve the parsed IR.

#include "lsp/features/Format.h"
#include "lsp/features/Navigation.h"
#include "lsp/features/Rename.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/NameLookup.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "tests/lsp/syntax/Inputs.h"
#include "tests/lsp/syntax/ReferenceParser.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <random>
#include <string>
#include <vector>

namespace mlird::testing {
namespace {

using syntax::Document;
using syntax::Name;
using syntax::Occurrence;

std::string getDocumentText(const Document &document) {
  return document.getText().copyText({0, document.getText().size()});
}

void applyEdits(Document &document, llvm::ArrayRef<TextEdit> edits) {
  for (const TextEdit &edit : llvm::reverse(edits))
    document.applyEdit(edit.span, edit.text);
}

std::string formatText(std::string text) {
  Document document(std::move(text));
  applyEdits(document, features::formatDocument(
                           document, {0, document.getText().size()}, "  "));
  return getDocumentText(document);
}

std::optional<std::string> printGenericIr(std::string text) {
  auto parsed = ReferenceParser::create(std::move(text));
  return parsed ? std::optional(parsed->print()) : std::nullopt;
}

std::vector<Occurrence> collectDefinitions(const Document &document) {
  std::vector<Occurrence> found;
  walk(document.getChunks()[0]->getBody(), [&](const syntax::Op &op) {
    for (const Name &name : op.getNames())
      // Skip symbols, because renaming them changes the IR.
      if (name.role != Name::Role::Use && name.kind != Name::Kind::Symbol)
        found.push_back({name, &op});
    return true;
  });
  llvm::sort(found, [](const Occurrence &a, const Occurrence &b) {
    return a.name.span < b.name.span;
  });
  return found;
}

llvm::Expected<std::vector<TextEdit>>
renameAtOffset(const Document &document, Offset offset, llvm::StringRef name) {
  return features::computeRenameEdits(
      features::findOccurrences(*findOccurrenceAt(document, offset)), name);
}

/// Renames each definition in `document` to an existing name if that is legal,
/// else to a new name. Increments `count` for each rename.
void renameAllDefinitions(Document &document, std::mt19937 &random,
                          size_t &count) {
  std::vector<std::string> existingNames;
  std::vector<Offset> offsets;
  for (const Occurrence &definition : collectDefinitions(document)) {
    existingNames.push_back(definition.getIdentifier().drop_front().str());
    offsets.push_back(definition.name.span.begin);
  }
  for (size_t i = 0; i < offsets.size(); ++i, ++count) {
    const std::string &nearbyName =
        existingNames[(i + existingNames.size() * 8 + random() % 16 - 8) %
                      existingNames.size()];
    auto edits = renameAtOffset(document, offsets[i], nearbyName);
    if (!edits) {
      consumeError(edits.takeError());
      edits =
          renameAtOffset(document, offsets[i], "renamed" + std::to_string(i));
    }
    ASSERT_TRUE(bool(edits)) << toString(edits.takeError());
    applyEdits(document, *edits);
    for (const TextEdit &edit : llvm::reverse(*edits))
      for (Offset &offset : llvm::make_range(
               llvm::upper_bound(offsets, edit.span.begin), offsets.end()))
        offset += edit.text.size() - edit.span.size();
  }
}

TEST(Rewrite, PreservesIr) {
  std::mt19937 random(1);
  size_t chunks = 0, renames = 0;
  for (const auto &path : listInputFiles()) {
    Document file(readFileContents(path));
    for (const syntax::Chunk *chunk : file.getChunks()) {
      SCOPED_TRACE(
          path.string() + ":" +
          std::to_string(file.getText().getLineNumber(chunk->getSpan().begin) +
                         1));
      std::string text = file.getText().copyText(chunk->getSpan());
      std::optional<std::string> ir = printGenericIr(text);
      if (!ir)
        continue;
      ++chunks;
      Document document(formatText(text));
      renameAllDefinitions(document, random, renames);
      EXPECT_TRUE(printGenericIr(getDocumentText(document)) == ir)
          << getDocumentText(document);
    }
  }
  llvm::errs() << renames << " renames in " << chunks << " formatted chunks\n";
  EXPECT_GT(renames, 1000u);
}

TEST(Format, ChangesOnlyWhitespaceAndIsIdempotent) {
  auto stripWhitespace = [](std::string text) {
    std::erase_if(text, [](char c) { return c == ' ' || c == '\t'; });
    return text;
  };
  std::mt19937 random(1);
  for (const auto &path : listInputFiles()) {
    std::string original = readFileContents(path);
    std::string unbalanced = original;
    if (size_t brace =
            original.find_first_of("{}", random() % (original.size() + 1));
        brace != original.npos)
      unbalanced.erase(brace, 1);
    for (const std::string &text :
         {original, unbalanced,
          original.substr(0, random() % (original.size() + 1))}) {
      std::string once = formatText(text);
      std::string twice = formatText(once);
      EXPECT_TRUE(stripWhitespace(once) == stripWhitespace(text)) << path;
      size_t mismatchIndex =
          std::ranges::mismatch(once, twice).in1 - once.begin();
      EXPECT_TRUE(once == twice)
          << path << (text == original ? "\n" : ", broken\n")
          << once.substr(mismatchIndex - std::min<size_t>(mismatchIndex, 300),
                         400);
    }
  }
}

} // namespace
} // namespace mlird::testing
