// Verifiers.cpp - Verifies emithls types and ops.
//
// Each message states the actual and the expected value.

#include "compiler/emithls/EmitHLS.h"
#include "compiler/emithls/LoopBounds.h"

#include "llvm/ADT/StringSwitch.h"

#include <cstdint>
#include <optional>

using namespace mlir;

namespace mlird::emithls {
namespace {

using ErrorEmitter = function_ref<InFlightDiagnostic()>;

bool isNumericOrNumericArray(Type type) {
  auto array = dyn_cast<ArrayType>(type);
  return (array ? array.getElementType() : type).isIntOrIndexOrFloat();
}

LogicalResult verifyLiteral(Operation *op, Attribute literal, Type type) {
  if (!isNumericOrNumericArray(type))
    return op->emitOpError("cannot have a literal of type ") << type;
  if (auto array = dyn_cast<ArrayType>(type)) {
    auto elements = dyn_cast<DenseIntOrFPElementsAttr>(literal);
    if (elements && elements.getType().getShape() == array.getShape() &&
        elements.getElementType() == array.getElementType())
      return success();
    return op->emitOpError("needs a dense literal that fills ") << type;
  }
  if (isa<IntegerAttr, FloatAttr>(literal) &&
      cast<TypedAttr>(literal).getType() == type)
    return success();
  return op->emitOpError("needs a literal of type ")
         << type << ", not " << literal;
}

LogicalResult verifyIndexCount(Operation *op, Type type, size_t count) {
  if (auto pointer = dyn_cast<PointerType>(type)) {
    auto row = dyn_cast<ArrayType>(pointer.getElementType());
    if (!row || count == row.getShape().size() + 1)
      return success();
    return op->emitOpError("needs ")
           << row.getShape().size() + 1 << " indices for " << type << ", not "
           << count;
  }
  auto shaped = dyn_cast<ShapedType>(type);
  size_t rank = shaped && shaped.hasRank() ? shaped.getRank() : 0;
  if (count == rank)
    return success();
  if (rank == 0)
    return op->emitOpError("can't index ") << type << ", which is not an array";
  return op->emitOpError("needs ")
         << rank << (rank == 1 ? " index for " : " indices for ") << type
         << ", not " << count;
}

LogicalResult verifyAccess(Operation *op, Value storage, ValueRange indices,
                           Type accessed) {
  Type type = storage.getType();
  if (failed(verifyIndexCount(op, type, indices.size())))
    return failure();
  Type element = isa<StreamReadOp, StreamWriteOp>(op)
                     ? getStreamType(type).getElementType()
                     : getAccessedType(type);
  if (isa<StreamType>(element))
    return op->emitOpError("can't copy a stream; use 'emithls.stream.read' or "
                           "'emithls.stream.write'");
  if (accessed == element)
    return success();
  return op->emitOpError("has the type ")
         << accessed << ", but the elements of " << type << " are " << element;
}

LogicalResult verifyWritable(Operation *op, Value storage) {
  auto variable = storage.getDefiningOp<VariableOp>();
  if (variable && variable.getIsConst()) {
    InFlightDiagnostic error =
        op->emitOpError("can't write to a const variable");
    error.attachNote(variable.getLoc()) << "declared const here";
    return error;
  }
  if (!variable && !isa<ShapedType, PointerType>(storage.getType()))
    return op->emitOpError("can't write to an SSA value; the target must be "
                           "an 'emithls.variable' or a part of one");
  return success();
}

LogicalResult verifyPositive(Operation *op, StringRef optionName,
                             IntegerAttr value) {
  if (!value || value.getInt() > 0)
    return success();
  return op->emitOpError("needs a positive ")
         << optionName << ", not " << value.getInt();
}

LogicalResult verifyInductionVar(Operation *op, Type type) {
  Block &body = op->getRegion(0).front();
  if (body.getNumArguments() == 1 && body.getArgument(0).getType() == type)
    return success();
  return op->emitOpError("needs a body with one argument, of type ") << type;
}

LogicalResult verifyLogical(Operation *op) {
  if (op->getNumOperands() >= 2)
    return success();
  return op->emitOpError("needs at least 2 operands, not ")
         << op->getNumOperands();
}

LogicalResult verifyInLoop(Operation *op) {
  Operation *parent = op->getParentOp();
  if (parent &&
      (isa<ForOp>(parent) || parent->getName().getStringRef() == "affine.for"))
    return success();
  return op->emitOpError(
      "must be directly in an 'emithls.for' or 'affine.for'");
}

/// Returns true if `argument` can be passed as `parameter`. As in C++, an array
/// decays to a pointer to its rows.
bool isPassableAs(Type argument, Type parameter) {
  auto array = dyn_cast<ArrayType>(argument);
  auto pointer = dyn_cast<PointerType>(parameter);
  if (!array || !pointer)
    return argument == parameter;
  ArrayRef<int64_t> row = array.getShape().drop_front();
  return pointer.getElementType() ==
         (row.empty() ? array.getElementType()
                      : array.cloneWith(row, array.getElementType()));
}

/// Returns the operand count of `function`, or zero if <cmath> does not declare
/// it.
unsigned getArity(StringRef function) {
  return llvm::StringSwitch<unsigned>(function)
      .Cases({"acos",  "acosh",     "asin",     "asinh",   "atan",  "atanh",
              "cbrt",  "ceil",      "cos",      "cosh",    "erf",   "erfc",
              "exp",   "exp2",      "expm1",    "fabs",    "floor", "isfinite",
              "isinf", "isnan",     "isnormal", "log",     "log10", "log1p",
              "log2",  "nearbyint", "round",    "signbit", "sin",   "sinh",
              "sqrt",  "tan",       "tanh",     "trunc"},
             1)
      .Cases({"atan2", "copysign", "fmax", "fmin", "isunordered", "pow"}, 2)
      .Case("fma", 3)
      .Default(0);
}

} // namespace

LogicalResult StreamType::verify(ErrorEmitter emitError, Type element) {
  if (element.isIntOrFloat())
    return success();
  return emitError() << "a stream holds integers or floats, not " << element;
}

LogicalResult PointerType::verify(ErrorEmitter emitError, Type element) {
  if (isNumericOrNumericArray(element))
    return success();
  return emitError() << "a pointer points to numbers or arrays of numbers, not "
                     << element;
}

LogicalResult ArrayType::verify(ErrorEmitter emitError, ArrayRef<int64_t> shape,
                                Type element) {
  if (shape.empty())
    return emitError() << "an array needs at least one dimension";
  int64_t count = 1;
  for (int64_t extent : shape) {
    if (extent <= 0)
      return emitError() << "an array's dimensions must be static and positive";
    if (llvm::MulOverflow(count, extent, count))
      return emitError() << "an array's size must fit in 64 bits";
  }
  if (isa<ShapedType>(element))
    return emitError() << "an array can't hold the shaped type " << element
                       << "; add dimensions instead";
  return success();
}

LogicalResult FuncOp::verify() {
  for (Type type : getArgumentTypes())
    if (!isNumericOrNumericArray(type) && !getStreamType(type) &&
        !isa<PointerType>(type))
      return emitOpError("can't take ")
             << type
             << "; a parameter is a number, a stream, a pointer, or an array "
                "of numbers or streams";
  for (Type type : getResultTypes())
    if (!isNumericOrNumericArray(type))
      return emitOpError("can't return ")
             << type << "; a result is a number or an array of numbers";
  // As for any terminator, an unregistered op may be one.
  if (getNumResults() > 0 &&
      (getBody()->empty() ||
       (getBody()->back().isRegistered() && !isa<ReturnOp>(getBody()->back()))))
    return emitOpError("has results, so it must end in 'emithls.return'");
  return success();
}

LogicalResult ReturnOp::verify() {
  ArrayRef<Type> expected = getParentOp().getResultTypes();
  if (llvm::equal(getOperandTypes(), expected))
    return success();
  return emitOpError("returns (")
         << getOperandTypes() << "), but the function's results are ("
         << expected << ")";
}

LogicalResult CallOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto callee = symbols.lookupNearestSymbolFrom<FunctionOpInterface>(
      *this, getCalleeAttr());
  if (!callee)
    return emitOpError("'")
           << getCallee() << "' does not reference a valid function";
  auto type =
      FunctionType::get(getContext(), getOperandTypes(), getResultTypes());
  if (llvm::equal(getOperandTypes(), callee.getArgumentTypes(), isPassableAs) &&
      llvm::equal(getResultTypes(), callee.getResultTypes()))
    return success();
  InFlightDiagnostic error = emitOpError("has the type ")
                             << type << ", but " << getCalleeAttr()
                             << " has the type " << callee.getFunctionType();
  error.attachNote(callee.getLoc()) << "defined here";
  return error;
}

