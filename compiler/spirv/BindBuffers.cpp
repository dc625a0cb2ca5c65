// BindBuffers.cpp - Converts the signature of each entry point to the interface
// of a compute shader.
//
// Argument i becomes the buffer at binding i. The results follow, and then the
// written globals. A SPIR-V function takes no buffer and returns one value, so
// other calls are inlined.

#include "compiler/lowering/CallGraphUtils.h"
#include "compiler/lowering/FoldMemRefViews.h"
#include "compiler/lowering/GlobalUtils.h"
#include "compiler/spirv/ExpressionBuilder.h"
#include "compiler/spirv/Interface.h"
#include "compiler/spirv/Passes.h"
#include "compiler/spirv/TargetEnvironment.h"
#include "compiler/support/ir/SourceLocations.h"

#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

using namespace mlir;

namespace mlird::vulkan {
namespace {

LogicalResult checkDialects(ModuleOp module) {
  llvm::SmallDenseSet<OperationName> unsupportedOps;
  module.walk([&](Operation *op) {
    bool isKnown =
        op == module || op->getName().getStringRef() == "cf.assert" ||
        llvm::is_contained({"affine", "arith", "func", "gpu", "index", "math",
                            "memref", "scf", "ub", "vector"},
                           op->getName().getDialectNamespace());
    if (!isKnown && unsupportedOps.insert(op->getName()).second)
      (void)emitUnsupportedOpError(op);
    if (auto constant = dyn_cast<arith::ConstantOp>(op);
        constant &&
        !isa<IntegerAttr, FloatAttr, DenseElementsAttr>(constant.getValue()) &&
        unsupportedOps.insert(op->getName()).second)
      (void)emitUnsupportedOpError(op, "expected a dense<...> value");
  });
  return success(unsupportedOps.empty());
}

/// Returns the persistent global whose address `op` takes, or null.
memref::GlobalOp findPersistentGlobal(Operation *op,
                                      const SymbolTable &symbols) {
  auto address = dyn_cast<memref::GetGlobalOp>(op);
  auto global =
      address ? symbols.lookup<memref::GlobalOp>(address.getName()) : nullptr;
  return global && global->hasAttr(persistentAttrName) ? global : nullptr;
}

bool isCallable(func::FuncOp function, const SymbolTable &symbols) {
  auto isScalarOrNativeVector = [](Type type) {
    auto vector = dyn_cast<VectorType>(type);
    return vector ? hasNativeShape(vector) : type.isIntOrIndexOrFloat();
  };
  // The workgroup size and the bindings are known only inside an entry point.
  auto needsEntryPoint = [&](Operation *op) {
    return isGridQuery(op) || findPersistentGlobal(op, symbols)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return function.getNumResults() <= 1 &&
         llvm::all_of(function.getArgumentTypes(), isScalarOrNativeVector) &&
         llvm::all_of(function.getResultTypes(), isScalarOrNativeVector) &&
         !function.walk(needsEntryPoint).wasInterrupted();
}

class CallPreparer {
public:
  explicit CallPreparer(ModuleOp module) : symbols(module) {}

  /// Inlines the calls in `function`, except those of private functions that
  /// SPIR-V can call. Its callees must have been prepared.
  LogicalResult prepareCalls(func::FuncOp function);
  bool isCalled(func::FuncOp function) const {
    return called.contains(function);
  }

private:
  func::FuncOp getOrCreateCallableCopy(func::FuncOp entryPoint);

  SymbolTable symbols;
  DenseMap<Operation *, bool> callable;
  DenseMap<Operation *, func::FuncOp> copies;
  DenseSet<Operation *> called;
  BoundedInliner inliner;
};

// Returns a private clone of `entryPoint`, because no function may call an
// entry point.
func::FuncOp CallPreparer::getOrCreateCallableCopy(func::FuncOp entryPoint) {
  func::FuncOp &copy = copies[entryPoint];
  if (!copy) {
    copy = entryPoint.clone();
    copy->setDiscardableAttrs(ArrayRef<NamedAttribute>());
    copy.removeArgAttrsAttr();
    copy.setName((entryPoint.getName() + "_body").str());
    copy.setPrivate();
    symbols.insert(copy);
  }
  return copy;
}

LogicalResult CallPreparer::prepareCalls(func::FuncOp function) {
  if (!function.getBody().hasOneBlock() ||
      !isa<func::ReturnOp>(function.front().getTerminator()))
    return emitUnsupportedOpError(function.front().getTerminator());
  WalkResult walk = function.walk([&](func::CallOp call) -> WalkResult {
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    if (!callable.lookup(callee))
      return inliner.inlineCall(call, callee);
    if (isEntryPoint(callee))
      callee = getOrCreateCallableCopy(callee);
    call.setCallee(callee.getName());
    called.insert(callee);
    return success();
  });
  foldMemRefSizes(function);
  callable[function] = isCallable(function, symbols);
  return failure(walk.wasInterrupted());
}

MemRefType getBufferType(Type type) {
  if (auto memory = dyn_cast<MemRefType>(type))
    return MemRefType::get(memory.getShape(), memory.getElementType());
  return MemRefType::get({1}, type);
}

/// A descriptor set and a binding in it.
using Binding = std::pair<uint32_t, uint32_t>;

/// Turns the arguments, results and persistent globals of an entry point into
/// buffer arguments, and describes them for the header.
class BufferBinder {
public:
  BufferBinder(func::FuncOp function, const TargetEnvironment &environment)
      : function(function), body(function.front()), environment(environment),
        nextBinding(function.getNumArguments()) {}

  LogicalResult bindArguments();
  void bindResults();
  LogicalResult bindGlobals(const SymbolTable &symbols);
  /// Sets the function's type and argument attributes. Returns the header
  /// lines.
  std::string finalize();

private:
  void addBinding(Binding binding, const Twine &description);
  Value appendBuffer(MemRefType type, Location location,
                     const Twine &description);

  func::FuncOp function;
  Block &body;
  const TargetEnvironment &environment;
  uint32_t nextBinding;
  SmallVector<std::pair<Binding, std::string>> bindings;
  /// The memref arguments that the host may bind to overlapping memory.
  SmallVector<BlockArgument> aliasedBuffers;
};

template <typename T>
std::string printToString(const T &value) {
  return llvm::formatv("{0}", value).str();
}

void BufferBinder::addBinding(Binding binding, const Twine &description) {
  bindings.emplace_back(binding, description.str());
  if (binding.first == 0)
    nextBinding = std::max(nextBinding, binding.second + 1);
}

Value BufferBinder::appendBuffer(MemRefType type, Location location,
                                 const Twine &description) {
  addBinding({0, nextBinding}, description);
  return body.addArgument(type, location);
}

LogicalResult BufferBinder::bindArguments() {
  ExpressionBuilder prologue(&body.front(), environment);
  std::map<Binding, unsigned> argumentByBinding;
  for (BlockArgument argument : body.getArguments()) {
    Type type = argument.getType();
    unsigned index = argument.getArgNumber();
    if (!getSourceName(argument))
      argument.setLoc(withValueName(argument.getLoc(), "arg" + Twine(index)));
    auto abi = function.getArgAttrOfType<spirv::InterfaceVarABIAttr>(
        index, spirv::getInterfaceVarABIAttrName());
    if (abi &&
        abi.getStorageClass().value_or(spirv::StorageClass::StorageBuffer) !=
            spirv::StorageClass::StorageBuffer)
      return emitError(argument.getLoc())
             << "unsupported storage class '"
             << stringifyStorageClass(*abi.getStorageClass())
             << "' in spirv.interface_var_abi; expected 'StorageBuffer'";
    Binding binding = abi ? Binding(abi.getDescriptorSet(), abi.getBinding())
                          : Binding(0, index);
    if (auto [other, isNew] = argumentByBinding.emplace(binding, index); !isNew)
      return emitError(argument.getLoc())
             << "arguments " << other->second << " and " << index
             << " both have set " << binding.first << ", binding "
             << binding.second
             << "; specify distinct bindings with spirv.interface_var_abi";
    addBinding(binding,
               formatValueName(argument) + " : " + printToString(type));
    if (isa<MemRefType>(type)) {
      if (!function.getArgAttr(index, noAliasAttrName))
        aliasedBuffers.push_back(argument);
      continue;
    }
    argument.setType(getBufferType(type));
    prologue.setLoc(argument.getLoc());
    Value loaded =
        prologue.createValue<memref::LoadOp>(argument, prologue.createIndex(0));
    argument.replaceAllUsesExcept(loaded, loaded.getDefiningOp());
  }
  return success();
}

void BufferBinder::bindResults() {
  Operation *terminator = body.getTerminator();
  ExpressionBuilder epilogue(terminator, environment);
  for (auto [resultIndex, result] :
       llvm::enumerate(terminator->getOperands())) {
    // A memref result is copied, in row-major order whatever its layout.
    bool isMemRef = isa<MemRefType>(result.getType());
    MemRefType type = getBufferType(result.getType());
    Value buffer = appendBuffer(
        type,
        withValueName(terminator->getLoc(), "result" + Twine(resultIndex)),
        "result " + Twine(resultIndex) + " : " +
            printToString(isMemRef ? Type(type) : result.getType()));
    if (isMemRef)
      memref::CopyOp::create(epilogue, result, buffer);
    else
      memref::StoreOp::create(epilogue, result, buffer,
                              epilogue.createIndex(0));
  }
  terminator->setOperands({});
}

/// Returns what the host must store in the buffer of `global` before the first
/// dispatch.
FailureOr<std::string> describeInitialValue(memref::GlobalOp global) {
  if (global.isExternal())
    return std::string("initialized by the host");
  if (global.isUninitialized() || global.getType().getNumElements() == 0)
    return std::string("uninitialized");
  DenseElementsAttr contents = getDenseInitialValue(global);
  if (!contents || !global.getType().getLayout().isIdentity())
    return emitUnsupportedOpError(
        global, "expected a dense value or resource as its initial "
                "value, and the identity layout");
  std::string text = "initially ";
  llvm::raw_string_ostream out(text);
  auto printElement = [&](Attribute element) {
    element.print(out, /*elideType=*/true);
  };
  if (contents.isSplat()) {
    out << "filled with ";
    printElement(contents.getSplatValue<Attribute>());
  } else {
    out << '[';
    llvm::interleaveComma(contents.getValues<Attribute>(), out, printElement);
    out << ']';
  }
  return text;
}

LogicalResult BufferBinder::bindGlobals(const SymbolTable &symbols) {
  llvm::MapVector<memref::GlobalOp, SmallVector<Operation *>> addresses;
  function.walk([&](Operation *op) {
    if (memref::GlobalOp global = findPersistentGlobal(op, symbols))
      addresses[global].push_back(op);
  });
  // A caller may pass a global as an argument.
  bool mayAliasArguments = !aliasedBuffers.empty();
  for (auto &[global, ops] : addresses) {
    FailureOr<std::string> initialValue = describeInitialValue(global);
    if (failed(initialValue))
      return failure();
    Value buffer = appendBuffer(
        global.getType(), withValueName(global.getLoc(), global.getName()),
        printToString(FlatSymbolRefAttr::get(global.getNameAttr())) + " : " +
            printToString(global.getType()) + ", " + *initialValue);
    if (mayAliasArguments)
      aliasedBuffers.push_back(cast<BlockArgument>(buffer));
    for (Operation *address : ops) {
      address->getResult(0).replaceAllUsesWith(buffer);
      address->erase();
    }
  }
  return success();
}

/// Returns whether one `memref.distinct_objects` is the only user of all
/// `buffers`, of which there is at least one.
bool areDeclaredDistinct(ArrayRef<BlockArgument> buffers) {
  return llvm::all_of(buffers, [&](BlockArgument buffer) {
    return buffer.hasOneUse() &&
           isa<memref::DistinctObjectsOp>(*buffer.user_begin()) &&
           *buffer.user_begin() == *buffers.front().user_begin();
  });
}

std::string BufferBinder::finalize() {
  MLIRContext *context = function.getContext();
  function.removeArgAttrsAttr();
  function.removeResAttrsAttr();
  function.setType(FunctionType::get(context, body.getArgumentTypes(), {}));
  SmallVector<NamedAttrList> attributes(bindings.size());
  if (aliasedBuffers.size() > 1 && !areDeclaredDistinct(aliasedBuffers))
    for (BlockArgument buffer : aliasedBuffers)
      attributes[buffer.getArgNumber()].set(aliasedAttrName,
                                            UnitAttr::get(context));
  std::string lines;
  SmallVector<DictionaryAttr> dictionaries;
  for (auto [entry, list] : llvm::zip(bindings, attributes)) {
    auto [set, binding] = entry.first;
    list.set(
        spirv::getInterfaceVarABIAttrName(),
        spirv::getInterfaceVarABIAttr(set, binding, std::nullopt, context));
    dictionaries.push_back(list.getDictionary(context));
    lines += llvm::formatv("\n  set {0}, binding {1}: {2}", set, binding,
                           entry.second)
                 .str();
  }
  function.setAllArgAttrs(dictionaries);
  return lines;
}

LogicalResult bindEntryPoint(func::FuncOp function, const SymbolTable &symbols,
                             const TargetEnvironment &environment) {
  auto abi = function->getAttrOfType<spirv::EntryPointABIAttr>(
      spirv::getEntryPointABIAttrName());
  std::string note;
  llvm::raw_string_ostream out(note);
  out << "Entry point: " << function.getName() << ", workgroup size ";
  llvm::interleave(abi.getWorkgroupSize().asArrayRef(), out, " x ");
  if (auto launches =
          dyn_cast_or_null<ArrayAttr>(function->removeAttr(launchesAttrName)))
    for (StringRef line : launches.getAsValueRange<StringAttr>())
      out << "\n  " << line;

  refineResultShapes(function);
  BufferBinder binder(function, environment);
  if (failed(binder.bindArguments()))
    return failure();
  binder.bindResults();
  if (failed(binder.bindGlobals(symbols)))
    return failure();
  out << binder.finalize();
  addNote(function->getParentOfType<ModuleOp>(), note);
  if (llvm::any_of(function.getName(), [](unsigned char c) { return c < ' '; }))
    return emitUnsupportedOpError(
        function, "an entry point's name must not contain a control character");
  return success();
}

} // namespace

LogicalResult bindBuffers(ModuleOp module) {
  if (module.getOps<func::FuncOp>().empty())
    return success();
  TargetEnvironment environment(module);
  FailureOr<SmallVector<FunctionOpInterface>> order =
      sortFunctionsPostOrder(module);
  if (failed(order) || failed(checkDialects(module)) ||
      failed(environment.checkTypes(module)) ||
      failed(environment.checkIndices(module)))
    return failure();
  CallPreparer calls(module);
  for (FunctionOpInterface function : *order)
    if (failed(calls.prepareCalls(cast<func::FuncOp>(function))))
      return failure();
  SymbolTable symbols(module);
  for (auto function :
       llvm::make_early_inc_range(module.getOps<func::FuncOp>())) {
    if (isEntryPoint(function) &&
        failed(bindEntryPoint(function, symbols, environment)))
      return failure();
    if (!isEntryPoint(function) && !calls.isCalled(function))
      symbols.erase(function);
  }
  for (auto global :
       llvm::make_early_inc_range(module.getOps<memref::GlobalOp>()))
    if (global->hasAttr(persistentAttrName))
      global.erase();
  return success();
}

} // namespace mlird::vulkan
