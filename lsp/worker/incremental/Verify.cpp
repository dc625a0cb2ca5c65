// Verify.cpp - Verifies and lints the queued units in place.
//
// `mlir::verify` decides whether a leaf is valid, but stops at the first error
// and walks all nested ops. An invalid leaf, and the header of a split unit,
// therefore get the same checks one op at a time.

#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/worker/incremental/ContextLock.h"
#include "lsp/worker/incremental/CrashSafeContext.h"
#include "lsp/worker/incremental/DiagnosticCollector.h"
#include "lsp/worker/incremental/DiagnosticSuppression.h"
#include "lsp/worker/incremental/IncrementalChunk.h"
#include "lsp/worker/incremental/IncrementalSymbolTable.h"
#include "lsp/worker/incremental/Linter.h"
#include "lsp/worker/incremental/LocalVerifier.h"
#include "lsp/worker/incremental/ParseUnit.h"
#include "lsp/worker/incremental/PlaceholderDialect.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/Verifier.h"

#include <memory>
#include <optional>
#include <utility>
#include <vector>

using namespace mlir;

namespace mlird::incremental {
namespace {

/// Returns true if an enclosing placeholder op may hide an error in `unit`,
/// since it enforces no symbol table, isolation or dominance.
bool mayHaveErrorsHiddenByPlaceholder(const ParseUnit &unit) {
  const ParseUnit *outer = unit.getParent();
  while (outer && !isPlaceholderOp(outer->op))
    outer = outer->getParent();
  if (!outer || !unit.op)
    return false;
  return (unit.coldData && unit.coldData->symbol) ||
         llvm::any_of(unit.externalOperands,
                      [&](const ExternalOperand &externalOperand) {
                        Value value = externalOperand.operand->get();
                        Operation *definingOp = value.getDefiningOp();
                        return value.getParentBlock() != unit.body->block ||
                               (definingOp &&
                                !definingOp->isBeforeInBlock(unit.op));
                      });
}

class UnitVerifier {
public:
  explicit UnitVerifier(IncrementalChunk &chunk)
      : chunk(chunk), symbols(chunk), linter(chunk, symbols) {}

  void verifyUnit(ParseUnit &next) {
    unit = &next;
    invalidOps.clear();
    hasFailed = false;
    unit->mayHaveSuppressedError = mayHaveErrorsHiddenByPlaceholder(*unit);
    if (unit->coldData)
      unit->coldData->lintDiagnostics.clear();
    if (unit->splitState)
      checkBraces();
    if (!unit->op || isPlaceholderOp(unit->op) || unit->hasUndefinedSuccessor)
      return;
    if (unit->splitState)
      verifyRecursively(unit->op);
    else
      verifyLeaf();
    linter.lintUnit(*unit, invalidOps);
  }

private:
  void verifyLeaf() {
    bool isValid = false;
    GuardedCallResult leafResult;
    if (!chunk.isCrashIsolationEnabled() && !hasPlaceholderContext(unit->op))
      leafResult = chunk.getContext().runGuarded([&] {
        isValid = succeeded(mlir::verify(unit->op)) &&
                  !unit->op
                       ->walk([&](Operation *op) {
                         return WalkResult(verifySymbolUses(op, symbols));
                       })
                       .wasInterrupted();
      });
    if (isValid) {
      recordDiagnostics(leafResult.diagnostics);
      runStructuralCheck(unit->op, [&] {
        bool isWellFormed = succeeded(verifyOpPosition(unit->op, symbols));
        for (const ExternalOperand &externalOperand : unit->externalOperands)
          isWellFormed &=
              succeeded(verifyOperand(*externalOperand.operand, dominance));
        return success(isWellFormed);
      });
      return;
    }
    verifyRecursively(unit->op);
    if (!hasFailed && invalidOps.empty() && !containsUnknownOp(unit->op))
      recordDiagnostics(leafResult.diagnostics);
  }

