#include "compiler/analysis/LoopForms.h"

#include "compiler/analysis/Allowlist.h"
#include "compiler/emithls/OpModel.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;

namespace mlird {

bool isModeledLoop(Operation *op) {
  const OpModel *model = op->getNumRegions() ? lookupOpModel(op) : nullptr;
  return model && model->termination != OpModel::Termination::Always;
}

std::optional<SmallVector<int64_t>> getConstantExtents(Operation *op) {
  SmallVector<int64_t> extents;
  if (auto parallel = dyn_cast<affine::AffineParallelOp>(op)) {
    if (auto ranges = parallel.getConstantRanges())
      return SmallVector<int64_t>(ranges->begin(), ranges->end());
    return std::nullopt;
  }
  auto forall = dyn_cast<scf::ForallOp>(op);
  if (!forall)
    return std::nullopt;
  for (auto [lower, upper, step] :
       llvm::zip(forall.getMixedLowerBound(), forall.getMixedUpperBound(),
                 forall.getMixedStep())) {
    std::optional<int64_t> first = getConstantIntValue(lower),
                           end = getConstantIntValue(upper);
    std::optional<int64_t> extent =
        first && end ? llvm::checkedSub(*end, *first) : std::nullopt;
    if (!extent || getConstantIntValue(step).value_or(0) <= 0)
      return std::nullopt;
    extents.push_back(*extent);
  }
  return extents;
}

} // namespace mlird
