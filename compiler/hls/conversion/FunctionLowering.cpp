#include "compiler/hls/conversion/FunctionLowering.h"

#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/MemRefCasts.h"
#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/emithls/LoopBounds.h"
#include "compiler/hls/conversion/ArithToEmitHLS.h"
#include "compiler/hls/conversion/EmitHLSBuilder.h"
#include "compiler/hls/conversion/Layouts.h"
#include "compiler/lowering/FoldMemRefViews.h"
#include "compiler/lowering/ValueNameUtils.h"
#include "compiler/support/ir/SourceLocations.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

#include <array>
#include <cstdint>
#include <optional>

using namespace mlir;
using namespace mlird::emithls;

namespace mlird::hls {
namespace {

using Values = SmallVector<Value>;

bool isSupportedScalar(Type type) {
  return getIntegerWidth(type) > 0 || type.isF16() || type.isF32() ||
         type.isF64();
}

InFlightDiagnostic emitSynthesisError(Location location, const Twine &subject) {
  return emitError(location) << "can't synthesize " << subject;
}

InFlightDiagnostic emitSynthesisError(Operation *op) {
  return emitSynthesisError(op->getLoc(),
                            "'" + op->getName().getStringRef() + "': ");
}

LogicalResult emitUnsupportedType(Location location, Type type) {
  InFlightDiagnostic error = emitSynthesisError(location, "the type ")
                             << type << ": ";
  auto buffer = dyn_cast<BaseMemRefType>(type);
  if (buffer && isSupportedScalar(buffer.getElementType()))
    return error << "only the first dimension of a parameter may be dynamic";
  return error
         << "Vitis supports only integers, f16, f32, f64, and arrays of them";
}

/// The lowering of one function body. Loop-carried and yielded values become
/// variables. A variable is assigned only where its block yields, so until then
/// it can represent the SSA value.
class FunctionLowering {
public:
  FunctionLowering(FuncOp target, const SymbolTable &globals)
      : b(target), globals(globals) {}

  LogicalResult run(Block &source, Block &target) {
    lowered.map(source.getArguments(), target.getArguments());
    if (failed(lowerBlock(source, &target)))
      return failure();
    b.eraseUnusedConstants();
    return success();
  }

private:
  Value getLowered(Value source) { return lowered.lookup(source); }
  Values getLowered(ValueRange sources) {
    return llvm::map_to_vector(
        sources, [&](Value source) { return getLowered(source); });
  }

  /// Lowers `source` into `target`, and assigns the yielded values to
  /// `variables`.
  LogicalResult lowerBlock(Block &source, Block *target,
                           ArrayRef<Value> variables = {}) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToEnd(target);
    for (Operation &op : source) {
      b.setLoc(stripValueName(op.getLoc()));
      if (isa<scf::YieldOp>(op))
        createParallelAssignment(variables, op.getOperands());
      else if (auto branch = dyn_cast<scf::IfOp>(op);
               failed(branch ? lowerOp(branch, variables) : dispatchOp(&op)))
        return failure();
    }
    return success();
  }

  /// Assigns `sources` to `variables` with parallel-copy semantics. A null
  /// variable is skipped.
  void createParallelAssignment(ArrayRef<Value> variables, ValueRange sources) {
    Values values = getLowered(sources);
    DenseMap<Value, size_t> positions;
    for (auto [position, variable] : llvm::enumerate(variables))
      if (variable && variable != values[position])
        positions[variable] = position;
    for (auto [position, value] : llvm::enumerate(values))
      if (positions.lookup_or(value, position) < position)
        value = b.createSnapshot(value);
    for (auto [variable, value] : llvm::zip(variables, values))
      if (variable && variable != value)
        b.createAssignment(variable, value);
  }

  Value declareVariable(Value source, Value init = nullptr) {
    return VariableOp::create(b, getNamedLocation(source), source.getType(),
                              init);
  }

  /// Returns the variable for `iterArg` of `loop`. Reuses the variable of
  /// `init` if `init` has no other use.
  Value getIterArgVariable(Value iterArg, Value init, Operation *loop) {
    bool reusesInitVariable = ownsVariable.contains(init) && init.hasOneUse() &&
                              init.getParentBlock() == loop->getBlock();
    Value variable = reusesInitVariable
                         ? getLowered(init)
                         : declareVariable(iterArg, getLowered(init));
    bindVariable(iterArg, variable);
    return variable;
  }

