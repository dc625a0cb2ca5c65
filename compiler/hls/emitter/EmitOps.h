// EmitOps.h - Emits the C++ expression or pragma for one emithls op.
//
// The function emitter decides where the text is inserted and which values are
// assigned to variables.

#pragma once

#include "compiler/hls/emitter/CppExpression.h"
#include "compiler/hls/emitter/ExpressionEmitter.h"

#include <string>

namespace mlird::hls {

/// Returns the C++ expression for `op`, an `arith` or `math` op with a result,
/// from the expressions of its `operands`.
CppExpression emitOpExpression(ExpressionEmitter &exprEmitter,
                               mlir::Operation *op,
                               llvm::ArrayRef<CppExpression> operands,
                               bool cannotWrap);

/// Returns the prefix of the numbered identifier for a `value` that has no
/// source name.
std::string getDefaultNamePrefix(mlir::Value value);

/// Returns the text after `#pragma HLS` for `op`, a pragma op without a body.
std::string formatPragma(mlir::Operation *op, llvm::StringRef variable);

/// Returns the text after `#pragma HLS` of each interface pragma for `port`, a
/// parameter of the top function.
llvm::SmallVector<std::string> formatInterfacePragmas(const std::string &port,
                                                      mlir::Type type);

} // namespace mlird::hls
