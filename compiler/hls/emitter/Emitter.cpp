#include "compiler/hls/emitter/Emitter.h"

#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/hls/emitter/CodeBuffer.h"
#include "compiler/hls/emitter/ExpressionEmitter.h"
#include "compiler/hls/emitter/FunctionEmitter.h"
#include "compiler/hls/emitter/IdentifierAllocator.h"
#include "compiler/lowering/CallGraphUtils.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

using namespace mlir;
using namespace mlird::emithls;

namespace mlird::hls {
namespace {

/// The maximum integer width. `ap_int` has at most 4096 bits, and a product is
/// twice as wide as its factors.
constexpr unsigned maxIntegerWidth = 2000;
constexpr unsigned defaultMaxApWidth = 1024;
constexpr int64_t maxInitializerElements = 1 << 22;

constexpr StringRef bitCastHelper = R"(template <typename To, typename From>
To bit_cast(From value)
{
  To result;
  std::memcpy(static_cast<void *>(&result), &value, sizeof result);
  return result;
})";

constexpr StringRef wideToFloatHelper =
    R"(// A cast would convert only the low 64 bits.
template <typename Float, int Width>
Float wide_to_float(ap_int<Width> value)
{
  ap_uint<Width> magnitude = value;
  if (value < 0) magnitude = -value;
  int exponent = 0;
  for (int bit = 64; bit < Width; bit++) {
    if ((magnitude >> 64) != 0) {
      magnitude = magnitude >> 1 | (magnitude & 1);
      exponent++;
    }
  }
  Float result = std::ldexp(Float(uint64_t(magnitude)), exponent);
  return value < 0 ? -result : result;
})";

constexpr StringRef wideDivideHelper =
    R"(// In simulation, `/` and `%` are sometimes wrong above 64 bits.
template <int Width>
ap_int<Width> wide_quotient(ap_int<Width> dividend, ap_int<Width> divisor)
{
  ap_uint<Width> bits = dividend, size = divisor, rest = 0;
  if (dividend < 0) bits = -dividend;
  if (divisor < 0) size = -divisor;
  for (int bit = 0; bit < Width; bit++) {
    rest = rest << 1 | bits >> (Width - 1);
    bits = bits << 1;
    if (rest >= size) {
      rest -= size;
      bits += 1;
    }
  }
  if ((dividend < 0) != (divisor < 0)) bits = -bits;
  return bits;
}

template <int Width>
ap_int<Width> wide_remainder(ap_int<Width> dividend, ap_int<Width> divisor)
{
  return dividend - wide_quotient(dividend, divisor) * divisor;
})";

InFlightDiagnostic emitCppError(Location location) {
  return emitError(location, "can't emit C++: ");
}

LogicalResult checkType(Location location, Type type) {
  Type element = getAccessedType(type);
  if (auto stream = dyn_cast<StreamType>(element))
    element = stream.getElementType();
  if (getIntegerWidth(element) > maxIntegerWidth)
    return emitCppError(location)
           << element << " is wider than " << maxIntegerWidth << " bits";
  if ((getIntegerWidth(element) > 0 || element.isF16() || element.isF32() ||
       element.isF64()) &&
      (element == type || isa<EmitHLSDialect>(type.getDialect())))
    return success();
  return emitCppError(location) << "Vitis has no type for " << type;
}

LogicalResult checkInitializerSize(Operation *op, Attribute literal) {
  auto elements = dyn_cast_if_present<DenseElementsAttr>(literal);
  if (!elements || elements.getNumElements() <= maxInitializerElements)
    return success();
  return emitCppError(op->getLoc())
         << "the initializer has " << elements.getNumElements()
         << " elements, and at most " << maxInitializerElements
         << " are supported";
}

/// Returns the array, variable or slice that `op` assigns to, or null if there
/// is none.
Value getWrittenStorage(Operation *op) {
  if (auto update = dyn_cast<UpdateOp>(op))
    return getAssignedStorage(update.getTargetMutable()).get();
  return isa<ArrayWriteOp, PointerWriteOp>(op) ? op->getOperand(1) : nullptr;
}