  void bindVariable(Value source, Value variable) {
    lowered.map(source, variable);
    ownsVariable.insert(source);
  }

  LogicalResult checkYieldedTypes(Operation *op, TypeRange types) {
    for (Type type : types) {
      if (isa<BaseMemRefType>(type))
        return emitSynthesisError(op)
               << "a buffer is selected at run time; this is supported only "
                  "among buffers that exist from the start of the function, "
                  "and only for loads, stores, copies and calls";
      if (!isSupportedScalar(type))
        return emitUnsupportedType(op->getLoc(), type);
    }
    return success();
  }

  LogicalResult lowerOp(scf::IfOp op, ArrayRef<Value> outerVariables) {
    if (failed(checkYieldedTypes(op, op.getResultTypes())))
      return failure();
    Values variables;
    for (Value result : op.getResults()) {
      Value destination = findYieldDestination(result, outerVariables);
      variables.push_back(destination ? destination : declareVariable(result));
    }
    auto branch =
        IfOp::create(b, getLowered(op.getCondition()), op.elseBlock());
    for (auto [source, target] :
         llvm::zip(op->getRegions(), branch->getRegions()))
      if (!source.empty() &&
          failed(lowerBlock(source.front(), &target.front(), variables)))
        return failure();
    for (auto [result, variable] : llvm::zip(op.getResults(), variables))
      bindVariable(result, variable);
    if (op.elseBlock() && branch.getElseRegion().front().empty())
      branch.getElseRegion().front().erase();
    return success();
  }

  /// Returns the element of `variables` that the next op yields `result` to, if
  /// its old value is dead; otherwise returns null.
  Value findYieldDestination(Value result, ArrayRef<Value> variables) {
    Operation *yield = result.getDefiningOp()->getNextNode();
    if (!isa_and_present<scf::YieldOp>(yield) || !result.hasOneUse())
      return nullptr;
    Value variable = variables[result.use_begin()->getOperandNumber()];
    bool isLive = llvm::any_of(yield->getOperands(), [&](Value other) {
      return lowered.lookupOrNull(other) == variable;
    });
    return isLive ? nullptr : variable;
  }

  /// Returns the constant bounds of `op`, or nullopt if a bound is not constant
  /// or the induction variable may wrap.
  std::optional<LoopBounds> getConstantLoopBounds(scf::ForOp op) {
    std::array<int64_t, 3> numbers;
    bool isUnsigned = op.getUnsignedCmp();
    for (auto [number, bound] : llvm::zip(numbers, op.getOperands())) {
      std::optional<APInt> bits = getSingleValue(ranges.getRange(bound));
      std::optional<int64_t> value =
          bits ? APSInt(*bits, isUnsigned).tryExtValue() : std::nullopt;
      if (!value)
        return std::nullopt;
      number = *value;
    }
    LoopBounds bounds{numbers[0], numbers[1], numbers[2]};
    if (bounds.step <= 0)
      return std::nullopt;
    unsigned width = getIntegerWidth(op.getStep().getType());
    APInt end = APInt(130, bounds.lower, true) +
                APInt(130, bounds.step) * bounds.getTripCount();
    if (width < 64 &&
        !(isUnsigned ? end.isIntN(width) : end.isSignedIntN(width)))
      return std::nullopt;
    if (bounds.getTripCount() == 1)
      return LoopBounds{bounds.lower, bounds.lower + 1, 1};
    return bounds;
  }

  LogicalResult lowerOp(scf::ForOp op) {
    if (failed(checkYieldedTypes(op, op.getResultTypes())))
      return failure();
    Values variables;
    for (auto [iterArg, init, result] :
         llvm::zip(op.getRegionIterArgs(), op.getInitArgs(), op.getResults()))
      bindVariable(result, variables.emplace_back(
                               getIterArgVariable(iterArg, init, op)));

    Operation *loop;
    if (std::optional<LoopBounds> bounds = getConstantLoopBounds(op)) {
      if (bounds->getTripCount() == 0)
        return success();
      loop = ForOp::create(b, bounds->lower, bounds->upper, bounds->step);
    } else {
      Values range = getLowered(op.getOperands().take_front(3));
      if (op.getUnsignedCmp())
        for (Value &bound : range)
          bound = b.castToUnsigned(bound);
      loop = DynamicForOp::create(b, range[0], range[1], range[2]);
    }
    Block *body = &loop->getRegion(0).front();
    Value inductionVar = op.getInductionVar();
    body->getArgument(0).setLoc(inductionVar.getLoc());
    if (!inductionVar.use_empty()) {
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToEnd(body);
      lowered.map(inductionVar,
                  b.createCast(body->getArgument(0), inductionVar.getType()));
    }
    if (failed(lowerBlock(*op.getBody(), body, variables)))
      return failure();
    if (body->empty())
      loop->erase();
    return success();
  }

