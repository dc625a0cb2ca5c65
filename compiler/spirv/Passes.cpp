#include "compiler/spirv/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"
#include "mlir/IR/Iterators.h"
#include "llvm/ADT/StringSwitch.h"

#include <algorithm>
#include <string>

using namespace mlir;

namespace mlird::vulkan {
namespace {

constexpr StringLiteral notesAttrName = "mlird.notes";

using PartTypesFn = function_ref<SmallVector<Type>(Type)>;

SmallVector<Value> decomposeValues(Operation *user, ValueRange values,
                                   PartTypesFn getPartTypes) {
  OpBuilder builder(user);
  SmallVector<Value> parts;
  for (Value value : values) {
    SmallVector<Type> types = getPartTypes(value.getType());
    if (types.empty())
      parts.push_back(value);
    else
      llvm::append_range(parts, UnrealizedConversionCastOp::create(
                                    builder, user->getLoc(), types, value)
                                    .getResults());
  }
  return parts;
}

SmallVector<Type> decomposeTypes(TypeRange originals,
                                 PartTypesFn getPartTypes) {
  SmallVector<Type> types;
  for (Type original : originals) {
    SmallVector<Type> parts = getPartTypes(original);
    llvm::append_range(types,
                       parts.empty() ? ArrayRef(original) : ArrayRef(parts));
  }
  return types;
}

void recomposeValues(OpBuilder &builder, ValueRange originals, ValueRange parts,
                     PartTypesFn getPartTypes) {
  for (Value original : originals) {
    size_t count = getPartTypes(original.getType()).size();
    ValueRange currentParts = parts.take_front(std::max<size_t>(count, 1));
    parts = parts.drop_front(currentParts.size());
    for (Value part : currentParts)
      if (isa<BlockArgument>(part))
        part.setLoc(original.getLoc());
    original.replaceAllUsesWith(
        count == 0
            ? currentParts.front()
            : UnrealizedConversionCastOp::create(
                  builder, original.getLoc(), original.getType(), currentParts)
                  .getResult(0));
  }
}

void decomposeOpValues(Operation *op, PartTypesFn getPartTypes) {
  OperationState state(op->getLoc(), op->getName(),
                       decomposeValues(op, op->getOperands(), getPartTypes),
                       decomposeTypes(op->getResultTypes(), getPartTypes),
                       op->getAttrs());
  for (Region &region : op->getRegions()) {
    Block &block = region.front();
    Operation *terminator = block.getTerminator();
    terminator->setOperands(
        decomposeValues(terminator, terminator->getOperands(), getPartTypes));
    unsigned count = block.getNumArguments();
    for (Type type : decomposeTypes(block.getArgumentTypes(), getPartTypes))
      block.addArgument(type, op->getLoc());
    auto builder = OpBuilder::atBlockBegin(&block);
    recomposeValues(builder, block.getArguments().take_front(count),
                    block.getArguments().drop_front(count), getPartTypes);
    block.eraseArguments(0, count);
    state.addRegion()->takeBody(region);
  }
  OpBuilder builder(op);
  recomposeValues(builder, op->getResults(),
                  builder.create(state)->getResults(), getPartTypes);
  op->erase();
}

/// Returns why `op` has no lowering, or an empty string if its name is
/// sufficient.
StringRef getDefaultFailureReason(Operation *op) {
  return llvm::StringSwitch<StringRef>(op->getName().getStringRef())
      .Case("gpu.all_reduce", "Vulkan reduces only within a subgroup; use "
                              "gpu.subgroup_reduce, or workgroup memory")
      .Case("gpu.shuffle", "the width must be a constant, the subgroup_size of "
                           "the spirv.target_env")
      .Case("memref.view", "a shader's memory has one element type")
      .Cases({"func.constant", "func.call_indirect"},
             "a shader has no function pointers")
      .Default("");
}

} // namespace

bool isEntryPoint(Operation *function) {
  return function->hasAttr(spirv::getEntryPointABIAttrName());
}

bool isGridQuery(Operation *op) {
  return llvm::is_contained({"gpu.thread_id", "gpu.block_id", "gpu.block_dim",
                             "gpu.grid_dim", "gpu.global_id", "gpu.lane_id",
                             "gpu.subgroup_id", "gpu.subgroup_size",
                             "gpu.num_subgroups"},
                            op->getName().getStringRef());
}

LogicalResult emitUnsupportedOpError(Operation *op, const Twine &reason) {
  std::string message = reason.isTriviallyEmpty()
                            ? getDefaultFailureReason(op).str()
                            : reason.str();
  return emitError(op->getLoc())
         << "'" << op->getName() << "' can't be lowered to SPIR-V for Vulkan"
         << (message.empty() ? "" : ": ") << message;
}

void addNote(ModuleOp module, const Twine &note) {
  Builder builder(module);
  SmallVector<Attribute> notes;
  if (auto old = module->getAttrOfType<ArrayAttr>(notesAttrName))
    llvm::append_range(notes, old);
  notes.push_back(builder.getStringAttr(note));
  module->setAttr(notesAttrName, builder.getArrayAttr(notes));
}

SmallVector<StringRef> getNotes(ModuleOp module) {
  auto notes = module->getAttrOfType<ArrayAttr>(notesAttrName);
  return notes ? llvm::to_vector<3>(notes.getAsValueRange<StringAttr>())
               : SmallVector<StringRef>();
}

void eraseUnusedGeneratedOps(Operation *root) {
  for (auto function : root->getRegion(0).getOps<func::FuncOp>())
    function->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
      if (op->getNumResults() == 0 || op->getNumRegions() != 0 ||
          !op->use_empty())
        return;
      bool isArithmetic =
          isa<arith::ArithDialect, math::MathDialect>(op->getDialect());
      if (isArithmetic && isa<NameLoc>(op->getLoc()) &&
          !isa<arith::ConstantOp>(op))
        return;
      if (wouldOpBeTriviallyDead(op))
        op->erase();
    });
}

void decomposeRegionValues(Operation *root, PartTypesFn getPartTypes) {
  auto hasParts = [&](Type type) { return !getPartTypes(type).empty(); };
  root->walk([&](Operation *op) {
    if (isa<scf::IfOp, scf::WhileOp>(op) &&
        (llvm::any_of(op->getOperandTypes(), hasParts) ||
         llvm::any_of(op->getResultTypes(), hasParts)))
      decomposeOpValues(op, getPartTypes);
  });
}

} // namespace mlird::vulkan
