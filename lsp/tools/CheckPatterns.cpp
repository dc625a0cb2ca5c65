#include "lsp/tools/CheckPatterns.h"

#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/NameLookup.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/TextBuffer.h"
#include "lsp/tools/LocalNames.h"
#include "lsp/tools/StructuralDiff.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

#include <algorithm>
#include <optional>
#include <utility>

using namespace llvm;

namespace mlird::tools {
namespace {

void collectSymbolsInBlock(const syntax::Block &block, size_t chunkIndex,
                           std::vector<SymbolDefinition> &symbols) {
  syntax::walk(block, [&](const syntax::Op &op) {
    if (std::optional<syntax::Name> name = syntax::findDefinedSymbol(op))
      symbols.push_back(
          {chunkIndex,
           syntax::getBareSymbolName(block.getText().getView(name->span)),
           &op});
    return op.isModule();
  });
}

class CheckSectionBuilder {
public:
  CheckSectionBuilder(const syntax::Document &source,
                      const syntax::Document &output,
                      ArrayRef<std::string> prefixes,
                      StringRef temporaryDirectory)
      : source(source), output(output), text(output.getText()),
        prefixes(prefixes), temporaryDirectory(temporaryDirectory),
        names(resolveLocalNames(output)),
        sourceDefinitions(matchDefinitions(source, output)) {}

  std::vector<CheckSection> buildSections() {
    findSections();
    for (const auto &[offset, name] : names)
      if (name.definition &&
          getSectionIndex(offset) != getSectionIndex(*name.definition))
        globalDefinitions.insert(*name.definition);
    for (size_t index = 0; index < sections.size(); ++index)
      fillSection(index);
    erase_if(sections,
             [](const CheckSection &section) { return section.lines.empty(); });
    return std::move(sections);
  }

private:
  void findSections() {
    std::vector<SymbolDefinition> symbols = collectSymbols(output);
    ArrayRef<SymbolDefinition> pending = symbols;
    for (const auto &[index, chunk] : enumerate(output.getChunks())) {
      sections.push_back({index});
      firstLines.push_back(text.getLineNumber(chunk->getSpan().begin));
      while (!pending.empty() && pending.front().chunkIndex == index) {
        const SymbolDefinition &symbol = pending.consume_front();
        uint32_t line = text.getLineNumber(symbol.op->getSpan().begin);
        if (line == firstLines.back() && !sections.back().symbol.empty())
          continue;
        sections.push_back({index, symbol.name});
        firstLines.push_back(line);
      }
      if (chunk->getSeparatorSpan().size() > 0 &&
          chunk->getDumpTitleSpan().size() == 0)
        skippedLines.insert(text.getLineNumber(chunk->getSpan().begin));
      const syntax::Op *module = findPlainModule(*chunk);
      if (module && !module->getRegions()[0]->getBlocks().empty() &&
          module->getSpan().end == module->getRegions()[0]->getSpan().end) {
        skippedLines.insert(text.getLineNumber(module->getSpan().begin));
        skippedLines.insert(text.getLineNumber(module->getSpan().end));
      }
    }
    firstLines.push_back(text.getLineCount());
  }

  size_t getSectionIndex(Offset offset) const {
    return upper_bound(firstLines, text.getLineNumber(offset)) -
           firstLines.begin() - 1;
  }

