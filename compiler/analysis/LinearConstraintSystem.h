// LinearConstraintSystem.h - Derives linear constraints on integers from loop
// bounds and branch conditions.
//
// Values become linear expressions over mathematical integers. An op that may
// wrap, or that is not linear, becomes a new variable, so every proof is sound.

#pragma once

#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/ValueRangeAnalysis.h"

#include "llvm/ADT/DynamicAPInt.h"

#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

namespace mlird {

/// A constant plus a linear combination of the variables of a
/// `LinearConstraintSystem`.
class LinearExpr {
public:
  LinearExpr(int64_t constant = 0) : offset(constant) {}
  explicit LinearExpr(const llvm::DynamicAPInt &constant) : offset(constant) {}
  static LinearExpr getVariable(unsigned position);

  LinearExpr operator+(const LinearExpr &other) const;
  LinearExpr operator-(const LinearExpr &other) const;
  LinearExpr operator*(const llvm::DynamicAPInt &factor) const;
  bool operator==(const LinearExpr &other) const = default;

  std::optional<llvm::DynamicAPInt> getIfConstant() const;
  const llvm::DynamicAPInt &getConstant() const { return offset; }

  /// A variable and its coefficient.
  using Term = std::pair<unsigned, llvm::DynamicAPInt>;
  /// Returns the terms, ordered by variable. No coefficient is 0.
  llvm::ArrayRef<Term> getTerms() const { return terms; }

private:
  llvm::DynamicAPInt offset;
  llvm::SmallVector<Term, 3> terms;
};

/// A conjunction of inequalities `expr >= 0`.
using Constraints = llvm::SmallVector<LinearExpr, 0>;

class LinearConstraintSystem {
public:
  /// The signedness and the iteration instance in which a value is interpreted.
  /// To compare two executions of code, use a separate `instance` for each:
  /// they share only the values defined outside `scope`.
  struct ValueContext {
    bool isUnsigned = false;
    unsigned instance = 0;
  };

  /// `assumeIndexNoWrap` assumes that `index` arithmetic does not wrap, which
  /// holds for the subscripts of in-bounds accesses.
  explicit LinearConstraintSystem(mlir::Operation *scope = nullptr,
                                  bool assumeIndexNoWrap = false)
      : scope(scope), assumeIndexNoWrap(assumeIndexNoWrap) {}

  LinearExpr getExpr(mlir::Value value, ValueContext context);
  LinearExpr getExpr(mlir::AffineExpr expr, const BoundMap &bound,
                     ValueContext context);
  /// Returns the instance of the callee's values for the execution of `call` in
  /// `instance`. In it, each parameter equals its operand.
  unsigned getCalleeInstance(mlir::Operation *call, unsigned instance);
  /// Returns a new variable that is at least 0 and less than `limit`.
  LinearExpr createBoundedVariable(const LinearExpr &limit);

  /// Returns the expressions whose maximum is the lower bound of `loop`.
  llvm::SmallVector<LinearExpr, 1> getLowerBounds(const CountedLoop &loop,
                                                  unsigned instance = 0);
  /// Returns the expressions whose minimum is the upper bound of `loop`.
  llvm::SmallVector<LinearExpr, 1> getUpperBounds(const CountedLoop &loop,
                                                  unsigned instance = 0);

  /// A subscript of the form `row` * `length` + `column`.
  struct RowMajor {
    LinearExpr row, length, column;
  };
  /// Returns the row-major decompositions of `sum`, if it contains one product
  /// of two variables.
  llvm::SmallVector<RowMajor, 2> matchRowMajor(const LinearExpr &sum) const;

  /// Returns the constraints that the enclosing loops and branches impose
  /// whenever `op` executes.
  Constraints getPathConstraints(mlir::Operation *op, unsigned instance = 0);

  /// Returns true if `constraints` are proven unsatisfiable.
  bool isInfeasible(const Constraints &constraints) const;

private:
  LinearExpr createVariable();
  unsigned getDefiningInstance(mlir::Value value, unsigned instance) const;
  LinearExpr createOpaqueVariable(mlir::Value value, ValueContext context);
  std::optional<LinearExpr> expandOp(mlir::Operation *op, ValueContext context);
  std::optional<LinearExpr> expandArithmetic(mlir::Operation *op,
                                             ValueContext context);
  std::optional<LinearExpr> expandInductionVar(const CountedLoop &loop,
                                               ValueContext context);
  std::optional<LinearExpr> expandExtent(mlir::Operation *op,
                                         ValueContext context);
  LinearExpr expandNonWrapping(mlir::Operation *op, ValueContext context);
  std::optional<LinearExpr> expandAssumingNoWrap(mlir::Operation *op,
                                                 ValueContext context);
  LinearExpr multiply(const LinearExpr &a, const LinearExpr &b);
  LinearExpr floorDivide(const LinearExpr &dividend,
                         const llvm::DynamicAPInt &divisor);
  void addBoundOperands(const BoundMap &bound, bool isLower,
                        ValueContext context,
                        llvm::SmallVectorImpl<LinearExpr> &exprs,
                        unsigned depth = 0);
  void addLoopConstraints(const CountedLoop &loop, unsigned instance,
                          Constraints &constraints);
  void addConditionConstraints(mlir::Value condition, bool holds,
                               unsigned instance, Constraints &constraints,
                               unsigned depth = 0);

  mlir::Operation *scope;
  bool assumeIndexNoWrap;
  ValueRangeAnalysis ranges;
  llvm::DenseMap<std::tuple<mlir::Value, unsigned, unsigned>, LinearExpr>
      exprCache;
  /// The size of each shaped value, by dimension and instance.
  llvm::DenseMap<std::tuple<mlir::Value, uint64_t, unsigned>, LinearExpr>
      extents;
  /// The constraints that define or bound each variable.
  std::vector<Constraints> definitions;
  std::vector<std::tuple<LinearExpr, llvm::DynamicAPInt, LinearExpr>> quotients;
  std::vector<std::tuple<LinearExpr, LinearExpr, LinearExpr>> products;
  /// Instances 0 and 1 are in the queried function; each later one is in a
  /// callee.
  static constexpr unsigned firstCalleeInstance = 2;
  /// The call and the caller's instance for each callee instance, and the
  /// inverse map.
  std::vector<std::pair<mlir::Operation *, unsigned>> callSites;
  llvm::DenseMap<std::pair<mlir::Operation *, unsigned>, unsigned>
      calleeInstances;
  /// The keys of `exprCache` whose expression is exact only if `index` does not
  /// wrap.
  llvm::DenseSet<std::tuple<mlir::Value, unsigned, unsigned>> mayWrap;
  /// Incremented whenever such an expression is used.
  unsigned wrappingReadCount = 0;
  unsigned depth = 0;
};

} // namespace mlird
