// WorkerResult.h - The result of a request to a worker, or its error.

#pragma once

#include "lsp/ipc/Actions.h"
#include "lsp/ipc/ExternalToolRequests.h"
#include "lsp/ipc/Preview.h"
#include "lsp/ipc/SemanticQueries.h"
#include "lsp/ipc/Serialization.h"

#include <cstdint>
#include <exception>
#include <expected>
#include <functional>
#include <string>

namespace mlird::ipc {

struct WorkerError {
  enum class Kind {
    /// The document is about to change or close.
    ContentModified,
    /// The request's handler returned an error; the worker is intact.
    Failed,
    /// MLIR crashed, or exceeded the memory limit.
    Crashed,
    /// MLIR exceeded the time limit.
    Timeout,
    /// The worker was killed or stopped externally, or cannot be started.
    Unavailable
  };
  Kind kind = Kind::Crashed;
  /// A clause for the user, such as "MLIR crashed (Segmentation fault)".
  std::string message;

  bool isTimeout() const { return kind == Kind::Timeout; }
};

template <typename T>
using WorkerResult = std::expected<T, WorkerError>;

/// Called exactly once, unless the request is cancelled, and never before the
/// call that starts the request returns.
template <typename T>
using Callback = std::function<void(WorkerResult<T>)>;

/// Identifies a request for cancellation. Never 0.
using RequestId = uint64_t;

/// Returns a callback that decodes a serialized `T` and passes it to
/// `callback`.
template <typename T>
Callback<std::string> makeDecodingCallback(Callback<T> callback) {
  auto decodeResult = [](std::string &&bytes) -> WorkerResult<T> {
    try {
      return decodeMessage<T>(std::move(bytes));
    } catch (const std::exception &error) {
      return std::unexpected(
          WorkerError{WorkerError::Kind::Crashed,
                      std::string("failed to decode the worker's response: ") +
                          error.what()});
    }
  };
  return [callback = std::move(callback),
          decodeResult](WorkerResult<std::string> bytes) {
    callback(std::move(bytes).and_then(decodeResult));
  };
}

} // namespace mlird::ipc
