#include "compiler/lowering/ArgumentShapes.h"

#include "compiler/config/ArgumentShape.h"
#include "compiler/config/TypoCorrection.h"
#include "compiler/lowering/ValueNameUtils.h"
#include "compiler/support/Extension.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/SourceLocations.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Pass/Pass.h"
#include "llvm/ADT/SetVector.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

using namespace mlir;

namespace mlird {

#define GEN_PASS_DECL_SETARGUMENTSHAPESPASS
#define GEN_PASS_DEF_SETARGUMENTSHAPESPASS
#include "compiler/lowering/Passes.h.inc"

namespace {

using UserMap = DenseMap<Operation *, SmallVector<Operation *>>;

/// Returns the ops of `module` that reference each function.
UserMap collectFunctionUsers(ModuleOp module) {
  SymbolTableCollection symbols;
  UserMap users;
  module.walk([&](Operation *op) {
    if (isa<func::CallOp, func::ConstantOp>(op))
      op->getAttrDictionary().walk([&](FlatSymbolRefAttr name) {
        users[symbols.lookupNearestSymbolFrom(op, name)].push_back(op);
      });
  });
  return users;
}

Value createShapeCast(OpBuilder &builder, Value source, Type type) {
  Location location = stripValueName(source.getLoc());
  if (isa<TensorType>(type))
    return tensor::CastOp::create(builder, location, type, source);
  return memref::CastOp::create(builder, location, type, source);
}

bool isShapeCastValid(Type source, Type target) {
  return isa<TensorType>(source)
             ? tensor::CastOp::areCastCompatible(source, target)
             : memref::CastOp::areCastCompatible(source, target);
}

/// Returns `type` with the shape `sizes`, and with the row-major layout if its
/// own admits that. Returns null if `sizes` contradicts `type`.
Type applyShape(ShapedType type, ArrayRef<int64_t> sizes) {
  if (type.hasRank() && failed(verifyCompatibleShape(type.getShape(), sizes)))
    return nullptr;
  if (auto buffer = dyn_cast<BaseMemRefType>(type)) {
    Type rowMajor = MemRefType::get(sizes, type.getElementType(), AffineMap(),
                                    buffer.getMemorySpace());
    if (isShapeCastValid(rowMajor, type))
      return rowMajor;
  }
  Type refined = type.clone(sizes);
  return isShapeCastValid(refined, type) ? refined : nullptr;
}

/// Returns the static type that `value` has at run time, or null if it is
/// unknown.
Type inferStaticType(Value value) {
  while (isDynamicallyShaped(value.getType())) {
    Operation *op = value.getDefiningOp();
    if (isa_and_present<tensor::CastOp, memref::CastOp>(op)) {
      value = op->getOperand(0);
    } else if (auto update =
                   dyn_cast_if_present<DestinationStyleOpInterface>(op)) {
      value = update.getTiedOpOperand(cast<OpResult>(value))->get();
    } else if (isa_and_present<tensor::EmptyOp, memref::AllocOp,
                               memref::AllocaOp>(op)) {
      auto type = cast<ShapedType>(value.getType());
      SmallVector<int64_t> sizes(type.getShape());
      unsigned operandIndex = 0;
      for (int64_t &size : sizes)
        if (ShapedType::isDynamic(size))
          size =
              getConstantIntValue(op->getOperand(operandIndex++)).value_or(-1);
      if (llvm::any_of(sizes, [](int64_t size) { return size < 0; }))
        return nullptr;
      Type refined = type.clone(sizes);
      return isDynamicallyShaped(refined) ? nullptr : refined;
    } else {
      return nullptr;
    }
  }
  return value.getType();
}

/// Returns the static type that each of `users` passes for `argument`, or null
/// if they differ or one is not a call.
Type inferCommonType(BlockArgument argument, ArrayRef<Operation *> users) {
  Type common;
  for (Operation *user : users) {
    Type type = isa<func::CallOp>(user)
                    ? inferStaticType(user->getOperand(argument.getArgNumber()))
                    : nullptr;
    if (!type || (common && type != common))
      return nullptr;
    common = type;
  }
  return common && isShapeCastValid(common, argument.getType()) ? common
                                                                : nullptr;
}

/// Applies `shape` to the argument of that name in each of `functions`.
LogicalResult setArgumentShape(ModuleOp module,
                               ArrayRef<func::FuncOp> functions,
                               const ArgumentShape &shape) {
  std::vector<std::string> otherNames;
  bool isFound = false;
  for (func::FuncOp function : functions)
    for (BlockArgument argument : function.getArguments()) {
      std::optional<StringRef> name = getSourceName(argument);
      if (!name)
        continue;
      if (*name != shape.name) {
        otherNames.push_back(name->str());
        continue;
      }
      isFound = true;
      Type type = argument.getType();
      Type refined = isa<TensorType, BaseMemRefType>(type)
                         ? applyShape(cast<ShapedType>(type), shape.sizes)
                         : nullptr;
      if (!refined) {
        InFlightDiagnostic error = emitError(argument.getLoc(), "the shape ");
        llvm::interleave(shape.sizes, error, "x");
        return error << " does not match the type " << type << " of %" << *name;
      }
      if (refined != type)
        refineArgumentType(argument, refined);
    }
  if (isFound)
    return success();
  return emitError(module.getLoc())
         << "cannot set the shape of unknown argument '" << shape.name << "'"
         << formatSuggestion(shape.name, otherNames)
         << " (expected an argument of the selected function, or of a "
            "function without callers)";
}

struct SetArgumentShapes final
    : impl::SetArgumentShapesPassBase<SetArgumentShapes> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    UserMap users = collectFunctionUsers(module);
    SmallVector<func::FuncOp> functions;
    module.walk([&](func::FuncOp function) {
      if (!function.isExternal() && !users.contains(function))
        functions.push_back(function);
    });
    for (const std::string &text : shapes) {
      llvm::Expected<ArgumentShape> shape = parseArgumentShape(text);
      if (!shape) {
        emitError(module.getLoc(), toString(shape.takeError()));
        return signalPassFailure();
      }
      if (failed(setArgumentShape(module, functions, *shape)))
        return signalPassFailure();
    }
  }
};