LogicalResult checkOp(Operation *op) {
  for (Type type : op->getResultTypes())
    if (failed(checkType(op->getLoc(), type)))
      return failure();
  if (auto variable = dyn_cast<VariableOp>(op))
    return variable.getIsConst()
               ? checkInitializerSize(op, variable.getInitNumberAttr())
               : success();
  if (op->getName().stripDialect().starts_with("arith.")) {
    Type type = op->getOperands().back().getType();
    if (!type.isIntOrIndexOrFloat() ||
        (isa<FloatType>(type) && isa<AndOp, OrOp, XorOp, ShlOp, ShrOp>(op)))
      return emitCppError(op->getLoc())
             << "'" << op->getName() << "' is not defined on " << type;
  }
  if (auto update = dyn_cast<UpdateOp>(op)) {
    auto expr = update.getTarget().getDefiningOp<ExprOp>();
    auto slice =
        expr ? expr.getYielded().getDefiningOp<DataRangeOp>() : nullptr;
    if (expr && op->getParentOfType<ExprOp>())
      return emitCppError(op->getLoc())
             << "an 'emithls.expr' can't be assigned to inside another";
    Type slicedType = slice ? slice.getInput().getType() : nullptr;
    if (slice &&
        (slicedType.isIndex() || slicedType.isInteger(1) ||
         slicedType != getAccessedType(getWrittenStorage(op).getType())))
      return emitCppError(op->getLoc())
             << "the target of a slice assignment must be an entire 'ap_int'";
  }
  auto checkPointer = [&](Value storage, size_t count) -> LogicalResult {
    auto pointer = dyn_cast<PointerType>(storage.getType());
    if (!pointer || count <= 1 || isa<ArrayType>(pointer.getElementType()))
      return success();
    return emitCppError(op->getLoc())
           << pointer << " takes one index, not " << count;
  };
  if (auto read = dyn_cast<PointerReadOp>(op))
    return checkPointer(read.getStorage(), read.getIndices().size());
  if (auto write = dyn_cast<PointerWriteOp>(op))
    return checkPointer(write.getStorage(), write.getIndices().size());
  if (auto update = dyn_cast<UpdateOp>(op))
    return failure(failed(checkPointer(update.getTarget(),
                                       update.getTargetIndices().size())) ||
                   failed(checkPointer(update.getSource(),
                                       update.getSourceIndices().size())));
  return success();
}

/// Returns whether `function` redeclares a C library function. A function with
/// parameters only overloads the library function of the same name.
bool redeclaresLibraryFunction(FunctionOpInterface function) {
  constexpr StringRef nullaryFunctions[] = {
      "abort",   "clock", "drand48", "fork",   "getchar", "getpid",
      "lrand48", "pause", "rand",    "random", "sync",    "tmpfile"};
  return function.getNumArguments() + function.getNumResults() == 0 &&
         llvm::is_contained(nullaryFunctions, function.getName());
}

class Emitter {
public:
  FailureOr<TargetOutput> run(ModuleOp root) {
    if (root.walk([&](ModuleOp module) -> WalkResult {
              return collectModuleSymbols(module);
            })
            .wasInterrupted())
      return failure();
    for (FuncOp function : llvm::reverse(functions))
      if (failed(checkFunction(function)))
        return failure();
    nameFunctions();
    declareSharedGlobals();
    declareExternalFunctions();
    for (FuncOp function : functions) {
      unit.code.addBlankLine();
      if (failed(emitFunction(function, unit)))
        return failure();
    }
    TargetOutput output;
    buildPrologue(root.getLoc()).appendTo(output);
    unit.code.appendTo(output);
    return output;
  }

private:
  LogicalResult collectModuleSymbols(ModuleOp module) {
    for (IncludeOp include : module.getOps<IncludeOp>()) {
      StringRef header = include.getHeader();
      auto isHeaderNameChar = [](char character) {
        return llvm::isAlnum(character) ||
               StringRef("_-+./ ").contains(character);
      };
      if (header.empty() || !llvm::all_of(header, isHeaderNameChar) ||
          header.contains("//"))
        return emitCppError(include.getLoc())
               << "a header name may contain only letters, digits, spaces and "
                  "'_-+./'";
      includes.insert({header, include.getLoc()});
    }
    for (GlobalOp global : module.getOps<GlobalOp>()) {
      if (failed(checkType(global.getLoc(), global.getType())) ||
          (!isZeroInitialized(global) &&
           failed(checkInitializerSize(global, global.getInitNumberAttr()))))
        return failure();
      usersByGlobal[global];
    }
    auto ordered = sortFunctionsPostOrder(module);
    for (FunctionOpInterface function :
         ordered.value_or(SmallVector<FunctionOpInterface>()))
      if (function.isExternal())
        externalFunctions.push_back(function);
      else
        functions.push_back(cast<FuncOp>(*function));
    return ordered;
  }

  bool isConstArray(Value array) {
    while (auto expr = array.getDefiningOp<ExprOp>())
      array = expr.getYielded();
    auto global = array.getDefiningOp<GetGlobalOp>();
    return isa<ArrayType, PointerType>(array.getType()) &&
           (getConstantAttr(array) || unit.constParameters.contains(array) ||
            (global && unit.lookupGlobal(global).getIsConst()));
  }

  void recordConstParameters(CallOp call) {
    FunctionOpInterface callee = unit.lookupCallee(call);
    for (auto [index, argument] : llvm::enumerate(call.getArguments())) {
      if (!isConstArray(argument))
        continue;
      if (callee.isExternal())
        constExternalParameters.insert({callee, index});
      else
        unit.constParameters.insert(callee.getArgument(index));
    }
  }

