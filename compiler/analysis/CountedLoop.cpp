#include "compiler/analysis/CountedLoop.h"

#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/emithls/EmitHLS.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <iterator>

using namespace mlir;

namespace mlird {
namespace {

unsigned countIndices(Operation *op) {
  if (auto parallel = dyn_cast<scf::ParallelOp>(op))
    return parallel.getNumLoops();
  return isa<scf::ForOp, affine::AffineForOp, emithls::ForOp>(op) ? 1 : 0;
}

} // namespace

BoundMap BoundMap::get(Value value) {
  return {AffineMap::get(0, 1, getAffineSymbolExpr(0, value.getContext())),
          {value}};
}

BoundMap BoundMap::get(int64_t constant, MLIRContext *context) {
  return {AffineMap::getConstantMap(constant, context), {}};
}

Value BoundMap::getSingleValue() const {
  bool isSingleValue = map.getNumResults() == 1 && operands.size() == 1 &&
                       isa<AffineSymbolExpr, AffineDimExpr>(map.getResult(0));
  return isSingleValue ? operands.front() : Value();
}

std::optional<CountedLoop> CountedLoop::get(Operation *op) {
  if (countIndices(op) != 1)
    return std::nullopt;
  return CountedLoop(op, 0);
}

SmallVector<CountedLoop, 2> CountedLoop::getDimensions(Operation *op) {
  SmallVector<CountedLoop, 2> dimensions;
  for (unsigned position : llvm::seq(countIndices(op)))
    dimensions.push_back(CountedLoop(op, position));
  return dimensions;
}

std::optional<CountedLoop> CountedLoop::getFromInductionVar(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *op = argument ? argument.getOwner()->getParentOp() : nullptr;
  if (!op || argument.getArgNumber() >= countIndices(op))
    return std::nullopt;
  return CountedLoop(op, argument.getArgNumber());
}

unsigned CountedLoop::getIndexWidth() const {
  return getIntegerWidth(getInductionVar().getType());
}

bool CountedLoop::isUnsigned() const {
  auto scfFor = dyn_cast<scf::ForOp>(loop);
  return scfFor && scfFor.getUnsignedCmp();
}

bool CountedLoop::isParallel() const { return isa<scf::ParallelOp>(loop); }

BoundMap CountedLoop::getLowerBound() const {
  if (auto hlsFor = dyn_cast<emithls::ForOp>(loop))
    return BoundMap::get(hlsFor.getBounds().lower, loop->getContext());
  if (auto affineFor = dyn_cast<affine::AffineForOp>(loop))
    return {affineFor.getLowerBoundMap(), affineFor.getLowerBoundOperands()};
  return BoundMap::get(loop->getOperand(position));
}

BoundMap CountedLoop::getUpperBound() const {
  if (auto hlsFor = dyn_cast<emithls::ForOp>(loop))
    return BoundMap::get(hlsFor.getBounds().upper, loop->getContext());
  if (auto affineFor = dyn_cast<affine::AffineForOp>(loop))
    return {affineFor.getUpperBoundMap(), affineFor.getUpperBoundOperands()};
  return BoundMap::get(loop->getOperand(countIndices(loop) + position));
}

BoundMap CountedLoop::getStep() const {
  if (auto hlsFor = dyn_cast<emithls::ForOp>(loop))
    return BoundMap::get(hlsFor.getBounds().step, loop->getContext());
  if (auto affineFor = dyn_cast<affine::AffineForOp>(loop))
    return BoundMap::get(affineFor.getStepAsInt(), loop->getContext());
  return BoundMap::get(loop->getOperand(2 * countIndices(loop) + position));
}

OperandRange CountedLoop::getInits() const {
  return loop->getOperands().take_back(loop->getNumResults());
}

Block::BlockArgListType CountedLoop::getIterArgs() const {
  return getBody()->getArguments().drop_front(countIndices(loop));
}

ValueRange CountedLoop::getYieldedValues() const {
  Block::iterator terminator = getBodyOps().end();
  return terminator == getBody()->end() ? ValueRange()
                                        : terminator->getOperands();
}

llvm::iterator_range<Block::iterator> CountedLoop::getBodyOps() const {
  if (loop->hasTrait<OpTrait::NoTerminator>())
    return *getBody();
  return {getBody()->begin(), std::prev(getBody()->end())};
}

bool isLoop(Operation *op) {
  return countIndices(op) > 0 || isa<scf::WhileOp>(op);
}

Operation *getSchedulingOp(Operation *loop) {
  Operation *parent = loop;
  while (parent && isLoop(parent))
    parent = parent->getParentOp();
  // An acc.loop with its own induction variables does not schedule a nested
  // loop.
  bool schedules = parent && parent != loop &&
                   parent->getName().getStringRef() == "acc.loop" &&
                   parent->getRegion(0).getNumArguments() == 0;
  return schedules ? parent : nullptr;
}

bool isDefinedInside(Value value, Operation *op) {
  Operation *definer = value.getDefiningOp();
  return op->isAncestor(definer ? definer
                                : value.getParentBlock()->getParentOp());
}

} // namespace mlird
