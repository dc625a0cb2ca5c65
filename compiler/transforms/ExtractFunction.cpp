// ExtractFunction.cpp - Moves the selected ops, or a loop or branch, into a new
// function.
//
// Before:  «%sum = arith.addi %a, %b : i32
//          %r = arith.muli %sum, %sum : i32»
// After:   %r = call @f_part(%a, %b) : (i32, i32) -> i32

#include "compiler/analysis/AffineUses.h"
#include "compiler/analysis/Allowlist.h"
#include "compiler/analysis/CountedLoop.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/emithls/OpModel.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/SourceLocations.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/AllocaEscapeAnalysis.h"
#include "compiler/transforms/HLSCallLegality.h"
#include "compiler/transforms/IfSpeculation.h"
#include "compiler/transforms/OpRangeUtils.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/RegionUtils.h"

#include <iterator>
#include <optional>
#include <string>

using namespace mlir;

namespace mlird {
namespace {

/// Returns true if `op` has the same semantics in any function. Ops such as
/// gpu.thread_id and the pragmas depend on their parent.
bool isSelfContained(Operation *op) {
  const OpModel *model = lookupOpModel(op);
  // A storage pragma moves with its declaration.
  return model && (model->anchor == OpModel::Anchor::None ||
                   model->anchor == OpModel::Anchor::Declaration);
}

/// Returns whether a call to a new sibling function is valid in `function`.
bool canCallSibling(Operation *function) {
  return function &&
         (isa<func::FuncOp, emithls::FuncOp>(function) ||
          function->getName().getStringRef() == "gpu.func") &&
         function->getParentOp()->hasTrait<OpTrait::SymbolTable>();
}

/// The selected ops, and the values that flow into and out of them.
struct ExtractionRegion {
  explicit ExtractionRegion(const Selection &selection) {
    for (Operation &op : llvm::make_range(
             selection.op->getIterator(),
             std::next((selection.last ? selection.last : selection.op)
                           ->getIterator())))
      if (!op.hasTrait<OpTrait::IsTerminator>())
        ops.insert(&op);
    for (Operation *op : ops) {
      op->walk<WalkOrder::PreOrder>([&](Operation *inner) {
        for (Value operand : inner->getOperands())
          addInput(operand);
      });
      for (Value result : op->getResults())
        if (!llvm::all_of(result.getUsers(),
                          [&](Operation *user) { return contains(user); }))
          outputs.push_back(result);
    }
  }

  bool contains(Operation *op) const {
    return ops.contains(ops.front()->getBlock()->findAncestorOpInBlock(*op));
  }

  void addInput(Value value) {
    Operation *definition = value.getDefiningOp();
    if (contains(definition ? definition
                            : value.getParentBlock()->getParentOp()))
      return;
    // Clone constants, so that constant loop bounds stay constant.
    auto variable = dyn_cast_if_present<emithls::VariableOp>(definition);
    bool isConstant =
        variable ? variable.getIsConst() && !variable.getInit()
                 : definition && definition->hasTrait<OpTrait::ConstantLike>();
    if (isConstant && value.getType().isIntOrIndexOrFloat())
      constants.insert(definition);
    else
      inputs.insert(value);
  }

  SetVector<Operation *> ops, constants;
  SetVector<Value> inputs;
  SmallVector<Value> outputs;
};

std::string findUnusedSymbolName(FunctionOpInterface parent, unsigned suffix,
                                 const Selection &selection) {
  std::string baseName = (parent.getName() + "_part").str();
  std::string name =
      suffix ? baseName + "_" + std::to_string(suffix) : baseName;
  auto isFree = [&] {
    return selection.reserveSymbol
               ? selection.reserveSymbol(name)
               : !SymbolTable::lookupSymbolIn(parent->getParentOp(), name);
  };
  while (!isFree())
    name = baseName + "_" + std::to_string(++suffix);
  return name;
}

/// Returns `location` marked as extracted code, with the names of `outputs` as
/// its result names.
Location getExtractedLocation(Location location, ArrayRef<Value> outputs) {
  SmallVector<StringRef> names;
  for (Value output : outputs)
    if (std::optional<StringRef> name = getSourceName(output))
      names.push_back(*name);
  location = FusedLoc::get(location.getContext(), location,
                           UnitAttr::get(location.getContext()));
  return names.empty() ? location
                       : withValueName(location, llvm::join(names, ","));
}

bool isControlFlow(Operation *op) {
  return isLoop(op) || isIf(op) ||
         isa<affine::AffineParallelOp, emithls::IfOp, emithls::DynamicForOp,
             emithls::WhileOp>(op) ||
         (op->getNumRegions() > 0 &&
          op->getName().getDialectNamespace() == "scf");
}

LegalityResult checkHLSExtractionLegality(const ExtractionRegion &extracted,
                                          Operation *function,
                                          const Selection &selection) {
  auto isInside = [&](Operation *op) { return extracted.contains(op); };
  for (Value input : extracted.inputs)
    if (isa<emithls::FuncOp>(function) || isReadAtEachUse(input))
      if (LegalityResult legality =
              checkParameterPassingLegality(input, isInside, selection.name);
          !legality)
        return legality;
  for (Value output : extracted.outputs)
    if (isReadAtEachUse(output) || (isa<emithls::FuncOp>(function) &&
                                    !output.getType().isIntOrIndexOrFloat()))
      return LegalityResult::illegal(selection.name(output) +
                                     " is used after the selection, and a call "
                                     "can return only scalar values");
  return LegalityResult::legal();
}

/// Creates a function of the same kind as `parent`, with an empty body.
FunctionOpInterface createFunction(Operation *parent, Location location,
                                   StringRef name, FunctionType type,
                                   RewriterBase &rewriter) {
  if (isa<emithls::FuncOp>(parent))
    return emithls::FuncOp::create(rewriter, location, name, type);
  auto function = func::FuncOp::create(rewriter, location, name, type);
  function.setPrivate();
  function.addEntryBlock();
  return function;
}

struct ExtractFunction final : Action {
  StringRef getId() const override { return "extract-function"; }

