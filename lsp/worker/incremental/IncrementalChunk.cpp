#include "lsp/worker/incremental/IncrementalChunk.h"

#include "compiler/support/Assert.h"
#include "lsp/worker/incremental/ContextLock.h"
#include "lsp/worker/incremental/DiagnosticCollector.h"

#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace mlird::incremental {

IncrementalChunk::IncrementalChunk(std::shared_ptr<CrashSafeContext> context,
                                   const syntax::Document &document,
                                   const DocumentOptions &options,
                                   bool allowsThreads)
    : context(std::move(context)), document(document), options(options),
      allowsThreads(allowsThreads),
      module(
          ModuleOp::create(UnknownLoc::get(&this->context->getMLIRContext()))) {
  root.op = *module;
  root.splitState = std::make_unique<SplitUnitState>();
  auto scope = std::make_unique<UnitScope>(&root);
  scope->blocks.push_back(std::make_unique<UnitBlock>(
      UnitBlock{scope.get(), nullptr, module->getBody()}));
  root.splitState->scopes.push_back(std::move(scope));
}

IncrementalChunk::~IncrementalChunk() = default;

bool IncrementalChunk::canUpdate(const syntax::Chunk &chunk) const {
  return !structConflict &&
         isFragment == (chunk.getDumpTitleSpan().size() != 0);
}

void IncrementalChunk::update(const syntax::Chunk &chunk) {
  syntax = &chunk;
  version = chunk.getVersion();
  beginAtLastUpdate = chunk.getSpan().begin;
  isFragment = chunk.getDumpTitleSpan().size() != 0;
  cachedDiagnostics.reset();
  verifyNextUnit = nullptr;
  needsFullVerification = !isFirstUpdate;

  syncUnits(*this, *root.collectBlocks().front(), chunk.getBody());
  reparseAliasUsers(*this);
  parseQueuedUnits(*this);
  worklist.enqueueDeferredUnits();
  resolveQueuedUnits(*this);
  verifyQueuedUnits(*this);
  worklist.finishUpdate();
  isFirstUpdate = false;
}

const ChunkDiagnostics &IncrementalChunk::getDiagnostics(size_t hintLimit) {
  MLIRD_ASSERT(isUpToDate(getSyntax()), "expected an update before a report");
  if (!cachedDiagnostics || cachedDiagnostics->hintLimit < hintLimit)
    cachedDiagnostics = collectChunkDiagnostics(*this, hintLimit);
  return *cachedDiagnostics;
}

bool IncrementalChunk::continueFullVerification(Deadline deadline) {
  MLIRD_ASSERT(isUpToDate(getSyntax()),
               "expected an update before a full verification");
  if (!needsFullVerification)
    return true;
  // The offsets of all diagnostics must be relative to the same
  // `beginAtLastUpdate`.
  if (beginAtLastUpdate != syntax->getSpan().begin)
    update(*syntax);
  if (!verifyNextUnit)
    verifyNextUnit = startFullVerification(*this);
  cachedDiagnostics.reset();
  while (verifyNextUnit())
    if (Deadline::clock::now() >= deadline)
      return false;
  verifyNextUnit = nullptr;
  needsFullVerification = false;
  return true;
}

GuardedCallResult IncrementalChunk::runGuarded(function_ref<uint64_t()> step,
                                               function_ref<void()> callback) {
  if (isCrashIsolationEnabled()) {
    // Clear the top bit, since DenseSet reserves the largest keys.
    uint64_t hash = step() >> 1;
    if (options.crashingSteps.contains(hash))
      return {.crashed = true};
    if (options.reportStep)
      options.reportStep(hash);
  }
  return context->runGuarded(callback);
}

GuardedCallResult
IncrementalChunk::runGuardedOnOp(Operation *op, VerificationPhase phase,
                                 function_ref<void()> callback) {
  auto computeStepHash = [&] {
    const syntax::Op *syntaxOp =
        document.findOpAt(findDocumentOffset(op->getLoc()).value_or(0));
    Span header = syntaxOp ? getHeaderSpans(*syntaxOp).front() : Span();
    return llvm::xxh3_64bits(document.getText().copyText(header)) +
           2 * (1 + llvm::to_underlying(phase));
  };
  return runGuarded(computeStepHash, callback);
}

bool IncrementalChunk::shouldUseTwoThreads(size_t bytes) const {
  return allowsThreads && !isCrashIsolationEnabled() &&
         bytes > minBytesForTwoThreads;
}

std::optional<Offset>
IncrementalChunk::findDocumentOffset(Location location) const {
  std::optional<UnitLocation> unitLocation =
      bufferPool.mapToUnitLocation(location);
  if (!unitLocation)
    return std::nullopt;
  return mapToDocumentOffset(*unitLocation->unit, unitLocation->offset);
}

} // namespace mlird::incremental
