#include "compiler/emithls/EmitHLS.h"

#include "compiler/emithls/AssemblyFormat.h"
#include "compiler/emithls/Effects.h"
#include "compiler/emithls/OpModel.h"
#include "compiler/support/Extension.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

#include "compiler/emithls/Dialect.cpp.inc"
#include "compiler/emithls/Enums.cpp.inc"
#include "compiler/support/Registry.h"
#define GET_TYPEDEF_CLASSES
#include "compiler/emithls/Types.cpp.inc"
#define GET_OP_CLASSES
#include "compiler/emithls/Ops.cpp.inc"

using namespace mlir;

namespace mlird::emithls {
namespace {

struct EmitHLSExtension final : Extension {
  void addDialects(DialectRegistry &registry) const override {
    registry.insert<EmitHLSDialect>();
  }
};
MLIRD_REGISTER(Extension, EmitHLSExtension);

} // namespace

void EmitHLSDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "compiler/emithls/Types.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "compiler/emithls/Ops.cpp.inc"
      >();
  attachOpModels(*getContext());
}

StreamType getStreamType(Type type) {
  auto array = dyn_cast<ArrayType>(type);
  return dyn_cast<StreamType>(array ? array.getElementType() : type);
}

Type getAccessedType(Type type) {
  if (auto pointer = dyn_cast<PointerType>(type))
    type = pointer.getElementType();
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.getElementType() : type;
}

Attribute getConstantAttr(Value value) {
  if (auto variable = value.getDefiningOp<VariableOp>())
    return variable.getIsConst() ? variable.getInitNumberAttr() : nullptr;
  Attribute constant;
  matchPattern(value, m_Constant(&constant));
  return constant;
}

std::optional<int64_t> getConstantIndex(Value value) {
  auto constant = dyn_cast_if_present<IntegerAttr>(getConstantAttr(value));
  if (!constant || !constant.getType().isIndex())
    return std::nullopt;
  return constant.getInt();
}

bool isMutableScalar(Value value) {
  auto variable = value.getDefiningOp<VariableOp>();
  return variable && !variable.getIsConst() &&
         !isa<ArrayType, StreamType>(variable.getType());
}

OpOperand &getAssignedStorage(OpOperand &target) {
  OpOperand *storage = &target;
  // Unverified IR can contain cycles, so track the visited ops.
  SmallPtrSet<Operation *, 4> seen;
  while (Operation *op = storage->get().getDefiningOp()) {
    if (!seen.insert(op).second)
      break;
    auto expr = dyn_cast<ExprOp>(op);
    if (expr && expr.getYielded())
      storage = &expr.getBody()->back().getOpOperand(0);
    else if (isa<DataRangeOp, ArrayReadOp, PointerReadOp>(op) &&
             isa_and_present<ExprOp>(op->getParentOp()) &&
             op->getNumOperands() > 0)
      storage = &op->getOpOperand(0);
    else
      break;
  }
  return *storage;
}

bool isPragma(Operation *op) {
  return isa<ArrayPartitionOp, BindStorageOp, StreamDepthOp, PipelineOp,
             UnrollOp, InlineOp, TopInterfaceOp>(op);
}

Value ExprOp::getYielded() {
  if ((*this)->getNumRegions() != 1 || getBodyRegion().empty() ||
      getBody()->empty())
    return nullptr;
  Operation &last = getBody()->back();
  return isa<YieldOp>(last) && last.getNumOperands() == 1 ? last.getOperand(0)
                                                          : nullptr;
}

void FuncOp::build(OpBuilder &builder, OperationState &state, StringRef name,
                   FunctionType type) {
  Properties &properties = state.getOrAddProperties<Properties>();
  properties.sym_name = builder.getStringAttr(name);
  properties.function_type = TypeAttr::get(type);
  Block &body = state.addRegion()->emplaceBlock();
  for (Type input : type.getInputs())
    body.addArgument(input, state.location);
}

void IfOp::build(OpBuilder &, OperationState &state, Value condition,
                 bool withElse) {
  state.addOperands(condition);
  state.addRegion()->emplaceBlock();
  Region *elseRegion = state.addRegion();
  if (withElse)
    elseRegion->emplaceBlock();
}

void DynamicForOp::build(OpBuilder &, OperationState &state, Value lowerBound,
                         Value upperBound, Value step) {
  state.addOperands({lowerBound, upperBound, step});
  state.addRegion()->emplaceBlock().addArgument(step.getType(), state.location);
}

void ForOp::build(OpBuilder &builder, OperationState &state, int64_t lowerBound,
                  int64_t upperBound, int64_t step,
                  LoopBodyBuilder bodyBuilder) {
  build(builder, state, builder.getIndexAttr(lowerBound),
        builder.getIndexAttr(upperBound), builder.getIndexAttr(step),
        bodyBuilder);
}

void ForOp::build(OpBuilder &builder, OperationState &state,
                  IntegerAttr lowerBound, IntegerAttr upperBound,
                  IntegerAttr step, LoopBodyBuilder bodyBuilder) {
  Properties &bounds = state.getOrAddProperties<Properties>();
  bounds.lowerBound = lowerBound;
  bounds.upperBound = upperBound;
  bounds.step = step;
  OpBuilder::InsertionGuard guard(builder);
  Block *body = builder.createBlock(state.addRegion(), {},
                                    builder.getIndexType(), state.location);
  if (bodyBuilder)
    bodyBuilder(builder, state.location, body->getArgument(0));
}

void ForOp::setBounds(LoopBounds bounds) {
  Builder builder(getContext());
  setLowerBoundAttr(builder.getIndexAttr(bounds.lower));
  setUpperBoundAttr(builder.getIndexAttr(bounds.upper));
  setStepAttr(builder.getIndexAttr(bounds.step));
}

SmallVector<Region *> ForOp::getLoopRegions() { return {&getBodyRegion()}; }

std::optional<SmallVector<Value>> ForOp::getLoopInductionVars() {
  return SmallVector<Value>{getInductionVariable()};
}

std::optional<SmallVector<OpFoldResult>> ForOp::getLoopLowerBounds() {
  return SmallVector<OpFoldResult>{getLowerBoundAttr()};
}

std::optional<SmallVector<OpFoldResult>> ForOp::getLoopUpperBounds() {
  return SmallVector<OpFoldResult>{getUpperBoundAttr()};
}

std::optional<SmallVector<OpFoldResult>> ForOp::getLoopSteps() {
  return SmallVector<OpFoldResult>{getStepAttr()};
}

std::optional<APInt> ForOp::getStaticTripCount() {
  return APInt(64, getTripCount());
}

// Upstream's code motion cannot erase a loop, so the last op stays in the body.
void ForOp::moveOutOfLoop(Operation *op) {
  if (op->getBlock() != getBody() || !llvm::hasSingleElement(*getBody()))
    op->moveBefore(*this);
}

} // namespace mlird::emithls
