#include "lsp/worker/incremental/IncrementalSymbolTable.h"

#include "lsp/worker/incremental/ParseUnit.h"
#include "lsp/worker/incremental/PlaceholderDialect.h"

using namespace mlir;

namespace mlird::incremental {

Operation *IncrementalSymbolTable::lookupSymbolIn(Operation *table,
                                                  StringAttr name) {
  ParseUnit *unit =
      table == chunk.getRoot().op ? &chunk.getRoot() : chunk.findUnit(table);
  if (!unit || unit->op != table || !unit->splitState)
    return table->getNumRegions() == 1 && !table->getRegion(0).empty()
               ? SymbolTableCollection::lookupSymbolIn(table, name)
               : nullptr;
  auto &symbols = unit->splitState->scopes.front()->symbols;
  auto found = symbols.find(name);
  if (found == symbols.end())
    return nullptr;
  return (*llvm::min_element(found->second,
                             [](ParseUnit *left, ParseUnit *right) {
                               return isPlaceholderOp(left->op) !=
                                              isPlaceholderOp(right->op)
                                          ? isPlaceholderOp(right->op)
                                          : TextOrder()(left, right);
                             }))
      ->op;
}

} // namespace mlird::incremental
