#include "compiler/transforms/IterArgUtils.h"

#include "compiler/support/ir/SourceLocations.h"
#include "compiler/transforms/LoopBoundBuilder.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <string>

using namespace mlir;

namespace mlird {

CountedLoop appendIterArg(RewriterBase &rewriter, const CountedLoop &loop,
                          Value init, const Twine &name,
                          const Twine &resultName) {
  Operation *old = loop.getOp();
  Value iterArg = loop.getBody()->addArgument(
      init.getType(), withValueName(rewriter.getUnknownLoc(), name));
  Operation *yield = loop.getBody()->getTerminator();
  rewriter.modifyOpInPlace(
      yield, [&] { yield->insertOperands(yield->getNumOperands(), iterArg); });
  if (auto affineFor = dyn_cast<affine::AffineForOp>(old))
    affineFor.getInitsMutable().append(init);
  else
    cast<scf::ForOp>(old).getInitArgsMutable().append(init);

  std::string names = resultName.str();
  if (old->getNumResults() > 0) {
    // Adjacent results with equal names would form a group such as `%r:2`.
    if (getSourceName(old->getResults().back()) == StringRef(names))
      names += "_1";
    names = joinResultNames(old) + "," + names;
  }
  // An op cannot gain results, so a new op takes over the body.
  OperationState state(withValueName(old->getLoc(), names), old->getName());
  state.addOperands(old->getOperands());
  state.addTypes(old->getResultTypes());
  state.types.push_back(init.getType());
  state.addAttributes(old->getAttrs());
  state.addRegion();
  rewriter.setInsertionPoint(old);
  Operation *extended = rewriter.create(state);
  rewriter.inlineRegionBefore(old->getRegion(0), extended->getRegion(0),
                              extended->getRegion(0).end());
  rewriter.replaceOp(old, extended->getResults().drop_back());
  return *CountedLoop::get(extended);
}

void setYieldedValue(RewriterBase &rewriter, const CountedLoop &loop,
                     unsigned index, Value value) {
  Operation *yield = loop.getBody()->getTerminator();
  rewriter.modifyOpInPlace(yield, [&] { yield->setOperand(index, value); });
}

} // namespace mlird
