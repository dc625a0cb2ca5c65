#include "lsp/features/ActionSession.h"

#include "lsp/syntax/NameLookup.h"

namespace mlird::features {

using syntax::Op;
using Result = ipc::ApplyActionRequest::Result;

ActionSession
ActionSession::createForSelection(const syntax::Document &document,
                                  ActionRequest request,
                                  ipc::OpSelection selection) {
  ActionSession session(document, std::move(request));
  session.selection = selection;
  session.targets.push_back(session.getTargetAt(selection.first));
  return session;
}

ActionSession ActionSession::createForDocument(const syntax::Document &document,
                                               ActionRequest request) {
  ActionSession session(document, std::move(request));
  for (const syntax::Chunk *chunk : document.getChunks())
    session.targets.push_back({chunk, nullptr});
  return session;
}

ActionSession
ActionSession::createForFunctions(const syntax::Document &document,
                                  ActionRequest request,
                                  llvm::ArrayRef<Offset> offsets) {
  ActionSession session(document, std::move(request));
  for (Offset offset : offsets) {
    Target target = session.getTargetAt(offset);
    // A chunk target subsumes the targets of its functions.
    while (!target.function && !session.targets.empty() &&
           session.targets.back().chunk == target.chunk)
      session.targets.pop_back();
    if (session.targets.empty() ||
        session.targets.back().chunk != target.chunk ||
        (session.targets.back().function &&
         session.targets.back().function != target.function))
      session.targets.push_back(target);
  }
  return session;
}

ActionSession::Target ActionSession::getTargetAt(Offset offset) const {
  const Op *function = syntax::findFunctionAt(document, offset);
  return {&document.getChunkAt(offset),
          function && function->getSpan().contains(offset) ? function
                                                           : nullptr};
}

ipc::ApplyActionRequest ActionSession::createRequest() {
  if (isVerifyingDependencies)
    return {syntax::createSliceWithoutCalleeBodies(
                document, unverifiedDependencies.back())
                .text};
  ipc::ApplyActionRequest workerRequest{.action = request.action,
                                        .factor = request.factor};
  if (targets.front().function) {
    addFunctionSlice(workerRequest);
  } else {
    slice = syntax::createSlice(document, targets.front().chunk->getSpan());
    workerRequest.editableSpan = {0, Offset(slice.text.size())};
  }
  workerRequest.text = std::move(slice.text);
  if (selection)
    workerRequest.selection = {
        slice.mapFromSource(selection->first).value_or(0),
        selection->last ? slice.mapFromSource(*selection->last) : std::nullopt};
  return workerRequest;
}

void ActionSession::addFunctionSlice(ipc::ApplyActionRequest &workerRequest) {
  const Op *function = targets.front().function;
  std::vector<const Op *> completeFunctions = {function};
  llvm::append_range(completeFunctions, dependencies);
  slice = syntax::createSliceWithoutCalleeBodies(document, completeFunctions);
  auto getSliceOffset = [&](const Op *op) {
    return slice.mapFromSource(op->getSpan().begin).value_or(0);
  };
  workerRequest.editableSpan = {
      getSliceOffset(function),
      getSliceOffset(function) +
          syntax::getSpanWithTrailingComment(document.getText(), *function)
              .size()};
  workerRequest.functionsWithAllCallers.emplace();
  for (const auto &[callee, users] : callers)
    if (llvm::all_of(users, [&](const Op *user) {
          return user == function || dependencies.contains(user);
        }))
      workerRequest.functionsWithAllCallers->push_back(getSliceOffset(callee));
  if (request.action != "extract-function")
    return;
  std::string stem = syntax::getFunctionName(document, *function);
  for (const Op *sibling : function->getParent().getOps())
    if (std::string name = syntax::getFunctionName(document, *sibling);
        name.starts_with(stem))
      workerRequest.reservedSymbols.push_back(std::move(name));
}

void ActionSession::handleResult(Result result) {
  if (result.status == Result::Status::InvalidRequest) {
    actionResult = std::unexpected(std::move(result.error));
    return targets.clear();
  }
  if (result.status == Result::Status::Failed)
    return handleFailure(result.error);
  if (isVerifyingDependencies) {
    unverifiedDependencies.pop_back();
    isVerifyingDependencies = !unverifiedDependencies.empty();
    return;
  }
  unverifiedDependencies.clear();
  if (addRequestedFunctions(result))
    return;
  for (TextEdit &edit : result.edits)
    actionResult->edits.push_back(
        {slice.mapToSource(edit.span), std::move(edit.text)});
  for (ipc::LegalityFailure &failure : result.failures)
    actionResult->failures.push_back(
        {slice.mapToSource(failure.offset), std::move(failure.reason)});
  finishTarget();
}

void ActionSession::handleFailure(const std::string &error) {
  if (isVerifyingDependencies) {
    invalidFunctions.insert(unverifiedDependencies.back());
    dependencies.remove(unverifiedDependencies.back());
    return handleResult({});
  }
  // A dependency may have caused the failure.
  if (!unverifiedDependencies.empty()) {
    isVerifyingDependencies = true;
    return;
  }
  Target target = targets.front();
  finishTarget();
  // A slice omits the values that are defined outside any function.
  if (selection && target.function) {
    firstError = error;
    return targets.push_front({target.chunk, nullptr});
  }
  // The chunk's valid functions can still be transformed individually.
  std::vector<Target> functions;
  if (!target.function && !selection)
    syntax::walk(target.chunk->getBody(), [&](const Op &op) {
      bool isFunction =
          syntax::findFunctionAt(document, op.getSpan().begin) == &op;
      if (isFunction && !op.getRegions().empty())
        functions.push_back({target.chunk, &op});
      return !isFunction;
    });
  targets.insert(targets.begin(), functions.begin(), functions.end());
  if (selection)
    actionResult->failures.push_back(
        {selection->first, firstError.value_or(error)});
  else if (target.function)
    actionResult->failures.push_back({target.function->getSpan().begin, error});
  else if (functions.empty())
    actionResult->failures.push_back({target.chunk->getSpan().begin, error});
}

llvm::Expected<ActionResult> ActionSession::takeResult() {
  if (!actionResult)
    return llvm::createStringError(actionResult.error());
  return std::move(*actionResult);
}

bool ActionSession::addDependency(const Op *function) {
  bool isNew = function && function != targets.front().function &&
               !invalidFunctions.contains(function) &&
               dependencies.insert(function);
  if (isNew)
    unverifiedDependencies.push_back(function);
  return isNew;
}

bool ActionSession::addRequestedFunctions(const Result &result) {
  auto findFunctionAtSliceOffset = [&](Offset offset) {
    return getTargetAt(slice.mapToSource(offset)).function;
  };
  bool isNew = false;
  for (Offset offset : result.requestedBodies)
    isNew |= addDependency(findFunctionAtSliceOffset(offset));
  for (Offset offset : result.requestedCallers) {
    const Op *callee = findFunctionAtSliceOffset(offset);
    if (!callee || !callers.try_emplace(callee).second)
      continue;
    isNew = true;
    for (const syntax::Occurrence &use :
         syntax::findUses({*syntax::findDefinedSymbol(*callee), callee}))
      addDependency(callers[callee].emplace_back(
          getTargetAt(use.op->getSpan().begin).function));
  }
  return isNew;
}

void ActionSession::finishTarget() {
  targets.pop_front();
  dependencies.clear();
  callers.clear();
}

} // namespace mlird::features