  /// Emits a prototype for each external function, in the calling convention of
  /// the definitions.
  void declareExternalFunctions() {
    for (FunctionOpInterface function : externalFunctions) {
      SmallVector<std::string> parameters;
      for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
        parameters.push_back(
            (constExternalParameters.contains({function, index}) ? "const "
                                                                 : "") +
            unit.formatDeclarator(type,
                                  (isa<StreamType>(type) ? "&arg" : "arg") +
                                      std::to_string(index)));
      for (auto [index, type] : llvm::enumerate(function.getResultTypes()))
        parameters.push_back(unit.formatDeclarator(
            type, (isa<ArrayType>(type) ? "result" : "&result") +
                      std::to_string(index)));
      unit.code.addLine(function.getLoc(),
                        "void " + unit.names.at(function) + "(" +
                            llvm::join(parameters, ", ") + ");");
    }
  }

  /// Checks that `function` can be emitted. Callers must be checked before
  /// their callees, because they determine which parameters are const.
  LogicalResult checkFunction(FuncOp function) {
    for (Value parameter : function.getArguments())
      if (failed(checkType(parameter.getLoc(), parameter.getType())))
        return failure();
    WalkResult result = function.walk([&](Operation *op) -> WalkResult {
      if (auto use = dyn_cast<GetGlobalOp>(op))
        usersByGlobal[unit.lookupGlobal(use)].insert(function);
      if (auto call = dyn_cast<CallOp>(op))
        recordConstParameters(call);
      if (Value target = getWrittenStorage(op); target && isConstArray(target))
        return emitCppError(op->getLoc()) << "this op writes to an array for "
                                             "which a caller passes a constant";
      return checkOp(op);
    });
    return failure(result.wasInterrupted());
  }

  /// Allocates the function identifiers. Valid C++ names are allocated first,
  /// so that a sanitized name never displaces one.
  void nameFunctions() {
    SmallVector<FunctionOpInterface> allFunctions(externalFunctions);
    llvm::append_range(allFunctions, functions);
    for (bool isUsable : {true, false})
      for (FunctionOpInterface function : allFunctions)
        if (bool hasConflict = redeclaresLibraryFunction(function);
            (!hasConflict && IdentifierAllocator::isValidIdentifier(
                                 function.getName())) == isUsable)
          unit.names[function] = unit.identifiers.allocate(
              function.getName().str() + (hasConflict ? "_" : ""));
  }

  /// Declares the globals that are not used by exactly one function, in a
  /// namespace, because the C library declares names such as `index` and
  /// `time`. A global with one user function is a static variable of that
  /// function.
  void declareSharedGlobals() {
    IdentifierAllocator names;
    CodeBuffer &out = unit.code;
    std::optional<Location> last;
    for (auto &[op, users] : usersByGlobal) {
      if (users.size() == 1)
        continue;
      auto global = cast<GlobalOp>(op);
      if (!last)
        out.addLine(global.getLoc(), "namespace globals {");
      last = global.getLoc();
      std::string name = names.allocate(global.getSymName());
      unit.declareGlobal(global, name);
      unit.names[global] = "globals::" + name;
    }
    if (last)
      out.addLine(*last, "}");
  }

  CodeBuffer buildPrologue(Location source) {
    const RequiredIncludes &required = unit.exprEmitter.required;
    CodeBuffer out;
    if (required.maxIntegerWidth >= defaultMaxApWidth - 8)
      out.addLine(source, "#define AP_INT_MAX_W 4096");
    std::pair<bool, StringRef> headers[] = {
        {required.algorithm, "algorithm"},
        {required.cmath, "cmath"},
        {required.cstdint, "cstdint"},
        {required.bitCast, "cstring"},
        {required.apInt || required.half, "ap_int.h"},
        {required.stream, "hls_stream.h"}};
    for (auto [isRequired, header] : headers)
      if (isRequired && !includes.contains(header))
        out.addLine(source, header.ends_with(".h")
                                ? ("#include \"" + header + "\"").str()
                                : ("#include <" + header + ">").str());
    for (auto [header, location] : includes)
      out.addLine(location, ("#include \"" + header + "\"").str());
    auto addText = [&](StringRef text) {
      for (StringRef line : llvm::split(text, '\n'))
        out.addLine(source, line.str());
    };
    if (required.half)
      addText(
          "#if __has_include(\"hls_half.h\")\n#include \"hls_half.h\"\n#endif");
    for (auto [isRequired, helper] :
         {std::pair(required.bitCast, bitCastHelper),
          std::pair(required.wideDivide, wideDivideHelper),
          std::pair(required.wideToFloat, wideToFloatHelper)})
      if (isRequired) {
        out.addBlankLine();
        addText(helper);
      }
    out.addBlankLine();
    return out;
  }

  TranslationUnitState unit;
  SmallVector<FuncOp> functions;
  SmallVector<FunctionOpInterface> externalFunctions;
  /// The external functions and indices for which a caller passes a constant.
  DenseSet<std::pair<Operation *, size_t>> constExternalParameters;
  llvm::MapVector<StringRef, Location> includes;
  llvm::MapVector<Operation *, SmallPtrSet<Operation *, 2>> usersByGlobal;
};

} // namespace

FailureOr<TargetOutput> emitCpp(ModuleOp module) {
  OwningOpRef<ModuleOp> moduleCopy = module.clone();
  return Emitter().run(*moduleCopy);
}

} // namespace mlird::hls
