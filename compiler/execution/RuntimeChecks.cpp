#include "compiler/execution/RuntimeChecks.h"

#include "compiler/support/Assert.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/RuntimeVerifiableOpInterface.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace mlird::execution {
namespace {

using Predicate = arith::CmpIPredicate;
using MessageFormatter = std::function<std::string(int64_t, int64_t)>;

// A check is a call rather than a branch, since some regions must have a single
// block.
constexpr StringLiteral checkFunctionName = "__mlird_check";
constexpr StringLiteral checkFunctionText = R"mlir(
llvm.func @__mlird_check_failed(i64, i64, i64)
llvm.func internal @__mlird_check(%ok: i1, %index: i64, %first: i64, %second: i64) attributes {always_inline} {
  llvm.cond_br %ok, ^passed, ^failed
^passed:
  llvm.return
^failed:
  llvm.call @__mlird_check_failed(%index, %first, %second) : (i64, i64, i64) -> ()
  llvm.unreachable
})mlir";

/// Inserts upstream's `cf.assert` ops for the preconditions of `op`.
void insertUpstreamAssertions(Operation *op) {
  auto verifiable = dyn_cast<RuntimeVerifiableOpInterface>(op);
  if (!verifiable)
    return;
  OpBuilder builder(op);
  verifiable.generateRuntimeVerification(
      builder, op->getLoc(),
      [](Operation *, StringRef message) { return message.str(); });
}

