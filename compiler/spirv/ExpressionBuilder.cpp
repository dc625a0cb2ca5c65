#include "compiler/spirv/ExpressionBuilder.h"

#include "compiler/lowering/ValueNameUtils.h"
#include "compiler/support/ir/SourceLocations.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <array>
#include <optional>
#include <string>

using namespace mlir;
using arith::CmpFPredicate;
using arith::CmpIPredicate;

namespace mlird::vulkan {
namespace {

template <typename IntegerOp, typename FloatOp = IntegerOp>
ExprValue createBinaryOp(ExprValue left, const ExprOperand &other) {
  Value right = left.createConstant(other);
  ExpressionBuilder &builder = left.getBuilder();
  return left.isFloat() ? builder.createValue<FloatOp>(left, right)
                        : builder.createValue<IntegerOp>(left, right);
}

ExprValue createCompare(ExprValue left, const ExprOperand &other,
                        CmpIPredicate integerPredicate,
                        CmpFPredicate floatPredicate) {
  Value right = left.createConstant(other);
  ExpressionBuilder &builder = left.getBuilder();
  return left.isFloat()
             ? builder.createValue<arith::CmpFOp>(floatPredicate, left, right)
             : builder.createValue<arith::CmpIOp>(integerPredicate, left,
                                                  right);
}

template <typename ExtendOp, typename IndexCastOp>
ExprValue createIntegerCast(ExprValue value, Type type) {
  ExpressionBuilder &builder = value.getBuilder();
  Type from = getElementTypeOrSelf(value), to = getElementTypeOrSelf(type);
  type = getTypeWithSameShape(value.getType(), to);
  if (from == to)
    return value;
  if (from.isIndex() || to.isIndex())
    return builder.createValue<IndexCastOp>(type, value);
  if (value.getWidth() < to.getIntOrFloatBitWidth())
    return builder.createValue<ExtendOp>(type, value);
  return builder.createValue<arith::TruncIOp>(type, value);
}

} // namespace

unsigned ExprValue::getWidth() const {
  return owner->environment.getElementWidth(getType());
}

bool ExprValue::isFloat() const {
  return isa<FloatType>(getElementTypeOrSelf(getType()));
}

ExprValue ExprValue::createConstant(const ExprOperand &number) const {
  return owner->createConstant(getType(), number);
}

ExprValue ExprValue::operator+(const ExprOperand &other) const {
  return createBinaryOp<arith::AddIOp, arith::AddFOp>(*this, other);
}
ExprValue ExprValue::operator-(const ExprOperand &other) const {
  return createBinaryOp<arith::SubIOp, arith::SubFOp>(*this, other);
}
ExprValue ExprValue::operator*(const ExprOperand &other) const {
  return createBinaryOp<arith::MulIOp, arith::MulFOp>(*this, other);
}
ExprValue ExprValue::operator/(const ExprOperand &other) const {
  return createBinaryOp<arith::DivUIOp, arith::DivFOp>(*this, other);
}
ExprValue ExprValue::operator%(const ExprOperand &other) const {
  return createBinaryOp<arith::RemUIOp>(*this, other);
}
ExprValue ExprValue::operator&(const ExprOperand &other) const {
  return createBinaryOp<arith::AndIOp>(*this, other);
}
ExprValue ExprValue::operator|(const ExprOperand &other) const {
  return createBinaryOp<arith::OrIOp>(*this, other);
}
ExprValue ExprValue::operator^(const ExprOperand &other) const {
  return createBinaryOp<arith::XOrIOp>(*this, other);
}
ExprValue ExprValue::operator<<(const ExprOperand &other) const {
  return createBinaryOp<arith::ShLIOp>(*this, other);
}
ExprValue ExprValue::operator>>(const ExprOperand &other) const {
  return createBinaryOp<arith::ShRUIOp>(*this, other);
}
ExprValue ExprValue::operator-() const {
  return isFloat() ? owner->createValue<arith::NegFOp>(*this)
                   : createConstant(0) - *this;
}
ExprValue ExprValue::operator~() const { return *this ^ -1; }

ExprValue ExprValue::operator<(const ExprOperand &other) const {
  return createCompare(*this, other, CmpIPredicate::slt, CmpFPredicate::OLT);
}
ExprValue ExprValue::operator>(const ExprOperand &other) const {
  return createCompare(*this, other, CmpIPredicate::sgt, CmpFPredicate::OGT);
}
ExprValue ExprValue::operator<=(const ExprOperand &other) const {
  return createCompare(*this, other, CmpIPredicate::sle, CmpFPredicate::OLE);
}
ExprValue ExprValue::operator>=(const ExprOperand &other) const {
  return createCompare(*this, other, CmpIPredicate::sge, CmpFPredicate::OGE);
}
ExprValue ExprValue::equals(const ExprOperand &other) const {
  return createCompare(*this, other, CmpIPredicate::eq, CmpFPredicate::OEQ);
}
ExprValue ExprValue::notEquals(const ExprOperand &other) const {
  return createCompare(*this, other, CmpIPredicate::ne, CmpFPredicate::UNE);
}
ExprValue ExprValue::isUnsignedLessThan(const ExprOperand &other) const {
  return owner->createValue<arith::CmpIOp>(CmpIPredicate::ult, *this,
                                           createConstant(other));
}
ExprValue ExprValue::createMin(const ExprOperand &other) const {
  return createBinaryOp<arith::MinSIOp>(*this, other);
}
ExprValue ExprValue::createMax(const ExprOperand &other) const {
  return createBinaryOp<arith::MaxSIOp>(*this, other);
}
ExprValue ExprValue::abs() const {
  return isFloat() ? owner->createValue<math::AbsFOp>(*this)
                   : owner->createValue<math::AbsIOp>(*this);
}
ExprValue ExprValue::isNan() const {
  return owner->createValue<math::IsNaNOp>(*this);
}

ExprValue ExprValue::zextOrTrunc(Type type) const {
  return createIntegerCast<arith::ExtUIOp, arith::IndexCastUIOp>(*this, type);
}
ExprValue ExprValue::sextOrTrunc(Type type) const {
  return createIntegerCast<arith::ExtSIOp, arith::IndexCastOp>(*this, type);
}

ExprValue ExprValue::bitcastToInteger() const {
  Type integer =
      getTypeWithSameShape(getType(), owner->getIntegerType(getWidth()));
  return isFloat() ? owner->createValue<arith::BitcastOp>(integer, *this)
                   : zextOrTrunc(integer);
}

ExprValue ExprValue::bitcastTo(Type type) const {
  type = getTypeWithSameShape(getType(), getElementTypeOrSelf(type));
  if (!isa<FloatType>(getElementTypeOrSelf(type)))
    return zextOrTrunc(type);
  return owner->createValue<arith::BitcastOp>(
      type, zextOrTrunc(owner->getIntegerType(
                owner->environment.getElementWidth(type))));
}

ExprValue ExprValue::extendOrRound(Type type) const {
  type = getTypeWithSameShape(getType(), getElementTypeOrSelf(type));
  if (type == getType())
    return *this;
  if (getWidth() < owner->environment.getElementWidth(type))
    return owner->createValue<arith::ExtFOp>(type, *this);
  return owner->createValue<arith::TruncFOp>(type, *this);
}

ExprValue ExprValue::copySign(ExprValue other) const {
  return createBinaryOp<math::CopySignOp>(*this, other);
}

ExprValue createSelect(ExprValue condition, ExprValue ifTrue,
                       const ExprOperand &ifFalse) {
  return condition.getBuilder().createValue<arith::SelectOp>(
      condition, ifTrue, ifTrue.createConstant(ifFalse));
}

ExpressionBuilder::ExpressionBuilder(Operation *op,
                                     const TargetEnvironment &environment,
                                     Listener *listener)
    : ImplicitLocOpBuilder(stripValueName(op->getLoc()), op, listener),
      environment(environment), op(op) {}

ExprValues ExpressionBuilder::wrapValues(ValueRange values) {
  ExprValues wrapped;
  for (Value value : values)
    wrapped.emplace_back(*this, value);
  return wrapped;
}

ExprValue ExpressionBuilder::createConstant(Type type,
                                            const ExprOperand &number) {
  if (const auto *value = std::get_if<Value>(&number.content))
    return {*this, *value};
  Type scalar = getElementTypeOrSelf(type);
  const auto *integer = std::get_if<int64_t>(&number.content);
  TypedAttr attribute;
  if (isa<FloatType>(scalar))
    attribute =
        getFloatAttr(scalar, integer ? static_cast<double>(*integer)
                                     : std::get<double>(number.content));
  else if (scalar.isIndex())
    attribute = getIndexAttr(*integer);
  else
    attribute = getIntegerAttr(
        scalar, APInt(64, *integer).trunc(scalar.getIntOrFloatBitWidth()));
  if (auto vector = dyn_cast<VectorType>(type))
    attribute = DenseElementsAttr::get(vector, Attribute(attribute));
  return createValue<arith::ConstantOp>(attribute);
}

ExprValues ExpressionBuilder::extractLanes(Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  if (!type)
    return {(*this)(value)};
  if (auto built = value.getDefiningOp<vector::FromElementsOp>())
    return wrapValues(built.getElements());
  ExprValues lanes;
  DenseElementsAttr known;
  if (matchPattern(value, m_Constant(&known))) {
    for (TypedAttr lane : known.getValues<TypedAttr>())
      lanes.push_back(known.isSplat() && !lanes.empty()
                          ? lanes.front()
                          : createValue<arith::ConstantOp>(lane));
    return lanes;
  }
  if (!hasNativeShape(type))
    return wrapValues(vector::ToElementsOp::create(*this, value).getElements());
  for (int64_t lane = 0; lane < type.getNumElements(); ++lane)
    lanes.push_back(createValue<vector::ExtractOp>(value, lane));
  return lanes;
}

ExprValue ExpressionBuilder::createFromLanes(Type type,
                                             ArrayRef<ExprValue> lanes) {
  if (!isa<VectorType>(type))
    return lanes.front();
  return createValue<vector::FromElementsOp>(type, unwrapValues(lanes));
}

ValueRange ExpressionBuilder::inlineBlock(Block &block) {
  Operation *terminator = block.getTerminator();
  getBlock()->getOperations().splice(getInsertionPoint(), block.getOperations(),
                                     block.begin(), terminator->getIterator());
  return terminator->getOperands();
}

ExprValues ExpressionBuilder::createIf(ExprValue condition,
                                       function_ref<ExprValues()> buildThen,
                                       function_ref<ExprValues()> buildElse) {
  Region regions[2];
  SmallVector<Value> results;
  std::array bodies{buildThen, buildElse};
  for (auto [region, body] : llvm::zip(regions, bodies)) {
    if (!body)
      continue;
    InsertionGuard guard(*this);
    createBlock(&region);
    results = unwrapValues(body());
    scf::YieldOp::create(*this, results);
  }
  auto ifOp = scf::IfOp::create(*this, ValueRange(results).getTypes(),
                                condition, false, false);
  ifOp.getThenRegion().takeBody(regions[0]);
  ifOp.getElseRegion().takeBody(regions[1]);
  return wrapValues(ifOp.getResults());
}

ExprValues ExpressionBuilder::createWhile(
    const ExprValues &state,
    function_ref<ExprValue(const ExprValues &)> buildCondition,
    function_ref<ExprValues(const ExprValues &)> buildBody) {
  SmallVector<Value> initial = unwrapValues(state);
  auto loop = scf::WhileOp::create(*this, ValueRange(initial).getTypes(),
                                   initial, nullptr, nullptr);
  for (Region &region : loop->getRegions())
    for (BlockArgument argument : region.getArguments())
      argument.setLoc(getLoc());
  InsertionGuard guard(*this);
  setInsertionPointToEnd(loop.getBeforeBody());
  scf::ConditionOp::create(
      *this, buildCondition(wrapValues(loop.getBeforeArguments())),
      loop.getBeforeArguments());
  setInsertionPointToEnd(loop.getAfterBody());
  scf::YieldOp::create(
      *this, unwrapValues(buildBody(wrapValues(loop.getAfterArguments()))));
  return wrapValues(loop.getResults());
}

void ExpressionBuilder::createCountedLoop(ExprValue count,
                                          function_ref<void(ExprValue)> body) {
  createWhile(
      {createIndex(0)},
      [&](const ExprValues &state) { return state[0] < count; },
      [&](const ExprValues &state) -> ExprValues {
        body(state[0]);
        return {state[0] + 1};
      });
}

ExprValue ExpressionBuilder::createHelperCall(
    const Twine &name, const ExprValues &arguments,
    function_ref<ExprValue(const ExprValues &)> body) {
  std::string symbol = name.str();
  SmallVector<Type> types;
  for (ExprValue argument : arguments) {
    Type type = getElementTypeOrSelf(argument);
    if (!llvm::is_contained(types, type))
      llvm::raw_string_ostream(symbol) << '_' << type;
    types.push_back(type);
  }
  auto module = op->getParentOfType<ModuleOp>();
  Operation *found;
  while ((found = module.lookupSymbol(symbol)) &&
         !found->hasAttr(helperAttrName))
    symbol += '_';

  auto helper = cast_or_null<func::FuncOp>(found);
  if (!helper) {
    InsertionGuard guard(*this);
    setInsertionPointToStart(module.getBody());
    helper = func::FuncOp::create(*this, symbol, getFunctionType(types, {}));
    helper.setPrivate();
    helper->setAttr(helperAttrName, getUnitAttr());
    setInsertionPointToEnd(helper.addEntryBlock());
    Value result = body(wrapValues(helper.getArguments()));
    func::ReturnOp::create(*this, result);
    helper.setType(getFunctionType(types, result.getType()));
  }

  SmallVector<ExprValues> lanes;
  for (ExprValue argument : arguments)
    lanes.push_back(extractLanes(argument));
  ExprValues results;
  for (size_t lane = 0; lane < lanes.front().size(); ++lane) {
    SmallVector<Value> scalars;
    for (const ExprValues &argument : lanes)
      scalars.push_back(argument[lane]);
    results.emplace_back(
        *this, func::CallOp::create(*this, helper, scalars).getResult(0));
  }
  return createFromLanes(
      getTypeWithSameShape(arguments[0].getType(), results[0].getType()),
      results);
}

void ExpressionBuilder::replaceWith(ArrayRef<ExprValue> results) {
  for (auto [old, result] : llvm::zip_equal(op->getResults(), results)) {
    Operation *definingOp = result.getDefiningOp();
    if (definingOp && definingOp->getNumResults() == 1 &&
        definingOp->getLoc() == getLoc())
      copyName(old, result);
    old.replaceAllUsesWith(result);
  }
  op->erase();
  op = nullptr;
}

void ExpressionBuilder::replaceWithLanes(ArrayRef<ExprValues> lanes) {
  ExprValues results;
  for (auto [type, resultLanes] : llvm::zip(op->getResultTypes(), lanes))
    results.push_back(createFromLanes(type, resultLanes));
  replaceWith(results);
}

void ExpressionBuilder::scalarizeOp() {
  SmallVector<ExprValues> operands, results(op->getNumResults());
  for (Value operand : op->getOperands())
    operands.push_back(extractLanes(operand));
  for (size_t lane = 0; lane < operands.back().size(); ++lane) {
    Operation *scalar = clone(*op);
    // The condition of a select may be one scalar for all lanes.
    for (auto [operand, lanes] : llvm::zip(scalar->getOpOperands(), operands))
      operand.set(lanes[lane % lanes.size()]);
    for (auto [result, lanes] : llvm::zip(scalar->getResults(), results)) {
      result.setType(getElementTypeOrSelf(result));
      lanes.emplace_back(*this, result);
    }
  }
  replaceWithLanes(results);
}

Value getEnclosingMask(Operation *op) {
  auto mask = dyn_cast<vector::MaskOp>(op->getParentOp());
  return mask ? mask.getMask() : nullptr;
}

void inlineMaskOp(ExpressionBuilder &builder, Operation *op) {
  auto mask = cast<vector::MaskOp>(op);
  ExprValues results =
      builder.wrapValues(builder.inlineBlock(*mask.getMaskBlock()));
  if (mask.getPassthru() && isa<VectorType>(results[0].getType()))
    results[0] = createSelect(builder(mask.getMask()), results[0],
                              builder(mask.getPassthru()));
  builder.replaceWith(results);
}

LogicalResult rewriteEachOp(
    ModuleOp module,
    function_ref<LogicalResult(ExpressionBuilder &, Operation *)> rewrite) {
  TargetEnvironment environment(module);
  auto visit = [&](Operation *op) -> WalkResult {
    ExpressionBuilder builder(op, environment);
    return rewrite(builder, op);
  };
  for (auto function : module.getOps<func::FuncOp>())
    if (function.walk(visit).wasInterrupted())
      return failure();
  return success();
}

SmallVector<Value> unwrapValues(ArrayRef<ExprValue> wrapped) {
  return {wrapped.begin(), wrapped.end()};
}

void copyName(Value from, Value to) {
  if (std::optional<StringRef> name = getSourceName(from))
    to.setLoc(withValueName(to.getLoc(), *name));
}

} // namespace mlird::vulkan
