// ActionTestDriver.cpp - Applies actions to many programs in one process.
//
// Each step transforms text to text, as a code action does. Each line of
// standard input is a JSON request. The response is a list of steps, each
// {"action", "line", "text"}, with "error" instead of "text" on failure.
//
// The request {"text", "seed", "length"} applies a random sequence of actions,
// each to the previous result. The request {"text"} applies every legal action
// at every loop and branch.
//
// `mark-noalias` asserts a precondition, so a sequence applies it only in the
// function that the request names as "noalias". {"query": "ops", "text"} lists
// the op names in the text, and {"query": "modeledOps"} those on the allowlist.

#include "compiler/analysis/Allowlist.h"
#include "compiler/analysis/CallResolver.h"
#include "compiler/analysis/CountedLoop.h"
#include "compiler/support/Extension.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/SourceLocations.h"
#include "compiler/transforms/Action.h"
#include "lsp/worker/rewrite/SourceRewriter.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/JSON.h"

#include <cstdint>
#include <iostream>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

using namespace mlir;
using namespace mlird;
namespace json = llvm::json;

namespace {

/// A program parsed for a single application of an action.
class ParsedProgram {
public:
  explicit ParsedProgram(rewrite::SourceRewriter parsed)
      : draft(std::move(parsed)) {
    draft.getModule().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (op != draft.getModule())
        ops.push_back(op);
    });
  }

  Selection createSelection(size_t op, std::optional<uint64_t> factor) const {
    return {.op = ops[op],
            .arguments = makeFactorArguments(factor),
            .resolver = &callResolver};
  }

  json::Object applyAction(const Action &action, const Selection &selection,
                           ActionPlan plan) {
    FileLineColRange location = getSourceRange(selection.op->getLoc());
    json::Object step{{"action", action.getId()},
                      {"line", location ? location.getStartLine() : 0},
                      {"factor", nullptr}};
    for (const auto &[name, value] : selection.arguments)
      step[name] = value;
    IRRewriter rewriter(selection.op->getContext(), draft.getListener());
    rewriter.setInsertionPoint(selection.op);
    plan.apply(rewriter);
    if (llvm::Expected<std::string> text = draft.generateText())
      step["text"] = std::move(*text);
    else
      step["error"] = llvm::toString(text.takeError());
    return step;
  }

  std::vector<Operation *> ops;

private:
  rewrite::SourceRewriter draft;
  WholeModuleCallResolver callResolver;
};

std::unique_ptr<ParsedProgram> parseProgram(StringRef text,
                                            MLIRContext &context) {
  llvm::Expected<rewrite::SourceRewriter> draft =
      rewrite::SourceRewriter::parse(text, context);
  if (draft)
    return std::make_unique<ParsedProgram>(std::move(*draft));
  llvm::consumeError(draft.takeError());
  return nullptr;
}

/// Returns whether `action` is known to preserve the program's result at `op`.
/// `noAliasFunction` names the function whose arguments are distinct, if any.
bool isPreconditionMet(const Action &action, Operation *op,
                       StringRef noAliasFunction) {
  if (action.getId() != "mark-noalias")
    return true;
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (!function)
    function = op->getParentOfType<FunctionOpInterface>();
  return function && function.getName() == noAliasFunction;
}

/// Applies a random legal action to `program` and returns the step, or nullopt
/// if none is legal. Selects the action before the op, so that rarely
/// applicable actions are sampled equally often.
std::optional<json::Object> applyRandomAction(ParsedProgram &program,
                                              std::mt19937_64 &random,
                                              StringRef noAliasFunction) {
  std::vector<const Action *> actions = Registry<Action>::getAll();
  llvm::sort(actions, [](auto *a, auto *b) { return a->getId() < b->getId(); });
  llvm::shuffle(actions.begin(), actions.end(), random);
  // Skip `@main`, which only calls the kernel and checks its results.
  auto order =
      llvm::filter_to_vector(llvm::seq(program.ops.size()), [&](size_t op) {
        auto function = program.ops[op]->getParentOfType<FunctionOpInterface>();
        return !function || function.getName() != "main";
      });
  llvm::shuffle(order.begin(), order.end(), random);
  for (const Action *action : actions) {
    // Sample these actions less often, because they apply to most ops.
    bool isCommon =
        llvm::is_contained({"add-iter-arg", "copy-to-local", "extract-function",
                            "hoist-invariants", "mark-noalias", "peel-first",
                            "peel-last", "remove-dead-code", "tile-loops",
                            "to-scf", "unroll-by", "unroll-fully"},
                           action->getId());
    if (isCommon && random() % 3 != 0)
      continue;
    for (size_t op : order) {
      if (!isPreconditionMet(*action, program.ops[op], noAliasFunction))
        continue;
      Selection selection = program.createSelection(op, std::nullopt);
      for (const ActionParameter &parameter : action->getParameters())
        selection.arguments[parameter.name.str()] = 2 + random() % 3;
      if (action->getId() == "extract-function") {
        selection.last = selection.op;
        while (selection.last->getNextNode() && random() % 3 != 0)
          selection.last = selection.last->getNextNode();
      }
      if (ActionPlan plan = planAction(*action, selection))
        return program.applyAction(*action, selection, std::move(plan));
    }
  }
  return std::nullopt;
}

