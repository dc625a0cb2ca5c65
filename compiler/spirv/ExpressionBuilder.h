// ExpressionBuilder.h - Builds the ops that replace an op from C++ expressions.
//
// An expression is the same for scalars and vectors, and for integers and
// floats. Nothing is folded. The new ops have the source location of the
// replaced op, and the last one inherits its SSA name.

#pragma once

#include "compiler/spirv/TargetEnvironment.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Builders.h"

#include <concepts>
#include <cstdint>
#include <utility>
#include <variant>

namespace mlird::vulkan {

/// The attribute of the functions that `ExpressionBuilder::createHelperCall`
/// defines.
inline constexpr llvm::StringLiteral helperAttrName = "mlird.helper";

class ExpressionBuilder;
class ExprOperand;

/// A value whose operators create ops with its builder. On integers, the
/// ordering comparisons are signed and `>>` is a logical shift; on floats the
/// comparisons are false for NaN.
class ExprValue : public mlir::Value {
public:
  ExprValue(ExpressionBuilder &builder, mlir::Value value)
      : Value(value), owner(&builder) {}

  ExpressionBuilder &getBuilder() const { return *owner; }
  unsigned getWidth() const;
  bool isFloat() const;
  /// Returns `number` as a value of this value's type.
  ExprValue createConstant(const ExprOperand &number) const;

  ExprValue operator+(const ExprOperand &other) const;
  ExprValue operator-(const ExprOperand &other) const;
  ExprValue operator*(const ExprOperand &other) const;
  /// Divides by `other`. Integer division is unsigned.
  ExprValue operator/(const ExprOperand &other) const;
  ExprValue operator%(const ExprOperand &other) const;
  ExprValue operator&(const ExprOperand &other) const;
  ExprValue operator|(const ExprOperand &other) const;
  ExprValue operator^(const ExprOperand &other) const;
  ExprValue operator<<(const ExprOperand &other) const;
  ExprValue operator>>(const ExprOperand &other) const;
  ExprValue operator-() const;
  ExprValue operator~() const;

  ExprValue operator<(const ExprOperand &other) const;
  ExprValue operator>(const ExprOperand &other) const;
  ExprValue operator<=(const ExprOperand &other) const;
  ExprValue operator>=(const ExprOperand &other) const;
  ExprValue equals(const ExprOperand &other) const;
  ExprValue notEquals(const ExprOperand &other) const;
  /// Returns the unsigned comparison `*this < other`.
  ExprValue isUnsignedLessThan(const ExprOperand &other) const;
  /// Return the signed minimum and maximum of this integer and `other`.
  ExprValue createMin(const ExprOperand &other) const;
  ExprValue createMax(const ExprOperand &other) const;
  ExprValue abs() const;
  ExprValue isNan() const;

  /// Truncate or extend this integer or index to the element type of `type`.
  ExprValue zextOrTrunc(mlir::Type type) const;
  ExprValue sextOrTrunc(mlir::Type type) const;
  /// Returns the bits of this float or index as an integer of the same width.
  ExprValue bitcastToInteger() const;
  /// Returns the value of `type` whose bits are the low bits of this integer.
  ExprValue bitcastTo(mlir::Type type) const;
  /// Extends or rounds this float to the element type of `type`.
  ExprValue extendOrRound(mlir::Type type) const;
  /// Returns this float's magnitude with the sign of `other`.
  ExprValue copySign(ExprValue other) const;

private:
  ExpressionBuilder *owner;
};

/// An `ExprValue`, or a number that takes the type of the other operand.
class ExprOperand {
public:
  ExprOperand(ExprValue value) : content(value) {}
  ExprOperand(double number) : content(number) {}
  ExprOperand(std::integral auto number)
      : content(static_cast<int64_t>(number)) {}

