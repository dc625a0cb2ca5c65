// ConvertToEmitHLS.cpp - Defines the pass that lowers a module to the emithls
// dialect.
//
// A call is preserved if C++ array parameters can express it. A call that
// passes a view, or whose callee needs more information than its signature has,
// is inlined.

#include "compiler/analysis/MemRefCasts.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/hls/conversion/FunctionLowering.h"
#include "compiler/hls/conversion/Layouts.h"
#include "compiler/hls/conversion/LoopAnnotations.h"
#include "compiler/hls/conversion/PrepareForEmitHLS.h"
#include "compiler/hls/conversion/ScalarizeVectors.h"
#include "compiler/lowering/CallGraphUtils.h"
#include "compiler/lowering/FoldMemRefViews.h"
#include "compiler/lowering/GlobalUtils.h"
#include "compiler/lowering/LowerToLoops.h"
#include "compiler/support/Extension.h"
#include "compiler/support/Registry.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;

namespace mlird::hls {

#define GEN_PASS_DECL
#define GEN_PASS_DEF_CONVERTTOEMITHLSPASS
#include "compiler/hls/conversion/Passes.h.inc"

namespace {

/// Returns whether a C++ call to `function` is equivalent to inlining its body
/// at the call site.
bool isCallableWithoutInlining(func::FuncOp function) {
  if (!llvm::all_of(function.getArgumentTypes(), lowerType) ||
      !llvm::all_of(function.getResultTypes(), lowerType) ||
      llvm::any_of(function.getArgumentTypes(), hasCustomLayout))
    return false;
  // A result is copied out, so no other value may alias its buffer.
  DenseSet<Value> returned;
  for (Value result : function.front().getTerminator()->getOperands()) {
    auto buffer = dyn_cast<BaseMemRefType>(result.getType());
    if (buffer && (!buffer.hasStaticShape() || hasCustomLayout(buffer) ||
                   !returned.insert(result).second ||
                   !isa_and_present<memref::AllocOp, func::CallOp>(
                       result.getDefiningOp())))
      return false;
  }
  return !function
              .walk([](Operation *op) {
                return isa<memref::DimOp, memref::CopyOp>(op) ||
                               (op->getNumResults() == 1 &&
                                isView(stripMemRefCasts(op->getResult(0))))
                           ? WalkResult::interrupt()
                           : WalkResult::advance();
              })
              .wasInterrupted();
}

bool isPassableArgument(Value argument) {
  auto parameter = dyn_cast<MemRefType>(argument.getType());
  if (!parameter)
    return true;
  Value buffer = stripMemRefCasts(argument);
  auto type = dyn_cast<MemRefType>(buffer.getType());
  return type && !hasCustomLayout(type) && !isView(buffer) &&
         !isRuntimeSelectedBuffer(buffer) &&
         (type.getShape() == parameter.getShape() ||
          (parameter.getRank() > 0 && parameter.isDynamicDim(0) &&
           type.getShape().drop_front() == parameter.getShape().drop_front()));
}

/// Makes `function` return a row-major copy of each returned view, buffer with
/// a custom layout, or buffer that is selected at run time.
void copyReturnedViews(func::FuncOp function) {
  Operation *terminator = function.front().getTerminator();
  OpBuilder builder(terminator);
  for (OpOperand &result : terminator->getOpOperands()) {
    auto type = dyn_cast<MemRefType>(result.get().getType());
    if (!type || !type.hasStaticShape() ||
        !(isView(result.get()) || hasCustomLayout(type) ||
          isRuntimeSelectedBuffer(result.get())))
      continue;
    Value allocation = memref::AllocOp::create(
        builder, terminator->getLoc(),
        MemRefType::get(type.getShape(), type.getElementType()));
    memref::CopyOp::create(builder, terminator->getLoc(), result.get(),
                           allocation);
    result.set(allocation);
  }
}

LogicalResult lowerGlobal(memref::GlobalOp global) {
  if (hasCustomLayout(global.getType()))
    return emitError(global.getLoc(), "can't synthesize the layout of ")
           << global.getType() << ": expected a row-major layout for a global";
  auto type = cast<emithls::ArrayType>(lowerType(global.getType()));
  DenseElementsAttr elements = getDenseInitialValue(global), literal;
  if (!elements && !global.isUninitialized())
    return emitError(global.getLoc(), "can't synthesize this global: its "
                                      "initializer data is not in the file");
  if (elements && !elements.empty())
    literal = elements.reshape(cast<ShapedType>(type));
  OpBuilder builder(global);
  emithls::GlobalOp::create(builder, global.getLoc(), global.getSymName(), type,
                            literal, global.getConstant() && literal);
  return success();
}

/// Emits an error and fails unless a C++ declaration of the external `callee`
/// can express `call`.
LogicalResult checkExternalCall(CallOpInterface call,
                                FunctionOpInterface callee) {
  auto emitCallError = [&] {
    return emitError(call.getLoc(), "can't synthesize this call: @")
           << callee.getName() << " has no body, and ";
  };
  for (Type type : callee.getArgumentTypes())
    if (!lowerType(type) || hasCustomLayout(type))
      return emitCallError() << "C++ has no parameter of type " << type;
  for (Type type : callee.getResultTypes())
    if (!lowerType(type) || hasCustomLayout(type) ||
        isa<emithls::PointerType>(lowerType(type)))
      return emitCallError() << "C++ has no result of type " << type;
  for (auto [index, argument] : llvm::enumerate(call.getArgOperands()))
    if (!isPassableArgument(argument))
      return emitCallError()
             << "argument #" << index << " is not an entire row-major buffer";
  return success();
}

/// Lowers the types in the signature of the external `function`.
void lowerDeclaration(func::FuncOp function) {
  function.setType(FunctionType::get(
      function.getContext(),
      llvm::map_to_vector(function.getArgumentTypes(), lowerType),
      llvm::map_to_vector(function.getResultTypes(), lowerType)));
  function.removeArgAttrsAttr();
  function.removeResAttrsAttr();
}

class ModuleLowering {
public:
  ModuleLowering(ModuleOp module, bool keepsPublic)
      : module(module), symbols(module), keepsPublic(keepsPublic) {}

