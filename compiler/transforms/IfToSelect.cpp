// IfToSelect.cpp - Computes both branches of a pure if, and picks the results.
//
// Before:  ¦%r = scf.if %c -> i32 { scf.yield %a : i32 }
//               else { scf.yield %b : i32 }
// After:   %r = arith.select %c, %a, %b : i32

#include "compiler/analysis/MemoryEffects.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/SourceLocations.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/IfSpeculation.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IntegerSet.h"

#include <optional>

using namespace mlir;

namespace mlird {
namespace {

Value materializeCondition(Operation *op, RewriterBase &rewriter) {
  if (auto scfIf = dyn_cast<scf::IfOp>(op))
    return scfIf.getCondition();
  IntegerSet set = cast<affine::AffineIfOp>(op).getIntegerSet();
  auto getNamedLocation = [&](StringRef name) {
    return withValueName(op->getLoc(), name);
  };
  Value zero =
      arith::ConstantIndexOp::create(rewriter, getNamedLocation("c0"), 0);
  Value all;
  for (auto [constraint, isEquality] :
       llvm::zip(set.getConstraints(), set.getEqFlags())) {
    AffineMap map =
        AffineMap::get(set.getNumDims(), set.getNumSymbols(), constraint);
    Value margin = affine::AffineApplyOp::create(
        rewriter, getNamedLocation("margin"), map, op->getOperands());
    Value holds = arith::CmpIOp::create(rewriter, getNamedLocation("holds"),
                                        isEquality ? arith::CmpIPredicate::eq
                                                   : arith::CmpIPredicate::sge,
                                        margin, zero);
    all = all ? arith::AndIOp::create(rewriter, getNamedLocation("all_hold"),
                                      all, holds)
              : holds;
  }
  return all;
}

struct IfToSelect final : Action {
  StringRef getId() const override { return "if-to-select"; }

  ActionPlan createPlan(const Selection &selection) const override {
    return {
        checkLegality(selection), "Replace the if with arith.select",
        [&selection](RewriterBase &rewriter) { apply(selection, rewriter); }};
  }

  static LegalityResult checkLegality(const Selection &selection) {
    if (!isIf(selection.op) || selection.op->getNumResults() == 0)
      return LegalityResult::notApplicable();
    // A select may evaluate its operands more often, or in another order.
    for (Operation *user :
         {selection.op, &selection.op->getRegion(0).front().back(),
          &selection.op->getRegion(1).front().back()}) {
      for (Value operand : user->getOperands())
        if (isReadAtUse(operand))
          return LegalityResult::illegal(selection.name(operand) +
                                         " is evaluated at each use");
      if (user != selection.op && !isSafeToSpeculate(user) &&
          !getDeferredOps(user).empty())
        return LegalityResult::illegal("an operand of " +
                                       user->getName().getStringRef() +
                                       " may trap when it is evaluated");
    }
    return checkSpeculation(selection.op, selection.name);
  }

  static void apply(const Selection &selection, RewriterBase &rewriter) {
    hoistBranches(selection.op, rewriter);
    rewriter.setInsertionPoint(selection.op);
    auto getYieldedValues = [&](unsigned branch) {
      return selection.op->getRegion(branch)
          .front()
          .getTerminator()
          ->getOperands();
    };
    Value condition;
    SmallVector<Value> results;
    for (auto [result, ifTrue, ifFalse] :
         llvm::zip(selection.op->getResults(), getYieldedValues(0),
                   getYieldedValues(1))) {
      if (ifTrue == ifFalse) {
        results.push_back(ifTrue);
        continue;
      }
      if (!condition)
        condition = materializeCondition(selection.op, rewriter);
      results.push_back(arith::SelectOp::create(
          rewriter, getResultNameLocation(result), condition, ifTrue, ifFalse));
    }
    rewriter.replaceOp(selection.op, results);
  }

  /// Returns a location that names a value after `result`: `%r#1` becomes
  /// `%r1`.
  static Location getResultNameLocation(OpResult result) {
    std::optional<StringRef> name = getSourceName(result);
    if (!name || llvm::isDigit(name->front()))
      return result.getLoc();
    ResultRange all = result.getOwner()->getResults();
    bool isShared = llvm::count_if(all, [&](Value other) {
                      return getSourceName(other) == name;
                    }) > 1;
    return withValueName(
        result.getLoc(),
        *name + (isShared ? llvm::utostr(result.getResultNumber()) : ""));
  }
};
MLIRD_REGISTER(Action, IfToSelect);

} // namespace
} // namespace mlird