LogicalResult GlobalOp::verify() {
  if (Attribute literal = getInitNumberAttr())
    return verifyLiteral(*this, literal, getType());
  if (getIsConst())
    return emitOpError("is const, so it needs an initializer");
  return success();
}

LogicalResult GetGlobalOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto global =
      symbols.lookupNearestSymbolFrom<GlobalOp>(*this, getGlobalAttr());
  if (!global)
    return emitOpError("'")
           << getGlobal() << "' does not reference an 'emithls.global'";
  if (global.getType() != getType())
    return emitOpError("has the type ")
           << getType() << ", but " << getGlobalAttr() << " has the type "
           << global.getType();
  if (global.getIsConst())
    for (OpOperand &use : getResult().getUses())
      if (isa<ArrayWriteOp>(use.getOwner()) ||
          (isa<UpdateOp>(use.getOwner()) && use.getOperandNumber() == 0))
        return use.getOwner()->emitOpError("can't write to a const global");
  return success();
}

LogicalResult VariableOp::verify() {
  if (isa<PointerType>(getAccessedType(getType())) ||
      isa<PointerType>(getType()))
    return emitOpError("can't hold a pointer; only a parameter can be one");
  Attribute literal = getInitNumberAttr();
  if (literal && getInit())
    return emitOpError("has both a literal and a value as its initializer");
  if (literal)
    return verifyLiteral(*this, literal, getType());
  if (!getInit())
    return getIsConst() ? emitOpError("is const, so it needs an initializer")
                        : success();
  if (getStreamType(getType()))
    return emitOpError("can't copy a stream");
  if (getInit().getType() != getType())
    return emitOpError("has the type ")
           << getType() << ", but its initializer has " << getInit().getType();
  return success();
}

