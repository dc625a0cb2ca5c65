#include "lsp/features/PipelineTraceCache.h"

#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Span.h"

#include <algorithm>

namespace mlird::features {

/// Returns the greatest source offset that `snapshots` refer to.
static Offset computeSourceExtent(llvm::ArrayRef<ipc::PassSnapshot> snapshots) {
  Offset extent = 0;
  for (const ipc::PassSnapshot &snapshot : snapshots) {
    for (const ipc::SourceMapEntry &record : snapshot.output.sourceMap)
      extent = std::max(extent, record.source.end);
    for (const Diagnostic &diagnostic : snapshot.diagnostics) {
      extent = std::max(extent, diagnostic.span.end);
      for (const Note &note : diagnostic.notes)
        extent = std::max(extent, note.span.end);
    }
  }
  return extent;
}

const PipelineTrace &
PipelineTraceCache::insertTrace(std::string uri, int64_t version,
                                const syntax::TextBuffer &text,
                                std::vector<ipc::PassSnapshot> snapshots) {
  if (traces.size() == maxTraceCount)
    traces.pop_front();
  syntax::TextBuffer source(text.copyText(
      {0, std::min(text.size(), computeSourceExtent(snapshots))}));
  traces.push_back({++lastId, std::move(uri), version, std::move(snapshots),
                    std::move(source)});
  return traces.back();
}

const PipelineTrace *PipelineTraceCache::findTrace(int64_t id) const {
  auto trace = std::ranges::find(traces, id, &PipelineTrace::id);
  return trace == traces.end() ? nullptr : &*trace;
}

} // namespace mlird::features
