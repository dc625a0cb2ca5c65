// AddPragmas.cpp - Defines the actions that add a pipeline, unroll or partition
// pragma.

#include "compiler/emithls/EmitHLS.h"
#include "compiler/emithls/LoopBounds.h"
#include "compiler/hls/analysis/HLSUtils.h"
#include "compiler/hls/analysis/MemoryPortAnalysis.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/SourceLocations.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/LoopPragmaUtils.h"
#include "compiler/transforms/OpRangeUtils.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

using namespace mlir;

namespace mlird::hls {
namespace {

using namespace emithls;

LegalityResult checkNotInPipelinedLoop(Operation *loop) {
  while ((loop = loop->getParentOp()))
    if (isHlsLoop(loop) && findPragma<PipelineOp>(loop))
      return LegalityResult::illegal(
          "an enclosing pipelined loop unrolls this loop fully");
  return LegalityResult::legal();
}

struct AddPipeline final : Action {
  StringRef getId() const override { return "add-pipeline"; }

  ActionPlan createPlan(const Selection &selection) const override {
    return {
        checkLegality(selection), "Add a pipeline pragma",
        [&selection](RewriterBase &rewriter) { apply(selection, rewriter); }};
  }

  static LegalityResult checkLegality(const Selection &selection) {
    if (!isHlsLoop(selection.op) || findPragma<PipelineOp>(selection.op))
      return LegalityResult::notApplicable();
    if (UnrollOp unroll = findPragma<UnrollOp>(selection.op);
        unroll && !unroll.getFactor())
      return LegalityResult::illegal("the loop is unrolled fully");
    LegalityResult legality = checkNotInPipelinedLoop(selection.op);
    selection.op->getRegion(0).walk([&](Operation *op) {
      if (isa<PipelineOp>(op))
        legality =
            LegalityResult::illegal("a loop inside is pipelined already");
      else if (isHlsLoop(op) && !getConstantBounds(op))
        legality = LegalityResult::illegal(
            "a loop inside has no constant bounds, so it "
            "can't be unrolled");
    });
    return legality;
  }

  static void apply(const Selection &selection, RewriterBase &rewriter) {
    rewriter.setInsertionPointToStart(&selection.op->getRegion(0).front());
    PipelineOp::create(rewriter, selection.op->getLoc(), 1, PipelineStyle::flp);
  }
};
MLIRD_REGISTER(Action, AddPipeline);

struct AddUnroll : Action {
  StringRef getId() const override { return "add-unroll"; }
  virtual std::optional<uint64_t> getFactor(const Selection &selection) const {
    return std::nullopt;
  }

  ActionPlan createPlan(const Selection &selection) const override {
    Operation *loop = selection.op;
    if (!isHlsLoop(loop) || findPragma<UnrollOp>(loop))
      return {};
    std::optional<uint64_t> factor = getFactor(selection);
    return {checkLegality(selection, factor),
            factor
                ? "Add an unroll pragma with factor " + std::to_string(*factor)
                : "Add an unroll pragma",
            [&selection, factor](RewriterBase &rewriter) {
              apply(selection, factor, rewriter);
            }};
  }

  static LegalityResult checkLegality(const Selection &selection,
                                      std::optional<uint64_t> factor) {
    std::optional<LoopBounds> bounds = getConstantBounds(selection.op);
    if (factor && (*factor < 2 || *factor > INT32_MAX))
      return LegalityResult::illegal("the factor must be from 2 to " +
                                     Twine(INT32_MAX));
    if (factor && bounds && *factor > bounds->getTripCount())
      return LegalityResult::illegal(
          "the loop has only " + Twine(bounds->getTripCount()) + " iterations");
    if (!factor && !bounds)
      return LegalityResult::illegal("the loop has no constant bounds");
    if (!factor && findPragma<PipelineOp>(selection.op))
      return LegalityResult::illegal(
          "a full unroll would leave no loop to pipeline");
    return checkNotInPipelinedLoop(selection.op);
  }

