#include "compiler/lowering/CallGraphUtils.h"

#include "mlir/IR/IRMapping.h"

#include <algorithm>

using namespace mlir;

namespace mlird {

FailureOr<SmallVector<FunctionOpInterface>>
sortFunctionsPostOrder(ModuleOp module) {
  struct StackFrame {
    FunctionOpInterface function;
    SmallVector<CallOpInterface> pendingCalls;
  };
  SymbolTableCollection symbols;
  SmallVector<FunctionOpInterface> order;
  DenseMap<Operation *, bool> isFinished;
  SmallVector<StackFrame> stack;
  auto pushFunction = [&](FunctionOpInterface function) {
    if (!isFinished.try_emplace(function, false).second)
      return;
    StackFrame &frame = stack.emplace_back(StackFrame{function, {}});
    function.walk(
        [&](CallOpInterface call) { frame.pendingCalls.push_back(call); });
    std::reverse(frame.pendingCalls.begin(), frame.pendingCalls.end());
  };
  for (auto root : module.getOps<FunctionOpInterface>())
    for (pushFunction(root); !stack.empty();) {
      if (stack.back().pendingCalls.empty()) {
        order.push_back(stack.pop_back_val().function);
        isFinished[order.back()] = true;
        continue;
      }
      CallOpInterface call = stack.back().pendingCalls.pop_back_val();
      auto callee = dyn_cast_if_present<FunctionOpInterface>(
          call.resolveCallableInTable(&symbols));
      if (!callee || callee->getParentOp() != module)
        continue;
      if (isFinished.contains(callee) && !isFinished[callee])
        return mlir::emitError(call.getLoc(), "this call of @")
               << callee.getName()
               << " is recursive, and the target has no call stack; rewrite "
                  "the recursion as a loop";
      pushFunction(callee);
    }
  return order;
}

LogicalResult BoundedInliner::inlineCall(func::CallOp call,
                                         func::FuncOp callee) {
  constexpr size_t maxInlinedOps = 200'000;
  callee.walk([&](Operation *) { ++inlinedOpCount; });
  if (inlinedOpCount > maxInlinedOps)
    return emitError(call.getLoc())
           << "inlining this and the other required calls exceeds the limit of "
           << maxInlinedOps << " ops";
  OpBuilder builder(call);
  IRMapping mapping;
  mapping.map(callee.getArguments(), call.getOperands());
  for (Operation &op : callee.front().without_terminator())
    builder.clone(op, mapping);
  for (auto [result, returned] : llvm::zip(
           call.getResults(), callee.front().getTerminator()->getOperands()))
    result.replaceAllUsesWith(mapping.lookup(returned));
  call.erase();
  return success();
}

} // namespace mlird