  void fillSection(size_t index) {
    CheckSection &section = sections[index];
    localCounts.clear();
    if (section.symbol.empty()) {
      globalCounts.clear();
      aliasDefinitions.clear();
      for (const syntax::Op *op :
           output.getChunks()[section.chunkIndex]->getBody().getOps())
        if (op->getKind() == syntax::Op::Kind::Alias)
          aliasDefinitions.try_emplace(op->getName(), op->getSpan().begin);
    }
    bool followsCheckedLine = false;
    size_t baseIndent = 0;
    for (uint32_t line = firstLines[index]; line < firstLines[index + 1];
         ++line) {
      Span span = text.getLineSpan(line);
      StringRef content = text.getView(span).ltrim();
      if (content.empty() || skippedLines.contains(line)) {
        followsCheckedLine = false;
        continue;
      }
      size_t indent = span.size() - content.size();
      bool isFirst = section.lines.empty();
      if (isFirst)
        baseIndent = indent;
      // Omit the printer's comment on the predecessors of a block.
      if (content.starts_with("^"))
        content = content.split(" // ").first;
      section.lines.push_back(
          {followsCheckedLine ? "-NEXT" : "",
           std::string(indent - std::min(indent, baseIndent), ' ')});
      Offset begin = span.begin + indent;
      addPatterns({begin, Offset(begin + content.rtrim().size())},
                  isFirst && !section.symbol.empty(), section.lines);
      followsCheckedLine = true;
    }
  }

  /// Appends the pattern for `span` to the last of `lines`, and continues it in
  /// `-SAME` directives where necessary.
  void addPatterns(Span span, bool isLabel, std::vector<CheckLine> &lines) {
    isLabel &= !text.getView(span).starts_with("%");
    if (isLabel)
      lines.back().suffix = "-LABEL";
    // FileCheck limits the uses of variables in the directive that binds them.
    DenseSet<Offset> boundInDirective;
    Offset literalBegin = span.begin;
    for (syntax::Lexer lexer(text, span);
         syntax::Token token = lexer.lexToken();) {
      std::optional<Offset> definition = findVariableDefinition(token);
      if (!definition)
        continue;
      lines.back().pattern +=
          convertLiteral(text.getView({literalBegin, token.span.begin}));
      literalBegin = token.span.end;
      auto [variable, isNew] = variables.try_emplace(*definition);
      if (lines.back().suffix == "-LABEL" || (isLabel && isNew) ||
          boundInDirective.contains(*definition)) {
        lines.back().pattern = StringRef(lines.back().pattern).rtrim().str();
        lines.push_back({"-SAME", "    "});
        boundInDirective.clear();
      }
      std::string regex;
      if (isNew) {
        variable->second = createVariableName(token, *definition);
        boundInDirective.insert(*definition);
        regex = getNameRegex(text.getView({token.span.end, span.end}),
                             token.span.begin == span.begin);
      }
      lines.back().pattern +=
          (token.text.take_front() + "[[" + variable->second +
           (isNew ? ":" : "") + regex + "]]")
              .str();
    }
    lines.back().pattern +=
        convertLiteral(text.getView({literalBegin, span.end}));
  }

  /// Returns the offset of the value or alias that `token` names, if any.
  std::optional<Offset>
  findVariableDefinition(const syntax::Token &token) const {
    if (token.text.size() < 2)
      return std::nullopt;
    if (token.is(syntax::Token::Kind::Value))
      return names.lookup(token.span.begin).definition;
    auto alias = aliasDefinitions.find(token.text);
    if (alias == aliasDefinitions.end())
      return std::nullopt;
    return alias->second;
  }

  /// Returns a regular expression for a name that `rest` follows on its line.
  static std::string getNameRegex(StringRef rest, bool startsLine) {
    if (startsLine && rest.starts_with(" = "))
      return ".*";
    if (!rest.empty() && StringRef(":,) ").contains(rest.front()))
      return ("[^" + rest.take_front() + "]+").str();
    return "[a-zA-Z0-9_$.-]+";
  }

