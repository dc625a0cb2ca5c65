#include "compiler/transforms/HLSCallLegality.h"

#include "compiler/analysis/Allowlist.h"
#include "compiler/analysis/MemoryEffects.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/emithls/OpModel.h"

using namespace mlir;

namespace mlird {

bool isReadAtEachUse(Value value) {
  auto variable = value.getDefiningOp<emithls::VariableOp>();
  return variable ? !variable.getIsConst()
                  : isa<emithls::ArrayType>(value.getType()) ||
                        value.getDefiningOp<emithls::ExprOp>();
}

Value captureValue(Value value, Location location, RewriterBase &rewriter) {
  if (!isReadAtEachUse(value))
    return value;
  return emithls::VariableOp::create(rewriter, location, value.getType(),
                                     value);
}

bool isHlsDirective(Operation *op) {
  const OpModel *model = lookupOpModel(op);
  return model && model->anchor != OpModel::Anchor::None;
}

LegalityResult
checkCrossFunctionMoveLegality(Operation *root,
                               function_ref<bool(Operation *)> inside) {
  if (Operation *unmodeled = findUnmodeledOp(root))
    return LegalityResult::illegal(explainUnmodeledOp(unmodeled));
  auto isDefinedByMovedOp = [&](Value value) {
    Operation *definition = value.getDefiningOp();
    return inside(definition ? definition
                             : value.getParentBlock()->getParentOp());
  };
  Operation *anchored = nullptr;
  SetVector<Value> buffers;
  root->walk([&](Operation *op) {
    if (lookupOpModel(op)->anchor == OpModel::Anchor::Function && !anchored)
      anchored = op;
    buffers.insert_range(op->getOperands());
    buffers.insert_range(op->getResults());
  });
  if (anchored)
    return LegalityResult::illegal(
        anchored->getName().getStringRef() +
        " keeps its state for one invocation of its function");
  for (Value buffer : buffers)
    if (Operation *user = findPinningUser(buffer))
      if (!llvm::all_of(buffer.getUsers(), inside) ||
          !llvm::all_of(user->getOperands(), [&](Value operand) {
            return (operand != buffer && !operand.getType().isIndex()) ||
                   emithls::getConstantAttr(operand) ||
                   isDefinedByMovedOp(operand);
          }))
        return LegalityResult::illegal(
            user->getName().getStringRef() +
            " must stay in one function with its indices and all users of "
            "its buffer");
  return LegalityResult::legal();
}

LegalityResult
checkParameterPassingLegality(Value input,
                              function_ref<bool(Operation *)> inside,
                              const ValueNamer &name) {
  Type type = input.getType();
  if (isa<emithls::ArrayType, emithls::StreamType, emithls::PointerType>(
          type)) {
    for (Operation *user : input.getUsers())
      if (inside(user) && isHlsDirective(user))
        return LegalityResult::illegal(user->getName().getStringRef().str() +
                                       " must stay with " + name(input));
    return LegalityResult::legal();
  }
  if (!type.isIntOrIndexOrFloat())
    return LegalityResult::illegal(
        name(input) + " has a type that an emithls.func can't take");
  if (auto expression = input.getDefiningOp<emithls::ExprOp>())
    if (!llvm::all_of(llvm::make_pointer_range(*expression.getBody()),
                      isSafeToSpeculate) ||
        isa<emithls::DataRangeOp>(expression.getBody()->front()))
      return LegalityResult::illegal(
          name(input) + " is evaluated at each use, but would be passed once");
  // An `expr` that slices the variable may also be the target of a write.
  for (Operation *user : input.getUsers())
    if (inside(user) && isReadAtEachUse(input) &&
        (isa<emithls::DataRangeOp>(user) ||
         llvm::any_of(collectMemoryAccesses(user),
                      [&](const MemoryAccess &access) {
                        return access.writes && access.memory == input;
                      })))
      return LegalityResult::illegal(
          name(input) + " may be assigned here, but would be passed by value");
  return LegalityResult::legal();
}

LegalityResult checkHLSInliningLegality(Operation *call,
                                        FunctionOpInterface callee) {
  if (call->getParentOfType<emithls::DataflowOp>())
    return LegalityResult::illegal("the call is a task of a dataflow region");
  if (!llvm::equal(call->getOperandTypes(), callee.getArgumentTypes()))
    return LegalityResult::illegal("@" + callee.getName() +
                                   " takes an array as a pointer");
  for (auto [argument, parameter] :
       llvm::zip(call->getOperands(), callee.getArguments()))
    if (auto variable = argument.getDefiningOp<emithls::VariableOp>();
        variable && variable.getIsConst() &&
        !argument.getType().isIntOrIndexOrFloat() &&
        llvm::any_of(parameter.getUsers(), [&](Operation *user) {
          return hasEffect<MemoryEffects::Write>(user, parameter);
        }))
      return LegalityResult::illegal("@" + callee.getName() +
                                     " writes an array that is constant here");
  for (Operation &op : callee.front()) {
    auto inlining = dyn_cast<emithls::InlineOp>(op);
    if (inlining ? inlining.getOff()
                 : isa<emithls::DataflowOp, emithls::TopInterfaceOp>(op))
      return LegalityResult::illegal("@" + callee.getName() + " has " +
                                     op.getName().getStringRef() +
                                     (inlining ? " off" : ""));
  }
  return LegalityResult::legal();
}

} // namespace mlird
