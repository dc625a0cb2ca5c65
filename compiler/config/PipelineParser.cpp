#include "compiler/config/PipelineParser.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace mlird {
namespace {

constexpr unsigned maxDepth = 64;
// Named pipelines that each use the next one twice expand exponentially.
constexpr size_t maxElementCount = 10000;

Error createDepthError() {
  return createStringError("the pipeline nests deeper than " + Twine(maxDepth));
}

/// Returns the index of the first of `delimiters` in `text` that is outside
/// braces.
size_t findOutsideBraces(StringRef text, StringRef delimiters) {
  unsigned depth = 0;
  for (auto [index, character] : enumerate(text)) {
    if (depth == 0 && delimiters.contains(character))
      return index;
    if (character == '{')
      ++depth;
    else if (character == '}' && depth > 0)
      --depth;
  }
  return StringRef::npos;
}

/// Returns the length of the option value at the start of `text`.
size_t getOptionValueLength(StringRef text) {
  StringRef rest = text;
  while (true) {
    rest = rest.substr(findOutsideBraces(rest, " \t\r\n\"'"));
    if (rest.empty() || isSpace(rest.front()))
      return text.size() - rest.size();
    StringRef quote = rest.take_front();
    rest = rest.drop_front();
    rest = rest.substr(findOutsideBraces(rest, quote)).substr(1);
  }
}

/// Consumes pipeline elements from `text`, up to its end or a `)`.
Expected<Pipeline> consumeElements(StringRef &text, unsigned depth) {
  if (depth > maxDepth)
    return createDepthError();
  Pipeline elements;
  text = text.ltrim();
  if (text.empty() || text.starts_with(")"))
    return elements;
  do {
    text = text.ltrim();
    StringRef name = text.substr(0, text.find_first_of(",(){} \t\r\n"));
    if (name.empty())
      return createStringError(
          "expected a pass name " +
          (text.empty() ? "after the last ','" : "at '" + text.str() + "'"));
    PipelineElement &element =
        elements.emplace_back(PipelineElement{name.str()});
    text = text.drop_front(name.size()).ltrim();
    if (text.consume_front("{")) {
      size_t close = findOutsideBraces(text, "}");
      if (close == StringRef::npos)
        return createStringError("the options of '" + name +
                                 "' have no closing '}'");
      element.options = text.take_front(close).trim();
      text = text.drop_front(close + 1);
    } else if (text.consume_front("(")) {
      if (Error error =
              consumeElements(text, depth + 1).moveInto(element.nested))
        return error;
      if (!text.consume_front(")"))
        return createStringError("'" + name + "(' has no closing ')'");
    }
    text = text.ltrim();
  } while (text.consume_front(","));
  if (!text.empty() && !text.starts_with(")"))
    return createStringError("expected ',' before '" + text + "'");
  return elements;
}

class PipelineResolver {
public:
  explicit PipelineResolver(const NamedPipelines &namedPipelines)
      : named(namedPipelines) {}

  Expected<Pipeline> resolve(StringRef text, StringRef root, unsigned depth) {
    Expected<Pipeline> parsed = parsePipeline(text);
    if (!parsed)
      return parsed;
    ArrayRef<PipelineElement> elements = *parsed;
    if (!root.empty() && elements.size() == 1 && elements[0].nested &&
        (elements[0].name == root || elements[0].name == "any"))
      elements = *elements[0].nested;
    return resolve(elements, depth);
  }

private:
  Expected<Pipeline> resolve(ArrayRef<PipelineElement> elements,
                             unsigned depth) {
    if (depth > maxDepth)
      return createDepthError();
    Pipeline resolved;
    for (const PipelineElement &element : elements) {
      if (++count > maxElementCount)
        return createStringError("the pipeline has more than " +
                                 Twine(maxElementCount) + " passes");
      Expected<Pipeline> replacement = resolve(element, depth + 1);
      if (!replacement)
        return replacement;
      append_range(resolved, *replacement);
    }
    return resolved;
  }

