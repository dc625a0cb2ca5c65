// ResolveHelpers.cpp - Expands the `helper.*` placeholders.
//
// A line buffer and its windows become arrays with the lifetime of their
// function, updated at the position of the line buffer. An accumulator becomes
// a scalar variable if only one of its elements is used.

#include "compiler/emithls/EmitHLS.h"
#include "compiler/hls/conversion/EmitHLSBuilder.h"
#include "compiler/hls/transforms/Passes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Dominance.h"

#include <cstdint>
#include <optional>

using namespace mlir;
using namespace mlird::emithls;

namespace mlird::hls {
namespace {

using Indices = SmallVector<Value>;

Indices concatIndices(ValueRange first, ValueRange rest) {
  Indices all(first);
  llvm::append_range(all, rest);
  return all;
}

ArrayRef<int64_t> getBufferShape(Value buffer) {
  return cast<ShapedType>(buffer.getType()).getShape();
}

bool hasStaticNumericShape(Value buffer) {
  return llvm::all_of(getBufferShape(buffer),
                      [](int64_t size) { return size > 0; }) &&
         getAccessedType(buffer.getType()).isIntOrIndexOrFloat();
}

class HelperExpander : public EmitHLSBuilder {
public:
  explicit HelperExpander(FuncOp function)
      : EmitHLSBuilder(function), function(function) {}

  LogicalResult resolveLineBuffer(LineBufferOp lines);
  /// Expands every `accumulate` whose target is `buffer`.
  LogicalResult resolveAccumulator(Value buffer);

private:
  Value createZero(Value buffer) {
    return getOrCreateConstant(
        cast<TypedAttr>(getZeroAttr(getAccessedType(buffer.getType()))));
  }
  Value createExpr(Type type, function_ref<Value()> build);
  void createLoopNest(ArrayRef<int64_t> shape,
                      function_ref<void(ValueRange)> body,
                      ValueRange outer = {});
  void createIf(Value condition, function_ref<void()> buildThen,
                function_ref<void()> buildElse);
  Value createRead(Value buffer, ValueRange indices);
  void createWrite(Value buffer, ValueRange indices, Value value);
  void createCopy(Value to, ValueRange toIndices, Value from,
                  ValueRange fromIndices);
  void createFill(Value buffer, Value value);
  Value declareBuffer(Value placeholder);

  void shiftLeft(Value buffer, ValueRange row, Value isCleared = nullptr);
  void copyTokenOrZero(Value window, ValueRange indices, Value position,
                       int64_t age, function_ref<void()> buildCopy);
  void updateWindow2D(Value window, Value lines, ValueRange channel, Value row,
                      Value column);
  void updateWindow1D(Value window, Value lines, ValueRange channel,
                      Value position, Value token);
  void replaceWithScalar(Operation *allocation,
                         ArrayRef<AccumulateOp> accumulations,
                         ArrayRef<memref::LoadOp> loads, Value start);

