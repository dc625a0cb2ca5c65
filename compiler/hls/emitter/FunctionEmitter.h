// FunctionEmitter.h - Emits one emithls function as C++ statements.

#pragma once

#include "compiler/emithls/EmitHLS.h"
#include "compiler/hls/emitter/CodeBuffer.h"
#include "compiler/hls/emitter/ExpressionEmitter.h"
#include "compiler/hls/emitter/IdentifierAllocator.h"

#include <cstdint>
#include <string>

namespace mlird::hls {

/// The emitter state that all functions of one C++ file share.
struct TranslationUnitState {
  CodeBuffer code;
  ExpressionEmitter exprEmitter;
  IdentifierAllocator identifiers;
  mlir::SymbolTableCollection symbols;
  /// The C++ names of the functions and of the file-scope globals.
  llvm::DenseMap<mlir::Operation *, std::string> names;
  /// The array parameters for which some caller passes a constant.
  llvm::DenseSet<mlir::Value> constParameters;
  /// The total size of the local arrays that are not static.
  int64_t stackByteCount = 0;

  emithls::GlobalOp lookupGlobal(emithls::GetGlobalOp use) {
    return symbols.lookupNearestSymbolFrom<emithls::GlobalOp>(
        use, use.getGlobalAttr());
  }
  /// Returns the `emithls.func` or the external function that `call` calls.
  mlir::FunctionOpInterface lookupCallee(emithls::CallOp call) {
    return symbols.lookupNearestSymbolFrom<mlir::FunctionOpInterface>(
        call, call.getCalleeAttr());
  }

  /// Returns the declaration of `name` with `type`, as in `float name[2][3]`.
  std::string formatDeclarator(mlir::Type type, llvm::StringRef name);
  /// Emits the array `declaration`, initialized with the elements of `literal`
  /// if it is not null.
  void declareArray(mlir::Location source, const std::string &declaration,
                    mlir::Attribute literal);
  void declareGlobal(emithls::GlobalOp global, llvm::StringRef name);
};

/// Returns whether the zero initialization of static storage makes an
/// initializer for `global` unnecessary.
bool isZeroInitialized(emithls::GlobalOp global);

/// Emits `function` into `unit`, and erases its `expr` ops. `function` must
/// contain only ops that C++ can express.
mlir::LogicalResult emitFunction(emithls::FuncOp function,
                                 TranslationUnitState &unit);

} // namespace mlird::hls
