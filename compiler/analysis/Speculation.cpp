// Speculation.cpp - Decides whether an op may execute without its guard.
//
// Function arguments, call results and loaded values are assumed not to be
// poison.

#include "compiler/analysis/Allowlist.h"
#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/LoopForms.h"
#include "compiler/analysis/MemoryEffects.h"
#include "compiler/analysis/TripCount.h"
#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/emithls/OpModel.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IntegerSet.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Operator.h"

#include <algorithm>
#include <cstdint>
#include <optional>

using namespace mlir;

namespace mlird {
namespace {

/// The limit on the iterations of an entire speculated loop nest.
constexpr uint64_t maxSpeculatedIterations = uint64_t(1) << 32;
/// The number of values that are searched for a source of poison. Beyond it,
/// any value may be one.
constexpr size_t maxTracedValues = 512;

/// Returns whether `predicate` holds for the range of each element of `value`,
/// an integer or a vector or tensor of integers.
bool holdsForAllElements(
    Value value, function_ref<bool(const llvm::ConstantRange &)> predicate) {
  if (getIntegerWidth(value.getType()))
    return predicate(ValueRangeAnalysis().getRange(value));
  DenseIntElementsAttr elements;
  if (!matchPattern(value, m_Constant(&elements)))
    return false;
  if (elements.isSplat())
    return predicate(elements.getSplatValue<APInt>());
  return llvm::all_of(elements,
                      [&](const APInt &element) { return predicate(element); });
}

/// Returns whether the integer op `op` can't violate its overflow flags.
bool neverOverflows(arith::ArithIntegerOverflowFlagsInterface op) {
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(*op) ||
      !getIntegerWidth(op->getResult(0).getType()))
    return false;
  auto opcode = isa<arith::AddIOp>(*op)   ? llvm::Instruction::Add
                : isa<arith::SubIOp>(*op) ? llvm::Instruction::Sub
                                          : llvm::Instruction::Mul;
  ValueRangeAnalysis ranges;
  auto excludes = [&](unsigned wrapKind) {
    return llvm::ConstantRange::makeGuaranteedNoWrapRegion(
               opcode, ranges.getRange(op->getOperand(1)), wrapKind)
        .contains(ranges.getRange(op->getOperand(0)));
  };
  using Operator = llvm::OverflowingBinaryOperator;
  return (!op.hasNoSignedWrap() || excludes(Operator::NoSignedWrap)) &&
         (!op.hasNoUnsignedWrap() || excludes(Operator::NoUnsignedWrap));
}

/// Returns whether `op` has an attribute that makes some results poison.
bool hasPoisonFlags(Operation *op) {
  if (op->hasAttr("isExact"))
    return true;
  // A position of -1 selects poison.
  for (StringRef name : {"mask", "static_position"})
    if (auto positions = op->getAttrOfType<DenseI64ArrayAttr>(name))
      if (llvm::any_of(positions.asArrayRef(),
                       [](int64_t position) { return position < 0; }))
        return true;
  if (auto integer = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op))
    return (integer.hasNoSignedWrap() || integer.hasNoUnsignedWrap()) &&
           !neverOverflows(integer);
  if (auto floating = dyn_cast<arith::ArithFastMathInterface>(op)) {
    arith::FastMathFlagsAttr flags = floating.getFastMathFlagsAttr();
    return flags &&
           bitEnumContainsAny(flags.getValue(), arith::FastMathFlags::nnan |
                                                    arith::FastMathFlags::ninf);
  }
  return false;
}

bool mayCreatePoison(Operation *op, const OpModel &model) {
  switch (model.poison) {
  case OpModel::Poison::Never:
    return false;
  case OpModel::Poison::Flags:
    return hasPoisonFlags(op);
  case OpModel::Poison::ShiftAmount:
    return hasPoisonFlags(op) ||
           !holdsForAllElements(
               op->getOperand(1), [](const llvm::ConstantRange &amount) {
                 return amount.getUnsignedMax().ult(amount.getBitWidth());
               });
  case OpModel::Poison::Possible:
    break;
  }
  return true;
}

