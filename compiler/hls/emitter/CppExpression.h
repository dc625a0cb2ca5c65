// CppExpression.h - Defines a C++ expression with its text, its C++ type and
// its value range.
//
// These functions implement only the C++ grammar. `ExpressionEmitter` inserts
// the casts that preserve a value.

#pragma once

#include "compiler/emithls/EmitHLS.h"
#include "compiler/hls/analysis/Interval.h"

#include <optional>
#include <string>

namespace mlird::hls {

/// The C++ operator precedence levels, from highest to lowest.
enum class Precedence {
  Primary,
  Unary,
  Multiplicative,
  Additive,
  Shift,
  Relational,
  Equality,
  BitAnd,
  BitXor,
  BitOr,
  And,
  Or,
  Conditional
};

enum class Operator {
  Add,
  Sub,
  Mul,
  Div,
  Rem,
  And,
  Or,
  Xor,
  Shl,
  Shr,
  Min,
  Max
};

struct CppExpression {
  /// The category of the C++ type. The built-in integer types are in promotion
  /// order.
  enum class Kind {
    Bool,
    Int,
    Long,
    UnsignedLong,
    ArbitraryPrecision,
    Slice,
    Float
  };

  std::string text;
  Precedence precedence = Precedence::Primary;
  Kind kind = Kind::Int;
  unsigned width = 32;
  bool isSigned = true;
  /// Whether the C++ type is a type that the emitter names explicitly. False
  /// for the result of an `ap_int` operator, and for the unrounded result of a
  /// `half` operator.
  bool hasExplicitType = true;
  bool isLiteral = false;
  Interval range = {};
  /// The parts of `left symbol right`, if the compound assignment `left symbol=
  /// right` is valid.
  struct CompoundAssignment {
    std::string left, right;
    llvm::StringRef symbol;
  };
  std::optional<CompoundAssignment> compound = std::nullopt;

  /// The text of the logical negation, if it has an equally simple form: `a >=
  /// b` for `a < b`.
  std::string negatedText = {};
  Precedence negatedPrecedence = Precedence::Primary;

  bool isBuiltIn() const { return kind <= Kind::UnsignedLong; }
};

CppExpression createBuiltInExpr(CppExpression::Kind kind);
/// Returns the common type that C++ converts the built-in operands `lhs` and
/// `rhs` to.
CppExpression::Kind getPromotedKind(const CppExpression &lhs,
                                    const CppExpression &rhs);
Interval getCppTypeRange(const CppExpression &value);

bool isSignedType(mlir::Type type);
Interval getTypeRange(mlir::Type type);
/// Returns whether `value` has exactly the C++ type that represents the integer
/// `type`.
bool hasType(const CppExpression &value, mlir::Type type);

/// Returns the text of `value` as an operand of an operator with
/// `userPrecedence`, parenthesized if the grammar or -Wparentheses requires it.
std::string formatOperand(const CppExpression &value, Precedence userPrecedence,
                          bool isRight = false);

// These functions set the text of `result`, which supplies the type and the
// range, and return it.
CppExpression createInfixExpr(CppExpression result, const CppExpression &lhs,
                              llvm::StringRef symbol, const CppExpression &rhs,
                              Precedence precedence);
CppExpression createInfixExpr(CppExpression result, const CppExpression &lhs,
                              Operator op, const CppExpression &rhs);
CppExpression createPrefixExpr(CppExpression result, llvm::StringRef symbol,
                               const CppExpression &value);

CppExpression createRelationalExpr(emithls::Predicate predicate,
                                   const CppExpression &lhs,
                                   const CppExpression &rhs);

} // namespace mlird::hls
