// InlineCall.cpp - Replaces a call with a copy of the function's body.
//
// The function itself stays.
//
// Before:  ¦%r = func.call @square(%a) : (i32) -> i32
// After:   %r = arith.muli %a, %a : i32

#include "compiler/analysis/AffineUses.h"
#include "compiler/analysis/Allowlist.h"
#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/MemoryEffects.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/emithls/LoopRewrites.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/SourceLocations.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/AllocaEscapeAnalysis.h"
#include "compiler/transforms/HLSCallLegality.h"
#include "compiler/transforms/IfSpeculation.h"
#include "compiler/transforms/OpRangeUtils.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <string>
#include <utility>

using namespace mlir;

namespace mlird {
namespace {

/// Returns whether `function` contains an `emithls.helper.*` op.
bool containsHelper(Operation *function) {
  auto findHelper = [](Operation *op) {
    return op->getName().getStringRef().starts_with("emithls.helper.")
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return function->walk(findHelper).wasInterrupted();
}

FlatSymbolRefAttr getCalleeSymbol(Operation *call) {
  return cast<FlatSymbolRefAttr>(
      cast<SymbolRefAttr>(cast<CallOpInterface>(call).getCallableForCallee()));
}

FunctionOpInterface lookupCallee(const Selection &selection) {
  Operation *callee = selection.resolver->lookupDefinition(
      selection.op, getCalleeSymbol(selection.op));
  return isa_and_present<func::FuncOp, emithls::FuncOp>(callee)
             ? cast<FunctionOpInterface>(callee)
             : nullptr;
}

/// Finds the callee's values that are valid affine symbols only because they
/// are defined at its top level.
class AffineSymbolCheck {
public:
  AffineSymbolCheck(Operation *call, FunctionOpInterface callee)
      : call(call), callee(callee) {}

  Value findInvalidatedValue() {
    if (call->getParentOp()->hasTrait<OpTrait::AffineScope>())
      return {};
    Value invalidated;
    callee.walk([&](Operation *op) {
      for (OpOperand &use : op->getOpOperands())
        if (!invalidated && !remainsValid(use.get(), getAffineRole(use)))
          invalidated = use.get();
    });
    return invalidated;
  }

  /// The ops of the callee that must move to the affine scope of the call,
  /// definitions before users. Set by `findInvalidatedValue`.
  SetVector<Operation *> hoistedOps;

private:
  bool remainsValid(Value value, AffineRole role) {
    if (role == AffineRole::None)
      return true;
    auto [entry, isNew] = checked.try_emplace({value, role}, false);
    if (!isNew)
      return entry->second;
    bool isValid = isValidInPlace(value, role) || hoistToScope(value);
    return checked[{value, role}] = isValid;
  }

  /// Returns whether `value` can be computed at the top level of the affine
  /// scope of the call, and adds the ops that compute it to `hoistedOps`.
  bool hoistToScope(Value value) {
    Region *scope = affine::getAffineScope(call);
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      if (!scope || argument.getOwner() != &callee.front())
        return false;
      Value passed = call->getOperand(argument.getArgNumber());
      return passed.getParentRegion() == scope && !isReadAtEachUse(passed);
    }
    Operation *op = value.getDefiningOp();
    if (hoistedOps.contains(op))
      return true;
    if (!scope || op->getNumRegions() > 0 || !isSafeToSpeculate(op) ||
        !llvm::all_of(op->getOperands(),
                      [&](Value operand) { return hoistToScope(operand); }))
      return false;
    hoistedOps.insert(op);
    return true;
  }

  bool isValidInPlace(Value value, AffineRole role) {
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      if (argument.getOwner() != &callee.front())
        return argument.getParentRegion() != &callee.getFunctionBody();
      Value passed = call->getOperand(argument.getArgNumber());
      Region *scope = affine::getAffineScope(call);
      return role == AffineRole::Symbol ? affine::isValidSymbol(passed, scope)
                                        : affine::isValidDim(passed, scope);
    }
    Operation *op = value.getDefiningOp();
    if (!isa<affine::AffineApplyOp>(op))
      role = AffineRole::Symbol;
    return isPure(op) && op->getNumRegions() == 0 &&
           llvm::all_of(op->getOperands(), [&](Value operand) {
             return operand.getType().isIndex() && remainsValid(operand, role);
           });
  }

