#include "lsp/features/Repairs.h"

#include "lsp/syntax/NameLookup.h"
#include "lsp/syntax/SyntaxTree.h"

#include "llvm/ADT/STLExtras.h"

#include <utility>

namespace mlird::features {

/// Returns the outermost op that contains `offset` and is not a module, or
/// null.
static const syntax::Op *findRepairRoot(const syntax::Document &document,
                                        Offset offset) {
  const syntax::Op *root = document.findOpAt(offset);
  while (root && root->getParentOp() && !root->isFunction() &&
         !root->getParentOp()->isModule())
    root = root->getParentOp();
  return root;
}

std::optional<RepairSession>
RepairSession::create(const syntax::Document &document,
                      llvm::ArrayRef<Diagnostic> diagnostics) {
  constexpr Offset maxFunctionSize = 1 << 20, maxCallerSize = 16 << 10;
  constexpr size_t maxErrorCount = 4;
  auto isError = [](const Diagnostic &diagnostic) {
    return diagnostic.severity == Severity::Error && diagnostic.code.empty();
  };
  const Diagnostic *first = llvm::find_if(diagnostics, isError);
  const syntax::Op *root = first == diagnostics.end()
                               ? nullptr
                               : findRepairRoot(document, first->span.begin);
  if (!root || root->getSpan().size() > maxFunctionSize)
    return std::nullopt;

  // A change of the signature is checked against the callers. If they are too
  // large for that, the signature is not editable.
  Span editable = syntax::getSpanWithTrailingComment(document.getText(), *root);
  std::vector<const syntax::Op *> functions{root};
  if (std::optional<syntax::Name> symbol = syntax::findDefinedSymbol(*root);
      symbol && !root->getRegions().empty()) {
    Offset callerSize = 0;
    for (const syntax::Occurrence &use : syntax::findUses({*symbol, root})) {
      const syntax::Op *caller = findRepairRoot(document, use.name.span.begin);
      if (!caller || llvm::is_contained(functions, caller))
        continue;
      callerSize += caller->getSpan().size();
      if (callerSize > maxCallerSize) {
        functions.resize(1);
        editable.begin = root->getRegions().front()->getSpan().begin + 1;
        break;
      }
      functions.push_back(caller);
    }
  }

  RepairSession session;
  session.slice = syntax::createSliceWithoutCalleeBodies(document, functions);
  std::optional<Offset> begin = session.slice.mapFromSource(editable.begin);
  if (!begin || session.slice.text.size() > 2 * size_t(maxFunctionSize))
    return std::nullopt;
  // The root is in one segment, so one distance maps all its offsets.
  Offset distance = *begin - editable.begin;
  shift(editable, distance);
  session.request.editableSpan = editable;
  session.request.text = session.slice.text;
  for (auto [index, diagnostic] : llvm::enumerate(diagnostics))
    if (isError(diagnostic) &&
        root->getSpan().contains(diagnostic.span.begin) &&
        session.diagnosticIndices.size() < maxErrorCount) {
      session.diagnosticIndices.push_back(index);
      shift(session.request.errors.emplace_back(diagnostic), distance);
    }
  return session;
}

void RepairSession::addFixes(ipc::RepairRequest::Result result,
                             std::vector<Diagnostic> &diagnostics) const {
  for (auto [index, fixes] : llvm::zip(diagnosticIndices, result)) {
    bool hasAlternatives = diagnostics[index].fixes.size() + fixes.size() > 1;
    for (Fix &fix : fixes) {
      for (TextEdit &edit : fix.edits)
        edit.span = slice.mapToSource(edit.span);
      fix.isGuess |= hasAlternatives;
      diagnostics[index].fixes.push_back(std::move(fix));
    }
  }
}

} // namespace mlird::features