unsigned getIntegerWidth(Value value) {
  Type type = getElementTypeOrSelf(value);
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

class CheckInserter {
public:
  explicit CheckInserter(MLIRContext *context)
      : builder(UnknownLoc::get(context), context) {}

  void instrumentOp(Operation *op, bool rejectsPoison) {
    builder.setLoc(op->getLoc());
    builder.setInsertionPoint(op);
    checkMemoryAccess(op);
    if (isa<arith::DivSIOp, arith::CeilDivSIOp, arith::FloorDivSIOp,
            arith::RemSIOp, index::DivSOp, index::CeilDivSOp,
            index::FloorDivSOp, index::RemSOp>(op))
      checkDivision(op->getOperand(0), op->getOperand(1), /*isSigned=*/true);
    if (isa<arith::DivUIOp, arith::CeilDivUIOp, arith::RemUIOp, index::DivUOp,
            index::CeilDivUOp, index::RemUOp>(op))
      checkDivision(op->getOperand(0), op->getOperand(1), /*isSigned=*/false);
    if (auto loop = dyn_cast<scf::ForOp>(op))
      checkStep(loop);
    if (rejectsPoison)
      checkPoison(op);
    if (auto assertion = dyn_cast<cf::AssertOp>(op)) {
      insertCheck(assertion.getArg(),
                  "assertion failed: " + assertion.getMsg().str());
      assertion.erase();
    }
  }

  std::vector<RuntimeCheck> checks;

private:
  Value createConstant(Value typeSource, const APInt &value) {
    Type type = typeSource.getType();
    TypedAttr attribute =
        builder.getIntegerAttr(getElementTypeOrSelf(type), value);
    if (auto vectorType = dyn_cast<VectorType>(type))
      attribute = DenseElementsAttr::get(vectorType, attribute);
    return arith::ConstantOp::create(builder, attribute);
  }
  Value createComparison(Predicate predicate, Value left, Value right) {
    return arith::CmpIOp::create(builder, predicate, left, right);
  }
  Value createComparison(Predicate predicate, Value left, const APInt &right) {
    return createComparison(predicate, left, createConstant(left, right));
  }
  Value createWord(int64_t value) {
    return arith::ConstantIntOp::create(builder, value, 64);
  }

  /// Returns `value` extended to `width` bits, which must exceed its width.
  Value extendInteger(Value value, unsigned width, bool isSigned) {
    Type type = builder.getIntegerType(width);
    if (auto vectorType = dyn_cast<VectorType>(value.getType()))
      type = vectorType.clone(type);
    bool isIndex = getElementTypeOrSelf(value).isIndex();
    if (isIndex && isSigned)
      return arith::IndexCastOp::create(builder, type, value);
    if (isIndex)
      return arith::IndexCastUIOp::create(builder, type, value);
    if (isSigned)
      return arith::ExtSIOp::create(builder, type, value);
    return arith::ExtUIOp::create(builder, type, value);
  }

  static bool isReportable(Value value) {
    return value && value.getType().isIntOrIndex() &&
           getIntegerWidth(value) <= 64;
  }
  /// Returns `value` as an `i64`, or 0 if it is not reportable.
  Value convertToWord(Value value) {
    if (!isReportable(value))
      return createWord(0);
    return value.getType().isInteger(64) ? value
                                         : extendInteger(value, 64, true);
  }

  /// Inserts a check that every element of `condition` is true.
  /// `formatMessage` receives `first` and `second`, which may be null.
  void insertCheck(Value condition, Value first, Value second,
                   MessageFormatter formatMessage) {
    if (auto type = dyn_cast<VectorType>(condition.getType())) {
      if (type.isScalable())
        return;
      condition = vector::ShapeCastOp::create(
          builder, VectorType::get(type.getNumElements(), builder.getI1Type()),
          condition);
      condition = vector::ReductionOp::create(
          builder, vector::CombiningKind::AND, condition);
    }
    SmallVector<Value> operands{condition, createWord(checks.size()),
                                convertToWord(first), convertToWord(second)};
    LLVM::CallOp::create(builder, TypeRange(), checkFunctionName, operands);
    checks.push_back({builder.getLoc(), std::move(formatMessage)});
  }
  void insertCheck(Value condition, const std::string &message) {
    insertCheck(condition, {}, {},
                [message](int64_t, int64_t) { return message; });
  }

  void checkDivision(Value dividend, Value divisor, bool isSigned) {
    unsigned width = getIntegerWidth(divisor);
    auto createFormatter = [&](const std::string &cause) -> MessageFormatter {
      return [cause, hasValues = isReportable(divisor),
              mask = isSigned || width > 64 ? 0 : llvm::maxUIntN(width)](
                 int64_t left, int64_t right) -> std::string {
        if (!hasValues)
          return cause;
        return llvm::formatv(
            "{0}: {1} / {2}", cause,
            mask ? std::to_string(left & mask) : std::to_string(left), right);
      };
    };
    insertCheck(createComparison(Predicate::ne, divisor, APInt(width, 0)),
                dividend, divisor, createFormatter("division by zero"));
    if (!isSigned)
      return;
    Value isAboveMinimum = createComparison(Predicate::ne, dividend,
                                            APInt::getSignedMinValue(width));
    Value isNotMinusOne =
        createComparison(Predicate::ne, divisor, APInt::getAllOnes(width));
    insertCheck(arith::OrIOp::create(builder, isAboveMinimum, isNotMinusOne),
                dividend, divisor, createFormatter("signed division overflow"));
  }

  void checkStep(scf::ForOp loop) {
    Value step = loop.getStep();
    insertCheck(
        createComparison(loop.getUnsignedCmp() ? Predicate::ne : Predicate::sgt,
                         step, APInt(getIntegerWidth(step), 0)),
        step, {}, [](int64_t value, int64_t) {
          return "the loop step is " + std::to_string(value) +
                 "; expected a positive step";
        });
  }

  void checkSubscript(Value buffer, size_t dimension, Value subscript) {
    Value size = memref::DimOp::create(builder, buffer, int64_t(dimension));
    insertCheck(createComparison(Predicate::ult, subscript, size), subscript,
                size, [dimension](int64_t value, int64_t bound) -> std::string {
                  return llvm::formatv("subscript {0} is out of bounds for "
                                       "dimension {1} of size {2}",
                                       value, dimension, bound);
                });
  }
  void checkSubscripts(Value buffer, ValueRange subscripts) {
    for (auto [dimension, subscript] : llvm::enumerate(subscripts))
      checkSubscript(buffer, dimension, subscript);
  }

  /// Checks the first and the last element of a `vector.load` or
  /// `vector.store`.
  void checkVectorAccess(Value buffer, ValueRange subscripts, VectorType type) {
    checkSubscripts(buffer, subscripts);
    if (type.isScalable() || isa<VectorType>(getElementTypeOrSelf(buffer)) ||
        size_t(type.getRank()) > subscripts.size())
      return;
    size_t dimension = subscripts.size() - type.getRank();
    for (int64_t size : type.getShape()) {
      Value first = subscripts[dimension];
      checkSubscript(
          buffer, dimension++,
          arith::AddIOp::create(builder, first,
                                createConstant(first, APInt(64, size - 1))));
    }
  }

  void checkMemoryAccess(Operation *op) {
    if (auto load = dyn_cast<memref::LoadOp>(op))
      checkSubscripts(load.getMemref(), load.getIndices());
    else if (auto store = dyn_cast<memref::StoreOp>(op))
      checkSubscripts(store.getMemref(), store.getIndices());
    else if (auto atomic = dyn_cast<memref::AtomicRMWOp>(op))
      checkSubscripts(atomic.getMemref(), atomic.getIndices());
    else if (auto generic = dyn_cast<memref::GenericAtomicRMWOp>(op))
      checkSubscripts(generic.getMemref(), generic.getIndices());
    else if (auto vectorLoad = dyn_cast<vector::LoadOp>(op))
      checkVectorAccess(vectorLoad.getBase(), vectorLoad.getIndices(),
                        vectorLoad.getVectorType());
    else if (auto vectorStore = dyn_cast<vector::StoreOp>(op))
      checkVectorAccess(vectorStore.getBase(), vectorStore.getIndices(),
                        vectorStore.getVectorType());
    else if (isa<memref::AllocOp, memref::AllocaOp>(op))
      for (Value size : op->getOperands().take_front(
               cast<MemRefType>(op->getResult(0).getType())
                   .getNumDynamicDims()))
        insertCheck(createComparison(Predicate::sge, size, APInt(64, 0)), size,
                    {}, [](int64_t value, int64_t) {
                      return "the allocation size " + std::to_string(value) +
                             " is negative";
                    });
  }

  /// Checks that the op `name` on `left` and `right` has the same result at
  /// twice their width.
  void checkNoOverflow(StringRef name, Value left, Value right, bool isSigned) {
    auto createOp = [&](Value first, Value second) -> Value {
      return builder
          .create(builder.getLoc(), builder.getStringAttr(name),
                  {first, second}, first.getType())
          ->getResult(0);
    };
    auto extend = [&](Value value) {
      return extendInteger(value, 2 * getIntegerWidth(left), isSigned);
    };
    Value exact = createOp(extend(left), extend(right));
    insertCheck(
        createComparison(Predicate::eq, exact, extend(createOp(left, right))),
        isSigned ? "signed overflow" : "unsigned overflow");
  }

  void checkFloatToInteger(Value source, unsigned width, bool isSigned) {
    auto floatType = cast<FloatType>(getElementTypeOrSelf(source));
    APFloat one = APFloat::getOne(floatType.getFloatSemantics());
    APFloat limit =
        scalbn(one, int(width) - int(isSigned), APFloat::rmNearestTiesToEven);
    auto checkBound = [&](arith::CmpFPredicate predicate,
                          const APFloat &bound) {
      insertCheck(arith::CmpFOp::create(
                      builder, predicate, source,
                      createScalarOrSplatConstant(builder, builder.getLoc(),
                                                  source.getType(), bound)),
                  "the float is out of range for the integer type");
    };
    checkBound(arith::CmpFPredicate::OLT, limit);
    checkBound(arith::CmpFPredicate::OGT, isSigned ? -limit : -one);
  }

  void checkPoison(Operation *op) {
    if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp, index::ShlOp,
            index::ShrSOp, index::ShrUOp>(op)) {
      unsigned width = getIntegerWidth(op->getOperand(1));
      insertCheck(createComparison(Predicate::ult, op->getOperand(1),
                                   APInt(width, width)),
                  "the shift amount is not less than the bit width");
    }
    if (isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::ShLIOp>(op)) {
      auto flags = cast<arith::ArithIntegerOverflowFlagsInterface>(op);
      for (bool isSigned : {true, false})
        if (isSigned ? flags.hasNoSignedWrap() : flags.hasNoUnsignedWrap())
          checkNoOverflow(op->getName().getStringRef(), op->getOperand(0),
                          op->getOperand(1), isSigned);
    }
    if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
      checkFloatToInteger(op->getOperand(0), getIntegerWidth(op->getResult(0)),
                          isa<arith::FPToSIOp>(op));
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      builder.setInsertionPointToStart(loop.getBody());
      checkNoOverflow(arith::AddIOp::getOperationName(), loop.getInductionVar(),
                      loop.getStep(), !loop.getUnsignedCmp());
    }
  }

  ImplicitLocOpBuilder builder;
};