  LogicalResult lowerOp(scf::WhileOp op) {
    if (failed(checkYieldedTypes(op, op.getOperandTypes())) ||
        failed(checkYieldedTypes(op, op.getResultTypes())))
      return failure();
    Values variables;
    for (auto [iterArg, init] :
         llvm::zip(op.getBeforeArguments(), op.getInits()))
      variables.push_back(getIterArgVariable(iterArg, init, op));
    auto loop = WhileOp::create(b);
    Block *body = &loop.getBodyRegion().emplaceBlock();
    if (failed(lowerBlock(*op.getBeforeBody(), body)))
      return failure();

    OpBuilder::InsertionGuard guard(b);
    scf::ConditionOp condition = op.getConditionOp();
    Values forwarded = getLowered(condition.getArgs());
    lowered.map(op.getAfterArguments(), forwarded);
    lowered.map(op.getResults(), forwarded);
    // A result that is defined inside the loop needs a variable that outlives
    // the loop.
    Values exitVariables(forwarded.size());
    for (auto [exitVariable, value, result] :
         llvm::zip(exitVariables, forwarded, op.getResults()))
      if (!result.use_empty() && isDefinedInside(value, loop)) {
        b.setInsertionPoint(loop);
        bindVariable(result, exitVariable = declareVariable(result));
      }
    b.setInsertionPointToEnd(body);
    b.setLoc(condition.getLoc());
    createParallelAssignment(exitVariables, condition.getArgs());
    BreakUnlessOp::create(b, getLowered(condition.getCondition()));
    return lowerBlock(*op.getAfterBody(), body, variables);
  }

  /// Returns the lowered `indices`. A buffer of rank 0 is an array of one
  /// element.
  Values lowerSubscripts(ValueRange indices) {
    return indices.empty() ? Values{b.getIndexConstant(0)}
                           : getLowered(indices);
  }

  Value lowerLoad(Location location, Value buffer, ValueRange indices) {
    Value storage = getLowered(buffer);
    Type element = getAccessedType(storage.getType());
    if (isa<PointerType>(storage.getType()))
      return PointerReadOp::create(b, location, element, storage,
                                   lowerSubscripts(indices));
    return ArrayReadOp::create(b, location, element, storage,
                               lowerSubscripts(indices));
  }

  LogicalResult lowerStore(Operation *op, Value value, Value buffer,
                           ValueRange indices) {
    auto global = buffer.getDefiningOp<memref::GetGlobalOp>();
    if (global &&
        globals.lookup<memref::GlobalOp>(global.getName()).getConstant())
      return emitSynthesisError(op)
             << "the op writes to the constant " << global.getNameAttr();
    if (isa<PointerType>(getLowered(buffer).getType()))
      PointerWriteOp::create(b, value, getLowered(buffer),
                             lowerSubscripts(indices));
    else
      ArrayWriteOp::create(b, value, getLowered(buffer),
                           lowerSubscripts(indices));
    return success();
  }

  LogicalResult lowerOp(memref::GetGlobalOp op) {
    auto global = globals.lookup<memref::GlobalOp>(op.getName());
    if (global.isExternal())
      return emitSynthesisError(op)
             << op.getNameAttr() << " is defined in another file";

    lowered.map(op.getResult(),
                GetGlobalOp::create(b, op.getLoc(), lowerType(op.getType()),
                                    op.getName()));
    return success();
  }

  LogicalResult lowerAllocation(Operation *op) {
    Value buffer = op->getResult(0);
    auto type = cast<MemRefType>(buffer.getType());
    if (!type.hasStaticShape())
      return emitSynthesisError(op)
             << "the size of " << type << " is not known until run time";
    if (!lowerType(type))
      return emitUnsupportedType(op->getLoc(), type);
    lowered.map(buffer, VariableOp::create(b, op->getLoc(), lowerType(type)));
    return success();
  }

