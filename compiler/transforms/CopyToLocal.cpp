// CopyToLocal.cpp - Makes a loop access local copies of the argument arrays.
//
//   Before:  ¦affine.for %j = 0 to 8 { ... %a[%i, %j] ... }
//   After:   affine.for %a_d1 = 0 to 8 { %a_local[%a_d1] = %a[%i, %a_d1] }
//            affine.for %j = 0 to 8 { ... %a_local[%j] ... }
//
// An array that the loop writes is copied back after it.

#include "compiler/analysis/AccessRegion.h"
#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/LinearConstraintSystem.h"
#include "compiler/analysis/MemoryAliasAnalysis.h"
#include "compiler/analysis/MemoryEffects.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/SourceLocations.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/CountedLoopUtils.h"
#include "compiler/transforms/LoopBoundBuilder.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallBitVector.h"

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

using namespace mlir;

namespace mlird {
namespace {

/// The maximum number of elements of one local copy.
constexpr int64_t maxLocalElementCount = 4096;

/// An argument array, and its loads and stores in a loop.
struct LocalCopy {
  BlockArgument array;
  SmallVector<Operation *> ops;
  /// The dimensions in which all `ops` have one loop-invariant subscript. The
  /// copy omits them.
  llvm::SmallBitVector fixedDimensions;
  SmallVector<int64_t> shape;
  bool isWritten = false;
};

bool isPlainAccess(Operation *op) {
  return isa<affine::AffineLoadOp, affine::AffineStoreOp, memref::LoadOp,
             memref::StoreOp>(op) &&
         !op->hasAttr("alignment") &&
         llvm::none_of(op->getOperands(), isReadAtUse);
}

BoundMap getSubscriptAt(Operation *access, unsigned dimension) {
  BoundMap indices = getSubscripts(access)->indices;
  return createSimplifiedBound(indices.map.getResult(dimension), indices);
}

/// Returns true if all accesses of `copy` have one subscript in `dimension`,
/// which is proved to be in [0, `size`) before `loop`.
bool isFixedDimension(const LocalCopy &copy, unsigned dimension, int64_t size,
                      Operation *loop) {
  auto isInside = [&](Value value) { return isDefinedInside(value, loop); };
  BoundMap first = getSubscriptAt(copy.ops.front(), dimension);
  if (llvm::any_of(first.operands, isInside) ||
      llvm::any_of(llvm::drop_begin(copy.ops), [&](Operation *op) {
        BoundMap other = getSubscriptAt(op, dimension);
        return other.map != first.map || other.operands != first.operands;
      }))
    return false;
  // The copy uses the operand of the first access, even if it is a constant.
  if (!isa<affine::AffineDialect>(copy.ops.front()->getDialect()) &&
      isInside(getSubscripts(copy.ops.front())->indices.operands[dimension]))
    return false;
  LinearConstraintSystem system;
  LinearExpr subscript = system.getExpr(first.map.getResult(0), first, {});
  for (const LinearExpr &outside :
       {LinearExpr(-1) - subscript, subscript - size}) {
    Constraints constraints = system.getPathConstraints(loop);
    constraints.push_back(outside);
    if (!system.isInfeasible(constraints))
      return false;
  }
  return true;
}

/// Computes the shape of `copy`, and checks that the loop may use the copy.
/// `accesses` are all accesses of the loop.
LegalityResult planLocalCopy(const Selection &selection, LocalCopy &copy,
                             ArrayRef<MemoryAccess> accesses) {
  Operation *loop = selection.op;
  auto type = cast<MemRefType>(copy.array.getType());
  auto reject = [&](const Twine &reason) {
    return LegalityResult::illegal(selection.name(copy.array) + reason);
  };
  int64_t elementCount = 1;
  for (auto [dimension, size] : llvm::enumerate(type.getShape())) {
    if (ShapedType::isDynamic(size))
      return reject(" has a dynamic size");
    copy.fixedDimensions.push_back(
        isFixedDimension(copy, dimension, size, loop));
    if (copy.fixedDimensions.back())
      continue;
    copy.shape.push_back(size);
    if (size > maxLocalElementCount ||
        (elementCount *= size) > maxLocalElementCount)
      return reject(" would need a copy of over " +
                    Twine(maxLocalElementCount) + " elements");
  }
  if (copy.shape.empty())
    return LegalityResult::notApplicable();
  if (!hasDistinctElements(copy.array))
    return reject(" may map several subscripts to one element");
  if (llvm::any_of(copy.array.getUsers(), llvm::IsaPred<memref::DeallocOp>))
    return reject(" is deallocated in the function");

  SmallPtrSet<Operation *, 8> ops(copy.ops.begin(), copy.ops.end());
  std::vector<MemoryAccess> own, others;
  for (const MemoryAccess &access : accesses) {
    bool isOwn = ops.contains(access.op) && access.memory == copy.array;
    (isOwn ? own : others).push_back(access);
    copy.isWritten |= isOwn && access.writes;
  }
  if (auto conflict = MemoryAliasAnalysis(*selection.resolver, loop)
                          .findConflict(own, others))
    return LegalityResult::illegal(
        explainConflict(conflict->first, conflict->second, selection.name));
  // Copying back also writes the elements that the loop does not.
  if (copy.isWritten && !isThreadLocal(copy.array, loop))
    return reject(" is written, and another thread may access it; expected "
                  "llvm.noalias");
  if (copy.isWritten && !isGuaranteedToContinue(loop, *selection.resolver))
    return reject(" is written, and the loop may stop the program");
  return LegalityResult::legal();
}

/// Creates the loops that copy between `local` and the array of `copy`, into
/// `local` if `isCopyIn`.
void createCopyLoops(RewriterBase &rewriter, const LocalCopy &copy, Value local,
                     bool isCopyIn) {
  OpBuilder::InsertionGuard guard(rewriter);
  Location unknown = rewriter.getUnknownLoc();
  std::string name = getBaseName(copy.array, "array");
  BoundMap first = getSubscripts(copy.ops.front())->indices;
  bool isAffine = isa<affine::AffineDialect>(copy.ops.front()->getDialect());
  // The new induction variables are the first dimensions of the map.
  unsigned localRank = copy.shape.size();
  BoundMap source{first.map.shiftDims(localRank), {}};
  SmallVector<AffineExpr> exprs(source.map.getResults());
  SmallVector<Value, 2> localIndices, arrayIndices(first.operands);
  for (unsigned dimension : llvm::seq<unsigned>(exprs.size())) {
    if (copy.fixedDimensions.test(dimension))
      continue;
    auto loop = affine::AffineForOp::create(rewriter, unknown, 0,
                                            copy.shape[localIndices.size()]);
    Value index = loop.getInductionVar();
    index.setLoc(withValueName(unknown, name + "_d" + Twine(dimension)));
    exprs[dimension] = rewriter.getAffineDimExpr(localIndices.size());
    localIndices.push_back(index);
    if (!isAffine)
      arrayIndices[dimension] = index;
    rewriter.setInsertionPointToStart(loop.getBody());
  }
  llvm::append_range(source.operands, localIndices);
  llvm::append_range(source.operands, first.operands);
  source = createSimplifiedBound(exprs, source);

  Location location = withValueName(unknown, name + "_element");
  Value array = copy.array, element;
  if (!isCopyIn)
    element = affine::AffineLoadOp::create(rewriter, location, local,
                                           ValueRange(localIndices));
  else if (isAffine)
    element = affine::AffineLoadOp::create(
        rewriter, location, array, source.map, ValueRange(source.operands));
  else
    element = memref::LoadOp::create(rewriter, location, array,
                                     ValueRange(arrayIndices));
  if (isCopyIn)
    affine::AffineStoreOp::create(rewriter, unknown, element, local,
                                  ValueRange(localIndices));
  else if (isAffine)
    affine::AffineStoreOp::create(rewriter, unknown, element, array, source.map,
                                  ValueRange(source.operands));
  else
    memref::StoreOp::create(rewriter, unknown, element, array,
                            ValueRange(arrayIndices));
}

/// Makes `op`, an access of `copy`, access `local` instead.
void redirectAccess(RewriterBase &rewriter, const LocalCopy &copy,
                    Operation *op, Value local) {
  BoundMap indices = getSubscripts(op)->indices;
  SmallVector<Value> operands(
      op->getOperands().drop_back(indices.operands.size() + 1));
  operands.push_back(local);
  rewriter.modifyOpInPlace(op, [&] {
    if (isa<affine::AffineDialect>(op->getDialect())) {
      indices = createSimplifiedBound(
          indices.map.dropResults(copy.fixedDimensions).getResults(), indices);
      op->setAttr("map", AffineMapAttr::get(indices.map));
      llvm::append_range(operands, indices.operands);
    } else {
      for (auto [dimension, index] : llvm::enumerate(indices.operands))
        if (!copy.fixedDimensions.test(dimension))
          operands.push_back(index);
    }
    op->setOperands(operands);
  });
}

void applyLocalCopy(RewriterBase &rewriter, Operation *loop,
                    const LocalCopy &copy) {
  // An allocation in the entry block does not grow the stack in a loop.
  rewriter.setInsertionPointToStart(copy.array.getOwner());
  Value local = memref::AllocaOp::create(
      rewriter,
      withValueName(rewriter.getUnknownLoc(),
                    getBaseName(copy.array, "array") + "_local"),
      MemRefType::get(copy.shape,
                      cast<MemRefType>(copy.array.getType()).getElementType()));
  rewriter.setInsertionPoint(loop);
  createCopyLoops(rewriter, copy, local, /*isCopyIn=*/true);
  rewriter.setInsertionPointAfter(loop);
  if (copy.isWritten)
    createCopyLoops(rewriter, copy, local, /*isCopyIn=*/false);
  for (Operation *op : copy.ops)
    redirectAccess(rewriter, copy, op, local);
}

/// Checks that `loop` and the ops around it, up to its func.func, execute
/// sequentially, so that one local buffer suffices.
LegalityResult checkSequentialContext(Operation *loop) {
  for (Operation *op = loop; !isa<func::FuncOp>(op); op = op->getParentOp())
    if (!isa<scf::ForOp, scf::WhileOp, scf::IfOp, scf::IndexSwitchOp,
             scf::ExecuteRegionOp, affine::AffineForOp, affine::AffineIfOp>(op))
      return LegalityResult::illegal("the loop is inside " +
                                     op->getName().getStringRef());
  // A nested launch may run on a device that cannot access the stack.
  Operation *launch = nullptr;
  loop->walk([&](Operation *op) {
    if (op->getName().getStringRef() == "gpu.launch")
      launch = op;
  });
  if (launch)
    return LegalityResult::illegal("the loop contains gpu.launch");
  return checkRestructuringLegality(loop);
}

struct CopyToLocal final : Action {
  StringRef getId() const override { return "copy-to-local"; }
  TraversalOrder getTraversalOrder() const override {
    return TraversalOrder::OuterFirst;
  }

