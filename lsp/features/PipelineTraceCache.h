// PipelineTraceCache.h - Caches the pass snapshots of recent pipeline runs.
//
// A trace remains valid after its document is edited or closed.

#pragma once

#include "lsp/ipc/Preview.h"
#include "lsp/syntax/TextBuffer.h"

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

namespace mlird::features {

struct PipelineTrace {
  int64_t id;
  /// The URI and version of the document that the pipeline ran on.
  std::string uri;
  int64_t version;
  std::vector<ipc::PassSnapshot> snapshots;
  /// The prefix of that document that contains every span of `snapshots`.
  syntax::TextBuffer source;
};

class PipelineTraceCache {
public:
  /// Stores `snapshots`, whose source spans refer to `text`, under a new ID.
  /// Evicts the oldest trace if the cache is full. Returns the new trace.
  const PipelineTrace &insertTrace(std::string uri, int64_t version,
                                   const syntax::TextBuffer &text,
                                   std::vector<ipc::PassSnapshot> snapshots);
  /// Returns the trace `id`, or null if it is not cached.
  const PipelineTrace *findTrace(int64_t id) const;

private:
  static constexpr size_t maxTraceCount = 4;
  std::deque<PipelineTrace> traces;
  int64_t lastId = 0;
};

} // namespace mlird::features