  LogicalResult lowerOp(func::CallOp op) {
    auto types = llvm::map_to_vector(op.getResultTypes(), lowerType);
    lowered.map(op.getResults(),
                CallOp::create(b, op.getLoc(), op.getCallee(), types,
                               getLowered(op.getOperands()))
                    .getResults());
    return success();
  }

  LogicalResult cloneEmitHLSOp(Operation *op) {
    Operation *clone = b.insert(op->cloneWithoutRegions(lowered));
    for (auto [source, target] :
         llvm::zip(op->getRegions(), clone->getRegions())) {
      if (source.empty())
        continue;
      Block *block = &target.emplaceBlock();
      for (BlockArgument argument : source.getArguments())
        lowered.map(argument,
                    block->addArgument(argument.getType(), argument.getLoc()));
      if (failed(lowerBlock(source.front(), block)))
        return failure();
    }
    if (auto loop = dyn_cast<ForOp>(clone); loop && loop.getBody()->empty())
      loop.erase();
    return success();
  }

  LogicalResult lowerScalarOp(Operation *op) {
    Values operands = getLowered(op->getOperands());
    SmallVector<Value, 2> results;
    // The only other scalar constant is poison, which any value refines.
    if (Attribute literal; matchPattern(op, m_Constant(&literal)))
      results = {isa<IntegerAttr, FloatAttr>(literal)
                     ? b.getOrCreateConstant(cast<TypedAttr>(literal))
                     : b.getOrCreateConstant(op->getResult(0).getType(), 0)};
    else if (isa<UnrealizedConversionCastOp>(op) && operands.size() == 1 &&
             op->getNumResults() == 1 && operands[0].getType().isIntOrIndex() &&
             op->getResult(0).getType().isIntOrIndex())
      results = {b.createCast(operands[0], op->getResult(0).getType())};
    else
      results = lowerArithmetic(b, ranges, op, operands);
    if (results.empty())
      return emitUnsupportedOp(op);
    for (auto [source, result] : llvm::zip(op->getResults(), results)) {
      bool isOperand = llvm::is_contained(operands, result);
      if (isOperand && isMutableScalar(result))
        result = b.createSnapshot(result);
      else if (!isOperand && !getConstantAttr(result) && getSourceName(source))
        result.setLoc(getNamedLocation(source));
      lowered.map(source, result);
    }
    return success();
  }

  LogicalResult emitUnsupportedOp(Operation *op) {
    // A view remains only if one of its users is unsupported, so report that
    // user.
    while (op->getNumResults() == 1 && isView(op->getResult(0)) &&
           !op->use_empty()) {
      Operation *user = *op->user_begin();
      if (isa<memref::LoadOp, memref::StoreOp, func::ReturnOp>(user))
        return emitSynthesisError(op)
               << "a C++ array can't be read in this layout";
      if (user->hasTrait<OpTrait::IsTerminator>())
        return checkYieldedTypes(user->getParentOp(), op->getResultTypes());
      if (isa<scf::ForOp, scf::WhileOp>(user))
        return checkYieldedTypes(user, op->getResultTypes());
      op = user;
    }
    if (isa<memref::DimOp, memref::CopyOp>(op))
      return emitError(
          op->getLoc(),
          "can't synthesize this op: the dynamic size of a parameter is not "
          "available from a C++ array; pass the size as an argument");
    if (isa<arith::TruncFOp>(op))
      return emitSynthesisError(op)
             << "Vitis rounds only to the nearest even value";
    if (isa<arith::SelectOp>(op))
      return checkYieldedTypes(op, op->getResultTypes());
    return emitSynthesisError(op)
           << "the op is not supported by the HLS target";
  }

