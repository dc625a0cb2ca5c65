// InitiationIntervalHints.cpp - Provides inlay hints for the minimum initiation
// interval that the memory ports of a pipelined loop allow.

#include "compiler/emithls/EmitHLS.h"
#include "compiler/hls/analysis/HLSUtils.h"
#include "compiler/hls/analysis/MemoryPortAnalysis.h"
#include "compiler/support/Registry.h"
#include "compiler/transforms/LoopPragmaUtils.h"
#include "lsp/ipc/SemanticQueries.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/worker/handlers/InlayHints.h"
#include "lsp/worker/incremental/IncrementalDocument.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mlird::worker {
namespace {

struct MinInitiationIntervalHints final : InlayHintProvider {
  void addHints(incremental::IncrementalDocument &document,
                const syntax::Op &syntaxOp, mlir::Operation *op,
                std::vector<ipc::InlayHint> &hints) const override {
    if (!hls::isHlsLoop(op) || !document.isFunctionValid(op) ||
        !findPragma<emithls::PipelineOp>(op))
      return;
    if (std::optional<uint64_t> interval =
            hls::computeMinInitiationInterval(op))
      hints.push_back(
          {getLoopHintOffset(syntaxOp),
           "II ≥ " + std::to_string(*interval) + " (lower bound)", false,
           "The lowest initiation interval that the memory ports allow. "
           "Dependences and operators may force a higher one."});
  }
};
MLIRD_REGISTER(InlayHintProvider, MinInitiationIntervalHints);

} // namespace
} // namespace mlird::worker
