// ActionDriver.h - Applies an action wherever it is legal.
//
// The driver always terminates: it does not visit the ops that an application
// creates, unless the action's `TraversalOrder` guarantees convergence.

#pragma once

#include "compiler/transforms/Action.h"

#include <string>
#include <vector>

namespace mlird {

struct ActionDriverResult {
  struct LegalityFailure {
    mlir::Location location;
    std::string reason;
  };
  unsigned applicationCount = 0;
  /// The ops at which the action was illegal, in visiting order.
  std::vector<LegalityFailure> failures;
};

/// Applies `action` to the ops nested in `scope.op`, with the other members of
/// `scope` as its inputs. Notifies `listener` of every change.
ActionDriverResult
applyEverywhere(const Action &action, const Selection &scope,
                mlir::RewriterBase::Listener *listener = nullptr);

} // namespace mlird
