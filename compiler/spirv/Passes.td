// Passes.td - Declares the passes of `lower-to-vulkan`, in pipeline order.

include "mlir/Pass/PassBase.td"

class VulkanPass<string name> : Pass<"vulkan-" # name, "::mlir::ModuleOp"> {
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::bufferization::BufferizationDialect", "::mlir::func::FuncDialect",
    "::mlir::gpu::GPUDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::spirv::SPIRVDialect",
    "::mlir::ub::UBDialect", "::mlir::vector::VectorDialect"
  ];
}

def VulkanSelectEntryPointsPass : VulkanPass<"select-entry-points"> {
  let summary = "Select the entry points and the target environment";
  let description = [{
    Keeps the entry points and the symbols that they use, and records the target
    environment. The first pass of [`lower-to-vulkan`](spirv.md#stages).
  }];
  let options = [
    Option<"function", "function", "std::string", "",
           "The entry point; by default, every public function">,
    Option<"environment", "env", "std::string", "",
           "'full' or 'minimal'; by default the spirv.target_env, or 'full'">
  ];
}

def VulkanBindBuffersPass : VulkanPass<"bind-buffers"> {
  let summary = "Convert arguments and results to buffers";
  let description = [{
    Checks the types, inlines the calls that SPIR-V cannot express, and converts
    the arguments, results and written globals of each entry point to memref
    arguments.
  }];
}

def VulkanLowerControlFlowPass : VulkanPass<"lower-control-flow"> {
  let summary = "Lower control flow to scf.if and scf.while";
  let description = [{
    Rewrites all other control flow to `scf.if` and `scf.while`.
  }];
}

def VulkanUnrollVectorAccessesPass : VulkanPass<"unroll-vector-accesses"> {
  let summary = "Unroll vector reads and writes by lane";
  let description = [{
    Rewrites the vector dialect's memory accesses to scalar loads and stores.
  }];
}

def VulkanFlattenMemoryPass : VulkanPass<"flatten-memory"> {
  let summary = "Convert memrefs and views to flat arrays";
  let description = [{
    Replaces views with index arithmetic. Only loads, stores and atomics remain,
    on one-dimensional arguments, allocations and globals of scalars that the
    target can store.
  }];
}

def VulkanSplitVectorsPass : VulkanPass<"split-vectors"> {
  let summary = "Split vectors into vectors of two to four lanes";
  let description = [{
    Splits vector values and ops until only elementwise ops on vectors of two to
    four lanes remain.
  }];
}

def VulkanExpandOpsPass : VulkanPass<"expand-ops"> {
  let summary = "Expand the ops that upstream rejects or miscompiles";
  let description = [{
    Rewrites each arith, index and math op that upstream's conversions reject or
    miscompile to ops that they convert correctly.
  }];
}

def VulkanEmulateTypesPass : VulkanPass<"emulate-types"> {
  let summary = "Emulate unsupported types with integers";
  let description = [{
    Replaces `index`, and the types that the target environment lacks, with
    integers.
  }];
}

def VulkanConvertPass : VulkanPass<"convert"> {
  let summary = "Build the spirv.module";
  let description = [{
    Applies upstream's `*ToSPIRV` patterns, and replaces the functions with one
    `spirv.module`.
  }];
}

def VulkanCompleteModulePass : VulkanPass<"complete-module"> {
  let summary = "Declare the entry points and capabilities";
  let description = [{
    Declares the entry points, capabilities and float controls of the
    `spirv.module`, and checks the resource limits.
  }];
}
