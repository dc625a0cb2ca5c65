// OpModel.td - The interface through which an op supplies its own model.

include "mlir/IR/OpBase.td"

def OpModelInterface : OpInterface<"OpModelInterface"> {
  let cppNamespace = "::mlird";
  let description = [{
    Supplies the semantics that the legality analyses need, for an op that is
    not in the table of compiler/analysis/Allowlist.cpp.
  }];
  let methods = [
    InterfaceMethod<"Returns the model of the op, or null if it has none.",
      "const ::mlird::OpModel *", "getModel">,
    InterfaceMethod<[{
      Appends the memory effects of the op to `effects`, without those of its
      regions and of the deferred regions of its operands.
    }], "void", "getOwnEffects",
      (ins "::llvm::SmallVectorImpl<::mlir::MemoryEffects::EffectInstance> &":$effects)>,
    InterfaceMethod<"Returns whether each use of the result reads a variable.",
      "bool", "isMutableVariable">,
    InterfaceMethod<[{
      Returns the region that runs at each use of the result and not at the op
      itself, or null.
    }], "::mlir::Region *", "getDeferredRegion">];
}
