// RunnableFunction.h - Selects the function and the settings of `mlird run` and
// `mlird compare`.

#pragma once

#include "lsp/features/Preview.h"
#include "lsp/ipc/Execution.h"
#include "lsp/syntax/Document.h"

#include "llvm/Support/Error.h"

#include <memory>
#include <string>
#include <vector>

namespace mlird::cli {

struct RunnableFunction {
  /// Selects the function `name` of `text`. If `name` is empty, selects `main`,
  /// or else the only public function.
  static llvm::Expected<RunnableFunction>
  create(const std::string &fileName, std::string text, llvm::StringRef name);

  /// Prints `diagnostics`, whose spans refer to `program`, to standard error.
  void printProgramDiagnostics(std::vector<Diagnostic> diagnostics) const;

  std::string fileName;
  std::unique_ptr<syntax::Document> document;
  features::PreviewSource source;
  /// The function with its dependencies.
  ipc::ProgramSource program;
};

/// Returns the settings for the values `shapes` of `--shape`, and `seed`.
llvm::Expected<ipc::CallSettings>
createCallSettings(llvm::ArrayRef<std::string> shapes, uint64_t seed);

} // namespace mlird::cli