struct ArgumentShapesExtension final : Extension {
  void addPasses() const override { PassRegistration<SetArgumentShapes>(); }
};
MLIRD_REGISTER(Extension, ArgumentShapesExtension);

} // namespace

bool isDynamicallyShaped(Type type) {
  if (!isa<TensorType, BaseMemRefType>(type))
    return false;
  auto buffer = dyn_cast<MemRefType>(type);
  auto layout =
      buffer ? dyn_cast<StridedLayoutAttr>(buffer.getLayout()) : nullptr;
  return !cast<ShapedType>(type).hasStaticShape() ||
         (layout && !layout.hasStaticLayout());
}

void refineArgumentType(BlockArgument argument, Type type) {
  Type originalType = argument.getType();
  Block *body = argument.getOwner();
  auto function = cast<func::FuncOp>(body->getParentOp());
  function.getContext()
      ->loadDialect<memref::MemRefDialect, tensor::TensorDialect>();
  auto builder = OpBuilder::atBlockBegin(body);
  argument.setType(type);
  function.setType(builder.getFunctionType(body->getArgumentTypes(),
                                           function.getResultTypes()));
  if (argument.use_empty())
    return;
  Value original = createShapeCast(builder, argument, originalType);
  argument.replaceAllUsesExcept(original, original.getDefiningOp());
}

SmallVector<BlockArgument> refineArgumentsFromCallers(ModuleOp module) {
  UserMap users = collectFunctionUsers(module);
  SetVector<func::FuncOp> worklist;
  module.walk([&](func::FuncOp function) { worklist.insert(function); });
  SymbolTableCollection symbols;
  SmallVector<BlockArgument> refined;
  while (!worklist.empty()) {
    func::FuncOp function = worklist.pop_back_val();
    size_t previousCount = refined.size();
    for (BlockArgument argument : function.getBody().getArguments()) {
      Type type = isDynamicallyShaped(argument.getType())
                      ? inferCommonType(argument, users[function])
                      : nullptr;
      if (!type)
        continue;
      refineArgumentType(argument, type);
      refined.push_back(argument);
      for (Operation *call : users[function]) {
        OpBuilder builder(call);
        OpOperand &operand = call->getOpOperand(argument.getArgNumber());
        operand.set(createShapeCast(builder, operand.get(), type));
      }
    }
    if (refined.size() > previousCount)
      function.walk([&](func::CallOp call) {
        worklist.insert(
            cast<func::FuncOp>(call.resolveCallableInTable(&symbols)));
      });
  }
  return refined;
}

} // namespace mlird