/// Returns the operands of `op` that control flow depends on.
ValueRange getControlOperands(Operation *op) {
  if (isa<scf::ConditionOp>(op))
    return op->getOperands().take_front();
  return isa<LoopLikeOpInterface>(op) && !isa<affine::AffineParallelOp>(op)
             ? op->getOperands().drop_back(op->getNumResults())
             : op->getOperands();
}

/// Returns whether one of `roots` may be poison.
bool mayBePoison(ValueRange roots) {
  llvm::SmallSetVector<Value, 16> values;
  values.insert_range(roots);
  for (size_t next = 0; next < values.size(); ++next) {
    if (next == maxTracedValues)
      return true;
    Value value = values[next];
    // A loop whose body executes has defined bounds. For a speculated loop,
    // they are checked at the loop itself.
    if (CountedLoop::getFromInductionVar(value))
      continue;
    Operation *source = value.getDefiningOp();
    if (!source) {
      Block *block = value.getParentBlock();
      for (Block *predecessor : block->getPredecessors())
        values.insert_range(predecessor->back().getOperands());
      source = block->getParentOp();
      if (!source || isa<FunctionOpInterface>(source) ||
          !block->isEntryBlock() || !lookupOpModel(source) ||
          lookupOpModel(source)->effects == OpModel::Effects::Opaque)
        continue;
    }
    const OpModel *model = lookupOpModel(source);
    if (!model || mayCreatePoison(source, *model))
      return true;
    if (model->effects == OpModel::Effects::Call ||
        (model->effects != OpModel::Effects::None &&
         llvm::any_of(source->getOperandTypes(),
                      llvm::IsaPred<BaseMemRefType>)))
      continue;
    values.insert_range(source->getOperands());
    for (Region &region : source->getRegions())
      for (Block &block : region)
        if (!block.empty())
          values.insert_range(block.back().getOperands());
  }
  return false;
}

bool isSafeDivisor(Value divisor, bool isSigned) {
  return holdsForAllElements(
             divisor,
             [&](const llvm::ConstantRange &range) {
               unsigned width = range.getBitWidth();
               return !range.contains(APInt::getZero(width)) &&
                      !(isSigned && range.contains(APInt::getAllOnes(width)));
             }) &&
         !mayBePoison(divisor);
}

bool hasSubscriptsInBounds(Operation *op) {
  // tensor.insert starts with the element.
  auto operands = op->getOperands().drop_front(op->getName().getStringRef() ==
                                               "tensor.insert");
  ValueRangeAnalysis ranges;
  for (auto [subscript, extent] :
       llvm::zip(operands.drop_front(),
                 cast<ShapedType>(operands.front().getType()).getShape()))
    if (ShapedType::isDynamic(extent) ||
        ranges.getRange(subscript).getUnsignedMax().uge(extent))
      return false;
  return !mayBePoison(operands.drop_front());
}

bool mayDivideByZeroInAffine(Operation *op) {
  if (isa<affine::AffineDelinearizeIndexOp>(op))
    return op->getNumOperands() > 1;
  if (!isa_and_present<affine::AffineDialect>(op->getDialect()))
    return false;
  bool mayTrap = false;
  auto check = [&](AffineExpr expr) {
    auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
    if (!binary || expr.getKind() == AffineExprKind::Add ||
        expr.getKind() == AffineExprKind::Mul)
      return;
    auto divisor = dyn_cast<AffineConstantExpr>(binary.getRHS());
    mayTrap |= !divisor || divisor.getValue() <= 0;
  };
  for (NamedAttribute attribute : op->getAttrDictionary()) {
    if (auto map = dyn_cast<AffineMapAttr>(attribute.getValue()))
      map.getValue().walkExprs(check);
    if (auto set = dyn_cast<IntegerSetAttr>(attribute.getValue()))
      set.getValue().walkExprs(check);
  }
  return mayTrap;
}