  std::variant<mlir::Value, int64_t, double> content;
};

using ExprValues = llvm::SmallVector<ExprValue, 4>;

ExprValue createSelect(ExprValue condition, ExprValue ifTrue,
                       const ExprOperand &ifFalse);

class ExpressionBuilder : public mlir::ImplicitLocOpBuilder {
public:
  /// Sets the insertion point before `op`.
  ExpressionBuilder(mlir::Operation *op, const TargetEnvironment &environment,
                    Listener *listener = nullptr);

  const TargetEnvironment &environment;

  ExprValue operator()(mlir::Value value) { return {*this, value}; }
  ExprValues wrapValues(mlir::ValueRange values);
  ExprValue getOperand(unsigned index) {
    return {*this, op->getOperand(index)};
  }
  ExprValue createConstant(mlir::Type type, const ExprOperand &number);
  ExprValue createIndex(int64_t number) {
    return createConstant(getIndexType(), number);
  }

  template <typename Op, typename... Arguments>
  ExprValue createValue(Arguments &&...arguments) {
    return {*this, Op::create(*this, std::forward<Arguments>(arguments)...)};
  }

  /// Returns the lanes of the vector `value` in row-major order, or `value` if
  /// it is a scalar.
  ExprValues extractLanes(mlir::Value value);
  ExprValue createFromLanes(mlir::Type type, llvm::ArrayRef<ExprValue> lanes);

  /// Moves the ops of `block`, except its terminator, to the insertion point.
  /// Returns the terminator's operands.
  mlir::ValueRange inlineBlock(mlir::Block &block);

  /// Creates an `scf.if` on `condition` and returns its results. Without
  /// `buildElse` it has none.
  ExprValues createIf(ExprValue condition,
                      llvm::function_ref<ExprValues()> buildThen,
                      llvm::function_ref<ExprValues()> buildElse = nullptr);
  /// Creates an `scf.while` that updates `state` with `buildBody` while
  /// `buildCondition` is true. Returns the final state.
  ExprValues
  createWhile(const ExprValues &state,
              llvm::function_ref<ExprValue(const ExprValues &)> buildCondition,
              llvm::function_ref<ExprValues(const ExprValues &)> buildBody);
  /// Creates a loop that runs `body` for each index in [0, `count`).
  void createCountedLoop(ExprValue count,
                         llvm::function_ref<void(ExprValue)> body);

  /// Calls, for each lane of `arguments`, the module's helper function for
  /// `name` and their scalar types. `body` defines the function on first use.
  ExprValue
  createHelperCall(const llvm::Twine &name, const ExprValues &arguments,
                   llvm::function_ref<ExprValue(const ExprValues &)> body);

  /// Replaces the results of the op with `results`, and erases the op.
  void replaceWith(llvm::ArrayRef<ExprValue> results);
  /// Replaces the op, given the `lanes` of each result.
  void replaceWithLanes(llvm::ArrayRef<ExprValues> lanes);
  /// Replaces the elementwise op with one scalar op for each lane.
  void scalarizeOp();
  bool hasReplaced() const { return !op; }

private:
  mlir::Operation *op;
};

/// Returns the mask of the `vector.mask` that encloses `op`, or null.
mlir::Value getEnclosingMask(mlir::Operation *op);
/// Inlines the `vector.mask` op `mask`, whose op has been replaced with ops
/// that apply the mask.
void inlineMaskOp(ExpressionBuilder &builder, mlir::Operation *mask);

/// Calls `rewrite` on each op of the functions of `module`, in post-order.
mlir::LogicalResult
rewriteEachOp(mlir::ModuleOp module,
              llvm::function_ref<mlir::LogicalResult(ExpressionBuilder &,
                                                     mlir::Operation *)>
                  rewrite);

llvm::SmallVector<mlir::Value> unwrapValues(llvm::ArrayRef<ExprValue> wrapped);

/// Copies the source SSA name of `from`, if it has one, to `to`.
void copyName(mlir::Value from, mlir::Value to);

} // namespace mlird::vulkan