  FuncOp function;
};

Value HelperExpander::createExpr(Type type, function_ref<Value()> build) {
  auto op = ExprOp::create(*this, type);
  InsertionGuard guard(*this);
  createBlock(&op.getBodyRegion());
  YieldOp::create(*this, build());
  return op;
}

void HelperExpander::createLoopNest(ArrayRef<int64_t> shape,
                                    function_ref<void(ValueRange)> body,
                                    ValueRange outer) {
  if (shape.empty())
    return body(outer);
  auto loop = ForOp::create(*this, 0, shape.front());
  InsertionGuard guard(*this);
  setInsertionPointToEnd(loop.getBody());
  createLoopNest(shape.drop_front(), body,
                 concatIndices(outer, loop.getInductionVariable()));
}

void HelperExpander::createIf(Value condition, function_ref<void()> buildThen,
                              function_ref<void()> buildElse) {
  auto op = IfOp::create(*this, condition, /*withElse=*/true);
  InsertionGuard guard(*this);
  setInsertionPointToEnd(&op.getThenRegion().front());
  buildThen();
  setInsertionPointToEnd(&op.getElseRegion().front());
  buildElse();
}

Value HelperExpander::createRead(Value buffer, ValueRange indices) {
  if (isa<MemRefType>(buffer.getType()))
    return memref::LoadOp::create(*this, buffer, indices);
  return ArrayReadOp::create(*this, getAccessedType(buffer.getType()), buffer,
                             indices);
}

void HelperExpander::createWrite(Value buffer, ValueRange indices,
                                 Value value) {
  if (isa<MemRefType>(buffer.getType()))
    memref::StoreOp::create(*this, value, buffer, indices);
  else
    UpdateOp::create(*this, buffer, indices, value, ValueRange());
}

void HelperExpander::createCopy(Value to, ValueRange toIndices, Value from,
                                ValueRange fromIndices) {
  if (isa<ArrayType>(to.getType()) && isa<ArrayType>(from.getType()))
    UpdateOp::create(*this, to, toIndices, from, fromIndices);
  else
    createWrite(to, toIndices, createRead(from, fromIndices));
}

void HelperExpander::createFill(Value buffer, Value value) {
  createLoopNest(getBufferShape(buffer), [&](ValueRange indices) {
    createWrite(buffer, indices, value);
  });
}

Value HelperExpander::declareBuffer(Value placeholder) {
  InsertionGuard guard(*this);
  setInsertionPointToStart(function.getBody());
  auto memory = dyn_cast<MemRefType>(placeholder.getType());
  Value buffer =
      memory
          ? Value(memref::AllocaOp::create(*this, placeholder.getLoc(), memory))
          : VariableOp::create(*this, placeholder.getLoc(),
                               placeholder.getType());
  placeholder.replaceAllUsesWith(buffer);
  return buffer;
}

void HelperExpander::shiftLeft(Value buffer, ValueRange row, Value isCleared) {
  int64_t shiftCount = getBufferShape(buffer).back() - 1;
  if (shiftCount == 0)
    return;
  createLoopNest(shiftCount, [&](ValueRange column) {
    auto createShift = [&] {
      Value next = createExpr(
          getIndexType(), [&] { return createBinaryOp<AddOp>(column[0], 1); });
      createCopy(buffer, concatIndices(row, column), buffer,
                 concatIndices(row, next));
    };
    if (!isCleared)
      return createShift();
    createIf(
        isCleared,
        [&] {
          createWrite(buffer, concatIndices(row, column), createZero(buffer));
        },
        createShift);
  });
}

/// Sets the element `indices` of `window` to the token from `age` iterations
/// before `position`, or to 0 if there is none.
void HelperExpander::copyTokenOrZero(Value window, ValueRange indices,
                                     Value position, int64_t age,
                                     function_ref<void()> buildCopy) {
  createIf(
      createExpr(getI1Type(),
                 [&] { return createCompare(Predicate::ge, position, age); }),
      buildCopy, [&] { createWrite(window, indices, createZero(window)); });
}

void HelperExpander::updateWindow2D(Value window, Value lines,
                                    ValueRange channel, Value row,
                                    Value column) {
  int64_t count = getBufferShape(window).back() - 1;
  Value isFirstRow = createExpr(
      getI1Type(), [&] { return createCompare(Predicate::eq, row, 0); });
  createLoopNest(count + 1, [&](ValueRange line) {
    shiftLeft(window, concatIndices(channel, line), isFirstRow);
  });
  for (int64_t line = 0; line < count; ++line) {
    Indices indices = concatIndices(
        channel, {getIndexConstant(line), getIndexConstant(count)});
    copyTokenOrZero(window, indices, row, count - line, [&] {
      Value slot = createExpr(getIndexType(), [&] {
        return createBinaryOp<RemOp>(createBinaryOp<SubOp>(row, count - line),
                                     count);
      });
      createCopy(window, indices, lines,
                 concatIndices(channel, {slot, column}));
    });
  }
}

void HelperExpander::updateWindow1D(Value window, Value lines,
                                    ValueRange channel, Value position,
                                    Value token) {
  int64_t count = getBufferShape(lines).back();
  for (int64_t elementIndex = 0; elementIndex < count; ++elementIndex) {
    Indices indices = concatIndices(channel, getIndexConstant(elementIndex));
    copyTokenOrZero(window, indices, position, count - elementIndex,
                    [&] { createCopy(window, indices, lines, indices); });
  }
  createWrite(window, concatIndices(channel, getIndexConstant(count)), token);
}

/// Returns the induction variable of the loop that encloses the loop of
/// `column`, or null.
Value findRowInductionVar(Value column) {
  auto index = dyn_cast<BlockArgument>(column);
  auto outer = index ? index.getOwner()
                           ->getParentOp()
                           ->getParentOfType<LoopLikeOpInterface>()
                     : nullptr;
  return outer ? outer.getSingleInductionVar().value_or(nullptr) : nullptr;
}

LogicalResult checkShape(Value buffer, Value token, ArrayRef<int64_t> channels,
                         ArrayRef<int64_t> rest) {
  SmallVector<int64_t> shape(channels);
  llvm::append_range(shape, rest);
  Type expectedType = cast<ShapedType>(buffer.getType())
                          .clone(shape, getAccessedType(token.getType()));
  if (buffer.getType() != expectedType)
    return emitError(buffer.getLoc())
           << "for this token, expected the type " << expectedType;
  return success();
}

LogicalResult HelperExpander::resolveLineBuffer(LineBufferOp op) {
  Value token = op.getToken(), column = op.getColumn();
  if (!hasStaticNumericShape(token) || !hasStaticNumericShape(op))
    return op.emitOpError("needs buffers of numbers, with constant sizes");
  int64_t count = op.getNumLine();
  bool keepsRows = count > 0 && column;
  // A single-element token has no channels, regardless of its rank.
  bool isSingleElement = count > 0 && op.getNumChan().empty() &&
                         ShapedType::getNumElements(getBufferShape(token)) == 1;
  ArrayRef<int64_t> channels =
      isSingleElement ? ArrayRef<int64_t>() : getBufferShape(token);
  SmallVector<int64_t> lineBufferShape(count > 0, count),
      windowShape(keepsRows ? 2 : 1, count + 1);
  if (keepsRows)
    lineBufferShape.push_back(
        getBufferShape(op).empty() ? 1 : getBufferShape(op).back());
  if (failed(checkShape(op, token, channels, lineBufferShape)))
    return failure();

  SmallVector<WindowOp> windows;
  for (Operation *user : op->getUsers())
    if (auto window = dyn_cast<WindowOp>(user))
      windows.push_back(window);
  Value row = keepsRows ? findRowInductionVar(column) : nullptr;
  for (WindowOp window : windows) {
    row = window.getIndices().front();
    if (count == 0)
      return window.emitOpError(
          "needs a line buffer with a num_line of 1 or more");
    if (window->getBlock() != op->getBlock() ||
        !DominanceInfo().properlyDominates(row, op) ||
        row != windows.front().getIndices().front())
      return window.emitOpError(
          "must be in the block of its line buffer, with the same row as its "
          "other windows, known before the line buffer");
    if (failed(checkShape(window, token, channels, windowShape)))
      return failure();
  }
  if (keepsRows && !row)
    return op.emitOpError("needs a window, or a loop that encloses the loop of "
                          "its column, to determine the row");

  setLoc(op.getLoc());
  Value lines = declareBuffer(op);
  SmallVector<Value> views = llvm::map_to_vector(
      windows, [&](WindowOp window) { return declareBuffer(window); });
  if (count > 0 && !keepsRows) {
    Value zero = createZero(lines);
    setInsertionPointAfterValue(lines);
    zero.getDefiningOp()->moveBefore(lines.getDefiningOp());
    createFill(lines, zero);
  }
  setInsertionPoint(op);
  createLoopNest(channels, [&](ValueRange channel) {
    Value value = createRead(
        token, isSingleElement
                   ? Indices(getBufferShape(token).size(), getIndexConstant(0))
                   : Indices(channel));
    if (count == 0)
      return createWrite(lines, channel, value);
    if (!keepsRows) {
      for (Value window : views)
        updateWindow1D(window, lines, channel, row, value);
      shiftLeft(lines, channel);
      return createWrite(
          lines, concatIndices(channel, getIndexConstant(count - 1)), value);
    }
    for (Value window : views)
      updateWindow2D(window, lines, channel, row, column);
    Value slot = createExpr(getIndexType(),
                            [&] { return createBinaryOp<RemOp>(row, count); });
    for (Value window : views)
      createWrite(window,
                  concatIndices(channel, {getIndexConstant(count),
                                          getIndexConstant(count)}),
                  value);
    createWrite(lines, concatIndices(channel, {slot, column}), value);
  });
  for (WindowOp window : windows)
    window.erase();
  op.erase();
  return success();
}

/// Returns the loops through which `load` drains its buffer, if each iteration
/// of the loops of `indices` has its own `allocation` and therefore produces
/// only the element `indices`.
std::optional<SmallVector<ForOp>>
findDrainLoops(memref::LoadOp load, ValueRange indices, Operation *allocation) {
  auto getDefiningLoop = [](Value index) {
    auto argument = dyn_cast<BlockArgument>(index);
    return argument ? dyn_cast<ForOp>(argument.getOwner()->getParentOp())
                    : nullptr;
  };
  SmallVector<ForOp> loops;
  for (auto [drained, produced, size] : llvm::zip(
           load.getIndices(), indices, getBufferShape(load.getMemref()))) {
    if (drained == produced)
      continue;
    auto coversBuffer = [&](ForOp loop) {
      return loop && loop.getLowerBound() == 0 &&
             loop.getUpperBound() == size && loop.getStep() == 1;
    };
    ForOp drain = getDefiningLoop(drained);
    if (!coversBuffer(drain) || !coversBuffer(getDefiningLoop(produced)) ||
        drain->isAncestor(allocation) || llvm::is_contained(loops, drain))
      return std::nullopt;
    loops.push_back(drain);
  }
  return loops;
}

bool hasOneElementInUse(Operation *allocation,
                        ArrayRef<AccumulateOp> accumulations,
                        ArrayRef<memref::LoadOp> loads) {
  AccumulateOp first = accumulations.front();
  ValueRange indices = first.getIndices();
  auto isFixed = [&](Value index) {
    return isStable(index) &&
           DominanceInfo().properlyDominates(index, allocation);
  };
  return llvm::all_of(indices, isFixed) &&
         llvm::all_of(
             allocation->getUsers(),
             llvm::IsaPred<AccumulateOp, memref::LoadOp, memref::DeallocOp>) &&
         llvm::all_of(accumulations,
                      [&](AccumulateOp accumulation) {
                        return llvm::equal(accumulation.getIndices(), indices);
                      }) &&
         llvm::all_of(loads, [&](memref::LoadOp load) {
           std::optional<SmallVector<ForOp>> loops =
               findDrainLoops(load, indices, allocation);
           return loops && (loops->empty() || loads.size() == 1) &&
                  llvm::none_of(*loops, [&](ForOp loop) {
                    return llvm::any_of(accumulations,
                                        [&](AccumulateOp accumulation) {
                                          return loop->isAncestor(accumulation);
                                        });
                  });
         });
}

/// Returns true if no accumulation follows `load`, so that its users may read
/// the variable directly.
bool isLastRead(memref::LoadOp load, ArrayRef<AccumulateOp> accumulations) {
  return llvm::all_of(accumulations, [&](AccumulateOp accumulation) {
    Operation *writer = load->getBlock()->findAncestorOpInBlock(*accumulation);
    return !writer || writer->isBeforeInBlock(load);
  });
}

void HelperExpander::replaceWithScalar(Operation *allocation,
                                       ArrayRef<AccumulateOp> accumulations,
                                       ArrayRef<memref::LoadOp> loads,
                                       Value start) {
  Indices indices(AccumulateOp(accumulations.front()).getIndices());
  setInsertionPoint(allocation);
  Value sum = VariableOp::create(*this, allocation->getLoc(), start.getType(),
                                 Value(), getConstantAttr(start), false);
  for (memref::LoadOp load : loads) {
    SmallVector<ForOp> loops = *findDrainLoops(load, indices, allocation);
    for (ForOp loop : loops) {
      Value index = loop.getInductionVariable();
      index.replaceAllUsesWith(indices[llvm::find(load.getIndices(), index) -
                                       load.getIndices().begin()]);
      for (Operation &inner : llvm::make_early_inc_range(*loop.getBody()))
        isa<PipelineOp, UnrollOp>(inner) ? inner.erase()
                                         : inner.moveBefore(loop);
      loop.erase();
    }
    setInsertionPoint(load);
    load.replaceAllUsesWith(
        isLastRead(load, accumulations) ? sum : createSnapshot(sum));
  }
  for (AccumulateOp accumulation : accumulations) {
    setInsertionPoint(accumulation);
    FusedOp::create(*this, accumulation.getLoc(), accumulation.getOpCode(), sum,
                    createCast(accumulation.getValue(), sum.getType()));
  }
  for (Operation *user : llvm::to_vector(allocation->getUsers()))
    user->erase();
  allocation->erase();
}

LogicalResult HelperExpander::resolveAccumulator(Value buffer) {
  SmallVector<AccumulateOp> accumulations;
  SmallVector<memref::LoadOp> loads;
  for (Operation *user : buffer.getUsers()) {
    if (auto accumulation = dyn_cast<AccumulateOp>(user)) {
      if (!hasStaticNumericShape(buffer) ||
          accumulation.getIndices().size() != getBufferShape(buffer).size())
        return accumulation.emitOpError(
            "needs a buffer of numbers with constant "
            "sizes, and an index for each");
      accumulations.push_back(accumulation);
    } else if (auto load = dyn_cast<memref::LoadOp>(user)) {
      loads.push_back(load);
    }
  }

  Type type = getAccessedType(buffer.getType());
  Operation *allocation = buffer.getDefiningOp();
  auto variable = dyn_cast_if_present<VariableOp>(allocation);
  if (isa_and_present<memref::AllocOp, memref::AllocaOp>(allocation) ||
      (variable && !variable.getInit() && !variable.getInitNumber())) {
    auto fillValue = allocation->getAttrOfType<TypedAttr>("fill_with");
    if (allocation->hasAttr("fill_with") &&
        (!fillValue || fillValue.getType() != type))
      return allocation->emitOpError("needs a fill_with of the type ") << type;
    setLoc(allocation->getLoc());
    Value start =
        fillValue ? getOrCreateConstant(fillValue) : createZero(buffer);
    if (!variable && hasOneElementInUse(allocation, accumulations, loads)) {
      replaceWithScalar(allocation, accumulations, loads, start);
      return success();
    }
    allocation->removeAttr("fill_with");
    setInsertionPointAfter(allocation);
    createFill(buffer, start);
  }
  for (AccumulateOp accumulation : accumulations) {
    setLoc(accumulation.getLoc());
    setInsertionPoint(accumulation);
    Value old = createRead(buffer, accumulation.getIndices()),
          value = createCast(accumulation.getValue(), type);
    FusedKind kind = accumulation.getOpCode();
    createWrite(buffer, accumulation.getIndices(),
                kind == FusedKind::add   ? createBinaryOp<AddOp>(old, value)
                : kind == FusedKind::sub ? createBinaryOp<SubOp>(old, value)
                                         : createBinaryOp<MulOp>(old, value));
    accumulation.erase();
  }
  return success();
}

} // namespace

LogicalResult resolveHelpers(FuncOp function) {
  HelperExpander expander(function);
  SmallVector<LineBufferOp> lineBuffers;
  function.walk([&](LineBufferOp op) { lineBuffers.push_back(op); });
  for (LineBufferOp op : lineBuffers)
    if (failed(expander.resolveLineBuffer(op)))
      return failure();
  SetVector<Value> accumulators;
  WalkResult walk = function.walk([&](Operation *op) -> WalkResult {
    if (auto accumulation = dyn_cast<AccumulateOp>(op))
      accumulators.insert(accumulation.getBuffer());
    if (isa<WindowOp>(op))
      return op->emitOpError("needs the result of an emithls.helper.linebuf");
    return success();
  });
  if (walk.wasInterrupted())
    return failure();
  for (Value buffer : accumulators)
    if (failed(expander.resolveAccumulator(buffer)))
      return failure();
  expander.eraseUnusedConstants();
  return success();
}

} // namespace mlird::hls
