// Bytecode.cpp - Handles the requests with which the MLIR extension edits
// bytecode.

#include "lsp/ipc/Bytecode.h"

#include "compiler/support/Registry.h"
#include "lsp/encoding/Uri.h"
#include "lsp/ipc/WorkerResult.h"
#include "lsp/protocol/ErrorCode.h"
#include "lsp/protocol/OpenDocument.h"
#include "lsp/protocol/Params.h"
#include "lsp/protocol/Request.h"
#include "lsp/protocol/Server.h"
#include "lsp/supervisor/ProjectLoader.h"
#include "lsp/supervisor/ResourceLimits.h"
#include "lsp/syntax/TextBuffer.h"

#include "llvm/Support/Base64.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cstdint>
#include <map>
#include <memory>
#include <string>

namespace mlird::protocol {
namespace {

using ipc::ConvertRequest;

struct ToBytecodeParams : UriParams {
  const std::string *getDocumentUri() const { return &uri; }
};

/// The format version of each bytecode file when it was last read, by path. It
/// outlives the file, which may be deleted while it is open.
using BytecodeVersions = std::map<std::string, int64_t>;

/// Records in `versions` the format version of `path`, if that is bytecode.
void recordVersion(BytecodeVersions &versions, const std::string &path) {
  // The version is a varint after the magic number: one byte up to 127.
  constexpr size_t versionOffset = 4;
  if (!llvm::sys::fs::is_regular_file(path))
    return;
  auto header = llvm::MemoryBuffer::getFileSlice(path, versionOffset + 1, 0);
  if (header && ipc::isBytecode((*header)->getBuffer()))
    if (uint8_t byte = (*header)->getBuffer()[versionOffset]; byte & 1)
      versions[path] = byte >> 1;
}

/// Responds to `request` with the output in `result`, as base64 if it is
/// bytecode.
void sendConversionResult(const Request &request,
                          ipc::WorkerResult<ConvertRequest::Result> result) {
  if (!result)
    return request.sendError(ErrorCode::RequestFailed,
                             "failed to convert the file: " +
                                 result.error().message);
  const std::string &output = *result;
  request.sendResponse(
      {{"output",
        ipc::isBytecode(output) ? llvm::encodeBase64(output) : output}});
}

void convertToBytecode(BytecodeVersions &versions, const Request &request) {
  const OpenDocument &document = request.getDocument();
  if (document.syntax.getChunks().size() > 1)
    return request.sendError(
        ErrorCode::RequestFailed,
        "a file with '// -----' separators cannot be converted to bytecode");
  const syntax::TextBuffer &text = document.getText();
  ConvertRequest task{text.copyText({text.getBomSize(), text.size()})};
  recordVersion(versions, document.path);
  if (auto found = versions.find(document.path); found != versions.end())
    task.version = found->second;
  request.runTask(task, sendConversionResult);
}

void convertFromBytecode(BytecodeVersions &versions, const Request &request,
                         const UriParams &params) {
  std::string path = convertUriToPath(params.uri);
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  std::string errorMessage;
  if (!file)
    errorMessage = file.getError().message();
  else if ((*file)->getBufferSize() > supervisor::maxTextBytes)
    errorMessage = supervisor::tooLargeMessage;
  else if (!ipc::isBytecode((*file)->getBuffer()))
    errorMessage = "the file is not MLIR bytecode";
  if (!errorMessage.empty())
    return request.sendError(ErrorCode::RequestFailed,
                             "can't read '" + path + "': " + errorMessage);
  recordVersion(versions, path);
  Server &server = request.getServer();
  server.taskQueue.enqueueTask(
      supervisor::loadProject(path, server.trust).project,
      ConvertRequest{(*file)->getBuffer().str()}, [request](auto callback) {
        sendConversionResult(request, std::move(callback));
      });
}

struct BytecodeFeature final : Feature {
  void registerHandlers(Server &server) const override {
    auto versions = std::make_shared<BytecodeVersions>();
    server.registerRequest<ToBytecodeParams>(
        "mlir/convertToBytecode",
        [versions](const Request &request, const ToBytecodeParams &) {
          convertToBytecode(*versions, request);
        });
    server.registerRequest<UriParams>(
        "mlir/convertFromBytecode",
        [versions](const Request &request, const UriParams &params) {
          convertFromBytecode(*versions, request, params);
        });
  }
};
MLIRD_REGISTER(Feature, BytecodeFeature);

} // namespace
} // namespace mlird::protocol
