#include "lsp/supervisor/ProjectLoader.h"

#include "compiler/config/Settings.h"
#include "lsp/syntax/Span.h"

#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <system_error>

using namespace llvm;

namespace mlird::supervisor {

static constexpr uint64_t maxSettingsBytes = 1 << 20;

static Span getEnclosingLineSpan(StringRef text, size_t offset) {
  offset = std::min(offset, text.rtrim().size());
  size_t begin = text.take_front(offset).find_last_of("\r\n") + 1;
  StringRef line = text.slice(begin, text.find_first_of("\r\n", begin)).trim();
  Offset start = line.data() - text.data();
  return {start, Offset(start + line.size())};
}

static ErrorOr<std::string> readSettingsFile(const std::string &path) {
  uint64_t size = 0;
  if (!sys::fs::file_size(path, size) && size > maxSettingsBytes)
    return std::make_error_code(std::errc::file_too_large);
  auto buffer = MemoryBuffer::getFile(path, /*IsText=*/false,
                                      /*RequiresNullTerminator=*/false,
                                      /*IsVolatile=*/true);
  if (!buffer)
    return buffer.getError();
  return (*buffer)->getBuffer().str();
}

ProjectLoadResult loadProject(StringRef path, const Trust &trust) {
  std::optional<std::string> nearest =
      findSettings(sys::path::parent_path(path));
  if (!nearest)
    return {};
  ProjectLoadResult loadResult{.path = *nearest};
  ipc::Project &project = loadResult.project;
  project.directory = sys::path::parent_path(loadResult.path);
  auto addDiagnostic = [&](size_t offset, Severity severity,
                           std::string message) {
    loadResult.diagnostics.push_back(
        {getEnclosingLineSpan(loadResult.text, offset), severity, "settings",
         std::move(message)});
  };
  ErrorOr<std::string> text = readSettingsFile(loadResult.path);
  if (!text) {
    addDiagnostic(0, Severity::Error,
                  "can't read the file: " + text.getError().message());
    return loadResult;
  }
  loadResult.text = std::move(*text);
  SettingsFile file = parseSettings(loadResult.text, project.directory);
  static_cast<Settings &>(project) = file.settings;
  for (const SettingsFile::ConfigDiagnostic &diagnostic : file.diagnostics)
    addDiagnostic(diagnostic.offset,
                  diagnostic.isError ? Severity::Error : Severity::Warning,
                  diagnostic.message);

  // Maps each reason for denying trust to the entries that it excludes.
  std::map<std::string, std::vector<std::string>> skippedByDenial;
  auto isDenied = [&](StringRef kind, const std::string &entry) {
    Error denial = trust.checkSource(loadResult.path);
    if (!denial)
      if (ErrorOr<std::string> program = sys::findProgramByName(entry);
          program && sys::fs::exists(*program))
        denial = trust.checkExecutable(*program);
    if (!denial)
      return false;
    skippedByDenial[toString(std::move(denial))].push_back(kind.str() + entry);
    return true;
  };
  erase_if(project.plugins, [&](const std::string &plugin) {
    return isDenied("the plugin ", plugin);
  });
  if (!project.opt.empty() && isDenied("the opt tool ", project.opt[0]))
    project.opt.clear();
  for (const auto &[denial, entries] : skippedByDenial)
    loadResult.untrustedMessage +=
        (loadResult.untrustedMessage.empty() ? "skipped " : "; skipped ") +
        join(entries, " and ") + " of " + loadResult.path + ", since " + denial;

  auto isMissing = [&](const std::string &entry) {
    ErrorOr<std::string> resolvedPath = sys::findProgramByName(entry);
    sys::fs::file_status status;
    if (!resolvedPath || sys::fs::status(*resolvedPath, status) ||
        !is_regular_file(status)) {
      addDiagnostic(file.pathOffsets[entry], Severity::Error,
                    "there is no file '" + entry + "'");
      return true;
    }
    project.version = hash_combine(
        project.version, status.getSize(),
        status.getLastModificationTime().time_since_epoch().count());
    return false;
  };
  erase_if(project.irdl, isMissing);
  erase_if(project.plugins, isMissing);
  if (!project.opt.empty() && isMissing(project.opt[0]))
    project.opt.clear();
  // That diagnostic triggers the opt tool, whose output then replaces it.
  if (!project.opt.empty())
    erase(project.disabled, "unknown-dialect");
  if (!project.disabled.empty() || !project.pipelines.empty())
    loadResult.namesRequest = ipc::SettingsNamesTask{
        loadResult.text, project.plugins == file.settings.plugins &&
                             project.opt == file.settings.opt};
  return loadResult;
}

} // namespace mlird::supervisor
