#include "compiler/emithls/AssemblyFormat.h"

#include "mlir/Interfaces/FunctionImplementation.h"

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

using namespace mlir;

namespace mlird::emithls {
namespace {

ParseResult parseBodyWithArguments(OpAsmParser &parser, Region &body,
                                   ArrayRef<OpAsmParser::Argument> arguments) {
  if (parser.parseRegion(body, arguments))
    return failure();
  if (body.empty())
    body.emplaceBlock();
  return success();
}

ParseResult parseLiteral(OpAsmParser &parser, Type type, Attribute &literal) {
  // MLIR's parser of dense literals assumes a numeric element type.
  if (!getAccessedType(type).isIntOrIndexOrFloat() || isa<PointerType>(type))
    return parser.emitError(parser.getCurrentLocation())
           << "only numbers and arrays of numbers have literals, not " << type;
  return parser.parseAttribute(literal, type);
}

ParseResult parseBound(OpAsmParser &parser, StringRef boundName,
                       IntegerAttr &bound) {
  SMLoc start = parser.getCurrentLocation();
  APInt value;
  OptionalParseResult parsed = parser.parseOptionalInteger(value);
  if (!parsed.has_value())
    return parser.emitError(start)
           << "expected an integer as the " << boundName
           << "; for run-time bounds, use 'emithls.dynamic_for'";
  if (failed(*parsed))
    return failure();
  if (!value.isSignedIntN(64))
    return parser.emitError(start)
           << "the " << boundName << " overflows a signed 64-bit index";
  bound = parser.getBuilder().getIndexAttr(value.getSExtValue());
  return success();
}

/// Returns the N of a result name such as `%expr3` for `op`. The printer
/// requests it once per op, so one walk numbers a whole function, and each
/// entry is erased when it is returned.
unsigned getOrdinal(Operation *op) {
  static thread_local DenseMap<Operation *, unsigned> ordinals;
  if (!ordinals.contains(op)) {
    ordinals.clear();
    Operation *scope = op;
    while (scope->getParentOp() &&
           !scope->hasTrait<OpTrait::IsIsolatedFromAbove>())
      scope = scope->getParentOp();

    DenseMap<std::pair<Type, unsigned>, unsigned> variables;
    auto getCounter = [&](VariableOp variable) -> unsigned & {
      Type type = variable.getType();
      return variables[{isa<ArrayType>(type) ? Type() : type,
                        variable.getIsConst()}];
    };
    for (Region &region : scope->getRegions())
      for (VariableOp variable : region.getOps<VariableOp>())
        ordinals[variable] = getCounter(variable)++;
    DenseMap<OperationName, unsigned> others;
    scope->walk([&](Operation *inner) {
      if (auto variable = dyn_cast<VariableOp>(inner))
        ordinals.try_emplace(inner, getCounter(variable));
      else if (isa<ExprOp, LineBufferOp, WindowOp>(inner))
        ordinals[inner] = others[inner->getName()]++;
    });
  }
  unsigned ordinal = ordinals.lookup(op);
  ordinals.erase(op);
  return ordinal;
}

void setResultName(Operation *op, const Twine &prefix,
                   OpAsmSetValueNameFn setName) {
  setName(op->getResult(0), (prefix + Twine(getOrdinal(op))).str());
}

void setInductionVarName(Region &body, OpAsmSetValueNameFn setName) {
  if (body.empty() || body.getNumArguments() == 0)
    return;
  unsigned depth = 0;
  for (Operation *op = body.getParentOp(); (op = op->getParentOp());)
    depth += isa<ForOp, DynamicForOp>(op);
  setName(body.getArgument(0), ("idx" + Twine(depth)).str());
}

} // namespace

ParseResult parseBody(OpAsmParser &parser, Region &body) {
  return parseBodyWithArguments(parser, body, {});
}

void printBody(OpAsmPrinter &printer, Operation *, Region &body) {
  printer.printRegion(body, /*printEntryBlockArgs=*/false);
}

ParseResult parseElse(OpAsmParser &parser, Region &body) {
  return parser.parseOptionalKeyword("else") ? success()
                                             : parseBody(parser, body);
}

void printElse(OpAsmPrinter &printer, Operation *op, Region &body) {
  if (body.empty())
    return;
  printer << " else ";
  printBody(printer, op, body);
}

ParseResult parseSourceType(OpAsmParser &parser, Type &type) {
  SMLoc start = parser.getCurrentLocation();
  if (parser.parseOptionalLess() || parser.parseOptionalMinus())
    return parser.emitError(start, "expected '<-'");
  return parser.parseType(type);
}

void printSourceType(OpAsmPrinter &printer, Operation *, Type type) {
  printer << "<- " << type;
}

ParseResult parseStyle(OpAsmParser &parser, PipelineStyleAttr &style) {
  std::optional<PipelineStyle> parsedStyle = PipelineStyle::flp;
  if (succeeded(parser.parseOptionalKeyword("style"))) {
    if (parser.parseEqual())
      return failure();
    SMLoc start = parser.getCurrentLocation();
    StringRef keyword;
    if (parser.parseOptionalKeyword(&keyword) ||
        !(parsedStyle = symbolizePipelineStyle(keyword)))
      return parser.emitError(start, "expected the style stp, flp or frp");
  }
  style = PipelineStyleAttr::get(parser.getContext(), *parsedStyle);
  return success();
}

void printStyle(OpAsmPrinter &printer, PipelineOp op, PipelineStyleAttr) {
  printer << "style=" << stringifyPipelineStyle(op.getStyle());
}

ParseResult parseGlobalType(OpAsmParser &parser, TypeAttr &type,
                            Attribute &literal) {
  Type parsed;
  if (parser.parseType(parsed))
    return failure();
  type = TypeAttr::get(parsed);
  return parser.parseOptionalEqual() ? success()
                                     : parseLiteral(parser, parsed, literal);
}

void printGlobalType(OpAsmPrinter &printer, Operation *, TypeAttr type,
                     Attribute literal) {
  printer << type.getValue();
  if (!literal)
    return;
  printer << " = ";
  printer.printAttributeWithoutType(literal);
}

ParseResult parseAccumulatedTypes(OpAsmParser &parser, Type &buffer,
                                  Type &value) {
  if (parser.parseType(buffer))
    return failure();
  value = getAccessedType(buffer);
  return parser.parseOptionalKeyword("cast") ? success()
                                             : parser.parseType(value);
}

void printAccumulatedTypes(OpAsmPrinter &printer, Operation *, Type buffer,
                           Type value) {
  printer << buffer;
  if (value != getAccessedType(buffer))
    printer << " cast " << value;
}

Type ArrayType::parse(AsmParser &parser) {
  SMLoc start = parser.getCurrentLocation();
  SmallVector<int64_t> shape;
  Type element;
  if (parser.parseLess() || parser.parseDimensionList(shape) ||
      parser.parseType(element) || parser.parseGreater())
    return {};
  return parser.getChecked<ArrayType>(start, parser.getContext(),
                                      ArrayRef<int64_t>(shape), element);
}

void ArrayType::print(AsmPrinter &printer) const {
  printer << '<';
  printer.printDimensionList(getShape());
  printer << 'x' << getElementType() << '>';
}

// Upstream's function parser rejects an empty body, which is valid here.
ParseResult FuncOp::parse(OpAsmParser &parser, OperationState &state) {
  (void)impl::parseOptionalVisibilityKeyword(parser, state.attributes);
  StringAttr name;
  SmallVector<OpAsmParser::Argument> arguments;
  SmallVector<Type> results;
  SmallVector<DictionaryAttr> resultAttributes;
  bool isVariadic = false;
  if (parser.parseSymbolName(name, getSymNameAttrName(state.name),
                             state.attributes))
    return failure();
  SMLoc signature = parser.getCurrentLocation();
  if (function_interface_impl::parseFunctionSignatureWithArguments(
          parser, /*allowVariadic=*/false, arguments, isVariadic, results,
          resultAttributes) ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes))
    return failure();
  if (!arguments.empty() && arguments.front().ssaName.name.empty())
    return parser.emitError(signature,
                            "expected named parameters, as in '%a: i32'");

