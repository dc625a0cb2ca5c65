// FindRepairs.cpp - Handles `RepairRequest`: applies each candidate repair to a
// copy of the slice, and returns those that remove their error and add none.

#include "compiler/analysis/Lint.h"
#include "compiler/support/Registry.h"
#include "lsp/ipc/Repairs.h"
#include "lsp/worker/handlers/ContextFactory.h"
#include "lsp/worker/handlers/RequestHandler.h"
#include "lsp/worker/incremental/IncrementalDocument.h"
#include "lsp/worker/repair/RepairBuilder.h"

#include "mlir/IR/MLIRContext.h"
#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace mlird::repair {
namespace {

using incremental::IncrementalDocument;
using ErrorMessages = std::multiset<std::string>;

ErrorMessages collectErrorMessages(IncrementalDocument &document) {
  ErrorMessages messages;
  for (const Diagnostic &diagnostic : document.getDiagnostics(/*hintLimit=*/0))
    if (diagnostic.severity == Severity::Error)
      messages.insert(diagnostic.message);
  return messages;
}

/// Returns true if `document` has only errors of `allowed` once `fix` is
/// applied. Restores the text of `document`.
bool checkRepair(IncrementalDocument &document, const Fix &fix,
                 const ErrorMessages &allowed) {
  std::vector<TextEdit> inverseEdits;
  for (const TextEdit &edit : llvm::reverse(fix.edits)) {
    inverseEdits.push_back(
        {{edit.span.begin, Offset(edit.span.begin + edit.text.size())},
         document.getSyntax().getText().copyText(edit.span)});
    document.applyEdit(edit.span, edit.text);
  }
  auto hasOnlyAllowedErrors = [&] {
    return std::ranges::includes(allowed, collectErrorMessages(document));
  };
  // The incremental check rejects most candidates, and is faster.
  bool isValid =
      hasOnlyAllowedErrors() &&
      document.continueFullVerification(incremental::Deadline::max()) &&
      hasOnlyAllowedErrors();
  for (const TextEdit &edit : llvm::reverse(inverseEdits))
    document.applyEdit(edit.span, edit.text);
  return isValid;
}

/// Returns options that disable the lints, and reuse the context of the
/// previous request for the same `project`.
incremental::DocumentOptions createRepairOptions(const ipc::Project &project) {
  static std::pair<ipc::Project, std::shared_ptr<incremental::SharedContext>>
      cache;
  if (!cache.second || cache.first != project)
    cache = {project, std::make_shared<incremental::SharedContext>()};
  incremental::DocumentOptions options;
  options.createContext = [project] { return worker::createContext(project); };
  options.sharedContext = cache.second;
  for (const Lint *lint : Registry<Lint>::getAll())
    options.disabledCodes.push_back(lint->getCode().str());
  return options;
}

std::vector<Fix> proposeRepairs(IncrementalDocument &document,
                                const ipc::RepairRequest &request,
                                Offset errorOffset) {
  const syntax::Op *op = document.getSyntax().findOpAt(errorOffset);
  if (!op || op->getKind() != syntax::Op::Kind::Operation ||
      op->getName().empty())
    return {};
  RepairBuilder builder(document, request.text, *op, errorOffset);
  proposeOpRepairs(builder);
  proposeTypeRepairs(builder);
  proposeCallRepairs(builder);
  proposeTerminatorRepairs(builder);
  std::erase_if(builder.candidates, [&](const Fix &fix) {
    return fix.edits.front().span.begin < request.editableSpan.begin ||
           fix.edits.back().span.end > request.editableSpan.end;
  });
  return std::move(builder.candidates);
}

} // namespace

static ipc::RepairRequest::Result
findRepairs(const ipc::RepairRequest &request,
            worker::RequestContext &requestContext) {
  IncrementalDocument document(request.text,
                               createRepairOptions(requestContext.project));
  ErrorMessages original = collectErrorMessages(document);
  ipc::RepairRequest::Result repairs;
  for (const Diagnostic &error : request.errors)
    repairs.push_back(original.contains(error.message)
                          ? proposeRepairs(document, request, error.span.begin)
                          : std::vector<Fix>());
  for (auto [error, fixes] : llvm::zip(request.errors, repairs)) {
    if (fixes.empty())
      continue;
    ErrorMessages allowed = original;
    allowed.erase(allowed.find(error.message));
    std::erase_if(fixes, [&](const Fix &fix) {
      return !checkRepair(document, fix, allowed);
    });
  }
  return repairs;
}
MLIRD_REGISTER_HANDLER(findRepairs);

} // namespace mlird::repair