  std::string createVariableName(const syntax::Token &token,
                                 Offset definition) {
    bool isValue = token.is(syntax::Token::Kind::Value);
    StringRef base = token.text.drop_front();
    if (auto found = sourceDefinitions.find(definition);
        found != sourceDefinitions.end()) {
      StringRef sourceName = syntax::Lexer(source.getText(), found->second)
                                 .lexToken()
                                 .text.drop_front();
      if (!sourceName.empty() && !isDigit(sourceName.front()))
        base = sourceName;
    }
    if (isValue && isDigit(base.front()))
      base = getMnemonic(*names.lookup(definition).op);
    std::string name;
    for (char next : base)
      name += isAlnum(next) ? toUpper(next) : '_';
    if (name.empty() || isDigit(name.front()))
      name = "VAL" + name;
    // lit and FileCheck would read `NAME:` as one of their own directives.
    auto isSuffix = [&](StringRef word) {
      return StringRef(name).ends_with(word);
    };
    static constexpr StringLiteral keywords[] = {
        "RUN",         "COM",    "XFAIL",        "REQUIRES",
        "UNSUPPORTED", "DEFINE", "ALLOW_RETRIES"};
    if (any_of(keywords, isSuffix) || is_contained(prefixes, name))
      name += "_VAL";

    bool isGlobal = !isValue || globalDefinitions.contains(definition);
    StringMap<unsigned> &counts = isGlobal ? globalCounts : localCounts;
    std::string uniqueName = name;
    while (!counts.try_emplace(uniqueName, 0).second)
      uniqueName = name + "_" + utostr(++counts[name]);
    return isGlobal ? "$" + uniqueName : uniqueName;
  }

  /// Returns the pattern for `literal`. The directory of a temporary file
  /// differs in each run, and its line numbers depend on the CHECK lines.
  std::string convertLiteral(StringRef literal) const {
    std::string pattern;
    for (size_t offset;
         (offset = literal.find(temporaryDirectory)) != StringRef::npos;) {
      pattern += escapePattern(literal.take_front(offset)) + "{{.*}}";
      literal = literal.drop_front(offset + temporaryDirectory.size());
      auto [fileName, position] = literal.split(':');
      if (StringRef line = position.take_while(isDigit); !line.empty()) {
        pattern += escapePattern(fileName) + ":{{[0-9]+}}";
        literal = position.drop_front(line.size());
      }
    }
    return pattern + escapePattern(literal);
  }

  const syntax::Document &source, &output;
  const syntax::TextBuffer &text;
  ArrayRef<std::string> prefixes;
  StringRef temporaryDirectory;
  const LocalNameMap names;
  const DenseMap<Offset, Offset> sourceDefinitions;

  std::vector<CheckSection> sections;
  /// The first line of each section, followed by the line count.
  std::vector<uint32_t> firstLines;
  DenseSet<uint32_t> skippedLines;
  /// The values that are used in a section other than that of their definition.
  DenseSet<Offset> globalDefinitions;
  StringMap<Offset> aliasDefinitions;
  /// The variable for each definition that has occurred.
  DenseMap<Offset, std::string> variables;
  /// The variable names in use, each with its last numeric suffix.
  StringMap<unsigned> localCounts, globalCounts;
};

} // namespace

std::vector<SymbolDefinition> collectSymbols(const syntax::Document &document) {
  std::vector<SymbolDefinition> symbols;
  for (const auto &[index, chunk] : enumerate(document.getChunks()))
    collectSymbolsInBlock(chunk->getBody(), index, symbols);
  return symbols;
}

std::vector<CheckSection> createCheckSections(const syntax::Document &source,
                                              const syntax::Document &output,
                                              ArrayRef<std::string> prefixes,
                                              StringRef temporaryDirectory) {
  return CheckSectionBuilder(source, output, prefixes, temporaryDirectory)
      .buildSections();
}

std::string escapePattern(StringRef literal) {
  std::string pattern;
  while (!literal.empty()) {
    // lit would execute the rest of the line.
    if (literal.consume_front("RUN:")) {
      pattern += "RUN{{:}}";
      continue;
    }
    StringRef brackets = literal.substr(0, literal.find_first_not_of("[{"));
    if (brackets.contains("[[") || brackets.contains("{{")) {
      pattern += "{{";
      for (char bracket : brackets)
        pattern += {'\\', bracket};
      pattern += "}}";
    } else {
      brackets = literal.take_front(std::max<size_t>(brackets.size(), 1));
      pattern += brackets;
    }
    literal = literal.drop_front(brackets.size());
  }
  return pattern;
}

} // namespace mlird::tools
