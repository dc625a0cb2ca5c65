#include "lsp/features/Preview.h"

#include "compiler/config/TypoCorrection.h"
#include "lsp/syntax/NestingLimit.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/syntax/TextBuffer.h"

#include <algorithm>
#include <utility>

using namespace llvm;

namespace mlird::features {
namespace {

using Status = ipc::PassSnapshot::Status;

Error createUnknownFunctionError(const syntax::Document &document,
                                 StringRef name) {
  std::vector<std::string> names;
  for (const syntax::Op *function : syntax::collectFunctions(document))
    names.push_back(syntax::getFunctionName(document, *function));
  return createStringError("unknown function '" + name + "'" +
                           formatSuggestion(name, names));
}

bool exceedsNestingLimit(const syntax::Document &document,
                         const syntax::Op *function,
                         std::optional<Offset> cursor) {
  if (function)
    return syntax::exceedsNestingLimit(*function);
  return any_of(document.getChunks(), [&](const syntax::Chunk *chunk) {
    return (!cursor || chunk == &document.getChunkAt(*cursor)) &&
           any_of(chunk->getBody().getOps(), [](const syntax::Op *op) {
             return syntax::exceedsNestingLimit(*op);
           });
  });
}

bool hasOps(const syntax::Chunk &chunk) {
  return any_of(chunk.getBody().getOps(), [](const syntax::Op *op) {
    return op->getKind() != syntax::Op::Kind::Alias;
  });
}

/// Returns the transform dialect's ops in the chunk of `function`, if
/// `pipeline` may interpret them.
std::vector<const syntax::Op *>
collectTransformScripts(const syntax::Document &document,
                        const syntax::Op &function, StringRef pipeline) {
  std::vector<const syntax::Op *> scripts;
  if (pipeline.contains("transform-interpreter"))
    syntax::walk(document.getChunkAt(function.getSpan().begin).getBody(),
                 [&](const syntax::Op &op) {
                   if (op.getName().starts_with("transform."))
                     scripts.push_back(&op);
                   return op.getName().ends_with("module");
                 });
  return scripts;
}

} // namespace

Expected<PreviewSource> PreviewSource::create(const syntax::Document &document,
                                              const PreviewScope &scope,
                                              ipc::PreviewInput &input) {
  const syntax::Op *function =
      scope.cursor && !scope.wholeChunk
          ? syntax::findFunctionAt(document, *scope.cursor)
          : nullptr;
  if (scope.function) {
    StringRef name = *scope.function;
    name.consume_front("@");
    if (!function || syntax::getFunctionName(document, *function) != name)
      function = syntax::findFunction(document, name);
    if (!function)
      return createUnknownFunctionError(document, name);
  }

  if (exceedsNestingLimit(document, function, scope.cursor))
    return createStringError("nesting depth exceeds the preview limit of " +
                             Twine(syntax::maxNestingDepth) + " levels");

  PreviewSource source(document);
  if (function) {
    source.function = {syntax::getFunctionName(document, *function),
                       function->getSpan()};
    source.fallbackSpan = function->getNameSpan();
    // A kernel's launch ops determine its workgroup size.
    source.slice = syntax::createSlice(
        document, *function,
        function->getName() == "gpu.func" ? syntax::CallerPolicy::Include
                                          : syntax::CallerPolicy::Omit,
        collectTransformScripts(document, *function, input.pipeline));
    // The `?` or `*` of a dynamic argument may be in a type alias.
    if (StringRef text = source.slice.text;
        input.target && (text.contains('?') || text.contains("<*")))
      input.callerText = syntax::createSlice(document, *function,
                                             syntax::CallerPolicy::Include)
                             .text;
    input.function = source.function->name;
  } else if (scope.cursor) {
    Span chunk = document.getChunkAt(*scope.cursor).getSpan();
    source.fallbackSpan = {chunk.begin, chunk.begin};
    source.slice = syntax::createSlice(document, chunk);
  } else {
    source.slice =
        syntax::createSlice(document, {0, document.getText().size()});
    // mlir-opt prints a module for a comment-only chunk, but a target skips it.
    for (const syntax::Chunk *chunk : document.getChunks())
      if (!input.target || hasOps(*chunk))
        input.chunks.push_back(chunk->getSpan());
  }
  input.text = std::move(source.slice.text);
  if (input.chunks.empty())
    input.chunks.push_back(Span(0, input.text.size()));
  return source;
}

Span PreviewSource::mapDiagnosticSpan(Span span) const {
  if (span == Span())
    return fallbackSpan;
  span = slice.mapToSource(span);
  if (span.size() == 0)
    return document->findTokenSpanAt(span.begin);
  const syntax::TextBuffer &text = document->getText();
  Offset lineEnd = text.getLineSpan(text.getLineNumber(span.begin)).end;
  return {span.begin, std::max(span.begin, std::min(span.end, lineEnd))};
}

void PreviewSource::mapToDocument(ipc::MappedText &output,
                                  std::vector<Diagnostic> &diagnostics) const {
  for (ipc::SourceMapEntry &mapEntry : output.sourceMap)
    mapEntry.source = slice.mapToSource(mapEntry.source);
  for (Diagnostic &diagnostic : diagnostics) {
    diagnostic.span = mapDiagnosticSpan(diagnostic.span);
    for (Note &note : diagnostic.notes)
      note.span = mapDiagnosticSpan(note.span);
  }
}

ipc::Preview
PreviewSource::finalizePreview(ipc::WorkerResult<ipc::Preview> workerResult,
                               StringRef passName) const {
  if (!workerResult) {
    std::string message = workerResult.error().message;
    if (!passName.empty())
      message += " in pass '" + passName.str() + "'";
    return {ipc::PreviewStatus::Unsupported,
            "",
            {},
            {{fallbackSpan, Severity::Error, "", message}}};
  }
  mapToDocument(workerResult->output, workerResult->diagnostics);
  return std::move(*workerResult);
}

void PreviewSource::recordSnapshot(
    ipc::PassSnapshot snapshot,
    std::vector<ipc::PassSnapshot> &snapshots) const {
  mapToDocument(snapshot.output, snapshot.diagnostics);
  if (!snapshots.empty() && snapshots.back().status == Status::Running)
    snapshots.pop_back();
  snapshots.push_back(std::move(snapshot));
}

ipc::Preview PreviewSource::finalizePreview(
    ipc::WorkerResult<ipc::Preview> workerResult,
    std::vector<ipc::PassSnapshot> &snapshots) const {
  if (workerResult || snapshots.empty() ||
      snapshots.back().status != Status::Running)
    return finalizePreview(std::move(workerResult), "");
  ipc::PassSnapshot &last = snapshots.back();
  last.status =
      workerResult.error().isTimeout() ? Status::Timeout : Status::Crashed;
  ipc::Preview preview =
      finalizePreview(std::move(workerResult), last.passName);
  last.diagnostics = std::exchange(preview.diagnostics, {});
  return preview;
}

const ipc::MappedText *findOutputAfter(ArrayRef<ipc::PassSnapshot> snapshots,
                                       size_t index) {
  if (snapshots[index].status >= Status::Failed)
    return nullptr;
  while (index > 0 && !snapshots[index].changed)
    --index;
  return &snapshots[index].output;
}

StringRef getStatusName(Status status) {
  constexpr StringLiteral names[] = {"running", "ok",      "elided",
                                     "failed",  "crashed", "timeout"};
  return names[static_cast<size_t>(status)];
}

} // namespace mlird::features