  ActionPlan createPlan(const Selection &selection) const override {
    if ((!selection.last && !isControlFlow(selection.op)) ||
        !canCallSibling(selection.op->getParentOfType<FunctionOpInterface>()))
      return {};
    ExtractionRegion extracted(selection);
    if (extracted.ops.empty())
      return {};
    LegalityResult legality = checkLegality(selection, extracted);
    return {
        std::move(legality), "Extract into a function",
        [&selection, extracted = std::move(extracted)](RewriterBase &rewriter) {
          apply(selection, extracted, rewriter);
        }};
  }

  static LegalityResult checkLegality(const Selection &selection,
                                      const ExtractionRegion &extracted) {
    auto function = selection.op->getParentOfType<FunctionOpInterface>();
    for (Operation *op = selection.op->getParentOp(); op != function;
         op = op->getParentOp())
      if (!isControlFlow(op))
        return LegalityResult::illegal("a call may not be allowed in " +
                                       op->getName().getStringRef());
    for (Operation *op : extracted.ops)
      if (!isSelfContained(op))
        return LegalityResult::illegal(op->getName().getStringRef() +
                                       " may depend on the ops around it");
    auto isInside = [&](Operation *op) { return extracted.contains(op); };
    for (Operation *op : extracted.ops)
      if (LegalityResult legality =
              checkCrossFunctionMoveLegality(op, isInside);
          !legality)
        return legality;
    if (LegalityResult legality =
            checkHLSExtractionLegality(extracted, function, selection);
        !legality)
      return legality;
    for (Value output : extracted.outputs)
      if (!selection.op->getParentOp()->hasTrait<OpTrait::AffineScope>() &&
          feedsAffineMap(output, [&](Operation *user) {
            return !extracted.contains(user);
          }))
        return LegalityResult::illegal(selection.name(output) +
                                       " would no longer be an affine index");
    for (Operation *op : extracted.ops)
      for (Value memory : collectStackAllocations(op))
        if (mayOutlive(memory, isInside, *selection.resolver))
          return LegalityResult::illegal(
              selection.name(memory) +
              " is on the stack, and would be freed when the "
              "new function returns");
    return LegalityResult::legal();
  }

  static void apply(const Selection &selection,
                    const ExtractionRegion &extracted, RewriterBase &rewriter) {
    auto parent = selection.op->getParentOfType<FunctionOpInterface>();
    bool isHls = isa<emithls::FuncOp>(*parent);
    ValueRange inputs(extracted.inputs.getArrayRef()),
        outputs(extracted.outputs);
    Location location = getExtractedLocation(selection.op->getLoc(), {});

    // Functions that one traversal extracts keep their order.
    Operation *previous = parent;
    unsigned extractedCount = 0;
    for (; previous->getNextNode() &&
           isa<FusedLocWith<UnitAttr>>(previous->getNextNode()->getLoc());
         ++extractedCount)
      previous = previous->getNextNode();
    rewriter.setInsertionPointAfter(previous);
    FunctionOpInterface function = createFunction(
        parent, location,
        findUnusedSymbolName(parent, extractedCount, selection),
        rewriter.getFunctionType(inputs.getTypes(), outputs.getTypes()),
        rewriter);
    Block *body = &function.front();
    IRMapping inside;
    inside.map(inputs, body->getArguments());
    for (auto [input, parameter] : llvm::zip(inputs, body->getArguments()))
      parameter.setLoc(
          withValueName(location, getSourceName(input).value_or("arg")));
    rewriter.setInsertionPointToEnd(body);
    for (Operation *constant : extracted.constants)
      rewriter.clone(*constant, inside);

    rewriter.setInsertionPoint(selection.op);
    Location callLocation =
        getExtractedLocation(selection.op->getLoc(), extracted.outputs);
    Operation *call = nullptr;
    if (isHls)
      call = emithls::CallOp::create(rewriter, callLocation, function.getName(),
                                     outputs.getTypes(), inputs);
    else
      call = func::CallOp::create(rewriter, callLocation, function.getName(),
                                  outputs.getTypes(), inputs);
    rewriter.replaceUsesWithIf(
        outputs, call->getResults(),
        [&](OpOperand &use) { return !extracted.contains(use.getOwner()); });
    moveOpRange(rewriter,
                OpRange::get(extracted.ops.front(), extracted.ops.back()),
                OpPosition::getBlockEnd(body));
    rewriter.setInsertionPointToEnd(body);
    if (!isHls)
      func::ReturnOp::create(rewriter, location, outputs);
    else if (!outputs.empty())
      emithls::ReturnOp::create(rewriter, location, outputs);
    function.walk([&](Operation *op) {
      for (OpOperand &use : op->getOpOperands())
        if (Value own = inside.lookupOrNull(use.get()))
          rewriter.modifyOpInPlace(op, [&] { use.set(own); });
    });
    for (Operation *constant : extracted.constants)
      if (constant->use_empty())
        rewriter.eraseOp(constant);
  }
};
MLIRD_REGISTER(Action, ExtractFunction);

} // namespace
} // namespace mlird
