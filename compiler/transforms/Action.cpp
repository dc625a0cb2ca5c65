#include "compiler/transforms/Action.h"

#include "compiler/analysis/CountedLoop.h"
#include "compiler/support/Assert.h"

#include <string_view>
#include <utility>

namespace mlird {

ActionArguments makeFactorArguments(std::optional<uint64_t> factor) {
  if (!factor)
    return {};
  return {{factorParameterName.str(), *factor}};
}

std::optional<uint64_t>
Selection::getArgument(const ActionParameter &parameter) const {
  auto argument = arguments.find(std::string_view(parameter.name));
  return argument == arguments.end() ? parameter.defaultValue
                                     : argument->second;
}

ActionPlan::ActionPlan(LegalityResult legality, const llvm::Twine &title,
                       Change change)
    : legality(std::move(legality)) {
  if (this->legality.isApplicable())
    this->title = title.str();
  if (this->legality) {
    MLIRD_ASSERT(change, "a legal plan must have a change");
    this->change = std::move(change);
  }
}

void ActionPlan::apply(mlir::RewriterBase &rewriter) {
  MLIRD_ASSERT(change, "the plan must be legal and not yet applied");
  std::exchange(change, nullptr)(rewriter);
}

const ActionParameter *Action::findParameter(llvm::StringRef name) const {
  for (const ActionParameter &parameter : getParameters())
    if (parameter.name == name)
      return &parameter;
  return nullptr;
}

const Action *findAction(llvm::StringRef id) {
  for (const Action *action : Registry<Action>::getAll())
    if (action->getId() == id)
      return action;
  return nullptr;
}

ActionPlan planAction(const Action &action, const Selection &selection) {
  MLIRD_ASSERT(selection.op, "the selection must have an op");
  MLIRD_ASSERT(!selection.last ||
                   selection.last->getBlock() == selection.op->getBlock(),
               "the selected ops must be in one block");
  ActionPlan plan = action.createPlan(selection);
  if (mlir::Operation *scheduler =
          plan ? getSchedulingOp(selection.op) : nullptr)
    return {LegalityResult::illegal(scheduler->getName().getStringRef() +
                                    " schedules the loop as it is"),
            plan.getTitle()};
  return plan;
}

} // namespace mlird
