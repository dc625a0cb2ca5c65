// AddIterArg.cpp - Adds a loop-carried value, with its initial value, yield
// operand and result.
//
//   Before:  ¦affine.for %i = 0 to 8 { ... }
//   After:   %carried_final = affine.for %i = 0 to 8
//                iter_args(%carried = %carried_init) -> (f32) {
//              ...
//              affine.yield %carried : f32
//            }
//
// If an op of the loop body is selected, the loop yields its result instead.

#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/MemoryEffects.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/SourceLocations.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/ConversionUtils.h"
#include "compiler/transforms/IterArgUtils.h"
#include "compiler/transforms/LoopBoundBuilder.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <string>

using namespace mlir;

namespace mlird {
namespace {

/// Returns true if arith.constant can create a zero of `type`.
bool hasZeroConstant(Type type) {
  if (auto vector = dyn_cast<VectorType>(type))
    type = vector.getElementType();
  return type.isSignlessIntOrIndexOrFloat();
}

/// Returns the type of the last number that the body of `loop` computes, other
/// than an index or a condition, or else the type of the induction variable.
Type inferIterArgType(const CountedLoop &loop) {
  for (Operation &op : llvm::reverse(*loop.getBody()))
    for (Type type : op.getResultTypes())
      if (hasZeroConstant(type) && !type.isIndex() && !type.isInteger(1))
        return type;
  return loop.getInductionVar().getType();
}

/// Adds an iter_arg of `type` to `loop`, which starts as zero. The loop yields
/// `yielded`, or the iter_arg if that is null.
void addZeroIterArg(RewriterBase &rewriter, const CountedLoop &loop, Type type,
                    Value yielded) {
  std::string base = yielded ? getBaseName(yielded, "value") : "carried";
  rewriter.setInsertionPoint(loop.getOp());
  Value init = arith::ConstantOp::create(
      rewriter, withValueName(rewriter.getUnknownLoc(), base + "_init"),
      rewriter.getZeroAttr(type));
  CountedLoop extended =
      appendIterArg(rewriter, loop, init, yielded ? base + "_previous" : base,
                    base + "_final");
  if (yielded)
    setYieldedValue(rewriter, extended, extended.getIterArgs().size() - 1,
                    yielded);
}

struct AddIterArg final : Action {
  StringRef getId() const override { return "add-iter-arg"; }

  ActionPlan createPlan(const Selection &selection) const override {
    Operation *op = selection.op;
    if (isa<scf::ForOp, affine::AffineForOp>(op))
      return {checkResultsReplaceable(selection), "Add an iter_arg",
              [loop = *CountedLoop::get(op)](RewriterBase &rewriter) {
                addZeroIterArg(rewriter, loop, inferIterArgType(loop), Value());
              }};
    if (selection.last != op || op->getNumResults() != 1 ||
        !isa_and_present<scf::ForOp, affine::AffineForOp>(op->getParentOp()))
      return {};
    Value result = op->getResult(0);
    if (!hasZeroConstant(result.getType()) || isReadAtUse(result))
      return {};
    return {LegalityResult::legal(),
            "Add an iter_arg that carries " + selection.name(result),
            [result, loop = *CountedLoop::get(op->getParentOp())](
                RewriterBase &rewriter) {
              addZeroIterArg(rewriter, loop, result.getType(), result);
            }};
  }
};
MLIRD_REGISTER(Action, AddIterArg);

} // namespace
} // namespace mlird