  /// Returns true if the terminator `op` is followed by or nested in a
  /// placeholder op, which would make its verifier fail.
  bool hasPlaceholderContext(Operation *op) const {
    if (op->hasTrait<OpTrait::IsTerminator>()) {
      Operation *next = op->getNextNode();
      while (isPlaceholderValueOp(next))
        next = next->getNextNode();
      if (isPlaceholderOp(next) || isPlaceholderOp(op->getParentOp()))
        return true;
    }
    return false;
  }

  /// Returns true if `op` is an `llvm.func` that need not be verified again.
  /// Its verifier walks the entire body, but only to check landing pads.
  bool isHeaderStillValid(Operation *op) const {
    return op == unit->op && unit->splitState &&
           unit->splitState->isHeaderValid && hasOpName(op, "llvm.func") &&
           !chunk.getOpUsage().mayHaveLandingPads() &&
           op->getRawDictionaryAttrs().empty() && !op->hasAttr("comdat");
  }

  void verifyRecursively(Operation *op) {
    if (isPlaceholderOp(op) || isPlaceholderValueOp(op))
      return;
    SmallVector<UnitBlock *> bodies;
    if (op == unit->op)
      bodies = unit->collectBlocks();
    bool areTerminatorsKnown = llvm::none_of(bodies, [](UnitBlock *body) {
      return (!body->block->empty() && isPlaceholderOp(&body->block->back())) ||
             (!body->units.empty() &&
              body->units.back()->hasUndefinedSuccessor);
    });

    bool isValid = !hasPlaceholderContext(op) &&
                   (areTerminatorsKnown || isContainerOp(op)) &&
                   (isHeaderStillValid(op) ||
                    runOpVerifier(op, VerificationPhase::Op,
                                  [&] { return verifyOpInvariants(op); }));
    if (op == unit->op && unit->splitState)
      unit->splitState->isHeaderValid = isValid;
    if (isValid) {
      runStructuralCheck(op, [&] { return verifyOpPosition(op, symbols); });
      runOpVerifier(op, VerificationPhase::SymbolUses,
                    [&] { return verifySymbolUses(op, symbols); });
    } else {
      markInvalid(op);
    }
    for (OpOperand &operand : op->getOpOperands())
      runStructuralCheck(op, [&] { return verifyOperand(operand, dominance); });

    llvm::SmallPtrSet<Block *, 4> splitBlocks;
    for (UnitBlock *body : bodies) {
      splitBlocks.insert(body->block);
      if (body->syntheticTerminator && isValid)
        verifyRecursively(body->syntheticTerminator);
    }
    bool areBlocksValid = true;
    for (Region &region : op->getRegions())
      for (Block &block : region) {
        if (!splitBlocks.contains(&block))
          for (Operation &inner : block)
            verifyRecursively(&inner);
        if (isValid)
          areBlocksValid &= runStructuralCheck(
              op, [&] { return verifyBlock(block, areTerminatorsKnown); });
      }
    if (isValid && areBlocksValid && op->isRegistered() && !isContainerOp(op))
      runOpVerifier(op, VerificationPhase::Regions,
                    [&] { return op->getName().verifyRegionInvariants(op); });
  }

  /// Runs `runVerifier` on `op`, and records the errors that are neither
  /// cascading nor suppressed. Returns true if it succeeds.
  bool runOpVerifier(Operation *op, VerificationPhase phase,
                     function_ref<LogicalResult()> runVerifier) {
    bool isValid = false;
    GuardedCallResult result = chunk.runGuardedOnOp(
        op, phase, [&] { isValid = succeeded(runVerifier()); });
    if (isValid) {
      recordDiagnostics(result.diagnostics);
      return true;
    }
    if (phase != VerificationPhase::SymbolUses)
      markInvalid(op);
    hasFailed = true;
    // A change outside the unit may end the suppression of this failure.
    unit->mayHaveSuppressedError = true;
    if (isCascadingError(op, phase, result.crashed)) {
      runLocked([&] { chunk.getWorklist().deferUnit(*unit); });
      return false;
    }
    bool ignoresEncodings =
        phase == VerificationPhase::Op &&
        failsWithoutEncodings(chunk.getContext(), op, result.diagnostics);
    bool isSuppressed = false;
    chunk.getContext().runGuarded([&] {
      isSuppressed = shouldSuppressErrors(op, result.diagnostics, symbols,
                                          chunk.isPassDump(), ignoresEncodings);
    });
    if (isSuppressed)
      return false;
    recordDiagnostics(result.diagnostics);
    if (result.diagnostics.empty()) {
      Offset offset = getOpOffset(op);
      unit->getOrCreateColdData().semanticDiagnostics.push_back(
          result.crashed
              ? createCrashDiagnostic({offset, offset}, "verifying")
              : Diagnostic{
                    {offset, offset},
                    Severity::Error,
                    "",
                    "MLIR failed to verify this op without a diagnostic"});
    }
    return false;
  }

