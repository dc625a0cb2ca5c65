#include "lsp/cli/Session.h"

#include "lsp/cli/ErrorReporting.h"
#include "lsp/cli/FileIO.h"
#include "lsp/ipc/Bytecode.h"
#include "lsp/supervisor/ProjectLoader.h"

#include "llvm/Support/JSON.h"

#include <cstdint>
#include <filesystem>

namespace mlird::cli {

CheckedInput::CheckedInput(supervisor::EventLoop &loop,
                           supervisor::DocumentWorkerClient &documentWorker,
                           const Input &input)
    : loop(loop), documentWorker(documentWorker) {
  id = documentWorker.openDocument(
      input.text, input.project,
      {[this] { return getText().copyText({0, getText().size()}); },
       [this](std::vector<Diagnostic> diagnostics) {
         currentDiagnostics = std::move(diagnostics);
       }});
  currentText.emplace(input.text);
}

CheckedInput::~CheckedInput() { documentWorker.closeDocument(id); }

void CheckedInput::applyEdit(const TextEdit &edit) {
  documentWorker.editDocument(id, edit, /*isLast=*/false);
  currentText->replace(edit.span, edit.text);
  currentDiagnostics.reset();
}

const std::vector<Diagnostic> &CheckedInput::waitForDiagnostics() {
  while (!currentDiagnostics)
    loop.runOnce();
  return *currentDiagnostics;
}

CheckedInput Session::checkInput(const Input &input) {
  if (!documentWorker)
    documentWorker.emplace(loop);
  return {loop, *documentWorker, input};
}

llvm::Expected<Input> Session::readInput(llvm::StringRef path,
                                         ConfigCallback onConfig) {
  llvm::Expected<std::string> bytes = readFile(path);
  if (!bytes)
    return bytes.takeError();
  Input input{"<stdin>", "", std::move(*bytes)};
  if (path != "-") {
    input.name = path;
    input.path = std::filesystem::absolute(input.name).lexically_normal();
  }
  supervisor::ProjectLoadResult loadResult =
      supervisor::loadProject(input.path, trust);
  input.project = loadResult.project;
  if (reportedConfigPaths.insert(loadResult.path).second) {
    // Only `check` reports unknown names, since finding them requires a worker.
    if (onConfig && loadResult.namesRequest)
      if (auto diagnostics =
              runTask(loadResult.project, *loadResult.namesRequest))
        llvm::append_range(loadResult.diagnostics, *diagnostics);
    if (onConfig)
      onConfig(loadResult);
    else
      printDiagnostics(llvm::errs(), loadResult.path,
                       syntax::TextBuffer(loadResult.text),
                       loadResult.diagnostics);
    if (!loadResult.untrustedMessage.empty())
      llvm::errs() << "mlird: note: " << loadResult.untrustedMessage << '\n';
  }

  input.isBytecode = ipc::isBytecode(input.text);
  if (input.isBytecode) {
    auto text =
        runTask(input.project, ipc::ConvertRequest{std::move(input.text)});
    if (!text)
      return llvm::createStringError("can't read the bytecode in '" +
                                     input.name + "': " + text.error().message);
    input.text = std::move(*text);
  } else if (size_t invalidOffset;
             !llvm::json::isUTF8(input.text, &invalidOffset)) {
    syntax::TextBuffer text(input.text.substr(0, invalidOffset));
    return llvm::createStringError(llvm::formatv(
        "'{0}' is not UTF-8 (byte {1:X2} on line {2}); save it as UTF-8",
        input.name, uint8_t(input.text[invalidOffset]), text.getLineCount()));
  }
  return input;
}

} // namespace mlird::cli