  Operation *call;
  FunctionOpInterface callee;
  DenseMap<std::pair<Value, AffineRole>, bool> checked;
};

/// Returns true if `call` may execute more than once before its function
/// returns.
bool mayRepeat(Operation *call) {
  for (Operation *op = call; op; op = op->getParentOp()) {
    if (isa<FunctionOpInterface>(op) || !op->getBlock())
      return false;
    if (!op->getBlock()->isEntryBlock() ||
        (op != call && !isIf(op) && !isa<scf::IndexSwitchOp>(op)))
      return true;
  }
  return false;
}

/// Returns the stack allocations of `callee` that live until it returns. An
/// emithls.variable lives only until the end of its block.
SmallVector<Value> collectFrameAllocations(Operation *callee) {
  SmallVector<Value> memory = collectStackAllocations(callee);
  llvm::erase_if(memory, [](Value value) {
    return value.getDefiningOp<emithls::VariableOp>();
  });
  return memory;
}

/// Returns the op before which one buffer can serve every execution of `call`,
/// or null if executions may overlap.
Operation *findAllocaInsertionPoint(Operation *call) {
  Operation *op = call;
  while (isIf(op->getParentOp()) ||
         isa<scf::ForOp, scf::WhileOp, affine::AffineForOp>(op->getParentOp()))
    op = op->getParentOp();
  if (!isa<func::FuncOp>(op->getParentOp()))
    return nullptr;
  return op->getBlock()->isEntryBlock()
             ? op
             : op->getParentRegion()->front().getTerminator();
}

/// Returns `location` as inlined at `call`. The name stays outermost.
Location getInlinedLocation(Location location, Operation *call) {
  auto name = dyn_cast<NameLoc>(location);
  if (!name)
    return CallSiteLoc::get(location, call->getLoc());
  return NameLoc::get(name.getName(),
                      CallSiteLoc::get(name.getChildLoc(), call->getLoc()));
}

void spliceOps(Block &body, Operation *call, RewriterBase &rewriter) {
  for (auto pragma :
       llvm::make_early_inc_range(body.getOps<emithls::InlineOp>()))
    rewriter.eraseOp(pragma);
  moveOpRange(rewriter, OpRange::get(&body), OpPosition::getBefore(call));
  rewriter.setInsertionPoint(call);
  SmallVector<Value> results;
  if (!body.empty())
    for (Value returned : body.back().getOperands())
      results.push_back(captureValue(returned, call->getLoc(), rewriter));
  rewriter.eraseBlock(&body);
  if (results.empty() && llvm::hasSingleElement(*call->getBlock()))
    emithls::eraseWithEmptiedLoops(rewriter, call);
  else
    rewriter.replaceOp(call, results);
}

/// Splices the blocks of `body` into the region of `call`, and returns the
/// results.
ValueRange spliceBlocks(Region &body, Operation *call, RewriterBase &rewriter) {
  Block *before = call->getBlock();
  Block *after = rewriter.splitBlock(before, call->getIterator());
  for (Value result : call->getResults())
    after->addArgument(
        result.getType(),
        withValueName(call->getLoc(), getSourceName(result).value_or("r")));
  for (Block &block : body)
    if (auto exit = dyn_cast<func::ReturnOp>(block.getTerminator())) {
      rewriter.setInsertionPoint(exit);
      rewriter.replaceOpWithNewOp<cf::BranchOp>(exit, after,
                                                exit.getOperands());
    }
  rewriter.inlineBlockBefore(&body.front(), before, before->end());
  rewriter.inlineRegionBefore(body, after);
  return after->getArguments();
}

/// Wraps the blocks of `body` in an scf.execute_region, for a `call` whose
/// region must keep a single block. Returns the results.
ValueRange wrapBlocks(Region &body, Operation *call, RewriterBase &rewriter) {
  rewriter.setInsertionPoint(call);
  auto wrapper = scf::ExecuteRegionOp::create(rewriter, call->getLoc(),
                                              call->getResultTypes());
  rewriter.inlineRegionBefore(body, wrapper.getRegion(),
                              wrapper.getRegion().end());
  for (Block &block : wrapper.getRegion())
    if (auto exit = dyn_cast<func::ReturnOp>(block.getTerminator())) {
      rewriter.setInsertionPoint(exit);
      rewriter.replaceOpWithNewOp<scf::YieldOp>(exit, exit.getOperands());
    }
  return wrapper.getResults();
}

struct InlineCall final : Action {
  StringRef getId() const override { return "inline-call"; }

  ActionPlan createPlan(const Selection &selection) const override {
    if (!isa<func::CallOp, emithls::CallOp>(selection.op))
      return {};
    FunctionOpInterface callee = lookupCallee(selection);
    AffineSymbolCheck affineCheck(selection.op, callee);
    LegalityResult legality = checkLegality(selection, callee, affineCheck);
    return {std::move(legality),
            "Inline @" + getCalleeSymbol(selection.op).getValue(),
            [call = selection.op, callee,
             affineCheck = std::move(affineCheck)](RewriterBase &rewriter) {
              apply(call, callee, affineCheck, rewriter);
            }};
  }

