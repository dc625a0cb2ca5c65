#include "compiler/config/MLIRCompat.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

#include <utility>

namespace mlird::compat {

using llvm::StringRef;

bool isUndefinedAliasError(StringRef message) {
  return message.starts_with("undefined symbol alias id");
}

bool isUnknownOpError(StringRef message) {
  return message.starts_with("unregistered operation") ||
         message.contains("not found for custom op") ||
         (message.starts_with("custom op") && message.contains("is unknown"));
}

bool isExpectedTokenError(StringRef message) {
  return message.contains("expected '") || isExpectedOperandError(message);
}

std::optional<StringRef> matchExpectedToken(StringRef message) {
  StringRef token = message.split("expected '").second.split('\'').first;
  return token.empty() ? std::nullopt : std::optional(token);
}

bool isExpectedOperandError(StringRef message) {
  return message.contains("expected SSA operand");
}

bool isExpectedTypeError(StringRef message) {
  return message.contains("expected non-function type");
}

bool mayBeArgumentListError(StringRef message) {
  return message.contains("SSA") || message.contains("expected ':'") ||
         message.contains("expected '='");
}

bool isStructConflictError(StringRef message) {
  return message.starts_with("identified type already used") ||
         message.starts_with("redeclaring defined struct");
}

bool isDialectListNote(StringRef note) {
  return note.contains("for more info on dialect registration");
}

std::optional<StringRef> matchUnknownOpDialect(StringRef message) {
  if (!message.consume_front("Dialect `"))
    return std::nullopt;
  return message.split('\'').first;
}

std::optional<StringRef> matchUnknownResourceDialect(StringRef message) {
  if (!message.consume_front("dialect '") ||
      !message.consume_back("' is unknown"))
    return std::nullopt;
  return message;
}

std::string restoreResourceKey(StringRef message, StringRef source) {
  static const llvm::Regex suffixedKey("for key '(([^']*)_[0-9]+)'");
  llvm::SmallVector<StringRef> groups;
  if (!suffixedKey.match(message, &groups) || source.contains(groups[1]))
    return message.str();
  return suffixedKey.sub("for key '\\2'", message);
}

bool isVerifierError(StringRef message) {
  return message.starts_with("'") || message.starts_with("block with no");
}

bool isOpError(StringRef message, StringRef opName) {
  return message.consume_front("'") && message.consume_front(opName) &&
         message.starts_with("' op");
}

bool isRedefinitionError(StringRef message) {
  return message.starts_with("redefinition");
}

bool isUndefinedSymbolError(StringRef message) {
  return message.contains("does not reference");
}

std::optional<PrintedDiagnostic> parsePrintedDiagnostic(StringRef line,
                                                        StringRef inputName) {
  using Kind = PrintedDiagnostic::Kind;
  constexpr std::pair<llvm::StringLiteral, Kind> labels[] = {
      {": error: ", Kind::Error},
      {": warning: ", Kind::Warning},
      {": remark: ", Kind::Remark},
      {": note: ", Kind::Note}};
  const auto *label = llvm::min_element(labels, [&](auto &left, auto &right) {
    return line.find(left.first) < line.find(right.first);
  });
  auto [location, message] = line.split(label->first);
  // A source excerpt may contain a label, but does not start with a location.
  if (message.empty() || location.empty() || !llvm::isDigit(location.back()) ||
      (!location.starts_with(inputName) && location.contains(' ')) ||
      message.starts_with("see current operation"))
    return std::nullopt;
  return PrintedDiagnostic{location, label->second, message.rtrim()};
}

bool isToolReportLine(StringRef line) {
  static const llvm::Regex report(
      "^(===---|[^ ]+ (error|warning|remark): |Stack dump:|PLEASE submit)");
  return !line.starts_with(" ") && report.match(line);
}

bool isStarredDumpBanner(StringRef comment) {
  return comment.starts_with("// *** IR Dump ");
}

StringRef getDumpTitle(StringRef banner) {
  StringRef title = banner.split(" IR Dump ").second;
  if (!title.consume_front("After "))
    title.consume_front("Before ");
  return title.split("//-----").first.split("***").first.trim();
}

bool isDumpBeforePass(StringRef banner) {
  return banner.contains("IR Dump Before");
}

StringRef dropProgramName(StringRef error) {
  size_t start = error.find("for the -");
  return start == StringRef::npos ? error : error.substr(start);
}

std::vector<PassRegistryEntryInfo> parsePassHelp(StringRef help) {
  std::vector<PassRegistryEntryInfo> entries;
  bool isPipeline = false;
  for (StringRef line : llvm::split(help, '\n')) {
    if (line.trim() == "Pass Pipelines:") {
      isPipeline = true;
    } else if (line.consume_front("      --")) {
      auto [name, description] = line.split(' ');
      entries.push_back(
          {name.str(), isPipeline, description.ltrim(" -").str(), {}});
    } else if (line.consume_front("        -") && !entries.empty()) {
      line.consume_front("-");
      entries.back().options.push_back(
          line.substr(0, line.find_first_of("=[ ")).str());
    }
  }
  return entries;
}

} // namespace mlird::compat