/// Returns the ops in `module` before which a call may be inserted.
SmallVector<Operation *> collectInstrumentableOps(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    ops.push_back(op);
    return isa<memref::GenericAtomicRMWOp, vector::MaskOp>(op) ||
                   op->hasTrait<OpTrait::SymbolTable>()
               ? WalkResult::skip()
               : WalkResult::advance();
  });
  return ops;
}

} // namespace

void insertShapeAssertions(ModuleOp module) {
  auto hasDynamicShape = [](Type type) {
    auto shapedType = dyn_cast<ShapedType>(type);
    return shapedType && !shapedType.hasStaticShape();
  };
  for (Operation *op : collectInstrumentableOps(module))
    if (op->getName().getDialectNamespace() == "linalg" &&
        llvm::any_of(op->getOperandTypes(), hasDynamicShape))
      insertUpstreamAssertions(op);
}

std::vector<RuntimeCheck> insertRuntimeChecks(ModuleOp module,
                                              bool rejectsPoison) {
  for (Operation *op : collectInstrumentableOps(module))
    if (isa<memref::SubViewOp, memref::CopyOp, memref::CastOp>(op) &&
        llvm::none_of(op->getOperandTypes(), llvm::IsaPred<UnrankedMemRefType>))
      insertUpstreamAssertions(op);
  CheckInserter inserter(module.getContext());
  for (Operation *op : collectInstrumentableOps(module))
    inserter.instrumentOp(op, rejectsPoison);

  Block functions;
  LogicalResult parseResult = parseSourceString(
      checkFunctionText, &functions,
      ParserConfig(module.getContext(), /*verifyAfterParse=*/false));
  MLIRD_ASSERT(succeeded(parseResult), "the check function must parse");
  module.getBody()->getOperations().splice(module.getBody()->end(),
                                           functions.getOperations());
  return std::move(inserter.checks);
}

} // namespace mlird::execution
