#include "lsp/protocol/PreviewParams.h"

#include "lsp/protocol/ConfigWatcher.h"

using namespace llvm;

namespace mlird::protocol {

using features::PreviewSource;

Expected<PreviewSource> selectPreviewSource(const Request &request,
                                            const PreviewParams &params,
                                            ipc::PreviewInput &previewInput) {
  previewInput.target = params.target;
  previewInput.pipeline = params.pipeline.value_or("");
  previewInput.spirvEnvironment = params.spirvEnvironment;
  previewInput.shapes = params.shapes;
  refreshProject(request.getServer(), request.getDocument());
  features::PreviewScope scope;
  scope.wholeChunk = params.scope == "chunk";
  scope.function = params.function;
  if (params.position)
    scope.cursor = request.getOffset(*params.position);
  else if (scope.wholeChunk)
    scope.cursor = 0;
  return PreviewSource::create(request.getDocument().syntax, scope,
                               previewInput);
}

} // namespace mlird::protocol
