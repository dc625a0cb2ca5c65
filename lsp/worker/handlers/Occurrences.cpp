// Occurrences.cpp - Finds the occurrences of a name that MLIR resolves to the
// same value.

#include "lsp/ipc/Occurrences.h"
#include "compiler/support/Registry.h"
#include "lsp/syntax/NameLookup.h"
#include "lsp/syntax/Span.h"
#include "lsp/worker/handlers/RequestHandler.h"
#include "lsp/worker/incremental/IncrementalDocument.h"

#include <vector>

namespace mlird::worker {

static std::vector<Offset>
findOccurrences(const ipc::OccurrencesQuery &query,
                incremental::IncrementalDocument &document) {
  auto findDefinitionSpan = [&](Offset offset) {
    mlir::Value value = document.findValueAt(offset);
    return value ? document.findDefinitionSpan(value) : Span();
  };
  Span definition = findDefinitionSpan(query.offset);
  if (definition.size() == 0)
    return {};
  std::vector<Offset> offsets{definition.begin};
  for (const syntax::Occurrence &occurrence : syntax::findOccurrencesByName(
           *syntax::findOccurrenceAt(document.getSyntax(), query.offset))) {
    Span otherDefinition = findDefinitionSpan(occurrence.name.span.begin);
    if (auto syntacticDefinition = syntax::findDefinition(occurrence);
        syntacticDefinition && otherDefinition.size() == 0)
      otherDefinition = syntacticDefinition->name.span;
    if (otherDefinition.begin == definition.begin &&
        occurrence.name.span.begin != definition.begin)
      offsets.push_back(occurrence.name.span.begin);
  }
  return offsets;
}
MLIRD_REGISTER_HANDLER(findOccurrences);

} // namespace mlird::worker
