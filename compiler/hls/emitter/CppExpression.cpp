#include "compiler/hls/emitter/CppExpression.h"

#include "compiler/analysis/ValueRangeAnalysis.h"

#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <utility>

using namespace mlir;
using llvm::formatv;

namespace mlird::hls {

using Kind = CppExpression::Kind;

bool isSignedType(Type type) { return !type.isUnsignedInteger(); }

Interval getTypeRange(Type type) {
  return Interval::getForType(getIntegerWidth(type), isSignedType(type));
}

Interval getCppTypeRange(const CppExpression &value) {
  return Interval::getForType(value.width, value.isSigned);
}

CppExpression createBuiltInExpr(Kind kind) {
  CppExpression value{.kind = kind,
                      .width = kind == Kind::Bool  ? 1u
                               : kind == Kind::Int ? 32u
                                                   : 64u,
                      .isSigned = kind == Kind::Int || kind == Kind::Long};
  value.range = getCppTypeRange(value);
  return value;
}

Kind getPromotedKind(const CppExpression &lhs, const CppExpression &rhs) {
  return std::max({Kind::Int, lhs.kind, rhs.kind});
}

bool hasType(const CppExpression &value, Type type) {
  if (type.isIndex())
    return value.kind == Kind::Long && !value.isLiteral;
  return value.kind == Kind::ArbitraryPrecision && value.hasExplicitType &&
         value.width == getIntegerWidth(type) &&
         value.isSigned == isSignedType(type);
}

std::string formatOperand(const CppExpression &value, Precedence userPrecedence,
                          bool isRight) {
  using enum Precedence;
  Precedence operandPrecedence = value.precedence;
  bool isBitwise = userPrecedence >= BitAnd && userPrecedence <= BitOr;
  bool isComparison =
      userPrecedence == Relational || userPrecedence == Equality;
  bool needsClarifyingParens =
      ((isBitwise || userPrecedence == Shift) &&
       operandPrecedence == Additive) ||
      (isBitwise && operandPrecedence >= Relational &&
       operandPrecedence != userPrecedence) ||
      (isComparison &&
       (operandPrecedence >= Shift || value.text.starts_with('!'))) ||
      (userPrecedence == Or && operandPrecedence == And) ||
      (userPrecedence == Unary && value.text.starts_with('-'));
  return operandPrecedence > userPrecedence ||
                 (operandPrecedence == userPrecedence && isRight) ||
                 needsClarifyingParens
             ? "(" + value.text + ")"
             : value.text;
}

CppExpression createInfixExpr(CppExpression result, const CppExpression &lhs,
                              StringRef symbol, const CppExpression &rhs,
                              Precedence precedence) {
  result.text = formatv("{0} {1} {2}", formatOperand(lhs, precedence), symbol,
                        formatOperand(rhs, precedence, /*isRight=*/true));
  result.precedence = precedence;
  result.isLiteral = false;
  result.compound.reset();
  // In simulation, `&=`, `|=` and `^=` print a warning if the widths differ.
  if (symbol.size() == 1 &&
      StringRef(lhs.width == rhs.width ? "+-*&|^" : "+-*").contains(symbol))
    result.compound = {lhs.text, rhs.text, symbol};
  return result;
}

CppExpression createInfixExpr(CppExpression result, const CppExpression &lhs,
                              Operator op, const CppExpression &rhs) {
  using enum Precedence;
  static constexpr std::pair<StringRef, Precedence> operators[] = {
      {"+", Additive},       {"-", Additive},       {"*", Multiplicative},
      {"/", Multiplicative}, {"%", Multiplicative}, {"&", BitAnd},
      {"|", BitOr},          {"^", BitXor},         {"<<", Shift},
      {">>", Shift}};
  auto [symbol, precedence] = operators[int(op)];
  return createInfixExpr(std::move(result), lhs, symbol, rhs, precedence);
}

CppExpression createPrefixExpr(CppExpression result, StringRef symbol,
                               const CppExpression &value) {
  result.text = symbol.str() + formatOperand(value, Precedence::Unary);
  result.precedence = Precedence::Unary;
  result.isLiteral = false;
  result.compound.reset();
  return result;
}

CppExpression createRelationalExpr(emithls::Predicate predicate,
                                   const CppExpression &lhs,
                                   const CppExpression &rhs) {
  static constexpr std::pair<StringRef, StringRef> symbols[] = {
      {"==", "!="}, {"!=", "=="}, {"<", ">="},
      {"<=", ">"},  {">", "<="},  {">=", "<"}};
  auto [symbol, negatedSymbol] = symbols[int(predicate)];
  bool isEquality = predicate <= emithls::Predicate::ne;
  Precedence precedence =
      isEquality ? Precedence::Equality : Precedence::Relational;
  CppExpression result = createInfixExpr(createBuiltInExpr(Kind::Bool), lhs,
                                         symbol, rhs, precedence);
  // With a NaN operand, both `a < b` and `a >= b` are false.
  if (isEquality || lhs.kind != Kind::Float) {
    result.negatedText =
        createInfixExpr({}, lhs, negatedSymbol, rhs, precedence).text;
    result.negatedPrecedence = precedence;
  }
  return result;
}

} // namespace mlird::hls
