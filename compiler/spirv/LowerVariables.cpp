#include "compiler/spirv/LowerVariables.h"

#include "compiler/lowering/ValueNameUtils.h"
#include "compiler/spirv/ExpressionBuilder.h"
#include "compiler/spirv/Interface.h"
#include "compiler/spirv/Passes.h"
#include "compiler/spirv/SPIRVBinary.h"
#include "compiler/spirv/StorageLayout.h"
#include "compiler/support/ir/SourceLocations.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"

#include <cstdint>
#include <iterator>
#include <map>
#include <optional>

using namespace mlir;
using arith::AtomicRMWKind;
using spirv::MemorySemantics;
using spirv::Scope;
using spirv::StorageClass;

namespace mlird::vulkan {
namespace {

// An instruction has at most 65535 words, and a constant array is one
// instruction.
constexpr int64_t maxConstantLength = 65532;

// Vulkan reports no limit for the memory of an invocation, and a driver may
// crash on a variable that it can't allocate.
constexpr int64_t maxPrivateBytes = 2 << 20;
constexpr int64_t portablePrivateBytes = 64 << 10;

/// Checks the size of the flat array `type`, which `op` allocates for each
/// invocation unless it is in workgroup memory.
LogicalResult checkPrivateSize(Operation *op, MemRefType type) {
  if (getMemoryScope(type) == MemoryScope::Workgroup)
    return success();
  int64_t byteCount = type.getNumElements() *
                      llvm::divideCeil(type.getElementTypeBitWidth(), 8);
  if (byteCount > maxPrivateBytes)
    return emitError(op->getLoc())
           << "this array needs " << byteCount
           << " bytes in each invocation, which exceeds the limit of "
           << maxPrivateBytes << "; pass it as a memref argument";
  if (byteCount > portablePrivateBytes && isa<memref::AllocaOp>(op))
    emitWarning(op->getLoc())
        << "this array needs " << byteCount
        << " bytes in each invocation, and some drivers fail above "
        << portablePrivateBytes << "; pass it as a memref argument";
  return success();
}

StringRef getAtomicOpName(AtomicRMWKind kind) {
  static const std::map<AtomicRMWKind, StringRef> instructions = {
      {AtomicRMWKind::addi, "spirv.AtomicIAdd"},
      {AtomicRMWKind::andi, "spirv.AtomicAnd"},
      {AtomicRMWKind::ori, "spirv.AtomicOr"},
      {AtomicRMWKind::xori, "spirv.AtomicXor"},
      {AtomicRMWKind::assign, "spirv.AtomicExchange"},
      {AtomicRMWKind::maxs, "spirv.AtomicSMax"},
      {AtomicRMWKind::mins, "spirv.AtomicSMin"},
      {AtomicRMWKind::maxu, "spirv.AtomicUMax"},
      {AtomicRMWKind::minu, "spirv.AtomicUMin"}};
  return instructions.at(kind);
}

// An atomic or a barrier orders the accesses to both kinds of shared memory.
constexpr MemorySemantics sharedMemory =
    MemorySemantics::WorkgroupMemory | MemorySemantics::UniformMemory;
constexpr MemorySemantics acquireRelease =
    MemorySemantics::AcquireRelease | sharedMemory;

bool isBarrier(Operation *op) {
  return op->getName().getStringRef() == "gpu.barrier";
}

/// Returns whether `op` makes non-atomic stores visible to other invocations.
bool isSynchronizing(Operation *op) {
  return isBarrier(op) ||
         (isa<memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(op) &&
          !op->hasAttr(relaxedAttrName));
}

Scope getAtomicScope(Value pointer) {
  return cast<spirv::PointerType>(pointer.getType()).getStorageClass() ==
                 StorageClass::Workgroup
             ? Scope::Workgroup
             : Scope::Device;
}

Type getArrayPointerType(MemRefType type, StorageClass storage) {
  return spirv::PointerType::get(
      spirv::ArrayType::get(type.getElementType(), type.getNumElements()),
      storage);
}

Type getBufferPointerType(MemRefType type) {
  Type element = type.getElementType();
  unsigned stride = element.getIntOrFloatBitWidth() / 8;
  Type array =
      type.hasStaticShape()
          ? Type(spirv::ArrayType::get(element, type.getNumElements(), stride))
          : spirv::RuntimeArrayType::get(element, stride);
  return spirv::PointerType::get(spirv::StructType::get(array, 0),
                                 StorageClass::StorageBuffer);
}

class VariableLowering {
public:
  VariableLowering(spirv::ModuleOp shader, const TargetEnvironment &environment)
      : shader(shader), environment(environment), symbols(shader),
        firstFunction(*shader.getOps<func::FuncOp>().begin()) {
    shader.walk([&](Operation *op) { isCoherent |= isSynchronizing(op); });
  }

