// Generalize.cpp - Converts a named linalg op to linalg.generic.
//
//   Before:  ¦linalg.add ins(%a, %b : ...) outs(%c : ...)
//   After:   linalg.generic {...} ins(%a, %b : ...) outs(%c : ...) { ... }

#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/LocationTags.h"
#include "compiler/support/ir/SourceLocations.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/ConversionUtils.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;

namespace mlird {
namespace {

void generalizeLinalgOp(RewriterBase &rewriter, linalg::LinalgOp op) {
  Block *body = op.getBlock();
  Location unknown = rewriter.getUnknownLoc();
  for (OpOperand &operand : op->getOpOperands()) {
    // The body of a named op may lack the arguments for its outputs.
    if (operand.getOperandNumber() == body->getNumArguments())
      body->addArgument(getElementTypeOrSelf(operand.get()), unknown);
    BlockArgument argument = body->getArgument(operand.getOperandNumber());
    if (!isa<NameLoc>(argument.getLoc()))
      argument.setLoc(
          withValueName(unknown, op.isDpsInput(&operand) ? "in" : "out"));
  }
  SmallVector<Value> inputs = op.getDpsInputs();
  Operation *generic = linalg::GenericOp::create(
      rewriter, getConvertedLocation<linalg::GenericOp>(op),
      TypeRange(op->getResultTypes()), ValueRange(inputs),
      ValueRange(op.getDpsInits()), op.getIndexingMapsArray(),
      op.getIteratorTypesArray());
  replaceConvertedOp(rewriter, op, generic);
  generic->removeDiscardableAttr(
      linalg::LinalgDialect::kMemoizedIndexingMapsAttrName);
}

struct Generalize final : Action {
  StringRef getId() const override { return "generalize"; }

  ActionPlan createPlan(const Selection &selection) const override {
    auto op = dyn_cast<linalg::LinalgOp>(selection.op);
    if (!op || isa<linalg::GenericOp>(selection.op))
      return {};
    return {LegalityResult::legal(), "Convert to linalg.generic",
            [op](RewriterBase &rewriter) { generalizeLinalgOp(rewriter, op); }};
  }
};
MLIRD_REGISTER(Action, Generalize);

} // namespace
} // namespace mlird
