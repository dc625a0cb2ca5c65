// ActionSession.h - A state machine that issues the worker requests for one
// action.
//
// A function is first sent without its dependencies. Callees and callers are
// added only if an analysis requests them and they have no errors, so the cost
// is proportional to the function's size, and errors in other functions have no
// effect.
//
// Until `isDone`, the caller sends `createRequest()` to a worker and passes the
// response to `handleResult`.

#pragma once

#include "lsp/ipc/Actions.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/FunctionSlice.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <deque>
#include <expected>
#include <optional>
#include <string>
#include <vector>

namespace mlird::features {

struct ActionRequest {
  std::string action;
  std::optional<uint64_t> factor;
};

/// The edits and failures of an action, in document offsets.
struct ActionResult {
  /// In text order.
  std::vector<TextEdit> edits;
  std::vector<ipc::LegalityFailure> failures;
};

/// The request sequence of one action. The document must not change during the
/// session.
class ActionSession {
public:
  static ActionSession createForSelection(const syntax::Document &document,
                                          ActionRequest request,
                                          ipc::OpSelection selection);
  /// Creates a session that applies the action wherever it is legal in
  /// `document`.
  static ActionSession createForDocument(const syntax::Document &document,
                                         ActionRequest request);
  /// Creates a session that applies the action wherever it is legal in the
  /// functions that contain the sorted `offsets`.
  static ActionSession createForFunctions(const syntax::Document &document,
                                          ActionRequest request,
                                          llvm::ArrayRef<Offset> offsets);

  bool isDone() const { return targets.empty(); }
  ipc::ApplyActionRequest createRequest();
  void handleResult(ipc::ApplyActionRequest::Result result);
  /// Handles a request that failed with `error` and has no result.
  void handleFailure(const std::string &error);

  /// Returns the result once `isDone`, or an error if the action or factor of
  /// the request is invalid for any text.
  llvm::Expected<ActionResult> takeResult();

private:
  struct Target {
    const syntax::Chunk *chunk;
    /// Null if the target is the entire chunk.
    const syntax::Op *function;
  };

  ActionSession(const syntax::Document &document, ActionRequest request)
      : document(document), request(std::move(request)) {}
  Target getTargetAt(Offset offset) const;
  void addFunctionSlice(ipc::ApplyActionRequest &workerRequest);
  bool addRequestedFunctions(const ipc::ApplyActionRequest::Result &result);
  bool addDependency(const syntax::Op *function);
  void finishTarget();

  const syntax::Document &document;
  ActionRequest request;
  std::expected<ActionResult, std::string> actionResult;
  std::optional<ipc::OpSelection> selection;
  std::deque<Target> targets;
  llvm::DenseSet<const syntax::Op *> invalidFunctions;
  /// The error for the function that contains `selection`, before the retry
  /// with its chunk.
  std::optional<std::string> firstError;

  // The remaining fields describe the first target.
  syntax::FunctionSlice slice;
  /// The other functions that are sent with their bodies.
  llvm::SetVector<const syntax::Op *> dependencies;
  /// The dependencies not yet known to be valid. While
  /// `isVerifyingDependencies`, each is sent separately.
  std::vector<const syntax::Op *> unverifiedDependencies;
  bool isVerifyingDependencies = false;
  /// Maps each function whose callers were requested to the functions that use
  /// it. Null represents a use outside any function.
  llvm::DenseMap<const syntax::Op *, std::vector<const syntax::Op *>> callers;
};

} // namespace mlird::features
