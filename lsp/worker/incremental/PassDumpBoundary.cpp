#include "lsp/worker/incremental/PassDumpBoundary.h"

#include "compiler/config/MLIRCompat.h"
#include "lsp/syntax/TextBuffer.h"

#include <cstdint>

namespace mlird::incremental {

Offset findEndOfIR(const syntax::Chunk &dump) {
  constexpr size_t maxPathLength = 1000;
  const syntax::TextBuffer &text = dump.getBody().getText();
  // MLIR locates the error for an unexpected token directly after the previous
  // token.
  Offset end = dump.getSpan().begin;
  for (uint32_t number = text.getLineNumber(dump.getSpan().begin),
                last = text.getLineNumber(dump.getSpan().end);
       number <= last; ++number) {
    Span span = text.getLineSpan(number);
    llvm::StringRef line = text.getView(span).take_front(maxPathLength);
    if (compat::isToolReportLine(line))
      return end;
    if (!line.trim().empty())
      end = span.begin + text.getView(span).rtrim().size();
  }
  return dump.getSpan().end + 1;
}

} // namespace mlird::incremental