LogicalResult UpdateOp::verify() {
  Type source = getSource().getType();
  if (isa<PointerType>(source) && getSourceIndices().empty())
    return emitOpError("can't copy a pointer");
  if (failed(verifyAccess(*this, getSource(), getSourceIndices(),
                          getAccessedType(source))) ||
      failed(verifyIndexCount(*this, getTarget().getType(),
                              getTargetIndices().size())))
    return failure();
  Type target = getAccessedType(getTarget().getType());
  if (target != getAccessedType(source))
    return emitOpError("can't assign ")
           << getAccessedType(source) << " to " << target
           << "; the types must be equal";
  return verifyWritable(*this, getAssignedStorage(getTargetMutable()).get());
}

LogicalResult FusedOp::verify() {
  if (failed(verifyWritable(*this, getTarget())))
    return failure();
  if (!isMutableScalar(getTarget()))
    return emitOpError("needs a scalar 'emithls.variable' as its target");
  return success();
}

LogicalResult ExprOp::verify() {
  Value yielded = getYielded();
  if (!yielded)
    return emitOpError("must end in an 'emithls.yield'");
  if (yielded.getType() != getType())
    return emitOpError("has the type ")
           << getType() << ", but yields " << yielded.getType();
  return success();
}

LogicalResult ForOp::verify() {
  if (failed(verifyInductionVar(*this, IndexType::get(getContext()))))
    return failure();
  if (std::optional<LoopBoundsError> error = checkLoopBounds(getBounds()))
    return emitOpError(error->message);
  if (getBody()->empty())
    return emitOpError("has an empty body for its ")
           << getTripCount()
           << (getTripCount() == 1 ? " iteration" : " iterations")
           << "; expected at least one op in the body";
  return success();
}

LogicalResult DynamicForOp::verify() {
  return verifyInductionVar(*this, getStep().getType());
}

LogicalResult WhileOp::verify() {
  if (getBody()->getOps<BreakUnlessOp>().empty())
    return emitOpError("never ends; its body needs an 'emithls.break_unless'");
  return success();
}

LogicalResult LogicalAndOp::verify() { return verifyLogical(*this); }
LogicalResult LogicalOrOp::verify() { return verifyLogical(*this); }

LogicalResult CastOp::verify() {
  auto from = dyn_cast<ShapedType>(getInput().getType());
  auto to = dyn_cast<ShapedType>(getType());
  if (bool(from) == bool(to) &&
      (!from || succeeded(verifyCompatibleShape(from, to))))
    return success();
  return emitOpError("can't change the shape, from ")
         << getInput().getType() << " to " << getType();
}

