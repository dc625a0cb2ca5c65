#include "compiler/config/Settings.h"

#include "compiler/config/SettingsNames.h"
#include "compiler/config/TypoCorrection.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <algorithm>
#include <ios>
#include <iterator>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

using namespace llvm;
using Json = nlohmann::ordered_json;

namespace mlird {
namespace {

enum class SettingKind { Pipelines, Files, Command, Strings };

struct SettingSpec {
  const char *name;
  SettingKind kind;
  /// The member that stores a list setting.
  std::vector<std::string> Settings::*list;
  const char *example;
  const char *description;
};

constexpr SettingSpec keys[] = {
    {"pipelines", SettingKind::Pipelines, nullptr,
     R"({"clean": "canonicalize,cse"})",
     "Pipelines by name, in mlir-opt's syntax. A name can be used as a pass, "
     "also in another named pipeline."},
    {"irdl", SettingKind::Files, &Settings::irdl, R"(["toy.irdl.mlir"])",
     "IRDL files whose dialects are checked and completed. Paths are relative "
     "to this file."},
    {"plugins", SettingKind::Files, &Settings::plugins,
     R"(["build/libToy.so"])",
     "MLIR dialect and pass plugins. Loaded only in a trusted workspace. Paths "
     "are relative to this file."},
    {"opt", SettingKind::Command, &Settings::opt, R"(["build/bin/toy-opt"])",
     "The project's own opt tool and its arguments. It checks the files that "
     "use unregistered dialects, and runs their pipelines. Run only in a "
     "trusted workspace, in this file's directory."},
    {"disabled", SettingKind::Strings, &Settings::disabled, R"(["dead-op"])",
     "The codes of the diagnostics to turn off."},
};

constexpr int maxJsonDepth = 16;

/// Returns the offset of the first complete `name` in `text`, or `npos`.
size_t findCompleteName(StringRef text, StringRef name) {
  auto isNameCharacter = [&](size_t index) {
    // The letter of an escape such as `\n` separates names.
    return index < text.size() && !text.take_front(index).ends_with("\\") &&
           (isAlnum(text[index]) || StringRef("-_.").contains(text[index]));
  };
  size_t offset = text.find(name);
  while (offset != StringRef::npos &&
         (isNameCharacter(offset - 1) || isNameCharacter(offset + name.size())))
    offset = text.find(name, offset + 1);
  return offset;
}

/// Appends to `names` the passes and pipelines that `elements` requires, in
/// textual order.
void collectElementNames(ArrayRef<PipelineElement> elements,
                         std::vector<std::string> &names, int depth = 0) {
  constexpr int maxFixpointDepth = 64;
  for (const PipelineElement &element : elements) {
    if (element.nested)
      collectElementNames(*element.nested, names, depth);
    else if (element.name != fixpointPassName)
      names.push_back(element.name);
    else if (auto inner = expectedToOptional(
                 parsePipeline(getOptionValue(element, "stages")));
             inner && depth < maxFixpointDepth)
      collectElementNames(*inner, names, depth + 1);
  }
}

class SettingsParser {
public:
  explicit SettingsParser(StringRef directory) : directory(directory) {}

  SettingsFile read(StringRef text) {
    Json root;
    try {
      root = parse(text);
    } catch (const Json::exception &error) {
      // The text before the first dash is the library's error code and
      // position.
      auto [all, reason] = StringRef(error.what()).split(" - ");
      addDiagnostic(getOffset(),
                    "not valid JSON: " + (reason.empty() ? all : reason));
      return std::move(file);
    }
    if (!root.is_object()) {
      addDiagnostic(0, "the settings must be a JSON object");
      return std::move(file);
    }
    for (const auto &[name, value] : root.items())
      readKey(name, value);
    return std::move(file);
  }

  std::vector<SettingsName> readNames(StringRef text) {
    const Settings settings = read(text).settings;
    std::vector<SettingsName> names;
    for (const std::string &code : settings.disabled) {
      size_t closingQuote = offsets[{"disabled", "=" + code}];
      names.push_back({SettingsName::Kind::DiagnosticCode, code,
                       text.take_front(closingQuote).rfind('"') + 1,
                       closingQuote});
    }
    for (const auto &[name, pipeline] : settings.pipelines) {
      std::vector<std::string> elements;
      if (auto parsed = expectedToOptional(parsePipeline(pipeline)))
        collectElementNames(*parsed, elements);
      size_t cursor = offsets[{"pipelines", ":" + name}];
      for (const std::string &element : elements) {
        // A name that contains JSON escapes gets an empty range.
        size_t distance = findCompleteName(text.substr(cursor), element);
        bool isFound = distance != StringRef::npos;
        size_t begin = isFound ? cursor + distance : cursor;
        cursor = isFound ? begin + element.size() : begin;
        if (!settings.pipelines.contains(element))
          names.push_back({SettingsName::Kind::Stage, element, begin, cursor});
      }
    }
    std::ranges::sort(names, {}, &SettingsName::begin);
    return names;
  }

private:
  /// Returns the offset of the last byte that the parser has read.
  size_t getOffset() {
    return std::max<std::streamoff>(
               input.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in), 1) -
           1;
  }

