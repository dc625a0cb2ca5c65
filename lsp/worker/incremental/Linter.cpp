#include "lsp/worker/incremental/Linter.h"

#include "compiler/analysis/CallResolver.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/SourceLocations.h"
#include "lsp/worker/incremental/ContextLock.h"
#include "lsp/worker/incremental/PlaceholderDialect.h"
#include "lsp/worker/incremental/SourceMap.h"

#include <string>
#include <vector>

using namespace mlir;

namespace mlird::incremental {

namespace {

class ParsedCalleeResolver final : public CallResolver {
public:
  explicit ParsedCalleeResolver(IncrementalSymbolTable &symbols)
      : symbols(symbols) {}

  Operation *lookupDefinition(Operation *from,
                              SymbolRefAttr symbol) const override {
    Operation *callee = symbols.lookupNearestSymbolFrom(from, symbol);
    return callee && !containsUnknownOp(callee) ? callee : nullptr;
  }

private:
  IncrementalSymbolTable &symbols;
};

} // namespace

UnitLinter::UnitLinter(IncrementalChunk &chunk, IncrementalSymbolTable &symbols)
    : chunk(chunk), symbols(symbols) {
  for (const Lint *lint : Registry<Lint>::getAll())
    if (!chunk.isDiagnosticDisabled(lint->getCode()))
      lints.push_back(lint);
}

void UnitLinter::lintUnit(
    ParseUnit &unit, const llvm::SmallPtrSetImpl<Operation *> &invalidOps) {
  std::vector<LintDiagnostic> diagnostics;
  SmallVector<StringRef> codes;
  ValueNamer getValueNameText = [&](Value value) {
    std::string text;
    runLocked([&] { text = getValueName(chunk, value); });
    return text;
  };
  auto markAlwaysDirty = [&] {
    runLocked([&] { chunk.getWorklist().deferUnit(unit); });
  };
  auto lintOp = [&](Operation *op) {
    if (invalidOps.contains(op))
      return WalkResult::skip();
    if (op->isRegistered())
      for (const Lint *lint : lints) {
        lint->check(op, getValueNameText, diagnostics);
        if (lint->readsCallees(op)) {
          markAlwaysDirty();
          lint->checkWithCallees(op, getValueNameText,
                                 ParsedCalleeResolver(symbols), diagnostics);
        }
        if (codes.size() < diagnostics.size())
          codes.resize(diagnostics.size(), lint->getCode());
      }
    return unit.splitState ? WalkResult::skip() : WalkResult::advance();
  };
  if (chunk
          .runGuardedOnOp(unit.op, VerificationPhase::Lints,
                          [&] { unit.op->walk<WalkOrder::PreOrder>(lintOp); })
          .crashed)
    return;
  for (auto [diagnostic, code] : llvm::zip(diagnostics, codes)) {
    if (chunk.findUnit(diagnostic.op) != &unit)
      markAlwaysDirty();
    unit.getOrCreateColdData().lintDiagnostics.push_back(
        {std::move(diagnostic), code});
  }
}

} // namespace mlird::incremental