  static LegalityResult checkLegality(const Selection &selection,
                                      FunctionOpInterface callee,
                                      AffineSymbolCheck &affineCheck) {
    Operation *call = selection.op;
    std::string name = ("@" + getCalleeSymbol(call).getValue()).str();
    if (!callee || callee.isExternal())
      return LegalityResult::illegal(name + " has no body here, or has errors");
    if (callee->isAncestor(call))
      return LegalityResult::illegal(name + " is recursive");
    if (callee->hasAttr("no_inline") || call->hasAttr("no_inline"))
      return LegalityResult::illegal(name + " is marked no_inline");
    for (BlockArgument argument : callee.getArguments())
      if (callee.getArgAttr(argument.getArgNumber(), "llvm.byval"))
        return LegalityResult::illegal("the call copies " +
                                       selection.name(argument));
    for (Block &block : callee.getFunctionBody())
      if (isa<func::FuncOp>(*callee) &&
          !isa<func::ReturnOp, BranchOpInterface>(block.back()))
        return LegalityResult::illegal(name + " ends with " +
                                       block.back().getName().getStringRef());
    if (LegalityResult legality = checkHLSInliningLegality(call, callee);
        !legality)
      return legality;
    for (Operation &op : callee.getFunctionBody().getOps())
      if (LegalityResult legality = checkCrossFunctionMoveLegality(
              &op,
              [&](Operation *other) {
                return callee->isProperAncestor(other);
              });
          !legality)
        return legality;
    if (!call->getParentOfType<emithls::FuncOp>() && containsHelper(callee))
      return LegalityResult::illegal(
          "the helper ops of " + name +
          " can be resolved only in an emithls.func");
    for (Value argument : call->getOperands())
      if (Operation *user = findPinningUser(argument))
        return LegalityResult::illegal(selection.name(argument) +
                                       " is the buffer of " +
                                       user->getName().getStringRef());
    if (Value invalidated = affineCheck.findInvalidatedValue())
      return LegalityResult::illegal(selection.name(invalidated) + " of " +
                                     name +
                                     " would no longer be an affine index");
    if (mayRepeat(call))
      for (Value memory : collectFrameAllocations(callee))
        if (memory.getDefiningOp()->getNumOperands() > 0 ||
            memory.getParentBlock() != &callee.front() ||
            !findAllocaInsertionPoint(call))
          return LegalityResult::illegal(
              selection.name(memory) + " of " + name +
              " would grow the stack with every call");
    if (SmallVector<Value> memory = collectFrameAllocations(callee);
        mayOverflowStack(call, memory, *selection.resolver))
      return LegalityResult::illegal(
          selection.name(memory.front()) + " of " + name +
          " would stay on the stack during other calls, and "
          "may overflow it");
    return LegalityResult::legal();
  }

  static void apply(Operation *call, FunctionOpInterface callee,
                    const AffineSymbolCheck &affineCheck,
                    RewriterBase &rewriter) {
    Region body;
    IRMapping mapping;
    rewriter.setInsertionPoint(call);
    for (auto [parameter, passed] :
         llvm::zip(callee.getArguments(), call->getOperands()))
      mapping.map(
          parameter,
          passed.getDefiningOp<emithls::ExprOp>()
              ? captureValue(
                    passed,
                    withValueName(call->getLoc(),
                                  getSourceName(parameter).value_or("arg")),
                    rewriter)
              : passed);
    rewriter.cloneRegionBefore(callee.getFunctionBody(), body, body.end(),
                               mapping);
    body.walk([&](Operation *op) {
      op->setLoc(getInlinedLocation(op->getLoc(), call));
    });
    for (Operation *op : affineCheck.hoistedOps)
      rewriter.moveOpBefore(
          mapping.lookup(op->getResult(0)).getDefiningOp(),
          affine::getAffineScope(call)->findAncestorOpInRegion(*call));
    if (mayRepeat(call))
      for (Value memory : collectFrameAllocations(callee))
        rewriter.moveOpBefore(mapping.lookup(memory).getDefiningOp(),
                              findAllocaInsertionPoint(call));

    if (body.hasOneBlock())
      return spliceOps(body.front(), call, rewriter);
    rewriter.getContext()
        ->loadDialect<cf::ControlFlowDialect, scf::SCFDialect>();
    bool allowsBlocks =
        isa<func::FuncOp, scf::ExecuteRegionOp>(call->getParentOp());
    rewriter.replaceOp(call, allowsBlocks ? spliceBlocks(body, call, rewriter)
                                          : wrapBlocks(body, call, rewriter));
  }
};
MLIRD_REGISTER(Action, InlineCall);

} // namespace
} // namespace mlird
