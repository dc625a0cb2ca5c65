// ExpressionEmitter.h - Emits emithls arithmetic as C++ expressions with
// minimal casts.
//
// `ap_int` arithmetic widens its result instead of wrapping. The C++ value of
// an integer expression is therefore only congruent to its MLIR value modulo
// 2^width, and is truncated only where the upper bits are observable: in a
// comparison, a division, a right shift or an extension. The range of each
// value is tracked to omit those casts when the value fits, and to prevent
// overflow in `int` and `int64_t` arithmetic.

#pragma once

#include "compiler/emithls/EmitHLS.h"
#include "compiler/hls/analysis/Interval.h"
#include "compiler/hls/emitter/CppExpression.h"

#include <string>

namespace mlird::hls {

/// The includes and helper functions that the emitted code requires.
struct RequiredIncludes {
  bool algorithm = false, cmath = false, cstdint = false;
  bool apInt = false, half = false, stream = false;
  bool bitCast = false, wideDivide = false, wideToFloat = false;
  unsigned maxIntegerWidth = 0;
};

/// A builder of C++ expressions. In each method, `type` is the MLIR type of the
/// operands.
class ExpressionEmitter {
public:
  RequiredIncludes required;

  /// Returns the C++ name of the scalar or stream `type`.
  std::string getTypeName(mlir::Type type);

  /// Returns an expression for `text`, which names a variable or an array
  /// element of `type`.
  CppExpression createLValue(std::string text, mlir::Type type);
  /// Returns an expression for the variable `name` of `type`, which is
  /// initialized to `value` and never reassigned.
  CppExpression createTemporary(std::string name, const CppExpression &value,
                                mlir::Type type);
  /// Returns an expression for the `index` variable `name` with values in
  /// `range`, in the smallest C++ type that can represent `fullRange`.
  CppExpression createCounter(std::string name, const Interval &range,
                              const Interval &fullRange);
  std::string getTypeName(const CppExpression &integer);
  CppExpression emitLiteral(mlir::Attribute number);

  /// Returns `lhs op rhs`. If `cannotWrap`, an overflow of an `index` may be
  /// left undefined.
  CppExpression emitBinaryOp(Operator op, CppExpression lhs, CppExpression rhs,
                             mlir::Type type, bool cannotWrap = false);
  CppExpression emitNegation(CppExpression value, mlir::Type type);
  CppExpression emitComparison(emithls::Predicate predicate, CppExpression lhs,
                               CppExpression rhs, mlir::Type type);
  CppExpression emitConditional(CppExpression conditionExpr,
                                CppExpression ifTrue, CppExpression ifFalse,
                                mlir::Type type);
  CppExpression emitConversion(CppExpression value, mlir::Type type,
                               mlir::Type result);
  CppExpression emitBitcast(CppExpression value, mlir::Type type,
                            mlir::Type result);
  CppExpression emitSlice(CppExpression value, mlir::Type type,
                          CppExpression high, CppExpression low,
                          mlir::Type result);
  CppExpression emitMathCall(llvm::StringRef function,
                             llvm::ArrayRef<CppExpression> arguments,
                             mlir::Type type, mlir::Type result);

  /// Converts the `i1` `value` to a `bool`.
  CppExpression convertToBool(CppExpression value);
  CppExpression emitLogicalNot(CppExpression value);
  /// Returns `value`, cast if necessary so that its C++ value equals its MLIR
  /// value.
  CppExpression emitExactValue(CppExpression value, mlir::Type type);
  /// Returns the text that initializes a variable of `type` with `value`.
  std::string formatStoredValue(CppExpression value, mlir::Type type);
  /// Returns the statement that assigns `value` to `target`, without its
  /// semicolon.
  std::string formatAssignment(const CppExpression &target, CppExpression value,
                               mlir::Type type);

private:
  CppExpression emitIntegerLiteral(const Integer &value);
  CppExpression emitFloatLiteral(mlir::FloatAttr number);
  CppExpression emitCast(const CppExpression &value, CppExpression::Kind kind,
                         unsigned width, bool isSigned);
  CppExpression castToApInt(const CppExpression &value, mlir::Type type);
  CppExpression castToExactType(CppExpression value, mlir::Type type);
  CppExpression castToFloat(CppExpression value, mlir::Type type);
  CppExpression materializeOperand(CppExpression value);
  void matchSignedness(CppExpression &lhs, CppExpression &rhs, mlir::Type type);
  CppExpression emitArithmetic(Operator op, CppExpression lhs,
                               CppExpression rhs, mlir::Type type,
                               bool cannotWrap);
  CppExpression emitWideDivision(Operator op, const CppExpression &lhs,
                                 const CppExpression &rhs, mlir::Type type);
  CppExpression emitShift(Operator op, CppExpression value,
                          CppExpression amount, mlir::Type type);
  CppExpression emitMinMax(Operator op, CppExpression lhs, CppExpression rhs,
                           mlir::Type type);
  CppExpression emitLogicalOp(Operator op, CppExpression lhs,
                              CppExpression rhs);
};

} // namespace mlird::hls
