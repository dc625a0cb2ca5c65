// Passes.td - Declares the passes that prepare for the conversion to LLVM.

include "mlir/Pass/PassBase.td"

def BufferizeToLoopsPass : Pass<"bufferize-to-loops", "::mlir::ModuleOp"> {
  let summary = "Lower tensors and linalg to memrefs and scf loops";
  let description = [{
    The variant of `lower-to-loops` for a CPU. Also rewrites the memref ops that
    upstream's conversion to the LLVM dialect does not support: an allocation
    with a strided layout, a `memref.expand_shape` of one dimension to several
    dynamic ones, and a `memref.dealloc` in a non-default memory space.
  }];
}

def CompleteMathForLlvmPass
    : Pass<"complete-math-for-llvm", "::mlir::ModuleOp"> {
  let summary = "Lower the math ops that have no exact LLVM intrinsic";
  let description = [{
    Converts `math.cbrt`, `erf`, `erfc`, `asinh`, `acosh` and `atanh` to calls
    of libm, and also `expm1` and `log1p`, which `convert-to-llvm` computes
    inaccurately for small arguments. Expands `math.clampf`, and converts
    `math.isinf` and `math.isnormal` to `llvm.intr.is.fpclass`.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::vector::VectorDialect"
  ];
}