  LogicalResult lower(func::FuncOp function);
  LogicalResult initializeGlobals(func::FuncOp entryPoint);
  void declareVariable(memref::GlobalOp global);

private:
  spirv::GlobalVariableOp declareVariable(Location location, StringRef name,
                                          Type type);
  Value createAddress(ExpressionBuilder &builder, Value memory);
  Value createElementPointer(ExpressionBuilder &builder, Value memory,
                             ExprValue index);
  ExprValue createArrayLength(ExpressionBuilder &builder, Value buffer);
  void lower(ExpressionBuilder &builder, memref::GenericAtomicRMWOp atomic);

  spirv::ModuleOp shader;
  const TargetEnvironment &environment;
  SymbolTable symbols;
  Operation *firstFunction;
  /// In the GLSL450 memory model, only a `Coherent` buffer's stores become
  /// visible to other invocations.
  bool isCoherent = false;
  llvm::StringMap<unsigned> nameCounts;
  DenseMap<Value, spirv::GlobalVariableOp> globals;
  DenseMap<Value, Value> locals;
  DenseMap<Operation *, DenseElementsAttr> initialValues;
};

spirv::GlobalVariableOp VariableLowering::declareVariable(Location location,
                                                          StringRef name,
                                                          Type type) {
  OpBuilder builder(shader.getContext());
  // The symbol table would search for a free suffix from 0 for each duplicate
  // name.
  unsigned sameNameCount = nameCounts[name]++;
  auto variable = spirv::GlobalVariableOp::create(
      builder, stripValueName(location), type,
      sameNameCount ? (name + "_" + Twine(sameNameCount)).str() : name.str());
  symbols.insert(variable, firstFunction->getIterator());
  return variable;
}

void VariableLowering::declareVariable(memref::GlobalOp global) {
  symbols.remove(global);
  global->remove();
  auto variable = declareVariable(
      global.getLoc(), global.getName(),
      getArrayPointerType(global.getType(), getMemoryScope(global.getType()) ==
                                                    MemoryScope::Workgroup
                                                ? StorageClass::Workgroup
                                                : StorageClass::Private));
  if (auto value = dyn_cast<DenseElementsAttr>(global.getInitialValueAttr()))
    initialValues[variable] = value;
  global->erase();
}

Value VariableLowering::createAddress(ExpressionBuilder &builder,
                                      Value memory) {
  if (Value local = locals.lookup(memory))
    return local;
  auto address = memory.getDefiningOp<memref::GetGlobalOp>();
  return spirv::AddressOfOp::create(
      builder, address
                   ? symbols.lookup<spirv::GlobalVariableOp>(address.getName())
                   : globals.at(memory));
}

Value VariableLowering::createElementPointer(ExpressionBuilder &builder,
                                             Value memory, ExprValue index) {
  Type word = builder.getI32Type();
  SmallVector<Value> path;
  if (isa<BlockArgument>(memory))
    path.push_back(spirv::ConstantOp::getZero(word, builder.getLoc(), builder));
  std::optional<int64_t> known = getConstantIntValue(index);
  path.push_back(known ? builder.createConstant(word, *known)
                       : index.getDefiningOp()->getOperand(0));
  return spirv::AccessChainOp::create(builder, createAddress(builder, memory),
                                      path);
}

ExprValue VariableLowering::createArrayLength(ExpressionBuilder &builder,
                                              Value buffer) {
  spirv::GlobalVariableOp variable = globals.at(buffer);
  OpBuilder placeholderBuilder(shader.getContext());
  auto placeholder =
      spirv::FuncOp::create(placeholderBuilder, builder.getLoc(),
                            (variable.getSymName() + "_length").str(),
                            builder.getFunctionType({}, builder.getI32Type()));
  placeholder->setAttr(arrayLengthAttrName, SymbolRefAttr::get(variable));
  Block *entry = placeholder.addEntryBlock();
  // The verifier rejects `Unreachable` in the entry block.
  Block *last = placeholderBuilder.createBlock(&placeholder.getBody(),
                                               placeholder.getBody().end());
  spirv::UnreachableOp::create(placeholderBuilder, builder.getLoc());
  placeholderBuilder.setInsertionPointToEnd(entry);
  spirv::BranchOp::create(placeholderBuilder, builder.getLoc(), last);
  symbols.insert(placeholder, std::next(variable->getIterator()));
  return builder(
      spirv::FunctionCallOp::create(
          builder, TypeRange(builder.getI32Type()), ValueRange(),
          builder.getNamedAttr("callee", SymbolRefAttr::get(placeholder)))
          .getResult(0));
}

void VariableLowering::lower(ExpressionBuilder &builder,
                             memref::GenericAtomicRMWOp atomic) {
  Value pointer = createElementPointer(builder, atomic.getMemref(),
                                       builder(atomic.getIndices()[0]));
  Block &body = atomic.getAtomicBody().front();
  ExprValues last = builder.createWhile(
      {builder.createValue<spirv::LoadOp>(pointer),
       builder.createConstant(builder.getI1Type(), true)},
      [](const ExprValues &state) { return state[1]; },
      [&](const ExprValues &state) -> ExprValues {
        atomic.getCurrentValue().replaceAllUsesWith(state[0]);
        Value desired = builder.inlineBlock(body).front();
        ExprValue found = builder.createValue<spirv::AtomicCompareExchangeOp>(
            pointer, getAtomicScope(pointer), acquireRelease,
            MemorySemantics::Acquire | sharedMemory, desired, state[0]);
        return {found, found.notEquals(state[0])};
      });
  builder.replaceWith(last[0]);
}

LogicalResult VariableLowering::lower(func::FuncOp function) {
  auto abi = function->getAttrOfType<spirv::EntryPointABIAttr>(
      spirv::getEntryPointABIAttrName());
  for (BlockArgument argument : function.getArguments()) {
    auto type = dyn_cast<MemRefType>(argument.getType());
    if (!type)
      continue;
    spirv::GlobalVariableOp variable = declareVariable(
        argument.getLoc(), getSourceName(argument).value_or("buffer"),
        getBufferPointerType(type));
    unsigned index = argument.getArgNumber();
    auto binding = function.getArgAttrOfType<spirv::InterfaceVarABIAttr>(
        index, spirv::getInterfaceVarABIAttrName());
    variable.setDescriptorSet(binding ? binding.getDescriptorSet() : 0);
    variable.setBinding(binding ? binding.getBinding() : index);
    if (Attribute aliased = function.getArgAttr(index, aliasedAttrName))
      variable->setAttr("aliased", aliased);
    if (isCoherent)
      variable->setAttr("coherent", UnitAttr::get(function.getContext()));
    globals[argument] = variable;
  }

  SmallVector<Operation *> declarations;
  WalkResult walk = function.walk([&](Operation *op) -> WalkResult {
    ExpressionBuilder builder(op, environment);
    if (isa<memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(op) &&
        op->getResult(0).getType().isInteger(64) &&
        !spirv::TargetEnv(
             cast<spirv::TargetEnvAttr>(environment.getAttribute()))
             .allows(spirv::Capability::Int64Atomics))
      return emitUnsupportedOpError(
          op, "64-bit atomics need the capability Int64Atomics");
    if (auto allocation = dyn_cast<memref::AllocaOp>(op)) {
      MemRefType type = allocation.getType();
      if (failed(checkPrivateSize(op, type)))
        return failure();
      if (getMemoryScope(type) == MemoryScope::Workgroup)
        globals[allocation] = declareVariable(
            op->getLoc(), getSourceName(allocation).value_or("shared"),
            getArrayPointerType(type, StorageClass::Workgroup));
      else
        locals[allocation] = spirv::VariableOp::create(
            builder, op->getLoc(),
            getArrayPointerType(type, StorageClass::Function),
            StorageClass::Function, nullptr);
      declarations.push_back(op);
    } else if (isa<memref::GetGlobalOp>(op)) {
      declarations.push_back(op);
    } else if (auto load = dyn_cast<memref::LoadOp>(op)) {
      builder.replaceWith(
          builder.createValue<spirv::LoadOp>(createElementPointer(
              builder, load.getMemref(), builder.getOperand(1))));
    } else if (auto store = dyn_cast<memref::StoreOp>(op)) {
      spirv::StoreOp::create(builder,
                             createElementPointer(builder, store.getMemref(),
                                                  builder.getOperand(2)),
                             store.getValue());
      builder.replaceWith({});
    } else if (auto dim = dyn_cast<memref::DimOp>(op)) {
      builder.replaceWith(createArrayLength(builder, dim.getSource())
                              .zextOrTrunc(builder.getIndexType()));
    } else if (auto atomic = dyn_cast<memref::AtomicRMWOp>(op)) {
      Value pointer = createElementPointer(builder, atomic.getMemref(),
                                           builder.getOperand(2));
      OperationState state(
          builder.getLoc(), getAtomicOpName(atomic.getKind()),
          {pointer, atomic.getValue()}, atomic.getType(),
          {builder.getNamedAttr(
               "memory_scope",
               builder.getAttr<spirv::ScopeAttr>(getAtomicScope(pointer))),
           builder.getNamedAttr(
               "semantics", builder.getAttr<spirv::MemorySemanticsAttr>(
                                isSynchronizing(op) ? acquireRelease
                                                    : MemorySemantics::None))});
      builder.replaceWith(
          builder(builder.OpBuilder::create(state)->getResult(0)));
    } else if (auto atomic = dyn_cast<memref::GenericAtomicRMWOp>(op)) {
      lower(builder, atomic);
    } else if (isBarrier(op)) {
      // Upstream's barrier does not order buffer accesses.
      spirv::ControlBarrierOp::create(builder, Scope::Workgroup,
                                      Scope::Workgroup, acquireRelease);
      builder.replaceWith({});
    }
    return success();
  });
  if (walk.wasInterrupted())
    return failure();
  for (Operation *declaration : declarations)
    declaration->erase();
  function.removeArgAttrsAttr();
  function.removeResAttrsAttr();
  if (abi) {
    function.front().eraseArguments(0, function.getNumArguments());
    function.setType(FunctionType::get(function.getContext(), {}, {}));
  }
  globals.clear();
  locals.clear();
  return success();
}

// Stores the initial values of the globals at the start of `entryPoint`,
// because the dialect's variables accept no constant initializer.
LogicalResult VariableLowering::initializeGlobals(func::FuncOp entryPoint) {
  ExpressionBuilder builder(&entryPoint.front().front(), environment);
  for (Operation *variable : collectUsedVariables(entryPoint, symbols)) {
    DenseElementsAttr value = initialValues.lookup(variable);
    if (!value)
      continue;
    builder.setLoc(variable->getLoc());
    Value address = spirv::AddressOfOp::create(
        builder, cast<spirv::GlobalVariableOp>(variable));
    if (value.isSplat()) {
      builder.createWhile(
          {builder.createConstant(builder.getI32Type(), 0)},
          [&](const ExprValues &state) {
            return state[0] < value.getNumElements();
          },
          [&](const ExprValues &state) -> ExprValues {
            spirv::StoreOp::create(
                builder,
                spirv::AccessChainOp::create(builder, address, state[0]),
                builder.createValue<arith::ConstantOp>(
                    value.getSplatValue<TypedAttr>()));
            return {state[0] + 1};
          });
    } else if (value.getNumElements() <= maxConstantLength) {
      Type array = cast<spirv::PointerType>(address.getType()).getPointeeType();
      spirv::StoreOp::create(builder, address,
                             spirv::ConstantOp::create(builder, array, value));
    } else {
      return emitError(builder.getLoc())
             << "a SPIR-V constant has at most " << maxConstantLength
             << " elements; pass this global as an argument";
    }
  }
  return success();
}

} // namespace

LogicalResult lowerVariables(spirv::ModuleOp shader,
                             const TargetEnvironment &environment) {
  VariableLowering variables(shader, environment);
  for (auto global : llvm::to_vector(shader.getOps<memref::GlobalOp>())) {
    if (failed(checkPrivateSize(global, global.getType())))
      return failure();
    variables.declareVariable(global);
  }
  auto functions = llvm::to_vector(shader.getOps<func::FuncOp>());
  for (func::FuncOp function : functions)
    if (failed(variables.lower(function)))
      return failure();
  for (func::FuncOp function : functions)
    if (isEntryPoint(function) && failed(variables.initializeGlobals(function)))
      return failure();
  return success();
}

} // namespace mlird::vulkan