/// Returns whether `op` is valid only for some of the sizes that its types
/// allow.
bool dependsOnSizes(Operation *op) {
  auto isDynamic = [](Type type) {
    auto tensor = dyn_cast<TensorType>(type);
    return tensor && !tensor.hasStaticShape();
  };
  if (llvm::none_of(op->getOperandTypes(), isDynamic) &&
      llvm::none_of(op->getResultTypes(), isDynamic))
    return false;
  auto select = dyn_cast<arith::SelectOp>(op);
  return !isa<RegionBranchOpInterface, ShapedDimOpInterface>(op) &&
         !(select && select.getCondition().getType().isInteger()) &&
         !(op->hasTrait<OpTrait::Elementwise>() &&
           llvm::all_equal(op->getOperands()));
}

/// Returns whether some operands of `op` cause undefined behavior. Ignores the
/// ops in its regions.
bool mayTrap(Operation *op, const OpModel &model) {
  if (!op->hasTrait<OpTrait::IsTerminator>() && dependsOnSizes(op))
    return true;
  switch (model.trap) {
    using enum OpModel::Trap;
  case Never:
    return false;
  case UnsignedDivisor:
  case SignedDivisor:
    return !isSafeDivisor(op->getOperand(1), model.trap == SignedDivisor);
  case AffineDivisor:
    return mayDivideByZeroInAffine(op);
  case Subscripts:
    return !hasSubscriptsInBounds(op);
  case IndexOperands:
    return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<IndexType>);
  case MemRefCast:
    return !memref::CastOp::canFoldIntoConsumerOp(cast<memref::CastOp>(op));
  case Branch:
    return mayDivideByZeroInAffine(op) || mayBranchOnPoison(op);
  case Declared: {
    auto declared = dyn_cast<ConditionallySpeculatable>(op);
    return !declared ||
           declared.getSpeculatability() == Speculation::NotSpeculatable;
  }
  case Possible:
    break;
  }
  return true;
}

/// Returns an upper bound on the executions of the regions of `op` for any
/// operands, or nothing if there is none.
std::optional<uint64_t> getMaxTripCount(Operation *op, const OpModel &model) {
  if (model.termination == OpModel::Termination::Always)
    return 1;
  if (!isLoop(op)) {
    std::optional<SmallVector<int64_t>> extents = getConstantExtents(op);
    if (!extents)
      return std::nullopt;
    uint64_t product = 1;
    for (int64_t extent : *extents)
      product = llvm::SaturatingMultiply<uint64_t>(
          product, std::max<int64_t>(extent, 0));
    return product;
  }
  // A larger step may overflow the type and wrap around.
  std::optional<CountedLoop> loop = CountedLoop::get(op);
  TripCount count = getTripCountBounds(op);
  if (count.getExact() || (loop && getConstantStep(*loop) == 1))
    return count.max;
  return std::nullopt;
}

/// Returns whether `op` and its nested ops can't trap, and no loop nest among
/// them exceeds `iterationLimit` iterations.
bool terminatesWithoutTrap(Operation *op, uint64_t iterationLimit) {
  const OpModel *model = lookupOpModel(op);
  if (!model || mayTrap(op, *model))
    return false;
  std::optional<uint64_t> tripCount = getMaxTripCount(op, *model);
  if (!tripCount || *tripCount > iterationLimit)
    return false;
  for (Operation *deferred : getDeferredOps(op))
    if (const OpModel *inner = lookupOpModel(deferred);
        !inner || inner->termination != OpModel::Termination::Always ||
        mayTrap(deferred, *inner))
      return false;
  uint64_t innerLimit = iterationLimit / std::max<uint64_t>(*tripCount, 1);
  return llvm::all_of(op->getRegions(), [&](Region &region) {
    return llvm::all_of(region.getOps(), [&](Operation &inner) {
      return terminatesWithoutTrap(&inner, innerLimit);
    });
  });
}

} // namespace

bool mayBranchOnPoison(Operation *op) {
  const OpModel *model = lookupOpModel(op);
  return model && model->trap == OpModel::Trap::Branch &&
         mayBePoison(getControlOperands(op));
}

bool isSafeToSpeculate(Operation *op) {
  return isEffectFree(op) && terminatesWithoutTrap(op, maxSpeculatedIterations);
}

} // namespace mlird
