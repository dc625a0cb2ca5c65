// Passes.td - Declares the passes on the emithls dialect.

include "mlir/Pass/PassBase.td"

class EmitHLSPass<string name> : Pass<"emithls-" # name> {
  let dependentDialects = ["::mlird::emithls::EmitHLSDialect",
                           "::mlir::memref::MemRefDialect"];
}

def FoldExpressionPass : EmitHLSPass<"fold-expression"> {
  let summary = "Simplify comparisons with constants";
  let description = [{
    Rewrites `30 - i >= 0` to `i <= 30`, and folds comparisons of constants.
    Does not change an ordered comparison whose arithmetic may wrap.
  }];
}

def FuseOperatorPass : EmitHLSPass<"fuse-operator"> {
  let summary = "Use compound assignments";
  let description = [{
    Rewrites `v = v + x` to `v += x`. A value that was last stored in a variable
    counts as that variable. Does not change `v = x - v`, or an assignment whose
    operand has been modified since.
  }];
}

def MergeCastChainPass : EmitHLSPass<"merge-cast-chain"> {
  let summary = "Merge consecutive casts";
  let description = [{
    Rewrites a cast from `i8` to `i16` to `i64` to one cast. Does not merge if
    the intermediate type truncates, rounds or changes the sign, or for `i1`.
  }];
}

def LoopFusionPass : EmitHLSPass<"loop-fusion"> {
  let summary = "Fuse adjacent loops and eliminate their intermediate buffers";
  let description = [{
    Fuses adjacent loops as [`fuse-loops`](actions.md) does, forwards
    `memref.store` to `memref.load`, and erases allocations that are never read.
    Does not fuse loops with a dependence through an element, variable, stream,
    pointer or call.
  }];
}

def ResolveHelpersPass : EmitHLSPass<"resolve-helpers"> {
  let summary = "Expand line buffers, windows and accumulators";
  let description = [{
    Expands the [`helper.*` placeholders](emithls-passes.md#helpers). Emits an
    error at a helper that it cannot expand.
  }];
}

def InsertIncludesPass : EmitHLSPass<"insert-includes"> {
  let summary = "Add the includes that the code needs";
  let description = [{
    Adds those of `cstddef`, `algorithm`, `cmath`, `ap_int.h` and `hls_stream.h`
    that are needed and missing.
  }];
}
