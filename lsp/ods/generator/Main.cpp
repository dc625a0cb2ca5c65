// Main.cpp - Generates the documentation table of ODSDatabase.cpp from .td
// files.
//
// Usage: mlird-reference-gen OUTPUT MLIR_INCLUDE_DIRECTORY [MORE.td...]

#include "lsp/ods/generator/AssemblyFormatParser.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/TableGen/Parser.h"
#include "llvm/TableGen/Record.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <system_error>
#include <utility>

namespace mlird::ods {
namespace {

namespace fs = std::filesystem;
using llvm::Record;
using llvm::StringRef;

struct DocumentationEntry {
  std::string summary, description, syntaxTemplate = "?", members;
};
using DocumentationMap = std::map<std::string, DocumentationEntry>;

StringRef getStringField(const Record &record, StringRef field) {
  const llvm::RecordVal *value = record.getValue(field);
  auto *text = value ? dyn_cast<llvm::StringInit>(value->getValue()) : nullptr;
  return text ? text->getValue() : "";
}

std::string collapseWhitespace(StringRef text) {
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(text, words);
  return llvm::join(words, " ");
}

/// Returns `text` without the indentation of its first line, as mlir-tblgen
/// does.
std::string stripIndentation(StringRef text) {
  std::string result;
  std::optional<size_t> indent;
  for (StringRef line : llvm::split(text.rtrim(), '\n')) {
    size_t lineIndent = line.find_first_not_of(" \t");
    if (lineIndent == StringRef::npos && result.empty())
      continue;
    // Text on the line of the `[{` does not determine the indentation of the
    // following lines.
    if (!indent && lineIndent != StringRef::npos &&
        line.begin() != text.begin())
      indent = lineIndent;
    result += line.substr(std::min(lineIndent, indent.value_or(lineIndent)))
                  .rtrim()
                  .str();
    result += '\n';
  }
  return StringRef(result).rtrim().str();
}

DocumentationEntry extractDocumentation(const Record &record) {
  return {collapseWhitespace(getStringField(record, "summary")),
          stripIndentation(getStringField(record, "description"))};
}

/// Returns true if `attribute` is printed as `<...>` when its dialect prefix is
/// elided.
bool hasAngleBracketSyntax(const Record *attribute) {
  while (attribute->getValue("baseAttr") &&
         !attribute->isValueUnset("baseAttr"))
    attribute = attribute->getValueAsDef("baseAttr");
  return getStringField(*attribute, "assemblyFormat")
      .ltrim()
      .starts_with("`<`");
}

/// Returns the space-separated case keywords of the enum in `attribute`.
std::string getEnumCases(const Record *attribute) {
  while (attribute && !attribute->getValue("enumerants")) {
    const Record *inner = nullptr;
    for (StringRef field : {"enum", "baseAttr", "elementAttr", "baseProperty"})
      if (const llvm::RecordVal *value = attribute->getValue(field))
        if (auto *def = dyn_cast<llvm::DefInit>(value->getValue());
            def && !inner)
          inner = def->getDef();
    attribute = inner;
  }
  llvm::SmallVector<StringRef> words;
  if (attribute)
    for (const Record *enumCase : attribute->getValueAsListOfDefs("enumerants"))
      words.push_back(getStringField(*enumCase, "str"));
  return llvm::join(words, " ");
}

/// Adds the members of the dag `field` of `op` to `entry`, and their templates
/// to `variableTemplates`.
void addMembers(const Record &op, StringRef field, DocumentationEntry &entry,
                llvm::StringMap<std::string> &variableTemplates) {
  const llvm::DagInit *dag = op.getValueAsDag(field);
  for (unsigned i = 0; i < dag->getNumArgs(); ++i) {
    auto *definition = dyn_cast<llvm::DefInit>(dag->getArg(i));
    if (!definition)
      continue;
    const Record *constraint = definition->getDef();
    std::string memberSummary;
    if (constraint->isSubClassOf("OpVariable")) {
      memberSummary =
          collapseWhitespace(getStringField(*constraint, "summary"));
      constraint = constraint->getValueAsDef("constraint");
    }
    std::string name = dag->getArgNameStr(i).str();
    std::string summary =
        collapseWhitespace(getStringField(*constraint, "summary"));
    StringRef kind = field.drop_back();
    std::string variableTemplate = "${" + name + "}";
    if (constraint->isSubClassOf("TypeConstraint")) {
      kind = field == "results" ? "result" : "operand";
      variableTemplate =
          "${%" + name + (constraint->isSubClassOf("Variadic") ? "...}" : "}");
      if (constraint->isSubClassOf("Optional"))
        summary = "optional " + summary;
    } else if (field == "arguments") {
      kind = "attribute";
      if (summary.find("symbol reference") != summary.npos ||
          name == "sym_name")
        variableTemplate = "${@" + name + "}";
      if (hasAngleBracketSyntax(constraint))
        variableTemplate = "<" + variableTemplate + ">";
      if (summary.starts_with("unit "))
        variableTemplate = "";
      else if (!getStringField(*constraint, "defaultValue").empty() ||
               constraint->isSubClassOf("OptionalAttr"))
        variableTemplate = "?" + variableTemplate;
    } else {
      variableTemplate = field == "regions" ? "{$0}" : "${^" + name + "}";
    }
    variableTemplates[name] = variableTemplate;
    // Record the templates of the format's `operands` and `results` directives.
    if (kind == "operand" || kind == "result") {
      std::string &all = variableTemplates[kind.str() + "s"];
      all = all.empty() ? variableTemplate : "${%" + kind.str() + "s...}";
    }
    entry.members +=
        llvm::join_items("\t", kind, name,
                         memberSummary.empty() ? summary
                                               : summary + "; " + memberSummary,
                         getEnumCases(constraint)) +
        "\n";
  }
}

void collectEntries(const llvm::RecordKeeper &records,
                    DocumentationMap &entries) {
  for (const Record *op : records.getAllDerivedDefinitionsIfDefined("Op")) {
    const Record &dialect = *op->getValueAsDef("opDialect");
    std::string dialectName = getStringField(dialect, "name").str();
    std::string name = dialectName + "." + getStringField(*op, "opName").str();
    // MLIR installs vcix, but registers it only for its own tests.
    if (entries.contains(name) || dialectName == "vcix")
      continue;
    entries.try_emplace(dialectName, extractDocumentation(dialect));
    DocumentationEntry &entry = entries[name] = extractDocumentation(*op);
    llvm::StringMap<std::string> variableTemplates;
    for (StringRef field : {"arguments", "results", "regions", "successors"})
      addMembers(*op, field, entry, variableTemplates);
    if (StringRef format = getStringField(*op, "assemblyFormat");
        !format.empty())
      entry.syntaxTemplate = convertFormatToTemplate(format, variableTemplates);
  }
  for (auto [kind, sigil] : {std::pair("TypeDef", "!"), {"AttrDef", "#"}})
    for (const Record *def : records.getAllDerivedDefinitionsIfDefined(kind)) {
      StringRef dialect =
          getStringField(*def->getValueAsDef("dialect"), "name");
      StringRef name = getStringField(*def, "mnemonic");
      if (dialect == "builtin") {
        name = getStringField(*def, "cppClassName");
        name.consume_back("Type") || name.consume_back("Attr");
      }
      DocumentationEntry entry = extractDocumentation(*def);
      if (std::string cases = getEnumCases(def); !cases.empty())
        entry.members = llvm::join_items("\t", "parameter", "value", "", cases);
      if (!name.empty())
        entries.try_emplace((sigil + dialect + "." + name).str(), entry);
    }
}

/// Returns the dialect .td files that no other file includes. Together they
/// define all records.
std::set<std::string> findRootFiles(const fs::path &includeDirectory) {
  std::set<std::string> roots, included;
  for (const fs::path &file :
       fs::recursive_directory_iterator(includeDirectory / "mlir")) {
    std::string name = file.lexically_relative(includeDirectory);
    if (file.extension() != ".td" || !(name.starts_with("mlir/Dialect/") ||
                                       name.starts_with("mlir/IR/Builtin")))
      continue;
    auto buffer = llvm::MemoryBuffer::getFile(file.native());
    StringRef text = buffer ? (*buffer)->getBuffer() : "";
    // Pass, documentation and bytecode files define no syntax.
    if (file.stem().native().ends_with("Doc") || text.contains("PassBase.td") ||
        text.contains("BytecodeBase.td"))
      continue;
    roots.insert(file);
    for (StringRef line : llvm::split(text, '\n'))
      if (line.consume_front("include \""))
        included.insert(includeDirectory / line.split('"').first.str());
  }
  for (const std::string &file : included)
    roots.erase(file);
  return roots;
}

void writeEntryTable(const DocumentationMap &entries, llvm::raw_ostream &out) {
  std::string starts;
  size_t size = 0;
  out << "constexpr char entryText[] =\n";
  for (const auto &[name, entry] : entries) {
    std::string text =
        llvm::join_items('\0', name, entry.summary, entry.description,
                         entry.syntaxTemplate, entry.members, "");
    starts += std::to_string(size) + ",";
    size += text.size();
    out << '"';
    // `??` would begin a trigraph.
    for (StringRef segment : llvm::split(text, '?'))
      (out << (segment.begin() == text.data() ? "" : "\\?"))
          .write_escaped(segment);
    out << "\"\n";
  }
  out << ";\nconstexpr uint32_t entryStarts[] = {" << starts << "};\n";
}

} // namespace
} // namespace mlird::ods

int main(int argc, char **argv) {
  using namespace mlird::ods;
  if (argc < 3)
    return 2;
  std::set<std::string> roots = findRootFiles(argv[2]);
  roots.insert(argv + 3, argv + argc);
  DocumentationMap entries;
  for (const std::string &root : roots) {
    llvm::SourceMgr sources;
    sources.setIncludeDirs({argv[2], fs::path(root).parent_path()});
    std::string found;
    llvm::RecordKeeper records;
    if (!sources.AddIncludeFile(root, {}, found) ||
        llvm::TableGenParseFile(sources, records)) {
      llvm::errs() << "warning: skipping the documentation of unreadable or "
                      "invalid TableGen file "
                   << root << "\n";
      continue;
    }
    collectEntries(records, entries);
  }
  std::error_code error;
  llvm::raw_fd_ostream out(argv[1], error);
  if (!error)
    writeEntryTable(entries, out);
  return error ? 1 : 0;
}
