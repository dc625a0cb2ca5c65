// Passes.td - Declares the passes that run other passes.

include "mlir/Pass/PassBase.td"

def Nested : Pass<"nested"> {
  let summary = "Run a pass on the outermost ops that it can be scheduled on";
  let description = [{
    Unlike MLIR's implicit nesting, this reaches any depth, and also nests a
    pass that requires an interface. A pipeline inserts it around each pass that
    cannot run on the pipeline's anchor op.
  }];
  let options = [
    Option<"stage", "stage", "std::string", "",
           "The pass to run">
  ];
}

def Fixpoint : Pass<"fixpoint"> {
  let summary = "Rerun a pipeline until the IR stops changing";
  let description = [{
    Runs `stages` until an iteration leaves the IR unchanged. If iteration `max`
    (default 10) still changes the IR, emits a warning and succeeds.

    Unlike `composite-fixed-point-pass`, it creates new pass instances in each
    iteration, and treats IR that was rebuilt identically as unchanged.
  }];
  let options = [
    Option<"stages", "stages", "std::string", "",
           "The pipeline to repeat">,
    Option<"maxIterations", "max", "unsigned", "defaultFixpointIterations",
           "The maximum number of iterations">
  ];
}