  bool failsOwnVerifier(Operation *op) {
    bool isValid = false;
    if (op && op != chunk.getRoot().op && !isUnknownOp(op))
      chunk.runGuardedOnOp(op, VerificationPhase::Op, [&] {
        isValid = succeeded(verifyOpInvariants(op));
      });
    else
      isValid = true;
    return !isValid;
  }

  /// Returns true if `op` uses an operand with a type that differs from the
  /// value's.
  bool hasMistypedOperand(Operation *op) const {
    return llvm::any_of(op->getOperands(), [&](Value operand) {
      Operation *placeholder = operand.getDefiningOp();
      return isPlaceholderValueOp(placeholder) &&
             placeholder->getNumOperands() != 0 &&
             !containsOpaqueType(placeholder->getOperand(0).getType()) &&
             placeholder->getOperand(0).getType() != operand.getType();
    });
  }

  /// Returns true if the failure of `op` in `phase` may be caused by another
  /// error. A verifier may assume everything that MLIR verifies before it.
  bool isCascadingError(Operation *op, VerificationPhase phase, bool crashed) {
    if (hasMistypedOperand(op))
      return true;
    if ((crashed || op->hasTrait<OpTrait::IsTerminator>()) &&
        failsOwnVerifier(op->getParentOp()))
      return true;
    if (phase != VerificationPhase::Regions)
      return false;
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (Operation &inner : block)
          if ((crashed || &inner == &block.back()) && failsOwnVerifier(&inner))
            return true;
    return false;
  }

  /// Runs one of mlird's structural checks, which cannot crash and are never
  /// suppressed. Returns true if it succeeds.
  bool runStructuralCheck(Operation *op,
                          function_ref<LogicalResult()> runVerifier) {
    bool isValid = false;
    recordDiagnostics(chunk.getContext().captureDiagnostics(
        [&] { isValid = succeeded(runVerifier()); }));
    if (!isValid)
      markInvalid(op);
    return isValid;
  }

  void checkBraces() {
    for (const syntax::Region *region : unit->syntax->getRegions()) {
      const syntax::Block *block =
          region->getBlocks().empty() ? nullptr : region->getBlocks().back();
      const syntax::Op *last =
          block && !block->getOps().empty() ? block->getOps().back() : nullptr;
      bool hasUnclosedNestedRegion = last && !last->getRegions().empty() &&
                                     !last->getRegions().back()->isClosed();
      Offset brace = region->getSpan().begin;
      if (!region->isClosed() && !hasUnclosedNestedRegion)
        unit->getOrCreateColdData().semanticDiagnostics.push_back(
            {{brace, brace + 1},
             Severity::Error,
             "",
             "expected '}': this region is never closed"});
    }
  }

  Offset getOpOffset(Operation *op) const {
    for (; op; op = op->getParentOp())
      if (std::optional<Offset> offset = chunk.findDocumentOffset(op->getLoc()))
        return *offset;
    return unit->syntax->getSpan().begin;
  }

  void recordDiagnostics(ArrayRef<CapturedDiagnostic> messages) {
    for (const CapturedDiagnostic &message : messages) {
      Diagnostic diagnostic =
          convertDiagnostic(message, [&](Location location) {
            return chunk.findDocumentOffset(location);
          });
      if (!chunk.findDocumentOffset(message.location))
        diagnostic.span.begin = diagnostic.span.end = getOpOffset(unit->op);
      unit->getOrCreateColdData().semanticDiagnostics.push_back(
          std::move(diagnostic));
    }
  }

