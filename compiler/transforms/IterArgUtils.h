// IterArgUtils.h - Adds loop-carried values to scf.for and affine.for.

#pragma once

#include "compiler/analysis/CountedLoop.h"

#include "mlir/IR/PatternMatch.h"

namespace mlird {

/// Replaces `loop`, an scf.for or affine.for, with one that has a last iter_arg
/// called `name`, which starts as `init` and is yielded unchanged. Its result
/// is called `resultName`. Returns the new loop.
CountedLoop appendIterArg(mlir::RewriterBase &rewriter, const CountedLoop &loop,
                          mlir::Value init, const llvm::Twine &name,
                          const llvm::Twine &resultName);

/// Makes `loop` yield `value` for its iter_arg number `index`.
void setYieldedValue(mlir::RewriterBase &rewriter, const CountedLoop &loop,
                     unsigned index, mlir::Value value);

} // namespace mlird
