// EmitTypesAndLiterals.cpp - Emits C++ types, literals, casts and assignments.

#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/hls/analysis/Interval.h"
#include "compiler/hls/emitter/CppExpression.h"
#include "compiler/hls/emitter/ExpressionEmitter.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/ScopedPrinter.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <string>
#include <utility>

using namespace mlir;
using llvm::formatv;

namespace mlird::hls {

using Kind = CppExpression::Kind;

std::string ExpressionEmitter::getTypeName(Type type) {
  if (auto stream = dyn_cast<emithls::StreamType>(type)) {
    required.stream = true;
    return "hls::stream<" + getTypeName(stream.getElementType()) + ">";
  }
  required.half |= type.isF16();
  if (isa<FloatType>(type))
    return type.isF16() ? "half" : type.isF32() ? "float" : "double";
  return getTypeName(createLValue("", type));
}

std::string ExpressionEmitter::getTypeName(const CppExpression &integer) {
  if (integer.kind == Kind::Bool || integer.kind == Kind::Int)
    return integer.kind == Kind::Bool ? "bool" : "int";
  if (integer.isBuiltIn()) {
    required.cstdint = true;
    return integer.isSigned ? "int64_t" : "uint64_t";
  }
  required.apInt = true;
  required.maxIntegerWidth = std::max(required.maxIntegerWidth, integer.width);
  return formatv("ap_{0}int<{1}>", integer.isSigned ? "" : "u", integer.width);
}

CppExpression ExpressionEmitter::createLValue(std::string text, Type type) {
  CppExpression value;
  if (isa<FloatType>(type))
    value = {.kind = Kind::Float, .width = type.getIntOrFloatBitWidth()};
  else if (type.isIndex() || type.isInteger(1))
    value = createBuiltInExpr(type.isIndex() ? Kind::Long : Kind::Bool);
  else
    value = {.kind = Kind::ArbitraryPrecision,
             .width = getIntegerWidth(type),
             .isSigned = isSignedType(type),
             .range = getTypeRange(type)};
  value.text = std::move(text);
  return value;
}

CppExpression ExpressionEmitter::createTemporary(std::string name,
                                                 const CppExpression &value,
                                                 Type type) {
  CppExpression result = createLValue(std::move(name), type);
  if (type.isIndex() && value.kind != Kind::Slice &&
      createBuiltInExpr(Kind::Int).range.contains(value.range))
    return createCounter(result.text, value.range, value.range);
  if (result.range.contains(value.range) && value.kind != Kind::Slice)
    result.range = value.range;
  return result;
}

CppExpression ExpressionEmitter::createCounter(std::string name,
                                               const Interval &range,
                                               const Interval &fullRange) {
  CppExpression result = createBuiltInExpr(Kind::Int);
  if (!result.range.contains(fullRange))
    result = createBuiltInExpr(Kind::Long);
  if (!result.range.contains(fullRange))
    result = {.kind = Kind::ArbitraryPrecision, .width = 65};
  result.text = std::move(name);
  result.range = range;
  return result;
}

CppExpression ExpressionEmitter::emitIntegerLiteral(const Integer &value) {
  std::string digits = llvm::to_string(value);
  CppExpression result;
  if (abs(value) <= INT64_MAX) {
    result =
        createBuiltInExpr(abs(value) <= INT32_MAX ? Kind::Int : Kind::Long);
    result.text = digits;
    result.precedence = value < 0 ? Precedence::Unary : Precedence::Primary;
  } else if (value == INT64_MIN) {
    required.cstdint = true;
    result = createBuiltInExpr(Kind::Long);
    result.text = "INT64_MIN";
  } else if (value > 0 && value < getPowerOfTwo(64)) {
    result = createBuiltInExpr(Kind::UnsignedLong);
    result.text = digits + "u";
  } else {
    result = {.kind = Kind::ArbitraryPrecision, .width = 128};
    while (!getCppTypeRange(result).contains({value, value}))
      result.width += 64;
    result.text = formatv("{0}(\"{1}\", 10)", getTypeName(result), digits);
  }
  result.range = {value, value};
  result.isLiteral = true;
  return result;
}

CppExpression ExpressionEmitter::emitFloatLiteral(FloatAttr number) {
  Type type = number.getType();
  APFloat value = number.getValue();
  APInt bits = value.bitcastToAPInt();
  if (value.isNaN() && !value.bitwiseIsEqual(APFloat::getQNaN(
                           value.getSemantics(), value.isNegative()))) {
    Type integer = IntegerType::get(type.getContext(), bits.getBitWidth());
    return emitBitcast(emitLiteral(IntegerAttr::get(integer, bits)), integer,
                       type);
  }
  std::string text;
  if (value.isFinite()) {
    std::array<char, 32> buffer;
    char *first = buffer.data(), *last = first + buffer.size();
    double doubleValue = number.getValueAsDouble();
    text.assign(first,
                (type.isF64() ? std::to_chars(first, last, doubleValue)
                              : std::to_chars(first, last, float(doubleValue)))
                    .ptr);
    text += text.find_first_of(".e") == std::string::npos ? ".0" : "";
    text += type.isF64() ? "" : "f";
  } else {
    required.cmath = true;
    text = value.isNegative() ? "-" : "";
    text += value.isNaN() ? "NAN" : "INFINITY";
  }
  if (type.isF16() || (type.isF64() && !value.isFinite()))
    text = getTypeName(type) + "(" + text + ")";
  CppExpression result = createLValue(text, type);
  result.precedence =
      text.starts_with('-') ? Precedence::Unary : Precedence::Primary;
  return result;
}

CppExpression ExpressionEmitter::emitLiteral(Attribute attribute) {
  if (auto real = dyn_cast<FloatAttr>(attribute))
    return emitFloatLiteral(real);
  auto integer = llvm::cast<IntegerAttr>(attribute);
  APInt bits = integer.getValue();
  bool isSigned = isSignedType(integer.getType()) && bits.getBitWidth() > 1;
  CppExpression result = emitIntegerLiteral(
      Integer(isSigned ? bits : bits.zext(bits.getBitWidth() + 1)));
  return bits.getBitWidth() == 1 ? convertToBool(result) : result;
}

CppExpression ExpressionEmitter::emitCast(const CppExpression &value, Kind kind,
                                          unsigned width, bool isSigned) {
  CppExpression result{.kind = kind, .width = width, .isSigned = isSigned};
  result.text = getTypeName(result) + "(" + value.text + ")";
  result.range = getCppTypeRange(result);
  if (value.isLiteral)
    result.range.low = result.range.high =
        Interval(result.range).wrap(value.range.low);
  else if (result.range.contains(value.range))
    result.range = value.range;
  return result;
}

CppExpression ExpressionEmitter::castToApInt(const CppExpression &value,
                                             Type type) {
  return emitCast(value, Kind::ArbitraryPrecision, getIntegerWidth(type),
                  isSignedType(type));
}

CppExpression ExpressionEmitter::castToExactType(CppExpression value,
                                                 Type type) {
  if (hasType(value, type))
    return value;
  if (value.isLiteral)
    value = emitExactValue(value, type);
  if (hasType(value, type))
    return value;
  return type.isIndex() ? emitCast(value, Kind::Long, 64, true)
                        : castToApInt(value, type);
}

CppExpression ExpressionEmitter::materializeOperand(CppExpression value) {
  if (value.kind == Kind::Slice)
    return emitCast(value, Kind::ArbitraryPrecision, value.width, false);
  if (value.kind == Kind::Float && !value.hasExplicitType)
    return {
        .text = "half(" + value.text + ")", .kind = Kind::Float, .width = 16};
  return value;
}

CppExpression ExpressionEmitter::emitExactValue(CppExpression value,
                                                Type type) {
  if (value.kind == Kind::Float)
    return materializeOperand(value);
  Interval range = getTypeRange(type);
  if (value.kind != Kind::Slice && range.contains(value.range))
    return value;
  if (value.isLiteral)
    return emitIntegerLiteral(range.wrap(value.range.low));
  if (value.kind == Kind::Bool)
    return emitConditional(value, emitIntegerLiteral(Integer(-1)),
                           emitIntegerLiteral(Integer(0)),
                           IndexType::get(type.getContext()));
  if (value.isBuiltIn() && type.isUnsignedInteger(64))
    return emitCast(value, Kind::UnsignedLong, 64, false);
  return castToExactType(value, type);
}

CppExpression ExpressionEmitter::convertToBool(CppExpression value) {
  if (value.isLiteral) {
    Integer bit = mod(value.range.low, Integer(2));
    value = createBuiltInExpr(Kind::Bool);
    value.text = bit == 1 ? "true" : "false";
    value.range = {bit, bit};
    value.isLiteral = true;
  }
  if (value.kind == Kind::Bool)
    return value;
  value = materializeOperand(value);
  if (!createInterval(-1, 1).contains(value.range))
    value = createInfixExpr({}, value, Operator::And,
                            emitIntegerLiteral(Integer(1)));
  return createRelationalExpr(emithls::Predicate::ne, value,
                              emitIntegerLiteral(Integer(0)));
}

CppExpression ExpressionEmitter::emitLogicalNot(CppExpression value) {
  value = convertToBool(value);
  CppExpression result =
      createPrefixExpr(createBuiltInExpr(Kind::Bool), "!", value);
  if (!value.negatedText.empty()) {
    result.text = value.negatedText;
    result.precedence = value.negatedPrecedence;
  }
  result.negatedText = value.text;
  result.negatedPrecedence = value.precedence;
  return result;
}

std::string ExpressionEmitter::formatStoredValue(CppExpression value,
                                                 Type type) {
  if (type.isInteger(1))
    return convertToBool(value).text;
  return value.isLiteral ? emitExactValue(value, type).text : value.text;
}

std::string ExpressionEmitter::formatAssignment(const CppExpression &target,
                                                CppExpression value,
                                                Type type) {
  if (value.compound && !type.isInteger(1) && target.kind != Kind::Slice &&
      (!target.isBuiltIn() || value.isBuiltIn())) {
    auto [left, right, symbol] = *value.compound;
    if (right == target.text && symbol != "-")
      std::swap(left, right);
    if (left == target.text)
      return formatv("{0} {1}= {2}", left, symbol, right);
  }
  if (target.kind == Kind::Slice)
    return target.text + " = " + castToExactType(value, type).text;
  return target.text + " = " + formatStoredValue(value, type);
}

CppExpression ExpressionEmitter::castToFloat(CppExpression value, Type type) {
  if (value.kind != Kind::Float && type.isF16())
    value = castToFloat(value, Float32Type::get(type.getContext()));
  if (value.kind == Kind::ArbitraryPrecision && value.width > 64) {
    bool isSigned = value.range.mayBeNegative();
    if (!Interval::getForType(64, isSigned).contains(value.range)) {
      required.wideToFloat = required.cmath = required.cstdint =
          required.apInt = true;
      unsigned width = value.width + !value.isSigned;
      required.maxIntegerWidth = std::max(required.maxIntegerWidth, width + 1);
      return createLValue(formatv("wide_to_float<{0}, {1}>({2})",
                                  getTypeName(type), width, value.text),
                          type);
    }
    value = emitCast(value, isSigned ? Kind::Long : Kind::UnsignedLong, 64,
                     isSigned);
  }
  return createLValue(getTypeName(type) + "(" + value.text + ")", type);
}

CppExpression ExpressionEmitter::emitConversion(CppExpression value, Type type,
                                                Type result) {
  if (type == result)
    return value;
  if (isa<FloatType>(result))
    return castToFloat(isa<FloatType>(type) && result.isF16()
                           ? value
                           : emitExactValue(value, type),
                       result);
  if (isa<FloatType>(type)) {
    // A built-in cast of an out-of-range value is undefined, and the `ap_int`
    // conversion is incorrect for small negative fractions.
    Type wideType = type.isF16() ? Float32Type::get(type.getContext()) : type;
    CppExpression truncated =
        castToApInt(emitMathCall("trunc", emitConversion(value, type, wideType),
                                 wideType, wideType),
                    result);
    truncated.range = getCppTypeRange(truncated);
    return truncated;
  }
  return getIntegerWidth(result) <= getIntegerWidth(type)
             ? value
             : emitExactValue(value, type);
}

CppExpression ExpressionEmitter::emitBitcast(CppExpression value, Type type,
                                             Type result) {
  required.bitCast = required.cstdint = true;
  unsigned width = type.getIntOrFloatBitWidth();
  if (isa<FloatType>(result))
    return createLValue(formatv("bit_cast<{0}>(int{1}_t({2}))",
                                getTypeName(result), width,
                                materializeOperand(value).text),
                        result);
  CppExpression bits = createBuiltInExpr(width == 64 ? Kind::Long : Kind::Int);
  bits.text =
      formatv("bit_cast<int{0}_t>({1})", width, materializeOperand(value).text);
  bits.range = Interval::getForType(width, true);
  bits.hasExplicitType = width > 16;
  return bits;
}

} // namespace mlird::hls