  ActionPlan createPlan(const Selection &selection) const override {
    Operation *loop = selection.op;
    if (!isa<scf::ForOp, affine::AffineForOp>(loop))
      return {};
    llvm::MapVector<Value, LocalCopy> candidates;
    loop->walk([&](Operation *op) {
      if (!isPlainAccess(op))
        return;
      auto array = dyn_cast<BlockArgument>(getSubscripts(op)->base);
      if (!array || !array.getOwner()->isEntryBlock() ||
          !isa<func::FuncOp>(array.getOwner()->getParentOp()) ||
          isDefinedInside(array, loop) ||
          !cast<MemRefType>(array.getType())
               .getElementType()
               .isIntOrIndexOrFloat())
        return;
      candidates[array].array = array;
      candidates[array].ops.push_back(op);
    });
    if (candidates.empty())
      return {};
    StringRef title = "Copy the arrays to local buffers";
    if (LegalityResult legality = checkSequentialContext(loop); !legality)
      return {std::move(legality), title};

    std::vector<MemoryAccess> accesses =
        collectMemoryAccesses(loop, *selection.resolver);
    std::vector<LocalCopy> copies;
    LegalityResult firstFailure;
    for (LocalCopy &copy : llvm::make_second_range(candidates)) {
      LegalityResult legality = planLocalCopy(selection, copy, accesses);
      if (legality)
        copies.push_back(std::move(copy));
      else if (!firstFailure.isIllegal())
        firstFailure = std::move(legality);
    }
    if (copies.empty())
      return {std::move(firstFailure), title};
    return {LegalityResult::legal(), title,
            [loop, planned = std::move(copies)](RewriterBase &rewriter) {
              rewriter.getContext()
                  ->loadDialect<affine::AffineDialect, memref::MemRefDialect>();
              for (const LocalCopy &copy : planned)
                applyLocalCopy(rewriter, loop, copy);
            }};
  }
};
MLIRD_REGISTER(Action, CopyToLocal);

} // namespace
} // namespace mlird
