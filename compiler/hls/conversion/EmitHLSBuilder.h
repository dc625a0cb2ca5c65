// EmitHLSBuilder.h - Builds the emithls ops that replace one source op.
//
// Each constant is declared once, at the start of its function.

#pragma once

#include "compiler/emithls/EmitHLS.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/MapVector.h"

#include <cstdint>

namespace mlird::hls {

class EmitHLSBuilder : public mlir::ImplicitLocOpBuilder {
public:
  /// Sets the insertion point to the end of `function`.
  explicit EmitHLSBuilder(emithls::FuncOp function);

  mlir::Value getOrCreateConstant(mlir::TypedAttr literal);
  mlir::Value getOrCreateConstant(mlir::Type type, int64_t number);
  mlir::Value getIndexConstant(int64_t number) {
    return getOrCreateConstant(getIndexType(), number);
  }
  /// Erases the constants that have no uses.
  void eraseUnusedConstants();

  template <typename Op>
  mlir::Value createBinaryOp(mlir::Value lhs, mlir::Value rhs) {
    return Op::create(*this, lhs.getType(), lhs, rhs);
  }
  template <typename Op>
  mlir::Value createBinaryOp(mlir::Value lhs, int64_t rhs) {
    return createBinaryOp<Op>(lhs, getOrCreateConstant(lhs.getType(), rhs));
  }
  mlir::Value createCompare(emithls::Predicate predicate, mlir::Value lhs,
                            mlir::Value rhs);
  mlir::Value createCompare(emithls::Predicate predicate, mlir::Value lhs,
                            int64_t rhs);
  mlir::Value createSelect(mlir::Value condition, mlir::Value ifTrue,
                           mlir::Value ifFalse);
  mlir::Value createNot(mlir::Value condition);
  mlir::Value createMathCall(llvm::StringRef function, mlir::ValueRange inputs);
  mlir::Value createMathPredicate(llvm::StringRef function,
                                  mlir::ValueRange inputs);

  /// Returns `value` converted to `type`. Creates no cast op if `value` already
  /// has `type` or is an integer constant.
  mlir::Value createCast(mlir::Value value, mlir::Type type);
  /// Returns the bits of `value` in the unsigned type of the same width.
  mlir::Value castToUnsigned(mlir::Value value);

  /// Creates a variable that is initialized to `init` and is called `name` in
  /// the C++ output.
  mlir::Value createVariable(llvm::StringRef name, mlir::Value init);
  void createAssignment(mlir::Value variable, mlir::Value value);
  /// Returns an immutable copy of the current value of `variable`.
  mlir::Value createSnapshot(mlir::Value variable);
  /// Creates a fully unrolled loop over the bit positions of `value`. `body`
  /// receives the position and whether that bit is set.
  void createBitLoop(mlir::Value value,
                     llvm::function_ref<void(mlir::Value, mlir::Value)> body);

private:
  emithls::FuncOp function;
  llvm::MapVector<mlir::Attribute, emithls::VariableOp> constants;
};

} // namespace mlird::hls
