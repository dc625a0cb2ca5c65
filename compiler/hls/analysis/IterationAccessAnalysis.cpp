#include "compiler/hls/analysis/IterationAccessAnalysis.h"

#include "compiler/emithls/EmitHLS.h"
#include "compiler/emithls/LoopBounds.h"
#include "compiler/hls/analysis/HLSUtils.h"
#include "compiler/transforms/LoopPragmaUtils.h"

#include "llvm/ADT/TypeSwitch.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

using namespace mlir;

namespace mlird::hls {
namespace {

using namespace emithls;

/// Limits unrolling, because the analysis runs after every edit.
constexpr uint64_t maxSteps = 50'000;

/// Returns `a + factor * b`, with wrapping arithmetic.
Subscript addScaled(Subscript a, const Subscript &b, int64_t factor) {
  auto addProduct = [&](int64_t &sum, int64_t part) {
    sum = int64_t(uint64_t(sum) + uint64_t(part) * uint64_t(factor));
  };
  addProduct(a.constant, b.constant);
  for (auto [unknown, coefficient] : b.terms)
    addProduct(a.terms[unknown], coefficient);
  std::erase_if(a.terms, [](const auto &term) { return term.second == 0; });
  return a;
}

std::optional<int64_t> foldBinaryOp(Operation *op, int64_t a, int64_t b) {
  bool divides = a >= 0 && b > 0, shifts = a >= 0 && b >= 0 && b < 63;
  if (auto compare = dyn_cast<CmpOp>(op))
    return std::array{a == b, a != b, a<b, a <= b, a> b,
                      a >= b}[unsigned(compare.getPredicate())];
  using Folded = std::optional<int64_t>;
  return TypeSwitch<Operation *, Folded>(op)
      .Case([&](DivOp) { return divides ? Folded(a / b) : Folded(); })
      .Case([&](RemOp) { return divides ? Folded(a % b) : Folded(); })
      .Case([&](ShrOp) { return shifts ? Folded(a >> b) : Folded(); })
      .Case([&](MinOp) { return std::min(a, b); })
      .Case([&](MaxOp) { return std::max(a, b); })
      .Case<AndOp, LogicalAndOp>([&](auto) { return a & b; })
      .Case<OrOp, LogicalOrOp>([&](auto) { return a | b; })
      .Case([&](XorOp) { return a ^ b; })
      .Default(Folded());
}

class IterationEvaluator {
public:
  std::optional<IterationAccessMap> run(Operation *loop) {
    std::optional<LoopBounds> bounds = getConstantBounds(loop);
    uint64_t copies = 1;
    if (UnrollOp unroll = findPragma<UnrollOp>(loop)) {
      uint64_t tripCount = bounds ? bounds->getTripCount() : maxSteps;
      copies =
          std::min<uint64_t>(unroll.getFactor().value_or(tripCount), tripCount);
    }
    Subscript first = createUnknown();
    int64_t step = 1;
    if (bounds) {
      step = bounds->step;
      first = addScaled({.constant = bounds->lower}, first,
                        copies < bounds->getTripCount() ? step * copies : 0);
    }
    BranchAccessSummary summary;
    runLoop(loop, first, step, copies, summary);
    if (steps > maxSteps)
      return std::nullopt;
    return std::move(summary).takeAccesses();
  }

private:
  struct BranchAccessSummary {
    IterationAccessMap unconditional, largestBranch;

    IterationAccessMap takeAccesses() && {
      for (auto &[memory, accesses] : largestBranch)
        unconditional[memory].merge(accesses);
      return std::move(unconditional);
    }
  };

  Subscript createUnknown() { return {{{unknowns++, 1}}}; }

  /// Returns an unknown for the result of `op` on `inputs`. Equal computations
  /// share one.
  Subscript getUninterpretedResult(Operation *op,
                                   std::vector<Subscript> inputs) {
    auto [entry, isNew] = computed.try_emplace(
        {op->getName().getAsOpaquePointer(),
         op->getAttrDictionary().getAsOpaquePointer(), std::move(inputs)});
    if (isNew)
      entry->second = createUnknown();
    return entry->second;
  }

  Subscript evaluateValue(Value value, BranchAccessSummary &summary) {
    if (std::optional<int64_t> constant = getConstantInt(value))
      return {.constant = *constant};
    if (auto expression = value.getDefiningOp<ExprOp>()) {
      runBlock(*expression.getBody(), summary);
      return evaluateValue(expression.getYielded(), summary);
    }
    auto [entry, isNew] = values.try_emplace(value);
    if (isNew)
      entry->second = createUnknown();
    return entry->second;
  }

  Subscript evaluateOp(Operation *op, std::vector<Subscript> inputs) {
    auto isKnown = [&](size_t i) { return inputs[i].terms.empty(); };
    if (isa<CastOp, VariableOp>(op) && inputs.size() == 1)
      return inputs[0];
    if (isa<SelectOp>(op) && isKnown(0))
      return inputs[inputs[0].constant ? 1 : 2];
    if (isa<AddOp, SubOp>(op))
      return addScaled(inputs[0], inputs[1], isa<AddOp>(op) ? 1 : -1);
    if (isa<MulOp>(op) && (isKnown(0) || isKnown(1)))
      return addScaled({}, inputs[isKnown(0)], inputs[!isKnown(0)].constant);
    if (isa<ShlOp>(op) && isKnown(1) && uint64_t(inputs[1].constant) < 63)
      return addScaled({}, inputs[0], int64_t(1) << inputs[1].constant);
    if (isa<LogicalAndOp, LogicalOrOp>(op))
      for (size_t i = 0; i < inputs.size(); ++i)
        if (isKnown(i) && bool(inputs[i].constant) == isa<LogicalOrOp>(op))
          return inputs[i];
    std::optional<int64_t> folded;
    if (inputs.size() >= 2 && isKnown(0))
      folded = inputs[0].constant;
    for (size_t i = 1; folded && i < inputs.size(); ++i)
      folded = isKnown(i) ? foldBinaryOp(op, *folded, inputs[i].constant)
                          : std::nullopt;
    if (folded)
      return {.constant = *folded};
    return inputs.empty() ? createUnknown()
                          : getUninterpretedResult(op, std::move(inputs));
  }

