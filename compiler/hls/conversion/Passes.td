// Passes.td - Declares the conversion to the emithls dialect.

include "mlir/Pass/PassBase.td"

def ConvertToEmitHLSPass : Pass<"convert-to-emithls", "::mlir::ModuleOp"> {
  let summary = "Lower functions on scalars, memrefs and tensors to emithls";
  let description = [{
    Runs `lower-to-loops`, then converts each function to the [`emithls`
    dialect](emithls.md), as the [HLS targets](hls.md) do.

    A call is preserved if C++ array parameters can express it. A call that
    passes a view, or whose callee needs more information than its signature
    has, is inlined.
  }];
  let options = [
    Option<"keepPublic", "keep-public", "bool", "true",
           "Keep a public function all of whose calls were inlined">
  ];
}