  static void apply(const Selection &selection, std::optional<uint64_t> factor,
                    RewriterBase &rewriter) {
    OpPosition start =
        getPositionAfterLoopPragmas(&selection.op->getRegion(0).front());
    rewriter.setInsertionPoint(start.block, start.next);
    UnrollOp::create(rewriter, selection.op->getLoc(),
                     factor ? rewriter.getI32IntegerAttr(*factor) : nullptr);
  }
};
MLIRD_REGISTER(Action, AddUnroll);

struct AddUnrollBy final : AddUnroll {
  StringRef getId() const override { return "add-unroll-by"; }
  static inline const ActionParameter factorParameter{
      factorParameterName, "The unroll factor", {2, 4}, 2};
  ArrayRef<ActionParameter> getParameters() const override {
    return factorParameter;
  }
  std::optional<uint64_t> getFactor(const Selection &selection) const override {
    return selection.getArgument(factorParameter);
  }
};
MLIRD_REGISTER(Action, AddUnrollBy);

/// Creates or updates the partition pragmas of `array` to match `requested`.
/// New ones follow its definition and its other pragmas.
void setPartition(Value array, const Partition &requested, Location location,
                  RewriterBase &rewriter) {
  Partition old = getPartition(array);
  ArrayRef<int64_t> shape = cast<ArrayType>(array.getType()).getShape();
  auto findPartitionPragma = [&](uint32_t dim) -> ArrayPartitionOp {
    for (Operation *user : array.getUsers())
      if (auto pragma = dyn_cast<ArrayPartitionOp>(user);
          pragma && pragma.getPartDim().value_or(1) == dim)
        return pragma;
    return nullptr;
  };
  // Replace a pragma for all dimensions with one per dimension.
  if (ArrayPartitionOp all = findPartitionPragma(0)) {
    rewriter.eraseOp(all);
    old = getPartition(array);
  }
  rewriter.setInsertionPointAfterValue(array);
  Block *block = rewriter.getInsertionBlock();
  rewriter.setInsertionPoint(
      block, std::find_if_not(rewriter.getInsertionPoint(), block->end(),
                              llvm::IsaPred<ArrayPartitionOp, BindStorageOp,
                                            InlineOp, TopInterfaceOp>));
  for (auto [index, split, extent] : llvm::enumerate(requested, shape)) {
    if (split == old[index])
      continue;
    bool isComplete = split.factor >= extent;
    ArrayPartitionOp pragma = findPartitionPragma(index + 1);
    if (!pragma)
      pragma = ArrayPartitionOp::create(
          rewriter, location, array, PartitionKind::complete, nullptr, nullptr);
    rewriter.modifyOpInPlace(pragma, [&] {
      pragma.setPartType(isComplete      ? PartitionKind::complete
                         : split.isBlock ? PartitionKind::block
                                         : PartitionKind::cyclic);
      pragma.setPartFactor(isComplete ? std::nullopt
                                      : std::optional<uint32_t>(split.factor));
      pragma.setPartDim(index + 1);
    });
  }
}

bool isPartitionable(Value memory) {
  return isa<ArrayType>(memory.getType()) && !getStreamType(memory.getType());
}

LegalityResult rejectTopLevelPort(Value array, const ValueNamer &name) {
  return LegalityResult::illegal(
      name(array) + " is a top-level m_axi port, which can't be partitioned");
}

struct AddPartition final : Action {
  StringRef getId() const override { return "add-partition"; }
  static inline const ActionParameter factorParameter{
      factorParameterName, "The number of banks", {2, 4}, 2};
  ArrayRef<ActionParameter> getParameters() const override {
    return factorParameter;
  }

  ActionPlan createPlan(const Selection &selection) const override {
    ArrayDimension dimension = getSelectedDimension(selection.op);
    if (!dimension.array || !isPartitionable(dimension.array))
      return {};
    uint64_t factor = *selection.getArgument(factorParameter);
    uint64_t bankCount = std::min<uint64_t>(factor, dimension.getExtent());
    Partition partition = getPartition(dimension.array);
    LegalityResult legality = LegalityResult::legal();
    if (factor < 2)
      legality = LegalityResult::illegal("the factor must be at least 2");
    else if (uint64_t(partition[dimension.dim].factor) >= bankCount)
      return {};
    else if (isTopLevelPort(dimension.array))
      legality = rejectTopLevelPort(dimension.array, selection.name);
    partition[dimension.dim] = {
        int64_t(std::min<uint64_t>(bankCount, INT32_MAX))};
    return {std::move(legality),
            llvm::formatv("Partition dimension {0} of {1} {2}",
                          dimension.dim + 1, selection.name(dimension.array),
                          factor >= uint64_t(dimension.getExtent())
                              ? "completely"
                              : "into " + std::to_string(factor) + " banks"),
            [array = dimension.array,
             partition = std::move(partition)](RewriterBase &rewriter) {
              setPartition(array, partition, array.getLoc(), rewriter);
            }};
  }

