#include "lsp/worker/incremental/DiagnosticSuppression.h"

#include "lsp/worker/incremental/CrashSafeContext.h"
#include "lsp/worker/incremental/PlaceholderDialect.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <string>

using namespace mlir;

namespace mlird::incremental {
namespace {

template <typename T>
bool containsOpaqueElement(T root) {
  return root && root.walk([](OpaqueType) { return WalkResult::interrupt(); },
                           [](OpaqueAttr) { return WalkResult::interrupt(); })
                     .wasInterrupted();
}

/// Returns the attributes of `op` that a verifier may read.
DictionaryAttr getVerifiedAttributes(Operation *op) {
  if (!op->isRegistered() || !isSelfContained(op))
    return op->getAttrDictionary();
  SmallVector<NamedAttribute> attributes;
  for (NamedAttribute attribute : op->getAttrDictionary())
    if (attribute.getNameDialect() ||
        isa<SymbolUserAttrInterface>(attribute.getValue()) ||
        llvm::is_contained(op->getName().getAttributeNames(),
                           attribute.getName()))
      attributes.push_back(attribute);
  return DictionaryAttr::get(op->getContext(), attributes);
}

bool hasOpaqueParts(Operation *op) {
  if (llvm::any_of(op->getOperandTypes(), containsOpaqueType) ||
      llvm::any_of(op->getResultTypes(), containsOpaqueType) ||
      containsOpaqueElement(getVerifiedAttributes(op)))
    return true;
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (llvm::any_of(block.getArgumentTypes(), containsOpaqueType))
        return true;
  return false;
}

/// Returns true if exactly one of the two types in `error` is opaque, so that
/// they definitely differ. Two opaque types may be two forms of the same type.
bool isDefiniteTypeMismatch(const CapturedDiagnostic &error) {
  return error.types.size() == 2 && containsOpaqueType(error.types[0]) !=
                                        containsOpaqueType(error.types[1]);
}

bool hasUnknownAncestor(Operation *op) {
  while ((op = op->getParentOp()))
    if (isUnknownOp(op))
      return true;
  return false;
}

bool dependsOnUnknownOp(Value value, DenseSet<Operation *> &seen) {
  SmallVector<Value> worklist{value};
  while (!worklist.empty()) {
    Operation *definingOp = worklist.pop_back_val().getDefiningOp();
    if (isUnknownOp(definingOp))
      return true;
    // The valid uses of an index depend on all its transitive operands.
    if (definingOp && seen.insert(definingOp).second &&
        llvm::any_of(definingOp->getResultTypes(),
                     [](Type type) { return type.isIndex(); }))
      llvm::append_range(worklist, definingOp->getOperands());
  }
  return false;
}

bool isAdjacentToUnknownOp(Operation *op) {
  DenseSet<Operation *> seen;
  return llvm::any_of(op->getUsers(), isUnknownOp) ||
         llvm::any_of(op->getOperands(),
                      [&](Value operand) {
                        return dependsOnUnknownOp(operand, seen);
                      }) ||
         containsUnknownOp(op);
}

bool referencesUnknownSymbol(Operation *op, SymbolTableCollection &symbols,
                             bool hasIncompleteContext) {
  auto isUnresolved = [&](SymbolRefAttr reference) {
    for (Operation *table = op->getParentOp(); table;
         table = table->getParentOp()) {
      if (!table->hasTrait<OpTrait::SymbolTable>())
        continue;
      SmallVector<Operation *> path;
      Operation *root =
          symbols.lookupSymbolIn(table, reference.getRootReference());
      bool isResolved =
          succeeded(symbols.lookupSymbolIn(table, reference, path));
      // MLIR appends null for a leaf reference that is undefined.
      llvm::erase(path, nullptr);
      if (isUnknownOp(root) || llvm::any_of(path, isUnknownOp))
        return true;
      if (root)
        return isResolved && hasOpaqueParts(path.back());
    }
    return hasIncompleteContext;
  };
  return getVerifiedAttributes(op)
      .walk<WalkOrder::PreOrder>([&](SymbolRefAttr reference) {
        return isUnresolved(reference) ? WalkResult::interrupt()
                                       : WalkResult::skip();
      })
      .wasInterrupted();
}

Type removeOpaqueEncoding(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && containsOpaqueElement(tensor.getEncoding())
             ? tensor.dropEncoding()
             : type;
}

/// Returns the text of `message` without the types that it prints.
std::string getTextWithoutTypes(const CapturedDiagnostic &message) {
  std::string text = message.text;
  for (Type type : message.types) {
    std::string printed = llvm::formatv("'{0}'", type);
    if (size_t index = text.find(printed); index != std::string::npos)
      text.erase(index, printed.size());
  }
  return text;
}

} // namespace

bool isSelfContained(Operation *op) {
  StringRef name = op->getName().getStringRef();
  return llvm::StringSwitch<bool>(name.split('.').first)
      .Cases(
          {"arith", "builtin", "cf", "complex", "func", "index", "math", "ub"},
          true)
      .Case("scf", name != "scf.forall.in_parallel")
      .Case("memref", name != "memref.alloca")
      .Case("tensor", name != "tensor.parallel_insert_slice")
      .Case("linalg", name != "linalg.index" && !name.ends_with("pack"))
      .Case("vector", name != "vector.mask")
      .Default(false);
}

bool containsOpaqueType(Type type) { return containsOpaqueElement(type); }

bool failsWithoutEncodings(CrashSafeContext &context, Operation *op,
                           ArrayRef<CapturedDiagnostic> errors) {
  if (errors.empty() || !op->isRegistered() || !isSelfContained(op) ||
      op->getNumRegions() != 0 || op->hasTrait<OpTrait::IsTerminator>() ||
      !hasOpaqueParts(op))
    return false;
  Block operands;
  IRMapping mapping;
  for (Value operand : op->getOperands())
    mapping.map(operand,
                operands.addArgument(removeOpaqueEncoding(operand.getType()),
                                     op->getLoc()));
  OwningOpRef<Operation *> copy = op->clone(mapping);
  for (Value result : copy.get()->getResults())
    result.setType(removeOpaqueEncoding(result.getType()));
  if (hasOpaqueParts(*copy))
    return false;
  GuardedCallResult run =
      context.runGuarded([&] { (void)op->getName().verifyInvariants(*copy); });
  return std::ranges::equal(errors, run.diagnostics, {}, getTextWithoutTypes,
                            getTextWithoutTypes);
}

bool shouldSuppressErrors(Operation *op, ArrayRef<CapturedDiagnostic> errors,
                          SymbolTableCollection &symbols, bool isFragment,
                          bool ignoresEncodings) {
  if (isUnknownOp(op))
    return true;
  if (op->hasTrait<OpTrait::IsTerminator>() && isUnknownOp(op->getParentOp()))
    return true;
  auto hasOpaqueArgument = [](const CapturedDiagnostic &error) {
    return llvm::any_of(error.types, containsOpaqueType);
  };
  bool isDefinite = llvm::any_of(errors, isDefiniteTypeMismatch) &&
                    op->getName().getStringRef().starts_with("func.");
  if (!isDefinite && !ignoresEncodings &&
      (hasOpaqueParts(op) || llvm::any_of(errors, hasOpaqueArgument)))
    return true;
  bool hasIncompleteContext = isFragment || hasUnknownAncestor(op);
  if (!isDefinite && referencesUnknownSymbol(op, symbols, hasIncompleteContext))
    return true;
  // The verifier of another dialect's attribute may inspect any op.
  bool dependsOnContext =
      !isSelfContained(op) || !op->getDialectAttrs().empty();
  return dependsOnContext &&
         (hasIncompleteContext || isAdjacentToUnknownOp(op));
}

} // namespace mlird::incremental
