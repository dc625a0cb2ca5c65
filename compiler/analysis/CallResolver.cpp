#include "compiler/analysis/CallResolver.h"

#include "mlir/IR/Operation.h"

using namespace mlir;

namespace mlird {
namespace {

/// Calls `visit` for each symbol that `root` or a nested op references. Unlike
/// MLIR's walk, it enters unregistered ops and nested symbol tables.
void forEachSymbolUse(Operation *root,
                      function_ref<void(Operation *, StringAttr)> visit) {
  root->walk([&](Operation *op) {
    // Avoid building each op's attribute dictionary, which would dominate the
    // run time.
    NamedAttrList attributes(op->getRawDictionaryAttrs());
    if (op->isRegistered())
      op->getName().populateInherentAttrs(op, attributes);
    else if (Attribute properties = op->getPropertiesAsAttribute())
      attributes.append("properties", properties);
    for (NamedAttribute attribute : attributes) {
      Attribute value = attribute.getValue();
      if (auto symbol = dyn_cast<SymbolRefAttr>(value))
        visit(op, symbol.getLeafReference());
      else if (!isa<IntegerAttr, FloatAttr, AffineMapAttr, DenseArrayAttr>(
                   value))
        value.walk(
            [&](SymbolRefAttr inner) { visit(op, inner.getLeafReference()); });
    }
  });
}

/// Returns the function or global that is or contains `op`.
Operation *getTopLevelAncestor(Operation *op) {
  while (op->getParentOp() &&
         !op->getParentOp()->hasTrait<OpTrait::SymbolTable>())
    op = op->getParentOp();
  return op;
}

} // namespace

const CallResolver &CallResolver::getConservative() {
  static const CallResolver conservative;
  return conservative;
}

Operation *CalleeResolver::lookupDefinition(Operation *from,
                                            SymbolRefAttr symbol) const {
  return symbols.lookupNearestSymbolFrom(from, symbol);
}

std::optional<std::vector<Operation *>>
WholeModuleCallResolver::lookupUsers(Operation *function) const {
  if (!topLevelUsers) {
    Operation *root = function;
    while (root->getParentOp())
      root = root->getParentOp();
    topLevelUsers.emplace();
    forEachSymbolUse(root, [&](Operation *op, StringAttr name) {
      (*topLevelUsers)[name].insert(getTopLevelAncestor(op));
    });
  }
  StringAttr functionName = SymbolTable::getSymbolName(function);
  std::vector<Operation *> users;
  for (Operation *topLevelOp : (*topLevelUsers)[functionName]) {
    auto [entry, isNew] = nestedUsers.try_emplace(topLevelOp);
    SymbolUserMap &ops = entry->second;
    if (isNew)
      forEachSymbolUse(topLevelOp, [&](Operation *op, StringAttr name) {
        ops[name].insert(op);
      });
    llvm::append_range(users, ops[functionName]);
  }
  return users;
}

void WholeModuleCallResolver::invalidate(Operation *op) const {
  for (; op; op = op->getParentOp())
    nestedUsers.erase(op);
}

} // namespace mlird
