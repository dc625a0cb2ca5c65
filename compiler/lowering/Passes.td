// Passes.td - Declares the lowering that the HLS and SPIR-V targets share.

include "mlir/Pass/PassBase.td"

def LowerToLoopsPass : Pass<"lower-to-loops", "::mlir::ModuleOp"> {
  let summary = "Lower tensors, linalg, affine and cf to memrefs and scf loops";
  let description = [{
    Converts affine ops and unstructured branches to the scf dialect, bufferizes
    tensors, and expands linalg ops to `scf.for` loops. Value names are
    preserved. Emits an error at an op that cannot be bufferized or lowered.
  }];
}

def SetArgumentShapesPass : Pass<"set-argument-shapes", "::mlir::ModuleOp"> {
  let summary = "Give static shapes to dynamic arguments";
  let description = [{
    Implements [`--shape`](previews.md#dynamic-shapes). Changes the type of each
    named argument of the functions that have no callers, and casts it to the
    original type. A dynamic stride or offset takes its row-major value.
  }];
  let options = [
    ListOption<"shapes", "shapes", "std::string",
               "The argument names and their shapes, such as x=4x8,y=8">
  ];
  let dependentDialects = [
    "::mlir::memref::MemRefDialect", "::mlir::tensor::TensorDialect"
  ];
}