  /// Excludes the function that contains the invalid `op` from linting.
  void markInvalid(Operation *op) {
    while (op != unit->op && !op->hasTrait<OpTrait::IsIsolatedFromAbove>())
      op = op->getParentOp();
    invalidOps.insert(op);
  }

  IncrementalChunk &chunk;
  IncrementalSymbolTable symbols;
  DominanceInfo dominance;
  UnitLinter linter;
  ParseUnit *unit = nullptr;
  llvm::SmallPtrSet<Operation *, 4> invalidOps;
  bool hasFailed = false;
};

/// Verifies `leaves`, on two threads if they are large. Verifying a leaf only
/// reads the IR, and writes to no other unit.
void verifyLeaves(IncrementalChunk &chunk, ArrayRef<ParseUnit *> leaves) {
  auto takeNextBatch = [&] {
    size_t count = 0;
    for (size_t bytes = 0; count < leaves.size() && bytes < maxLeafBytes;)
      bytes += leaves[count++]->parsedBytes;
    return std::exchange(leaves, leaves.drop_front(count)).take_front(count);
  };
  auto verifyBatches = [&] {
    UnitVerifier verifier(chunk);
    for (ArrayRef<ParseUnit *> batch; !(batch = takeNextBatch()).empty();)
      runUnlocked([&] {
        for (ParseUnit *leaf : batch)
          verifier.verifyUnit(*leaf);
      });
  };
  size_t bytes = 0;
  for (const ParseUnit *leaf : leaves)
    bytes += leaf->parsedBytes;
  if (!chunk.shouldUseTwoThreads(bytes))
    return verifyBatches();

  // MLIR would otherwise number a block's ops lazily, when it first compares
  // two of them.
  llvm::SmallPtrSet<Block *, 4> numberedBlocks;
  for (const ParseUnit *leaf : leaves)
    if (numberedBlocks.insert(leaf->body->block).second)
      leaf->body->block->recomputeOpOrder();
  runOnTwoThreads(chunk.getContext().getMLIRContext(), verifyBatches);
}

/// Verifies the units of a chunk in pre-order, one for each call.
class FullVerifier {
public:
  explicit FullVerifier(IncrementalChunk &chunk)
      : chunk(chunk), verifier(chunk) {
    pushChildren(chunk.getRoot());
  }

  bool verifyNextUnit() {
    if (worklist.empty())
      return false;
    ParseUnit &unit = *worklist.back().consume_front();
    if (worklist.back().empty())
      worklist.pop_back();
    pushChildren(unit);
    // Every update verifies the units that have diagnostics.
    if (!unit.coldData || unit.coldData->semanticDiagnostics.empty()) {
      verifier.verifyUnit(unit);
      registerUnitDiagnostics(chunk, unit);
    }
    return true;
  }

private:
  void pushChildren(const ParseUnit &unit) {
    SmallVector<UnitBlock *> bodies = unit.collectBlocks();
    for (const UnitBlock *body : llvm::reverse(bodies))
      if (!body->units.empty())
        worklist.emplace_back(body->units);
  }

  IncrementalChunk &chunk;
  UnitVerifier verifier;
  std::vector<ArrayRef<std::unique_ptr<ParseUnit>>> worklist;
};

} // namespace

VerificationStep startFullVerification(IncrementalChunk &chunk) {
  return [verifier = std::make_unique<FullVerifier>(chunk)] {
    return verifier->verifyNextUnit();
  };
}

void verifyQueuedUnits(IncrementalChunk &chunk) {
  std::vector<ParseUnit *> queue = chunk.getWorklist().takeVerifyQueue(),
                           leaves;
  UnitVerifier verifier(chunk);
  for (ParseUnit *unit : queue) {
    if (unit->splitState)
      verifier.verifyUnit(*unit);
    else
      leaves.push_back(unit);
  }
  verifyLeaves(chunk, leaves);
  for (ParseUnit *unit : queue)
    registerUnitDiagnostics(chunk, *unit);
}

} // namespace mlird::incremental