  LogicalResult run() {
    for (Operation &op : *module.getBody())
      if (!isa<func::FuncOp, emithls::FuncOp, emithls::IncludeOp,
               emithls::GlobalOp, memref::GlobalOp, ModuleOp>(op))
        return emitError(op.getLoc(), "can't synthesize '")
               << op.getName() << "': expected a function or a global";
    auto functions = sortFunctionsPostOrder(module);
    if (failed(functions))
      return failure();
    llvm::erase_if(*functions, [](FunctionOpInterface function) {
      return function.isExternal();
    });
    FailureOr<bool> hasVectors = checkVectorTypes(module);
    if (failed(hasVectors) ||
        (*hasVectors && failed(scalarizeVectorAccesses(module))))
      return failure();
    for (FunctionOpInterface function : *functions)
      if (failed(resolveBuffers(function)))
        return failure();
    if (*hasVectors) {
      if (failed(scalarizeVectors(module)))
        return failure();
      for (FunctionOpInterface function : *functions)
        foldAndEraseDeadOps(function, symbols);
    }
    for (FunctionOpInterface function : llvm::reverse(*functions))
      if (isFunctionRequired(function) && failed(convertFunction(function)))
        return failure();
    for (Operation &op : llvm::make_early_inc_range(*module.getBody())) {
      auto global = dyn_cast<memref::GlobalOp>(op);
      if (global && usedSymbols.contains(global.getSymNameAttr()) &&
          failed(lowerGlobal(global)))
        return failure();
      if (auto function = dyn_cast<func::FuncOp>(op);
          function && function.isExternal() &&
          usedSymbols.contains(function.getSymNameAttr()))
        lowerDeclaration(function);
      else if (global || function || replaced.contains(&op))
        op.erase();
    }
    return success();
  }

private:
  LogicalResult resolveBuffers(FunctionOpInterface function) {
    WalkResult result = function.walk([&](CallOpInterface call) -> WalkResult {
      auto callee = dyn_cast_if_present<FunctionOpInterface>(
          call.resolveCallableInTable(&tables));
      if (callee && callee.isExternal())
        return checkExternalCall(call, callee);
      auto funcDialectOp = dyn_cast<func::CallOp>(*call);
      if (!funcDialectOp ||
          (!mustInline.contains(callee) &&
           llvm::all_of(funcDialectOp.getOperands(), isPassableArgument)))
        return success();
      inlined.insert(callee);
      return inliner.inlineCall(funcDialectOp, cast<func::FuncOp>(*callee));
    });
    expandAtomics(function);
    resolveAccesses(function);
    if (auto funcDialectOp = dyn_cast<func::FuncOp>(*function);
        funcDialectOp && !isCallableWithoutInlining(funcDialectOp))
      mustInline.insert(function);
    return failure(result.wasInterrupted());
  }

