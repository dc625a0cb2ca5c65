// DistributeLoop.cpp - Splits a loop into one loop for each independent part of
// its body.
//
//   Before:  ¦affine.for %i = 0 to 8 { A(%i) B(%i) }
//   After:   affine.for %i = 0 to 8 { A(%i) }
//            affine.for %i = 0 to 8 { B(%i) }

#include "compiler/analysis/CountedLoop.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/LoopDistribution.h"

#include <string>
#include <utility>

using namespace mlir;

namespace mlird {
namespace {

struct DistributeLoop final : Action {
  StringRef getId() const override { return "distribute-loop"; }

  ActionPlan createPlan(const Selection &selection) const override {
    if (!CountedLoop::get(selection.op))
      return {};
    LoopDistribution distribution(selection);
    LegalityResult legality = distribution.getLegality();
    std::string title = "Distribute the loop";
    if (legality)
      title +=
          " into " + std::to_string(distribution.getLoopCount()) + " loops";
    return {std::move(legality), title,
            [planned = std::move(distribution)](RewriterBase &rewriter) {
              planned.apply(rewriter);
            }};
  }
};
MLIRD_REGISTER(Action, DistributeLoop);

} // namespace
} // namespace mlird