  Builder &builder = parser.getBuilder();
  auto inputs =
      llvm::map_to_vector(arguments, [](const OpAsmParser::Argument &argument) {
        return argument.type;
      });
  state.addAttribute(getFunctionTypeAttrName(state.name),
                     TypeAttr::get(builder.getFunctionType(inputs, results)));
  call_interface_impl::addArgAndResultAttrs(
      builder, state, arguments, resultAttributes,
      getArgAttrsAttrName(state.name), getResAttrsAttrName(state.name));
  return parseBodyWithArguments(parser, *state.addRegion(), arguments);
}

void FuncOp::print(OpAsmPrinter &printer) {
  function_interface_impl::printFunctionOp(
      printer, *this, /*isVariadic=*/false, getFunctionTypeAttrName(),
      getArgAttrsAttrName(), getResAttrsAttrName());
}

ParseResult VariableOp::parse(OpAsmParser &parser, OperationState &state) {
  Properties &properties = state.getOrAddProperties<Properties>();
  if (parser.parseKeyword("as"))
    return failure();
  if (succeeded(parser.parseOptionalKeyword("const")))
    properties.is_const = parser.getBuilder().getUnitAttr();
  Type type;
  if (parser.parseType(type))
    return failure();
  state.addTypes(type);
  if (succeeded(parser.parseOptionalEqual())) {
    OpAsmParser::UnresolvedOperand init;
    OptionalParseResult isOperand = parser.parseOptionalOperand(init);
    if (isOperand.has_value()
            ? *isOperand || parser.resolveOperand(init, type, state.operands)
            : failed(parseLiteral(parser, type, properties.init_number)))
      return failure();
  }
  return parser.parseOptionalAttrDict(state.attributes);
}