  void resolveAccesses(Operation *function,
                       bool areParametersAllocations = false) {
    foldMemRefViews(function, areParametersAllocations);
    if (lowerMemRefSelects(function))
      foldMemRefViews(function, areParametersAllocations);
    foldAndEraseDeadOps(function, symbols);
  }

  /// Returns whether `function` must be emitted. Its callers must already have
  /// been lowered.
  bool isFunctionRequired(FunctionOpInterface function) {
    return !inlined.contains(function) ||
           usedSymbols.contains(function.getNameAttr()) ||
           (keepsPublic && function.isPublic());
  }

  LogicalResult convertFunction(FunctionOpInterface function) {
    if (auto funcDialectOp = dyn_cast<func::FuncOp>(*function);
        funcDialectOp && mustInline.contains(function)) {
      refineResultShapes(funcDialectOp);
      copyReturnedViews(funcDialectOp);
      // All its calls were inlined, so only C++ code calls it.
      resolveAccesses(funcDialectOp, /*areParametersAllocations=*/true);
    }
    if (failed(normalizeLayouts(function)))
      return failure();
    OwningOpRef<emithls::FuncOp> lowered = lowerFunction(function, symbols);
    if (!lowered)
      return failure();
    lowered->walk([&](Operation *op) {
      if (auto call = dyn_cast<emithls::CallOp>(op))
        usedSymbols.insert(call.getCalleeAttr().getAttr());
      else if (auto global = dyn_cast<emithls::GetGlobalOp>(op))
        usedSymbols.insert(global.getGlobalAttr().getAttr());
    });
    OpBuilder(function).insert(lowered.release());
    replaced.insert(function);
    return success();
  }

  ModuleOp module;
  SymbolTable symbols;
  SymbolTableCollection tables;
  bool keepsPublic;
  BoundedInliner inliner;
  DenseSet<Operation *> mustInline, inlined, replaced;
  DenseSet<StringAttr> usedSymbols;
};

struct ConvertToEmitHLS final
    : impl::ConvertToEmitHLSPassBase<ConvertToEmitHLS> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registerLoopLoweringDialects(registry);
    registry.insert<emithls::EmitHLSDialect>();
  }
  void runOnOperation() override {
    eraseAssertions(getOperation());
    snapshotEmitHLSOperands(getOperation());
    WalkResult result = getOperation().walk([&](ModuleOp module) -> WalkResult {
      if (failed(lowerToLoops(module)))
        return failure();
      convertLoopAnnotations(module);
      return ModuleLowering(module, keepPublic).run();
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};

struct ConversionPassExtension final : Extension {
  void addPasses() const override { PassRegistration<ConvertToEmitHLS>(); }
};
MLIRD_REGISTER(Extension, ConversionPassExtension);

} // namespace
} // namespace mlird::hls
