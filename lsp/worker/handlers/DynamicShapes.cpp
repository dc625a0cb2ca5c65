#include "lsp/worker/handlers/DynamicShapes.h"

#include "compiler/config/ArgumentShape.h"
#include "compiler/lowering/ArgumentShapes.h"
#include "compiler/support/ir/SourceLocations.h"
#include "lsp/syntax/Span.h"
#include "lsp/worker/handlers/ParsedChunk.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <cstdint>
#include <optional>

using namespace mlir;

namespace mlird::worker {
namespace {

/// Returns the only function of `module` called `name`, or null.
func::FuncOp findUniqueFunction(ModuleOp module, StringRef name) {
  SmallVector<func::FuncOp, 1> matches;
  module.walk([&](func::FuncOp function) {
    if (function.getName() == name && !function.isExternal())
      matches.push_back(function);
  });
  return matches.size() == 1 ? matches.front() : func::FuncOp();
}

/// Returns the argument types of the function `name` as refined by its callers,
/// or an empty list if `callerText` is invalid.
SmallVector<Type> inferTypesFromCallers(MLIRContext &context, StringRef name,
                                        StringRef callerText) {
  ParsedChunk callers(context, callerText, Span(0, callerText.size()));
  func::FuncOp function = callers.getModule()
                              ? findUniqueFunction(callers.getModule(), name)
                              : func::FuncOp();
  if (!function)
    return {};
  refineArgumentsFromCallers(callers.getModule());
  return llvm::to_vector(function.getArgumentTypes());
}

bool hasExplicitShape(BlockArgument argument, ArrayRef<std::string> shapes) {
  return llvm::any_of(shapes, [&](const std::string &text) {
    std::optional<ArgumentShape> shape =
        llvm::expectedToOptional(parseArgumentShape(text));
    return shape && getSourceName(argument) == StringRef(shape->name);
  });
}

} // namespace

bool containsDynamicArguments(ModuleOp module) {
  return module
      .walk([](func::FuncOp function) {
        return WalkResult(failure(
            llvm::any_of(function.getArgumentTypes(), isDynamicallyShaped)));
      })
      .wasInterrupted();
}

void applyCallerShapes(ModuleOp module, const ipc::PreviewInput &input) {
  SmallVector<BlockArgument> refined;
  if (!input.function) {
    refined = refineArgumentsFromCallers(module);
  } else if (func::FuncOp function =
                 findUniqueFunction(module, *input.function);
             function && SymbolTable::symbolKnownUseEmpty(
                             function, function->getParentOp())) {
    for (auto [argument, type] :
         llvm::zip(function.getArguments(),
                   inferTypesFromCallers(*module.getContext(), *input.function,
                                         input.callerText)))
      if (type != argument.getType() &&
          !hasExplicitShape(argument, input.shapes)) {
        refineArgumentType(argument, type);
        refined.push_back(argument);
      }
  }
  for (BlockArgument argument : refined)
    emitRemark(argument.getLoc())
        << formatValueName(argument) << " is previewed as "
        << argument.getType() << ", which all callers pass";
}

std::string formatShapeOptions(ModuleOp module) {
  if (!containsDynamicArguments(module))
    return "";
  SymbolTableCollection symbols;
  DenseSet<Operation *> callees;
  module.walk([&](func::CallOp call) {
    callees.insert(call.resolveCallableInTable(&symbols));
  });
  std::string text;
  llvm::raw_string_ostream out(text);
  llvm::ListSeparator separator(" ");
  module.walk([&](func::FuncOp function) {
    if (callees.contains(function))
      return;
    for (BlockArgument argument : function.getBody().getArguments()) {
      std::optional<StringRef> name = getSourceName(argument);
      if (!name || !isDynamicallyShaped(argument.getType()))
        continue;
      out << separator << "--shape " << *name << '=';
      auto type = cast<ShapedType>(argument.getType());
      if (!type.hasRank()) {
        out << "?x...x?";
        continue;
      }
      llvm::ListSeparator cross("x");
      for (int64_t size : type.getShape())
        out << cross
            << (ShapedType::isDynamic(size) ? "?" : std::to_string(size));
    }
  });
  return text;
}

void appendShapeHint(std::vector<Diagnostic> &diagnostics,
                     StringRef shapeOptions) {
  auto error = llvm::find_if(diagnostics, [](const Diagnostic &diagnostic) {
    return diagnostic.severity == Severity::Error &&
           llvm::any_of(ArrayRef<StringRef>{"?x", "<*x", "dynamic", "size"},
                        [&](StringRef text) {
                          return StringRef(diagnostic.message).contains(text);
                        });
  });
  if (error != diagnostics.end() && !shapeOptions.empty())
    error->message +=
        "; to give static shapes, use " + shapeOptions.str() +
        (shapeOptions.contains('?') ? " with a size in place of each '?'" : "");
}

} // namespace mlird::worker
