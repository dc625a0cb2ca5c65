#include "lsp/cli/DiagnosticWriter.h"

#include "lsp/cli/ErrorReporting.h"
#include "lsp/encoding/Json.h"
#include "lsp/encoding/PositionConverter.h"
#include "lsp/encoding/Uri.h"
#include "lsp/syntax/Span.h"

#include "llvm/Support/raw_ostream.h"

#include <filesystem>
#include <map>
#include <set>
#include <utility>

namespace mlird::cli {
namespace {

class TextDiagnosticWriter final : public DiagnosticWriter {
  void writeFileDiagnostics(const CheckedFile &file) override {
    ++fileCount;
    for (const Diagnostic &diagnostic : file.diagnostics)
      ++countsBySeverity[diagnostic.severity];
    if (file.text)
      return printDiagnostics(llvm::outs(), file.name, *file.text,
                              file.diagnostics);
    llvm::outs().flush();
    reportError(ExitStatus::Failed, file.diagnostics.front().message);
  }

  void finishOutput() override {
    auto formatCount = [](size_t number, const char *noun) {
      return std::to_string(number) + " " + noun + (number == 1 ? "" : "s");
    };
    size_t errors = countsBySeverity[Severity::Error];
    size_t warnings = countsBySeverity[Severity::Warning];
    llvm::outs().flush();
    if (errors || warnings || fileCount > 1)
      llvm::errs() << formatCount(errors, "error") + " and " +
                          formatCount(warnings, "warning") + " in " +
                          formatCount(fileCount, "file") + "\n";
  }

  size_t fileCount = 0;
  std::map<Severity, size_t> countsBySeverity;
};

/// A writer of a JSON array with one element per diagnostic.
class JsonArrayWriter : public DiagnosticWriter {
protected:
  explicit JsonArrayWriter(Encoding encoding) : encoding(encoding) {}
  virtual Json convertDiagnostic(const std::string &file,
                                 const Diagnostic &diagnostic,
                                 PositionConverter &positions) = 0;

private:
  void writeFileDiagnostics(const CheckedFile &file) override {
    PositionConverter positions(file.text ? *file.text : emptyText, encoding);
    for (const Diagnostic &diagnostic : file.diagnostics)
      llvm::outs() << std::exchange(separator, ",\n")
                   << serializeJson(
                          convertDiagnostic(file.name, diagnostic, positions));
  }

  Encoding encoding;
  const char *separator = "\n";
  const syntax::TextBuffer emptyText{""};
};

/// Returns an object with the 1-based start of `span` under the keys `line` and
/// `column`, and its end under "endLine" and "endColumn".
Json convertSpan(PositionConverter &positions, Span span, const char *line,
                 const char *column) {
  Position begin = positions.getPosition(span.begin);
  Position end = positions.getPosition(span.end);
  Json json;
  json[line] = begin.line + 1;
  json[column] = begin.character + 1;
  json["endLine"] = end.line + 1;
  json["endColumn"] = end.character + 1;
  return json;
}

class JsonDiagnosticWriter final : public JsonArrayWriter {
public:
  JsonDiagnosticWriter() : JsonArrayWriter(Encoding::Utf8) {
    llvm::outs() << "[";
  }

private:
  Json convertDiagnostic(const std::string &file, const Diagnostic &diagnostic,
                         PositionConverter &positions) override {
    auto createEntry = [&](Span span, const char *key,
                           const std::string &text) {
      Json json = convertSpan(positions, span, "line", "column");
      json[key] = text;
      return json;
    };
    Json json = createEntry(diagnostic.span, "message", diagnostic.message);
    json["file"] = file;
    json["severity"] = getSeverityName(diagnostic.severity).str();
    if (!diagnostic.code.empty())
      json["code"] = diagnostic.code;
    if (!diagnostic.action.empty())
      json["action"] = diagnostic.action;
    for (const Note &note : diagnostic.notes)
      json["notes"].push_back(createEntry(note.span, "message", note.message));
    for (const Fix &fix : diagnostic.fixes) {
      Json &entry = json["fixes"].emplace_back();
      entry["title"] = fix.title;
      for (const TextEdit &edit : fix.edits)
        entry["edits"].push_back(createEntry(edit.span, "text", edit.text));
    }
    return json;
  }

  void finishOutput() override { llvm::outs() << "\n]\n"; }
};

class SarifDiagnosticWriter final : public JsonArrayWriter {
public:
  SarifDiagnosticWriter() : JsonArrayWriter(Encoding::Utf16) {
    llvm::outs()
        << R"({"$schema":"https://docs.oasis-open.org/sarif/sarif/v2.1.0/)"
           R"(errata01/os/schemas/sarif-schema-2.1.0.json","version":"2.1.0",)"
           R"("runs":[{"columnKind":"utf16CodeUnits",)"
           R"("newlineSequences":["\r\n","\n","\r"],"results":[)";
  }

private:
  /// Returns `text` as a SARIF message. Escapes braces, which mark
  /// placeholders.
  static Json createMessage(llvm::StringRef text) {
    std::string escaped;
    for (char c : text)
      escaped.append(c == '{' || c == '}' ? 2 : 1, c);
    return {{"text", escaped}};
  }

  Json convertDiagnostic(const std::string &file, const Diagnostic &diagnostic,
                         PositionConverter &positions) override {
    Json artifact;
    artifact["uri"] =
        file.starts_with('/') ? convertPathToUri(file) : escapePath(file);
    auto createRegion = [&](Span span) {
      return convertSpan(positions, span, "startLine", "startColumn");
    };
    auto createLocation = [&](Span span) {
      Json json;
      json["physicalLocation"]["artifactLocation"] = artifact;
      json["physicalLocation"]["region"] = createRegion(span);
      return json;
    };
    Json json;
    json["ruleId"] =
        *rules.insert(diagnostic.code.empty() ? "mlir" : diagnostic.code).first;
    json["level"] = diagnostic.severity <= Severity::Warning
                        ? getSeverityName(diagnostic.severity).str()
                        : "note";
    json["message"] = createMessage(diagnostic.message);
    json["locations"].push_back(createLocation(diagnostic.span));
    for (auto [index, note] : llvm::enumerate(diagnostic.notes)) {
      Json &related =
          json["relatedLocations"].emplace_back(createLocation(note.span));
      related["id"] = index;
      related["message"] = createMessage(note.message);
    }
    for (const Fix &fix : diagnostic.fixes) {
      Json change = {{"artifactLocation", artifact}};
      for (const TextEdit &edit : fix.edits)
        change["replacements"].push_back(
            {{"deletedRegion", createRegion(edit.span)},
             {"insertedContent", {{"text", edit.text}}}});
      json["fixes"].push_back({{"description", createMessage(fix.title)},
                               {"artifactChanges", Json::array({change})}});
    }
    return json;
  }

  void finishOutput() override {
    Json driver = {{"name", "mlird"},
                   {"version", MLIRD_VERSION},
                   {"rules", Json::array()}};
    for (const std::string &rule : rules)
      driver["rules"].push_back({{"id", rule}});
    llvm::outs() << "\n],\"tool\":{\"driver\":" << serializeJson(driver)
                 << "}}]}\n";
  }

  std::set<std::string> rules;
};

} // namespace

std::unique_ptr<DiagnosticWriter>
DiagnosticWriter::create(OutputFormat format) {
  if (format == OutputFormat::Json)
    return std::make_unique<JsonDiagnosticWriter>();
  if (format == OutputFormat::Sarif)
    return std::make_unique<SarifDiagnosticWriter>();
  return std::make_unique<TextDiagnosticWriter>();
}

} // namespace mlird::cli