  /// Records an access of `memory` at `indices` in `summary`, and returns the
  /// value of the element.
  Subscript recordAccess(Value memory, ValueRange indices, bool writes,
                         BranchAccessSummary &summary) {
    ElementAccess access{.writes = true};
    for (Value index : indices)
      access.subscripts.push_back(evaluateValue(index, summary));
    std::set<ElementAccess> &accesses = summary.unconditional[memory];
    if (getStreamType(memory.getType())) {
      access.sequenceNumber = ++unknowns;
      accesses.insert(access);
      return createUnknown();
    }
    // A read of an element that this iteration has written is forwarded.
    bool isForwarded = accesses.contains(access);
    auto [element, isNew] =
        elements.try_emplace({memory.getAsOpaquePointer(), access.subscripts});
    if (isNew || writes)
      element->second = createUnknown();
    access.writes = writes;
    if (!isForwarded)
      accesses.insert(std::move(access));
    return element->second;
  }

  void runUpdate(UpdateOp op, BranchAccessSummary &summary) {
    Subscript source = op.getSourceIndices().empty()
                           ? evaluateValue(op.getSource(), summary)
                           : recordAccess(op.getSource(), op.getSourceIndices(),
                                          false, summary);
    if (op.getTargetIndices().empty())
      assignVariable(op.getTarget(), source);
    else
      recordAccess(op.getTarget(), op.getTargetIndices(), true, summary);
  }

  void assignVariable(Value variable, const Subscript &value) {
    values[variable] = branchDepth ? createUnknown() : value;
  }

  void runIf(IfOp op, BranchAccessSummary &summary) {
    Subscript condition = evaluateValue(op.getCondition(), summary);
    if (condition.terms.empty()) {
      for (Block &block : op->getRegion(!condition.constant))
        runBlock(block, summary);
      return;
    }
    ++branchDepth;
    for (Region &region : op->getRegions()) {
      BranchAccessSummary branch;
      for (Block &block : region)
        runBlock(block, branch);
      for (auto &[memory, accesses] : std::move(branch).takeAccesses())
        if (accesses.size() > summary.largestBranch[memory].size())
          summary.largestBranch[memory] = std::move(accesses);
    }
    --branchDepth;
  }

  void runLoop(Operation *loop, Subscript index, int64_t step,
               uint64_t tripCount, BranchAccessSummary &summary) {
    Block &body = loop->getRegion(0).front();
    for (uint64_t iteration = 0; iteration < tripCount && ++steps <= maxSteps;
         ++iteration) {
      if (body.getNumArguments() > 0)
        values[body.getArgument(0)] = index;
      runBlock(body, summary);
      index = addScaled(index, {.constant = step}, 1);
    }
  }

  void runBlock(Block &block, BranchAccessSummary &summary) {
    for (Operation &op : block)
      if (++steps <= maxSteps)
        runOp(&op, summary);
  }

  void runOp(Operation *op, BranchAccessSummary &summary) {
    if (isHlsLoop(op)) {
      if (std::optional<LoopBounds> bounds = getConstantBounds(op))
        return runLoop(op, {.constant = bounds->lower}, bounds->step,
                       bounds->getTripCount(), summary);
      steps = maxSteps + 1;
      return;
    }
    TypeSwitch<Operation *>(op)
        .Case<ExprOp, YieldOp>([](auto) {})
        .Case([&](IfOp branch) { runIf(branch, summary); })
        .Case([&](UpdateOp update) { runUpdate(update, summary); })
        .Case<ArrayReadOp, StreamReadOp>([&](auto read) {
          Subscript value = recordAccess(read.getStorage(), read.getIndices(),
                                         false, summary);
          values[read] = value;
        })
        .Case<ArrayWriteOp, StreamWriteOp>([&](auto write) {
          evaluateValue(write.getValue(), summary);
          recordAccess(write.getStorage(), write.getIndices(), true, summary);
        })
        .Default([&](Operation *) {
          std::vector<Subscript> inputs;
          for (Value operand : op->getOperands())
            inputs.push_back(evaluateValue(operand, summary));
          if (auto fused = dyn_cast<FusedOp>(op))
            assignVariable(fused.getTarget(),
                           fused.getOpCode() == FusedKind::add
                               ? addScaled(inputs[0], inputs[1], 1)
                               : getUninterpretedResult(op, inputs));
          if (op->getNumResults() == 1)
            values[op->getResult(0)] = evaluateOp(op, std::move(inputs));
        });
  }

  DenseMap<Value, Subscript> values;
  std::map<std::tuple<const void *, const void *, std::vector<Subscript>>,
           Subscript>
      computed;
  std::map<std::pair<const void *, std::vector<Subscript>>, Subscript> elements;
  unsigned unknowns = 0, branchDepth = 0;
  uint64_t steps = 0;
};

} // namespace

std::optional<IterationAccessMap> computeIterationAccesses(Operation *loop) {
  return IterationEvaluator().run(loop);
}

} // namespace mlird::hls