void VariableOp::print(OpAsmPrinter &printer) {
  printer << (getIsConst() ? " as const " : " as ");
  printGlobalType(printer, *this, TypeAttr::get(getType()),
                  getInitNumberAttr());
  if (getInit())
    printer << " = " << getInit();
  printer.printOptionalAttrDict((*this)->getAttrs(), getAttributeNames());
}

ParseResult ForOp::parse(OpAsmParser &parser, OperationState &state) {
  Properties &bounds = state.getOrAddProperties<Properties>();
  OpAsmParser::Argument inductionVar;
  inductionVar.type = parser.getBuilder().getIndexType();
  return failure(
      parser.parseArgument(inductionVar) || parser.parseEqual() ||
      parseBound(parser, "lower bound", bounds.lowerBound) ||
      parser.parseKeyword("to") ||
      parseBound(parser, "upper bound", bounds.upperBound) ||
      parser.parseKeyword("step") || parseBound(parser, "step", bounds.step) ||
      parseBodyWithArguments(parser, *state.addRegion(), inductionVar) ||
      parser.parseOptionalAttrDict(state.attributes));
}

void ForOp::print(OpAsmPrinter &printer) {
  auto [lower, upper, step] = getBounds();
  printer << ' ' << getInductionVariable() << " = " << lower << " to " << upper
          << " step " << step << ' ';
  printBody(printer, *this, getBodyRegion());
  printer.printOptionalAttrDict((*this)->getAttrs(), getAttributeNames());
}

ParseResult DynamicForOp::parse(OpAsmParser &parser, OperationState &state) {
  OpAsmParser::Argument inductionVar;
  std::array<OpAsmParser::UnresolvedOperand, 3> bounds;
  return failure(
      parser.parseArgument(inductionVar) || parser.parseEqual() ||
      parser.parseOperand(bounds[0]) || parser.parseKeyword("to") ||
      parser.parseOperand(bounds[1]) || parser.parseKeyword("step") ||
      parser.parseOperand(bounds[2]) ||
      parser.parseColonType(inductionVar.type) ||
      parser.resolveOperands(bounds, inductionVar.type, state.operands) ||
      parseBodyWithArguments(parser, *state.addRegion(), inductionVar) ||
      parser.parseOptionalAttrDict(state.attributes));
}

void DynamicForOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getInductionVariable() << " = " << getLowerBound() << " to "
          << getUpperBound() << " step " << getStep() << " : "
          << getStep().getType() << ' ';
  printBody(printer, *this, getBodyRegion());
  printer.printOptionalAttrDict((*this)->getAttrs());
}

void VariableOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  Type type = getType();
  std::string kind = type.isIndex()          ? "_index_"
                     : isa<ArrayType>(type)  ? "_array_"
                     : isa<StreamType>(type) ? "_stream_"
                                             : "";
  if (auto integer = dyn_cast<IntegerType>(type))
    kind = "_int" + std::to_string(integer.getWidth()) + "_";
  setResultName(*this, (getIsConst() ? "const" : "var") + kind, setName);
}

void ExprOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setResultName(*this, "expr", setName);
}

void LineBufferOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setResultName(*this, "linebuf_", setName);
}

void WindowOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setResultName(*this, "window_", setName);
}

void ForOp::getAsmBlockArgumentNames(Region &body,
                                     OpAsmSetValueNameFn setName) {
  setInductionVarName(body, setName);
}

void DynamicForOp::getAsmBlockArgumentNames(Region &body,
                                            OpAsmSetValueNameFn setName) {
  setInductionVarName(body, setName);
}

} // namespace mlird::emithls
