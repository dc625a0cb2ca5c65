#include "lsp/cli/RunnableFunction.h"

#include "compiler/config/ArgumentShape.h"
#include "lsp/cli/ErrorReporting.h"
#include "lsp/supervisor/ResourceLimits.h"
#include "lsp/syntax/FunctionSlice.h"
#include "lsp/syntax/SyntaxTree.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace mlird::cli {
namespace {

Expected<std::string> selectDefaultFunction(const syntax::Document &document) {
  std::vector<std::string> names, publicNames;
  for (const syntax::Op *function : syntax::collectFunctions(document)) {
    names.push_back(syntax::getFunctionName(document, *function));
    if (names.back() == "main")
      return names.back();
    std::string header = document.getText().copyText(
        {function->getNameSpan().end, function->getSpan().end});
    if (!StringRef(header).ltrim().starts_with("private"))
      publicNames.push_back(names.back());
  }
  if (names.size() == 1)
    return names[0];
  if (publicNames.size() == 1)
    return publicNames[0];
  if (names.empty())
    return createStringError("expected a function with a body");
  return createStringError("there is no @main; use --function to select from " +
                           join(names, ", "));
}

} // namespace

Expected<RunnableFunction> RunnableFunction::create(const std::string &fileName,
                                                    std::string text,
                                                    StringRef name) {
  auto addFileName = [&](Error error) {
    return createStringError(fileName + ": " + toString(std::move(error)));
  };
  auto document = std::make_unique<syntax::Document>(std::move(text));
  Expected<std::string> selectedName = name.empty()
                                           ? selectDefaultFunction(*document)
                                           : Expected<std::string>(name.str());
  if (!selectedName)
    return addFileName(selectedName.takeError());
  features::PreviewScope scope;
  scope.function = *selectedName;
  ipc::PreviewInput input;
  auto source = features::PreviewSource::create(*document, scope, input);
  if (!source)
    return addFileName(source.takeError());
  return RunnableFunction{fileName,
                          std::move(document),
                          std::move(*source),
                          {std::move(input.text), *input.function}};
}

void RunnableFunction::printProgramDiagnostics(
    std::vector<Diagnostic> diagnostics) const {
  ipc::Preview preview;
  preview.diagnostics = std::move(diagnostics);
  printDiagnostics(errs(), fileName, document->getText(),
                   source.finalizePreview(std::move(preview), "").diagnostics);
}

Expected<ipc::CallSettings> createCallSettings(ArrayRef<std::string> shapes,
                                               uint64_t seed) {
  ipc::CallSettings settings;
  settings.seed = seed;
  settings.megabytes =
      supervisor::ResourceLimits::getForTaskWorker(0).megabytes;
  for (const std::string &text : shapes) {
    Expected<ArgumentShape> shape = parseArgumentShape(text);
    if (!shape)
      return shape.takeError();
    settings.shapes[shape->name].assign(shape->sizes.begin(),
                                        shape->sizes.end());
  }
  return settings;
}

} // namespace mlird::cli
