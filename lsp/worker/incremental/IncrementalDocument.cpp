#include "lsp/worker/incremental/IncrementalDocument.h"

#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/TextBuffer.h"
#include "lsp/worker/incremental/AliasTable.h"
#include "lsp/worker/incremental/ChunkList.h"
#include "lsp/worker/incremental/DiagnosticCollector.h"
#include "lsp/worker/incremental/IncrementalChunk.h"
#include "lsp/worker/incremental/ParseUnit.h"
#include "lsp/worker/incremental/ParserInvocation.h"
#include "lsp/worker/incremental/PlaceholderDialect.h"
#include "lsp/worker/incremental/SourceMap.h"

#include "llvm/ADT/StringSet.h"

#include <atomic>
#include <thread>
#include <utility>

using namespace mlir;

namespace mlird::incremental {
namespace {

/// Parses and verifies a copy of the text in a new context, on a background
/// thread.
class ContextRebuildTask {
public:
  ContextRebuildTask(std::string text, const DocumentOptions &options)
      : thread([this, &options, text = std::move(text)]() mutable {
          chunks = std::make_unique<ChunkList>(
              std::move(text), options,
              std::make_shared<CrashSafeContext>(options.createContext()));
          (void)chunks->getUpdatedChunks();
          isDone = true;
        }) {}

  std::vector<TextEdit> pendingEdits;
  std::unique_ptr<ChunkList> chunks;
  std::atomic<bool> isDone = false;

private:
  std::jthread thread;
};

void appendShiftedDiagnostics(std::vector<Diagnostic> &result,
                              ArrayRef<Diagnostic> diagnostics, Offset delta) {
  for (const Diagnostic &original : diagnostics)
    shift(result.emplace_back(original), delta);
}

Diagnostic createUnknownDialectDiagnostic(StringRef name, Span span) {
  return {span, Severity::Information, unknownDialectCode.str(),
          ("unregistered dialect '" + name +
           "': its ops, types and attributes are not verified. To verify them, "
           "add 'irdl', 'plugins' or 'opt' to mlird.json")
              .str()};
}

Operation *getParentOpOfValue(Value value) {
  return value.getParentBlock()->getParentOp();
}

} // namespace

struct IncrementalDocument::State {
  DocumentOptions options;
  std::unique_ptr<ChunkList> chunkList;
  std::unique_ptr<ContextRebuildTask> rebuildTask;
  /// Frees the IR and context that a rebuild replaced.
  std::jthread cleanupThread;