  /// Parses `text`, and records the offset of each key and of the keys and
  /// strings directly under it.
  Json parse(StringRef text) {
    input.str(text.str());
    std::string key;
    auto recordOffset = [&](int depth, Json::parse_event_t event,
                            Json &parsed) {
      bool isKey = event == Json::parse_event_t::key;
      if (depth == 1 && isKey)
        offsets[{key = parsed, ""}] = getOffset();
      else if (depth == 2 && parsed.is_string())
        offsets.try_emplace({key, (isKey ? ":" : "=") + std::string(parsed)},
                            getOffset());
      return depth < maxJsonDepth;
    };
    return Json::parse(input, recordOffset, /*allow_exceptions=*/true,
                       /*ignore_comments=*/true);
  }

  void addDiagnostic(size_t offset, const Twine &message, bool isError = true) {
    file.diagnostics.push_back({offset, message.str(), isError});
  }

  void readKey(const std::string &name, const Json &value) {
    size_t offset = offsets[{name, ""}];
    const SettingSpec *key =
        find_if(keys, [&](SettingSpec key) { return key.name == name; });
    if (key == std::end(keys)) {
      std::vector<std::string> names;
      for (const SettingSpec &known : keys)
        names.push_back(known.name);
      if (name != "$schema")
        addDiagnostic(offset,
                      "unknown setting '" + name + "'" +
                          formatSuggestion(name, names),
                      /*isError=*/false);
      return;
    }
    if (key->kind == SettingKind::Pipelines && value.is_object())
      return readPipelines(value);
    if (key->kind != SettingKind::Pipelines && value.is_array() &&
        all_of(value, [](const Json &entry) { return entry.is_string(); }))
      return readList(*key, value);
    addDiagnostic(offset, "'" + name + "' must be " +
                              (key->list ? "a list of strings" : "an object") +
                              ", such as " + key->example);
  }

  void readPipelines(const Json &value) {
    NamedPipelines &namedPipelines = file.settings.pipelines;
    for (const auto &[name, text] : value.items()) {
      size_t offset = offsets[{"pipelines", ":" + name}];
      if (name.empty() || name.find_first_of(",(){}= \t\r\n") != name.npos)
        addDiagnostic(offset, "'" + name + "' is not a valid pipeline name");
      else if (!text.is_string())
        addDiagnostic(offset, "the pipeline '" + name + "' must be a string");
      else
        namedPipelines[name] = text;
    }
    // Keep an invalid pipeline, so that using it reports the same error.
    for (const auto &[name, text] : namedPipelines)
      if (Error error = resolvePipeline(name, namedPipelines).takeError())
        addDiagnostic(offsets[{"pipelines", ":" + name}],
                      toString(std::move(error)));
  }

  void readList(const SettingSpec &key, const Json &value) {
    std::vector<std::string> list;
    for (std::string entry : value) {
      size_t offset = offsets[{key.name, "=" + entry}];
      bool isExecutable = key.kind == SettingKind::Command && list.empty();
      if (key.kind == SettingKind::Files ||
          (isExecutable && StringRef(entry).contains('/'))) {
        SmallString<128> path(entry);
        sys::path::make_absolute(directory, path);
        sys::path::remove_dots(path);
        entry = path.str();
      }
      if (key.kind == SettingKind::Files || isExecutable)
        file.pathOffsets[entry] = offset;
      list.push_back(std::move(entry));
    }
    file.settings.*key.list = std::move(list);
  }

  StringRef directory;
  std::istringstream input;
  std::map<std::pair<std::string, std::string>, size_t> offsets;
  SettingsFile file;
};

} // namespace

std::optional<std::string> findSettings(StringRef directory) {
  SmallString<128> start(directory);
  if (sys::fs::make_absolute(start))
    return std::nullopt;
  sys::path::remove_dots(start, /*remove_dot_dot=*/true);
  for (StringRef ancestor = start; !ancestor.empty();
       ancestor = sys::path::parent_path(ancestor)) {
    SmallString<128> path(ancestor);
    sys::path::append(path, "mlird.json");
    if (sys::fs::is_regular_file(path))
      return std::string(path);
  }
  return std::nullopt;
}

SettingsFile parseSettings(StringRef text, StringRef directory) {
  return SettingsParser(directory).read(text);
}

std::vector<SettingsName> findSettingsNames(StringRef text) {
  return SettingsParser("/").readNames(text);
}

std::string printSettingsSchema() {
  const Json string = {{"type", "string"}};
  Json properties = {{"$schema", string}};
  for (const SettingSpec &key : keys)
    properties[key.name] = {
        {"description", key.description},
        {"type", key.list ? "array" : "object"},
        {key.list ? "items" : "additionalProperties", string},
        {"examples", Json::array({Json::parse(key.example)})}};
  return Json{{"$schema", "http://json-schema.org/draft-07/schema#"},
              {"title", "mlird.json"},
              {"type", "object"},
              {"allowComments", true},
              {"properties", properties},
              {"additionalProperties", false}}
             .dump(2) +
         "\n";
}

} // namespace mlird