LogicalResult BitcastOp::verify() {
  Type from = getInput().getType(), to = getType();
  if (from.isIntOrFloat() && to.isIntOrFloat() &&
      isa<FloatType>(from) != isa<FloatType>(to) &&
      from.getIntOrFloatBitWidth() == to.getIntOrFloatBitWidth())
    return success();
  return emitOpError("needs an integer and a float of one width, not ")
         << from << " and " << to;
}

LogicalResult DataRangeOp::verify() {
  Type type = getInput().getType();
  int64_t width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  for (Value bound : {getHigh(), getLow()})
    if (auto bit = getConstantIndex(bound); bit && (*bit < 0 || *bit >= width))
      return emitOpError("takes bit ") << *bit << ", but the bits of " << type
                                       << " are 0 to " << width - 1;
  return success();
}

LogicalResult MathOp::verify() {
  unsigned arity = getArity(getFunction());
  if (arity == 0)
    return emitOpError("calls ")
           << getFunctionAttr() << ", which is not a known function of <cmath>";
  if (getInputs().size() != arity || !llvm::all_equal(getOperandTypes()))
    return emitOpError("needs ") << arity << " operand(s) of one type";
  bool isTest = getFunction().starts_with("is") || getFunction() == "signbit";
  Type expected =
      isTest ? IntegerType::get(getContext(), 1) : getInputs()[0].getType();
  if (getType() != expected)
    return emitOpError("must have the result type ")
           << expected << ", not " << getType();
  return success();
}

LogicalResult ArrayReadOp::verify() {
  return verifyAccess(*this, getStorage(), getIndices(), getType());
}

LogicalResult PointerReadOp::verify() {
  return verifyAccess(*this, getStorage(), getIndices(), getType());
}

LogicalResult StreamReadOp::verify() {
  return verifyAccess(*this, getStorage(), getIndices(), getType());
}

LogicalResult ArrayWriteOp::verify() {
  if (failed(verifyWritable(*this, getStorage())))
    return failure();
  return verifyAccess(*this, getStorage(), getIndices(), getValue().getType());
}

LogicalResult PointerWriteOp::verify() {
  return verifyAccess(*this, getStorage(), getIndices(), getValue().getType());
}

LogicalResult StreamWriteOp::verify() {
  return verifyAccess(*this, getStorage(), getIndices(), getValue().getType());
}

LogicalResult ArrayPartitionOp::verify() {
  StringRef kind = stringifyPartitionKind(getPartType());
  if (getPartType() == PartitionKind::complete) {
    if (getPartFactorAttr())
      return emitOpError("of type complete takes no factor");
  } else if (!getPartFactorAttr() || !getPartDimAttr()) {
    return emitOpError("of type ") << kind << " needs both a factor and a dim";
  }
  int64_t rank = getVariable().getType().getShape().size();
  if (IntegerAttr dim = getPartDimAttr();
      dim && (dim.getInt() < 0 || dim.getInt() > rank))
    return emitOpError("has dim=")
           << dim.getInt() << ", but the array has rank " << rank
           << "; dim must be from 1 to " << rank << ", or 0 for all";
  return verifyPositive(*this, "factor", getPartFactorAttr());
}

LogicalResult StreamDepthOp::verify() {
  return verifyPositive(*this, "depth", getDepthAttr());
}

LogicalResult PipelineOp::verify() {
  return verifyPositive(*this, "II", getIntervalAttr());
}

LogicalResult UnrollOp::verify() {
  return verifyPositive(*this, "factor", getFactorAttr());
}

LogicalResult TopInterfaceOp::verify() {
  if ((*this)->getParentOfType<FunctionOpInterface>())
    return success();
  return emitOpError("must be inside a function");
}

LogicalResult LineBufferOp::verify() {
  if (getNumLineAttr().getInt() < 0)
    return emitOpError("needs a num_line of 0 or more, not ")
           << getNumLineAttr().getInt();
  if (llvm::any_of(getNumChan(), [](int32_t count) { return count <= 0; }))
    return emitOpError("needs positive channel counts");
  return verifyInLoop(*this);
}

LogicalResult WindowOp::verify() {
  if (getIndices().empty())
    return emitOpError("needs at least one index");
  return verifyInLoop(*this);
}

LogicalResult AccumulateOp::verify() { return verifyInLoop(*this); }

} // namespace mlird::emithls