  void updateContextRebuild() {
    if (rebuildTask && rebuildTask->isDone) {
      for (const TextEdit &edit : rebuildTask->pendingEdits)
        rebuildTask->chunks->applyEdit(edit.span, edit.text);
      std::swap(chunkList, rebuildTask->chunks);
      std::shared_ptr<CrashSafeContext> &shared =
          options.sharedContext->context;
      if (shared == rebuildTask->chunks->context)
        shared = chunkList->context;
      // Other documents may still use the old context on this thread.
      if (rebuildTask->chunks->isSoleContextOwner())
        cleanupThread = std::jthread(
            [old = std::move(rebuildTask->chunks)]() mutable { old.reset(); });
      rebuildTask.reset();
    } else if (!rebuildTask && chunkList->needsContextRebuild() &&
               !options.reportStep) {
      const syntax::TextBuffer &text = chunkList->getSyntax().getText();
      rebuildTask = std::make_unique<ContextRebuildTask>(
          text.copyText({0, text.size()}), options);
    }
  }
};

IncrementalDocument::IncrementalDocument(std::string text,
                                         DocumentOptions options)
    : state(std::make_unique<State>(std::move(options))) {
  std::shared_ptr<CrashSafeContext> &shared =
      state->options.sharedContext->context;
  if (!shared || shared->discardedBytes > minBytesForContextRebuild)
    shared = std::make_shared<CrashSafeContext>(state->options.createContext());
  state->chunkList =
      std::make_unique<ChunkList>(std::move(text), state->options, shared);
}

IncrementalDocument::~IncrementalDocument() {
  state->chunkList->context->discardedBytes += getSyntax().getText().size();
}

void IncrementalDocument::applyEdit(Span span, StringRef replacement) {
  state->updateContextRebuild();
  if (state->rebuildTask)
    state->rebuildTask->pendingEdits.push_back({span, replacement.str()});
  state->chunkList->applyEdit(span, replacement);
}

const syntax::Document &IncrementalDocument::getSyntax() const {
  return state->chunkList->getSyntax();
}

std::vector<Diagnostic> IncrementalDocument::getDiagnostics(size_t hintLimit) {
  std::vector<Diagnostic> all;
  llvm::StringSet<> dialects;
  bool reportsUnknownDialects =
      !llvm::is_contained(state->options.disabledCodes, unknownDialectCode);
  for (const auto &chunk : state->chunkList->getUpdatedChunks()) {
    const ChunkDiagnostics &report = chunk->getDiagnostics(hintLimit);
    Offset offsetDelta = chunk->getSyntax().getSpan().begin - report.chunkBegin;
    appendShiftedDiagnostics(all, report.diagnostics, offsetDelta);
    ArrayRef<Diagnostic> hints = ArrayRef(report.hints).take_front(hintLimit);
    appendShiftedDiagnostics(all, hints, offsetDelta);
    hintLimit -= hints.size();
    for (auto [name, span] : report.unknownDialects)
      if (reportsUnknownDialects && dialects.insert(name).second)
        appendShiftedDiagnostics(
            all, createUnknownDialectDiagnostic(name, span), offsetDelta);
  }
  sortAndDeduplicate(all);
  return all;
}

bool IncrementalDocument::continueFullVerification(Deadline deadline) {
  return llvm::all_of(state->chunkList->getUpdatedChunks(),
                      [&](const auto &chunk) {
                        return chunk->continueFullVerification(deadline);
                      });
}

bool IncrementalDocument::hasUnknownDialects(Offset offset) {
  return state->chunkList->getChunkAt(offset)
      .getDiagnosticIndex()
      .hasUnknownDialects();
}

Operation *IncrementalDocument::findOperation(const syntax::Op &op) {
  Operation *found = incremental::findOperation(
      state->chunkList->getChunkAt(op.getSpan().begin), op);
  return isPlaceholderOp(found) ? nullptr : found;
}

const syntax::Op *IncrementalDocument::findSyntaxOp(Operation *op) {
  return incremental::findSyntaxOp(state->chunkList->getContainingChunk(op),
                                   op);
}

Value IncrementalDocument::findValueAt(Offset offset) {
  return incremental::findValueAt(state->chunkList->getChunkAt(offset), offset);
}

Span IncrementalDocument::findDefinitionSpan(Value value) {
  return incremental::findDefinitionSpan(
      state->chunkList->getContainingChunk(getParentOpOfValue(value)), value);
}

std::string IncrementalDocument::getValueName(Value value) {
  return incremental::getValueName(
      state->chunkList->getContainingChunk(getParentOpOfValue(value)), value);
}

bool IncrementalDocument::isFunctionValid(Operation *op) {
  IncrementalChunk &chunk = state->chunkList->getContainingChunk(op);
  Operation *function = findEnclosingFunction(op);
  const syntax::Op *syntaxOp = incremental::findSyntaxOp(chunk, function);
  if (!syntaxOp || isPlaceholderOp(function))
    return false;
  const ParseUnit &unit = findContainingUnit(chunk, *syntaxOp);
  if (unit.op == function && unit.splitState &&
      unit.splitState->placeholderCount != 0)
    return false;
  const ChunkDiagnostics &report = chunk.getDiagnostics(0);
  Offset offsetDelta = chunk.getSyntax().getSpan().begin - report.chunkBegin;
  return !hasErrorInSpan(report.diagnostics,
                         {syntaxOp->getSpan().begin - offsetDelta,
                          syntaxOp->getSpan().end - offsetDelta});
}

MLIRContext &IncrementalDocument::getContextAt(Offset offset) {
  return state->chunkList->getChunkAt(offset).getContext().getMLIRContext();
}

Attribute IncrementalDocument::lookupAttributeAlias(Offset offset,
                                                    StringRef name) {
  IncrementalChunk &chunk = state->chunkList->getChunkAt(offset);
  const AliasDefinition *alias =
      chunk.getAliases().findDefinition(chunk.getContext().internName(name));
  return alias ? alias->attribute : Attribute();
}

Type IncrementalDocument::lookupTypeAlias(Offset offset, StringRef name) {
  IncrementalChunk &chunk = state->chunkList->getChunkAt(offset);
  const AliasDefinition *alias =
      chunk.getAliases().findDefinition(chunk.getContext().internName(name));
  return alias ? alias->type : Type();
}

std::vector<std::string>
IncrementalDocument::collectExpectedTokens(Offset offset) {
  return incremental::collectExpectedTokens(
      state->chunkList->getChunkAt(offset), offset);
}

} // namespace mlird::incremental
