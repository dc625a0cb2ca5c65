#include "compiler/analysis/Reductions.h"

#include "compiler/analysis/AccessRegion.h"
#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/MemoryAliasAnalysis.h"
#include "compiler/emithls/EmitHLS.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

#include <utility>

using namespace mlir;

namespace mlird {
namespace {

/// The maximum number of ops between the read and the write of an update.
constexpr unsigned maxOpsBetween = 64;

bool mayReassociate(Operation *op) {
  if (isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, math::FmaOp>(op))
    return bitEnumContainsAll(cast<arith::ArithFastMathInterface>(op)
                                  .getFastMathFlagsAttr()
                                  .getValue(),
                              arith::FastMathFlags::reassoc);
  return !isa<emithls::AddOp, emithls::SubOp, emithls::MulOp>(op) ||
         op->getResult(0).getType().isIntOrIndex();
}

/// Returns the reduction kind with which the owner of `use` combines it with
/// its other operand.
std::optional<ReductionKind> getReductionKindOfUse(OpOperand &use) {
  using enum ReductionKind;
  using OptionalKind = std::optional<ReductionKind>;
  if (!mayReassociate(use.getOwner()))
    return std::nullopt;
  return TypeSwitch<Operation *, OptionalKind>(use.getOwner())
      .Case<arith::AddIOp, arith::AddFOp, emithls::AddOp>(
          [](auto) { return Sum; })
      .Case<arith::SubIOp, arith::SubFOp, emithls::SubOp>([&](auto) {
        return use.getOperandNumber() == 0 ? Sum : OptionalKind();
      })
      .Case<arith::MulIOp, arith::MulFOp, emithls::MulOp>(
          [](auto) { return Product; })
      .Case([&](math::FmaOp) {
        return use.getOperandNumber() == 2 ? Sum : OptionalKind();
      })
      .Case([](arith::MinNumFOp) { return MinNumber; })
      .Case([](arith::MaxNumFOp) { return MaxNumber; })
      .Case([](arith::AndIOp) { return And; })
      .Case([](arith::OrIOp) { return Or; })
      .Case([](arith::XOrIOp) { return Xor; })
      .Case<arith::MinSIOp, arith::MinimumFOp>([](auto) { return Min; })
      .Case<arith::MaxSIOp, arith::MaximumFOp>([](auto) { return Max; })
      .Case([](arith::MinUIOp) { return MinUnsigned; })
      .Case([](arith::MaxUIOp) { return MaxUnsigned; })
      .Default(OptionalKind());
}

/// Returns the values to which a select, branch or loop forwards `use`.
SmallVector<Value, 2> getForwardedValues(OpOperand &use) {
  Operation *user = use.getOwner();
  unsigned position = use.getOperandNumber();
  if (isa<arith::SelectOp>(user) && position > 0)
    return {user->getResult(0)};
  bool isYield = isa<scf::YieldOp, affine::AffineYieldOp>(user);
  if (isYield && isa<scf::IfOp, affine::AffineIfOp>(user->getParentOp()))
    return {user->getParentOp()->getResult(position)};
  std::optional<CountedLoop> loop =
      CountedLoop::get(isYield ? user->getParentOp() : user);
  unsigned bounds = user->getNumOperands() - user->getNumResults();
  if (!loop || loop->isParallel() || (!isYield && position < bounds))
    return {};
  if (!isYield)
    position -= bounds;
  return {loop->getIterArgs()[position], loop->getOp()->getResult(position)};
}

bool isLoad(Operation *op) {
  return isa_and_present<memref::LoadOp, affine::AffineLoadOp,
                         emithls::ArrayReadOp>(op);
}

bool isStore(Operation *op) {
  return isa<memref::StoreOp, affine::AffineStoreOp, emithls::ArrayWriteOp>(op);
}

/// Returns the store that writes the combined result of `load` back to the same
/// element of `memory`, or null.
Operation *findUpdatingStore(Operation *load, Value memory) {
  if (!load->hasOneUse() || !getReductionKindOfUse(*load->use_begin()) ||
      !load->user_begin()->hasOneUse())
    return nullptr;
  OpOperand &stored = *load->user_begin()->use_begin();
  Operation *store = stored.getOwner();
  if (!isStore(store) || stored.getOperandNumber() != 0)
    return nullptr;
  std::optional<AccessRegion> from = getAccessRegion({load, memory, false}),
                              to = getAccessRegion({store, memory, true});
  if (!from || !to || from->first.map != to->first.map ||
      from->first.operands != to->first.operands)
    return nullptr;
  Operation *op = load;
  for (unsigned seen = 0; op && op != store && seen < maxOpsBetween; ++seen) {
    if (!isLoad(op) && !isEffectFree(op))
      return nullptr;
    op = op->getNextNode();
  }
  return op == store ? store : nullptr;
}

/// Returns the operand through which `store` updates its element, or null.
/// `a[i] + a[i]` has none, because its result depends on the order.
OpOperand *findAccumulatorOperand(Operation *store, Value memory) {
  Operation *combiner = store->getOperand(0).getDefiningOp();
  if (!combiner)
    return nullptr;
  return llvm::find_singleton<OpOperand>(
      combiner->getOpOperands(), [&](OpOperand &use, bool) {
        Operation *load = use.get().getDefiningOp();
        return isLoad(load) && findUpdatingStore(load, memory) == store
                   ? &use
                   : nullptr;
      });
}

std::optional<ReductionKind> getReductionKind(emithls::FusedOp update,
                                              Value memory) {
  Value term = update->getOperand(1);
  if (memory != update.getTarget() || !memory.getType().isIntOrIndex() ||
      term == memory || term.getDefiningOp<emithls::ExprOp>())
    return std::nullopt;
  return update.getOpCode() == emithls::FusedKind::mul ? ReductionKind::Product
                                                       : ReductionKind::Sum;
}

/// Returns how `atomic` updates its element, or nothing if the old value is
/// used or the order of two updates matters.
std::optional<ReductionKind>
getAtomicReductionKind(memref::AtomicRMWOp atomic) {
  using Kind = arith::AtomicRMWKind;
  using enum ReductionKind;
  static constexpr std::pair<Kind, ReductionKind> combiners[] = {
      {Kind::addi, Sum},         {Kind::muli, Product},
      {Kind::andi, And},         {Kind::ori, Or},
      {Kind::xori, Xor},         {Kind::mins, Min},
      {Kind::maxs, Max},         {Kind::minu, MinUnsigned},
      {Kind::maxu, MaxUnsigned}, {Kind::minimumf, Min},
      {Kind::maximumf, Max},     {Kind::minnumf, MinNumber},
      {Kind::maxnumf, MaxNumber}};
  for (auto [kind, combiner] : combiners)
    if (atomic.getKind() == kind && atomic->use_empty())
      return combiner;
  return std::nullopt;
}

/// The kind of an op's use of a version of a loop-carried value.
enum class CarriedUse { Reads, Updates, Other };

/// Follows `carried` to the yield of its loop, through selects, branches, inner
/// loops and the ops for which `classifyUse` returns `Updates`. Returns true if
/// no other op uses a version, and every path yields a version of `carried`.
bool traceCarriedValue(BlockArgument carried,
                       function_ref<CarriedUse(OpOperand &)> classifyUse) {
  llvm::SmallSetVector<Value, 8> versions;
  versions.insert(carried);
  Operation *yield = carried.getOwner()->getTerminator();
  unsigned position = carried.getArgNumber() - 1;
  for (size_t next = 0; next < versions.size(); ++next)
    for (OpOperand &use : versions[next].getUses()) {
      if (use.getOwner() == yield) {
        if (use.getOperandNumber() != position)
          return false;
        continue;
      }
      CarriedUse kind = classifyUse(use);
      if (kind == CarriedUse::Updates)
        versions.insert(use.getOwner()->getResult(0));
      if (kind != CarriedUse::Other)
        continue;
      SmallVector<Value, 2> forwarded = getForwardedValues(use);
      if (forwarded.empty())
        return false;
      versions.insert_range(forwarded);
    }
  auto isVersion = [&](Value value) { return versions.contains(value); };
  return isVersion(yield->getOperand(position)) &&
         llvm::all_of(llvm::drop_begin(versions), [&](Value version) {
           return llvm::all_of(getAliasSources(version), isVersion);
         });
}

} // namespace

std::optional<SmallVector<Operation *>> matchReduction(BlockArgument carried) {
  SetVector<Operation *> combinerOps;
  std::optional<ReductionKind> commonCombiner;
  auto classifyUse = [&](OpOperand &use) {
    std::optional<ReductionKind> combiner = getReductionKindOfUse(use);
    if (!combiner || commonCombiner.value_or(*combiner) != combiner ||
        !combinerOps.insert(use.getOwner()))
      return CarriedUse::Other;
    commonCombiner = combiner;
    return CarriedUse::Updates;
  };
  if (!traceCarriedValue(carried, classifyUse))
    return std::nullopt;
  return SmallVector<Operation *>(combinerOps.getArrayRef());
}

std::optional<std::vector<MemoryAccess>>
matchTensorUpdates(BlockArgument carried, Value memory) {
  std::vector<MemoryAccess> accesses;
  auto classifyUse = [&](OpOperand &use) {
    Operation *user = use.getOwner();
    if (isa<tensor::DimOp>(user))
      return CarriedUse::Reads;
    bool isDestination = isa<tensor::InsertOp, tensor::InsertSliceOp>(user) &&
                         use.getOperandNumber() == 1;
    if (!isDestination && !isa<tensor::ExtractOp, tensor::ExtractSliceOp>(user))
      return CarriedUse::Other;
    accesses.push_back({user, memory, isDestination});
    return isDestination ? CarriedUse::Updates : CarriedUse::Reads;
  };
  if (!isa<RankedTensorType>(carried.getType()) ||
      !traceCarriedValue(carried, classifyUse))
    return std::nullopt;
  return accesses;
}

bool hasOverflowFlags(Operation *op) {
  auto flags =
      dyn_cast_if_present<arith::ArithIntegerOverflowFlagsInterface>(op);
  return flags && (flags.hasNoSignedWrap() || flags.hasNoUnsignedWrap());
}

Operation *getFlaggedCombiner(const MemoryAccess &access) {
  Operation *combiner = nullptr;
  if (isLoad(access.op))
    combiner = *access.op->user_begin();
  else if (isStore(access.op))
    combiner = access.op->getOperand(0).getDefiningOp();
  return hasOverflowFlags(combiner) ? combiner : nullptr;
}

std::optional<ReductionKind> getReductionKind(const MemoryAccess &access) {
  if (!access.memory)
    return std::nullopt;
  if (auto atomic = dyn_cast<memref::AtomicRMWOp>(access.op))
    return getAtomicReductionKind(atomic);
  if (auto update = dyn_cast<emithls::FusedOp>(access.op))
    return getReductionKind(update, access.memory);
  Operation *store = nullptr;
  if (isLoad(access.op))
    store = findUpdatingStore(access.op, access.memory);
  else if (isStore(access.op) && access.writes)
    store = access.op;
  OpOperand *updated =
      store ? findAccumulatorOperand(store, access.memory) : nullptr;
  return updated ? getReductionKindOfUse(*updated) : std::nullopt;
}

} // namespace mlird
