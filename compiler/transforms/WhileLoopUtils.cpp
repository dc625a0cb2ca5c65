#include "compiler/transforms/WhileLoopUtils.h"

#include "compiler/analysis/TripCount.h"
#include "compiler/support/ir/SourceLocations.h"
#include "compiler/transforms/LoopBoundBuilder.h"
#include "compiler/transforms/LoopCloning.h"
#include "compiler/transforms/OpRangeUtils.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <optional>
#include <vector>

using namespace mlir;

namespace mlird {
namespace {

using ConditionOutcome = WhileConditionTrace::Outcome;

constexpr llvm::StringLiteral unrolledMark = "mlird.unrolled";
/// Each unknown condition nests the code one level deeper.
constexpr int64_t maxNestedConditions = 33;

/// Returns the outcomes of the conditions of `loop` to clone. Unless the last
/// one exits, the loop follows the clones.
std::optional<std::vector<ConditionOutcome>> planUnrolling(Operation *loop) {
  WhileConditionTrace trace = evaluateWhileConditions(loop, maxUnrollCount);
  if (!trace.isTerminating()) {
    std::optional<uint64_t> guess =
        estimateWhileTripCount(loop, maxUnrollCount);
    bool hasInnerLoop = loop->walk([&](LoopLikeOpInterface inner) {
                              return inner == loop ? WalkResult::advance()
                                                   : WalkResult::interrupt();
                            })
                            .wasInterrupted();
    if (!guess || hasInnerLoop || loop->hasAttr(unrolledMark))
      return std::nullopt;
    trace.outcomes.resize(*guess);
  }
  return trace.outcomes;
}

class WhileUnroller {
public:
  WhileUnroller(RewriterBase &rewriter, scf::WhileOp loop)
      : rewriter(rewriter), loop(loop),
        conditionCloner(loop.getBeforeBody(), false),
        body(loop.getAfterBody(), false) {}

  void replaceLoop(ArrayRef<ConditionOutcome> outcomes) {
    rewriter.setInsertionPointAfter(loop);
    auto buildIterations = [&] {
      return cloneIterations(outcomes, loop.getInits());
    };
    if (outcomes.back() == ConditionOutcome::Exits)
      rewriter.replaceOp(loop, buildIterations());
    else
      redirectResults(rewriter, loop, "_rest", buildIterations);
    conditionCloner.eraseUnusedCopies(rewriter);
  }

private:
  Values cloneIterations(ArrayRef<ConditionOutcome> outcomes,
                         ValueRange arguments) {
    if (outcomes.empty()) {
      moveOpRange(rewriter, OpRange::get(loop, loop),
                  OpPosition::get(rewriter));
      rewriter.modifyOpInPlace(loop, [&] { loop->setOperands(arguments); });
      return loop.getResults();
    }
    Values tested = conditionCloner.cloneOps(rewriter, arguments);
    ValueRange forwarded = ArrayRef(tested).drop_front();
    auto buildRemaining = [&] {
      return cloneIterations(outcomes.drop_front(),
                             body.cloneOps(rewriter, forwarded));
    };
    if (outcomes.front() == ConditionOutcome::Unknown)
      return createIf(rewriter, getGuardLocation(loop, ""), tested.front(),
                      forwarded, buildRemaining);
    return outcomes.front() == ConditionOutcome::Exits ? Values(forwarded)
                                                       : buildRemaining();
  }

  RewriterBase &rewriter;
  scf::WhileOp loop;
  BlockCloner conditionCloner, body;
};

} // namespace

LegalityResult checkWhileUnrolling(Operation *loop) {
  std::optional<std::vector<ConditionOutcome>> outcomes = planUnrolling(loop);
  if (!outcomes)
    return LegalityResult::illegal(
        "no exit of the loop is known to be taken within " +
        Twine(maxUnrollCount) + " iterations");
  if (llvm::count(*outcomes, ConditionOutcome::Unknown) > maxNestedConditions)
    return LegalityResult::illegal("the copies would nest in more than " +
                                   Twine(maxNestedConditions) + " branches");
  return checkUnrollingLegality(
      loop, outcomes->size() - (outcomes->back() == ConditionOutcome::Exits));
}

void unrollWhile(RewriterBase &rewriter, Operation *loop) {
  std::vector<ConditionOutcome> outcomes = *planUnrolling(loop);
  if (outcomes.back() != ConditionOutcome::Exits)
    rewriter.modifyOpInPlace(
        loop, [&] { loop->setAttr(unrolledMark, rewriter.getUnitAttr()); });
  WhileUnroller(rewriter, cast<scf::WhileOp>(loop)).replaceLoop(outcomes);
}

void unrollWhileBy(RewriterBase &rewriter, Operation *loop, uint64_t factor) {
  auto whileOp = cast<scf::WhileOp>(loop);
  BlockCloner conditionCloner(whileOp.getBeforeBody(), false);
  BlockCloner body(whileOp.getAfterBody(), false);
  Operation *exit = whileOp.getConditionOp();
  rewriter.setInsertionPoint(exit);
  Values state = exit->getOperands();
  for (uint64_t copy = 1; copy < factor; ++copy)
    state = createIf(
        rewriter, withValueName(getGeneratedLocation(loop), "state"),
        state.front(), state, [&] {
          return conditionCloner.cloneOps(
              rewriter, body.cloneOps(rewriter, ArrayRef(state).drop_front()));
        });
  rewriter.modifyOpInPlace(exit, [&] { exit->setOperands(state); });
}

void peelWhile(RewriterBase &rewriter, Operation *loop) {
  WhileUnroller(rewriter, cast<scf::WhileOp>(loop))
      .replaceLoop(evaluateWhileConditions(loop, 0).outcomes);
}

} // namespace mlird