json::Array applyRandomSequence(std::string text, uint64_t seed, int64_t length,
                                StringRef noAliasFunction,
                                MLIRContext &context) {
  std::mt19937_64 random(seed);
  json::Array steps;
  for (; length > 0; --length) {
    std::unique_ptr<ParsedProgram> program = parseProgram(text, context);
    std::optional<json::Object> step =
        program ? applyRandomAction(*program, random, noAliasFunction)
                : std::nullopt;
    if (!step)
      continue;
    text = step->getString("text").value_or("").str();
    steps.push_back(std::move(*step));
  }
  return steps;
}

json::Array applyAllLegalActions(StringRef text, MLIRContext &context) {
  json::Array steps;
  std::unique_ptr<ParsedProgram> unchanged = parseProgram(text, context);
  for (size_t op = 0; unchanged && op < unchanged->ops.size(); ++op) {
    if (unchanged->ops[op]->getNumRegions() == 0 &&
        !isa<CallOpInterface>(unchanged->ops[op]))
      continue;
    for (const Action *action : Registry<Action>::getAll()) {
      if (!isPreconditionMet(*action, unchanged->ops[op], ""))
        continue;
      std::vector<std::optional<uint64_t>> factors;
      const ActionParameter *parameter =
          action->findParameter(factorParameterName);
      if (parameter)
        llvm::append_range(factors, parameter->suggestedValues);
      if (factors.empty())
        factors.emplace_back();
      if (parameter)
        factors.emplace_back(3);
      for (std::optional<uint64_t> factor : factors) {
        Selection selection = unchanged->createSelection(op, factor);
        if (!planAction(*action, selection))
          continue;
        std::unique_ptr<ParsedProgram> program = parseProgram(text, context);
        selection = program->createSelection(op, factor);
        steps.push_back(program->applyAction(*action, selection,
                                             planAction(*action, selection)));
      }
    }
  }
  return steps;
}

/// Returns the distinct op names in `text`, or none if it does not verify.
json::Array collectOpNames(StringRef text, MLIRContext &context) {
  llvm::SetVector<StringRef> names;
  if (auto module = parseSourceString<ModuleOp>(text, &context))
    module->walk(
        [&](Operation *op) { names.insert(op->getName().getStringRef()); });
  return json::Array(names);
}

json::Array handleRequest(const json::Object &request, MLIRContext &context) {
  std::optional<StringRef> query = request.getString("query");
  if (query == "modeledOps")
    return json::Array(getModeledOpNames());
  StringRef text = *request.getString("text");
  if (query == "ops")
    return collectOpNames(text, context);
  if (std::optional<int64_t> seed = request.getInteger("seed"))
    return applyRandomSequence(text.str(), *seed, *request.getInteger("length"),
                               request.getString("noalias").value_or(""),
                               context);
  return applyAllLegalActions(text, context);
}

} // namespace

int main() {
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  for (const Extension *extension : Registry<Extension>::getAll())
    extension->addDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  // An action may create ops of a dialect that the program does not use.
  for (StringRef dialect : {"affine", "arith", "func", "scf"})
    context.getOrLoadDialect(dialect);

  for (std::string line; std::getline(std::cin, line);) {
    json::Value value = llvm::cantFail(json::parse(line));
    llvm::outs() << json::Value(handleRequest(*value.getAsObject(), context))
                 << "\n";
    llvm::outs().flush();
  }
}