  struct ArrayDimension {
    Value array;
    size_t dim = 0;

    int64_t getExtent() const {
      return cast<ArrayType>(array.getType()).getShape()[dim];
    }
  };

  /// Returns the array that `op` declares or accesses, and the dimension that
  /// the innermost loop indexes, or else the last dimension.
  static ArrayDimension getSelectedDimension(Operation *op) {
    if (!isa<VariableOp, GetGlobalOp, ArrayReadOp, ArrayWriteOp, UpdateOp>(op))
      return {};
    for (Value value : llvm::concat<Value>(ValueRange(op->getResults()),
                                           ValueRange(op->getOperands())))
      if (auto type = dyn_cast<ArrayType>(value.getType())) {
        ValueRange indices;
        if (auto read = dyn_cast<ArrayReadOp>(op))
          indices = read.getIndices();
        if (auto write = dyn_cast<ArrayWriteOp>(op))
          indices = write.getIndices();
        for (auto [dim, index] : llvm::enumerate(indices))
          if (isa<BlockArgument>(index) &&
              index.getParentBlock() == op->getBlock())
            return {value, dim};
        return {value, type.getShape().size() - 1};
      }
    return {};
  }
};
MLIRD_REGISTER(Action, AddPartition);

struct PartitionForPipeline final : Action {
  StringRef getId() const override { return "partition-for-pipeline"; }

  ActionPlan createPlan(const Selection &selection) const override {
    std::vector<PortUsage> usages = collectOverloadedMemories(selection.op);
    if (usages.empty())
      return {};
    auto interval = getPipelinePragma(selection.op).getInterval();
    LegalityResult legality;
    SmallVector<std::string> names;
    std::vector<std::pair<Value, Partition>> partitions;
    for (const PortUsage &usage : usages) {
      names.push_back(selection.name(usage.memory));
      if (isTopLevelPort(usage.memory))
        legality = rejectTopLevelPort(usage.memory, selection.name);
      else if (std::optional<Partition> partition =
                   choosePartition(usage, interval))
        partitions.emplace_back(usage.memory, std::move(*partition));
      else
        legality =
            LegalityResult::illegal("no partition of " + names.back() +
                                    " puts its accesses in different banks");
    }
    if (!partitions.empty())
      legality = LegalityResult::legal();
    return {std::move(legality),
            llvm::formatv("Partition {0} to allow II={1}",
                          llvm::join(names, " and "), interval),
            [partitions = std::move(partitions)](RewriterBase &rewriter) {
              for (const auto &[array, partition] : partitions)
                setPartition(array, partition, array.getLoc(), rewriter);
            }};
  }

  /// Returns `op` if it is a pipeline pragma, or the pipeline pragma of the
  /// loop `op`.
  static PipelineOp getPipelinePragma(Operation *op) {
    return isHlsLoop(op) ? findPragma<PipelineOp>(op)
                         : dyn_cast<PipelineOp>(op);
  }

  static std::vector<PortUsage> collectOverloadedMemories(Operation *op) {
    PipelineOp pipeline = getPipelinePragma(op);
    if (!pipeline)
      return {};
    std::vector<PortUsage> usages = computePortUsage(pipeline->getParentOp())
                                        .value_or(std::vector<PortUsage>());
    std::erase_if(usages, [&](const PortUsage &usage) {
      return usage.interval <= pipeline.getInterval() ||
             !isPartitionable(usage.memory);
    });
    return usages;
  }
};
MLIRD_REGISTER(Action, PartitionForPipeline);

} // namespace
} // namespace mlird::hls