  LogicalResult dispatchOp(Operation *op) {
    if (isa<LineBufferOp, WindowOp, AccumulateOp>(op))
      return emitSynthesisError(op) << "the op is a placeholder, which "
                                       "--emithls-resolve-helpers expands";
    if (isa_and_present<EmitHLSDialect>(op->getDialect()))
      return cloneEmitHLSOp(op);
    auto mapResult = [&](Value value) {
      lowered.map(op->getResult(0), value);
      return success();
    };
    return llvm::TypeSwitch<Operation *, LogicalResult>(op)
        .Case<scf::ForOp, scf::WhileOp, func::CallOp>(
            [&](auto typedOp) { return lowerOp(typedOp); })
        .Case([&](memref::GetGlobalOp global) {
          return lowerType(global.getType())
                     ? lowerOp(global)
                     : emitUnsupportedType(op->getLoc(), global.getType());
        })
        .Case([&](scf::ConditionOp) { return success(); })
        .Case([&](func::ReturnOp) {
          if (op->getNumOperands() > 0)
            ReturnOp::create(b, getLowered(op->getOperands()));
          return success();
        })
        .Case<memref::AllocOp, memref::AllocaOp>(
            [&](Operation *) { return lowerAllocation(op); })
        .Case([&](memref::LoadOp read) {
          return mapResult(
              lowerLoad(op->getLoc(), read.getMemRef(), read.getIndices()));
        })
        .Case([&](memref::StoreOp write) {
          return lowerStore(op, getLowered(write.getValue()), write.getMemRef(),
                            write.getIndices());
        })
        .Default([&](Operation *) -> LogicalResult {
          if (op->getNumResults() == 1 &&
              stripMemRefCasts(op->getResult(0)) != op->getResult(0))
            return mapResult(getLowered(op->getOperand(0)));
          if (isa<UnrealizedConversionCastOp>(op) &&
              op->getNumOperands() == 1 && op->getNumResults() == 1 &&
              isa<ShapedType>(op->getOperand(0).getType()) &&
              getLowered(op->getOperand(0)).getType() ==
                  lowerType(op->getResult(0).getType()))
            return mapResult(getLowered(op->getOperand(0)));
          for (Type type :
               llvm::concat<Type>(llvm::to_vector(op->getResultTypes()),
                                  llvm::to_vector(op->getOperandTypes())))
            if (!isSupportedScalar(type))
              return isa<BaseMemRefType>(type)
                         ? emitUnsupportedOp(op)
                         : emitUnsupportedType(op->getLoc(), type);
          return lowerScalarOp(op);
        });
  }

  EmitHLSBuilder b;
  const SymbolTable &globals;
  ValueRangeAnalysis ranges;
  IRMapping lowered;
  /// The source values whose variable is not shared with another value.
  DenseSet<Value> ownsVariable;
};

} // namespace

Type lowerType(Type type) {
  if (isSupportedScalar(type) || isa<EmitHLSDialect>(type.getDialect()))
    return type;
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer || !isSupportedScalar(buffer.getElementType()))
    return nullptr;
  // C++ has no zero-length arrays.
  SmallVector<int64_t> shape(buffer.getShape());
  llvm::replace(shape, 0, 1);
  if (shape.empty())
    shape.push_back(1);
  ArrayRef<int64_t> row = ArrayRef(shape).drop_front();
  if (ShapedType::isDynamicShape(row))
    return nullptr;
  MLIRContext *context = type.getContext();
  Type element = buffer.getElementType();
  if (ShapedType::isStatic(shape.front()))
    return ArrayType::get(context, shape, element);
  return PointerType::get(
      context, row.empty() ? element : ArrayType::get(context, row, element));
}

OwningOpRef<FuncOp> lowerFunction(FunctionOpInterface source,
                                  const SymbolTable &globals) {
  SmallVector<Type> parameters, results;
  for (BlockArgument parameter : source.getArguments())
    if (!parameters.emplace_back(lowerType(parameter.getType()))) {
      (void)emitUnsupportedType(parameter.getLoc(), parameter.getType());
      return nullptr;
    }
  for (Type type : source.getResultTypes())
    if (!results.emplace_back(lowerType(type)) ||
        isa<PointerType>(results.back())) {
      (void)emitUnsupportedType(source.getLoc(), type);
      return nullptr;
    }
  OpBuilder builder(source.getContext());
  OwningOpRef<FuncOp> target =
      FuncOp::create(builder, source.getLoc(), source.getName(),
                     builder.getFunctionType(parameters, results));
  if (isa<FuncOp>(source))
    (*target)->setAttrs(source->getAttrDictionary());
  else
    for (unsigned index : llvm::seq(source.getNumArguments()))
      for (StringRef name :
           {StringLiteral("llvm.noalias"), requiredLayoutAttrName})
        if (Attribute attribute = source.getArgAttr(index, name))
          target->setArgAttr(index, name, attribute);
  for (auto [copy, original] :
       llvm::zip(target->getArguments(), source.getArguments()))
    copy.setLoc(original.getLoc());
  if (failed(FunctionLowering(*target, globals)
                 .run(source.front(), *target->getBody())))
    return nullptr;
  return target;
}

} // namespace mlird::hls
