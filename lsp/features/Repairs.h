// Repairs.h - Prepares the request for the quick fixes that repair errors, and
// maps its result to the document.

#pragma once

#include "lsp/ipc/Repairs.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/FunctionSlice.h"

#include <optional>
#include <vector>

namespace mlird::features {

class RepairSession {
public:
  /// Returns a session for the first errors of `diagnostics` that are in the
  /// same function. Returns nullopt if there is no error, or the function is
  /// too large.
  static std::optional<RepairSession>
  create(const syntax::Document &document,
         llvm::ArrayRef<Diagnostic> diagnostics);

  const ipc::RepairRequest &getRequest() const { return request; }
  /// Appends the fixes of `result` to the `diagnostics` passed to `create`.
  void addFixes(ipc::RepairRequest::Result result,
                std::vector<Diagnostic> &diagnostics) const;

private:
  syntax::FunctionSlice slice;
  ipc::RepairRequest request;
  /// The index in `diagnostics` of each of `request.errors`.
  std::vector<size_t> diagnosticIndices;
};

} // namespace mlird::features
