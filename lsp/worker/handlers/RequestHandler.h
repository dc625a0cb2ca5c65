// RequestHandler.h - Registers the function that handles a request (see
// lsp/ipc/Serialization.h).
//
//   static ipc::HoverQuery::Result
//   computeHover(const ipc::HoverQuery &query,
//                incremental::IncrementalDocument &document) {...}
//   MLIRD_REGISTER_HANDLER(computeHover);
//
//   static ipc::Preview computePreview(const ipc::PreviewRequest &request,
//                                      RequestContext &requestContext) {...}
//   MLIRD_REGISTER_HANDLER(computePreview);

#pragma once

#include "compiler/support/Registry.h"
#include "lsp/ipc/Actions.h"
#include "lsp/ipc/Bytecode.h"
#include "lsp/ipc/ExternalToolRequests.h"
#include "lsp/ipc/ListTargets.h"
#include "lsp/ipc/Occurrences.h"
#include "lsp/ipc/Preview.h"
#include "lsp/ipc/Project.h"
#include "lsp/ipc/SemanticQueries.h"
#include "lsp/ipc/Serialization.h"
#include "lsp/ipc/SettingsNames.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/worker/incremental/IncrementalDocument.h"

#include "llvm/Support/Error.h"

#include <functional>
#include <string>
#include <type_traits>
#include <vector>

namespace mlird::incremental {
class IncrementalDocument;
} // namespace mlird::incremental

namespace mlird::lit {
class LitTest;
} // namespace mlird::lit

namespace mlird::worker {

/// The worker state that a request handler can access.
struct RequestContext {
  const ipc::Project &project;
  std::function<void(const std::string &)> sendPartial;
  /// The lit test of the queried document; null for a stateless request.
  lit::LitTest *litTest = nullptr;

  /// Sends `partial`, the request's `Partial` result, to the server. It is
  /// delivered even if the handler then crashes, and it restarts the request's
  /// timeout.
  template <typename Partial>
  void reportPartial(const Partial &partial) const {
    sendPartial(ipc::encodeMessage(partial));
  }
};

class RequestHandler {
public:
  virtual ~RequestHandler() = default;
  virtual llvm::StringRef getName() const = 0;
  /// Handles the serialized `request`, and returns the serialized result.
  /// `document` is null for a stateless request.
  virtual llvm::Expected<std::string>
  handleRequest(std::string request, incremental::IncrementalDocument *document,
                RequestContext &requestContext) const = 0;
};

template <auto Function>
class FunctionRequestHandler;

template <typename RequestT, typename Result, typename ContextT,
          Result (*Function)(const RequestT &, ContextT &)>
class FunctionRequestHandler<Function> final : public RequestHandler {
  static constexpr bool isFallible =
      std::is_same_v<Result, llvm::Expected<typename RequestT::Result>>;
  static_assert(isFallible ||
                std::is_same_v<Result, typename RequestT::Result>);

  static llvm::Expected<std::string> encodeResult(Result result) {
    if constexpr (isFallible) {
      if (!result)
        return result.takeError();
      return ipc::encodeMessage(*result);
    } else {
      return ipc::encodeMessage(result);
    }
  }

  llvm::StringRef getName() const override { return RequestT::name; }
  llvm::Expected<std::string>
  handleRequest(std::string bytes, incremental::IncrementalDocument *document,
                RequestContext &requestContext) const override {
    RequestT request = ipc::decodeMessage<RequestT>(std::move(bytes));
    if constexpr (std::is_same_v<std::remove_const_t<ContextT>, RequestContext>)
      return encodeResult(Function(request, requestContext));
    else
      return encodeResult(Function(request, *document));
  }
};

/// Post-processes the document worker's diagnostics before the editor or `mlird
/// check` receives them. It runs after every edit, so its cost must be
/// proportional to the size of the edit. Register one with
/// `MLIRD_REGISTER(DiagnosticFilter, MyFilter)`.
class DiagnosticFilter {
public:
  virtual ~DiagnosticFilter() = default;
  /// Adds, modifies or removes elements of `diagnostics`. Their order is
  /// irrelevant.
  virtual void
  filterDiagnostics(incremental::IncrementalDocument &document,
                    const ipc::Project &project,
                    std::vector<Diagnostic> &diagnostics) const = 0;
};

} // namespace mlird::worker

#define MLIRD_REGISTER_HANDLER(function)                                       \
  static const ::mlird::Registry<::mlird::worker::RequestHandler>::Add<        \
      ::mlird::worker::FunctionRequestHandler<function>>                       \
      registered##function
