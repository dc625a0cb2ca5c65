// Action.h - Declares the interface of a transform that either applies or
// reports why it is illegal.
//
// One implementation serves as a code action, an action of `mlird fix` and a
// pass.

#pragma once

#include "compiler/analysis/CallResolver.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/SourceLocations.h"

#include "mlir/IR/PatternMatch.h"

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace mlird {

/// An integer parameter that an action declares.
struct ActionParameter {
  llvm::StringRef name;
  llvm::StringRef description;
  /// The values for which the editor lists the action. If there are none, it
  /// lists the action once, without an argument.
  std::vector<uint64_t> suggestedValues;
  /// Empty if the action computes the default from the selected op.
  std::optional<uint64_t> defaultValue;
};

/// Maps the names of parameters to their values.
using ActionArguments = std::map<std::string, uint64_t, std::less<>>;

/// The parameter that `--factor`, the pass option `factor` and the protocol
/// member `factor` set.
inline constexpr llvm::StringLiteral factorParameterName = "factor";

/// Returns the arguments that set only `factor`, or none if it is empty.
ActionArguments makeFactorArguments(std::optional<uint64_t> factor);

/// The ops to which an action is applied, and its inputs.
struct Selection {
  /// The op under the cursor, or the first of the selected ops.
  mlir::Operation *op;
  /// The last selected op, in the same block as `op`. Null if the selection is
  /// empty.
  mlir::Operation *last = nullptr;
  /// The values of the action's parameters.
  ActionArguments arguments;
  ValueNamer name = formatValueName;
  /// Resolves the callees and callers of the function of `op`.
  const CallResolver *resolver = &CallResolver::getConservative();
  /// Reserves a name for a new function, and returns false if the file already
  /// defines it. Required only if the IR omits some of the file's symbols.
  std::function<bool(llvm::StringRef)> reserveSymbol;

  /// Returns the argument for `parameter`, or else its default value.
  std::optional<uint64_t> getArgument(const ActionParameter &parameter) const;
};

/// The result of analyzing a selection: the legality, the title and the
/// prepared change. A plan refers to its selection and to the IR, so it is
/// valid only while the selection exists and the IR is unchanged.
class [[nodiscard]] ActionPlan {
public:
  /// Makes every change through the rewriter. Moves or clones ops instead of
  /// rebuilding them, so that their text is preserved, and names new values
  /// with `named`.
  using Change = std::move_only_function<void(mlir::RewriterBase &)>;

  /// Creates a plan that is not applicable.
  ActionPlan() = default;
  /// Creates a plan that keeps `change` only if `legality` is legal.
  ActionPlan(LegalityResult legality, const llvm::Twine &title,
             Change change = nullptr);

  const LegalityResult &getLegality() const { return legality; }
  /// Returns the title, which is empty if the action is not applicable.
  const std::string &getTitle() const { return title; }
  explicit operator bool() const { return legality.isLegal(); }

  /// Applies the change. The plan must be legal, and can be applied only once.
  /// The insertion point of `rewriter` must be before the selected op.
  void apply(mlir::RewriterBase &rewriter);

private:
  LegalityResult legality;
  std::string title;
  Change change;
};

/// The order in which `applyEverywhere` visits the ops.
enum class TraversalOrder {
  /// Visits each of the initial ops once, in post-order.
  InnerFirst,
  /// Visits each of the initial ops once, in pre-order, and skips an op that an
  /// earlier application modified in place.
  OuterFirst,
  /// Visits the ops in pre-order repeatedly, until the action applies nowhere.
  /// The action must converge.
  UntilFixedPoint
};

/// An action. Register one with `MLIRD_REGISTER(Action, MyAction)`.
class Action {
public:
  virtual ~Action() = default;
  virtual llvm::StringRef getId() const = 0;
  virtual llvm::ArrayRef<ActionParameter> getParameters() const { return {}; }
  /// Returns the parameter called `name`, or null.
  const ActionParameter *findParameter(llvm::StringRef name) const;
  virtual TraversalOrder getTraversalOrder() const {
    return TraversalOrder::InnerFirst;
  }

private:
  friend ActionPlan planAction(const Action &action,
                               const Selection &selection);
  /// Analyzes `selection` without changing the IR. Runs for every action on
  /// every cursor move, so work that only the change needs belongs in it.
  virtual ActionPlan createPlan(const Selection &selection) const = 0;
};

const Action *findAction(llvm::StringRef id);

/// Returns the plan of `action` for `selection`. It is illegal if an enclosing
/// op schedules the selected loop. `selection.op` must not be null, and
/// `selection.last` must be null or in the same block.
ActionPlan planAction(const Action &action, const Selection &selection);
ActionPlan planAction(const Action &action, Selection &&selection) = delete;

} // namespace mlird