  Expected<Pipeline> resolve(PipelineElement element, unsigned depth) {
    if (element.nested) {
      if (Error error =
              resolve(*element.nested, depth).moveInto(element.nested))
        return error;
    } else if (named.contains(element.name)) {
      if (!element.options.empty())
        return createStringError("the named pipeline '" + element.name +
                                 "' takes no options");
      return expandNamedPipeline(element.name, depth);
    } else if (element.name == ifAvailablePassName) {
      if (StringRef name = getOptionValue(element, "stage");
          named.contains(name))
        return expandNamedPipeline(name.str(), depth);
    } else if (element.name == fixpointPassName) {
      std::vector<std::string> options;
      for (const PassOption &option : splitOptions(element.options)) {
        if (option.name != "stages") {
          options.push_back(option.text.str());
          continue;
        }
        Expected<Pipeline> inner = resolve(option.value, "", depth);
        if (!inner)
          return inner;
        // Use braces, which nest to any depth, unlike quotes.
        options.push_back("stages={" + printPipeline(*inner) + "}");
      }
      element.options = join(options, " ");
    }
    return Pipeline{std::move(element)};
  }

  Expected<Pipeline> expandNamedPipeline(const std::string &name,
                                         unsigned depth) {
    auto first = find(path, name);
    if (first != path.end())
      return createStringError("the named pipelines form a cycle: " +
                               join(first, path.end(), " -> ") + " -> " + name);
    path.push_back(name);
    Expected<Pipeline> elements =
        resolve(named.find(name)->second, "builtin.module", depth);
    path.pop_back();
    return elements;
  }

  const NamedPipelines &named;
  std::vector<std::string> path;
  size_t count = 0;
};

} // namespace

std::string formatDivergenceWarning(StringRef elements, unsigned iterations) {
  return formatv("fixpoint did not converge: '{0}' still changed the IR in "
                 "iteration {1} of {1}",
                 elements, iterations);
}

std::string formatSkippedPassNote(StringRef element) {
  return formatv("the pass '{0}' is not available, so it was elided", element);
}

std::string PipelineElement::str() const {
  if (nested)
    return name + "(" + printPipeline(*nested) + ")";
  return options.empty() ? name : name + "{" + options + "}";
}

std::string printPipeline(ArrayRef<PipelineElement> elements) {
  std::string text;
  ListSeparator comma(",");
  for (const PipelineElement &element : elements)
    text += StringRef(comma).str() + element.str();
  return text;
}

Expected<Pipeline> parsePipeline(StringRef text) {
  Expected<Pipeline> elements = consumeElements(text, 0);
  if (elements && !text.empty())
    return createStringError("the pipeline has an unmatched ')'");
  return elements;
}

std::vector<PassOption> splitOptions(StringRef options) {
  std::vector<PassOption> split;
  while (!(options = options.ltrim()).empty()) {
    StringRef name = options.substr(0, options.find_first_of("= \t\r\n"));
    StringRef rest = options.drop_front(name.size()), value;
    if (rest.consume_front("=")) {
      size_t size = getOptionValueLength(rest);
      value = rest.substr(0, size);
      rest = rest.substr(size);
    }
    bool isQuoted = value.size() > 1 && value.front() == value.back() &&
                    StringRef("\"'").contains(value.front());
    bool isBraced =
        value.starts_with("{") &&
        findOutsideBraces(value.drop_front(), "}") + 2 == value.size();
    split.push_back(
        {name, isQuoted || isBraced ? value.drop_front().drop_back() : value,
         options.drop_back(rest.size())});
    options = rest;
  }
  return split;
}

StringRef getOptionValue(const PipelineElement &element, StringRef name) {
  for (const PassOption &option : splitOptions(element.options))
    if (option.name == name)
      return option.value;
  return {};
}

Expected<Pipeline> resolvePipeline(StringRef text,
                                   const NamedPipelines &namedPipelines,
                                   StringRef root) {
  return PipelineResolver(namedPipelines).resolve(text, root, 0);
}

std::string joinPipelines(ArrayRef<std::string> texts) {
  std::vector<std::string> parts;
  for (const std::string &text : texts) {
    // An anchor in the middle of a pipeline would select the modules nested in
    // the root.
    std::optional<Pipeline> elements =
        expectedToOptional(resolvePipeline(text, {}));
    parts.push_back(elements && texts.size() > 1 ? printPipeline(*elements)
                                                 : text);
  }
  return join(parts, ",");
}

Pipeline splitIntoSinglePasses(ArrayRef<PipelineElement> elements) {
  Pipeline steps;
  for (const PipelineElement &element : elements) {
    if (!element.nested) {
      steps.push_back(element);
      continue;
    }
    for (PipelineElement &step : splitIntoSinglePasses(*element.nested))
      steps.push_back({element.name, "", Pipeline{std::move(step)}});
  }
  return steps;
}

} // namespace mlird
