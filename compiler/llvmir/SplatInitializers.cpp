#include "compiler/llvmir/SplatInitializers.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace mlir;

namespace mlird {

SmallVector<SplatInitializer> extractSplatInitializers(ModuleOp module) {
  constexpr int64_t maxListedElements = 1024;
  SmallVector<SplatInitializer> initializers;
  for (auto global : module.getOps<LLVM::GlobalOp>()) {
    auto splat = dyn_cast_if_present<SplatElementsAttr>(global.getValueAttr());
    if (!splat || splat.getNumElements() <= maxListedElements ||
        !isa<TensorType>(splat.getType()) || global.getThreadLocal_())
      continue;
    Type elementType = global.getType();
    while (auto array = dyn_cast<LLVM::LLVMArrayType>(elementType))
      elementType = array.getElementType();
    if (!elementType.isIntOrFloat())
      continue;
    APInt bits = isa<FloatType>(splat.getElementType())
                     ? splat.getSplatValue<APFloat>().bitcastToAPInt()
                     : splat.getSplatValue<APInt>();
    if (bits.isZero() ||
        bits.getBitWidth() != elementType.getIntOrFloatBitWidth())
      continue;
    initializers.push_back(
        {global.getSymName().str(), bits, splat.getNumElements()});
    global.setValueAttr(Builder(module).getZeroAttr(splat.getType()));
    global.setConstant(false);
  }
  return initializers;
}

void createSplatConstructor(llvm::Module &module,
                            ArrayRef<SplatInitializer> initializers) {
  if (initializers.empty())
    return;
  llvm::LLVMContext &context = module.getContext();
  llvm::IRBuilder<> builder(context);
  llvm::Function *constructor = llvm::Function::Create(
      llvm::FunctionType::get(builder.getVoidTy(), /*isVarArg=*/false),
      llvm::GlobalValue::InternalLinkage, "initialize_splats", module);
  builder.SetInsertPoint(llvm::BasicBlock::Create(context, "", constructor));
  for (const SplatInitializer &initializer : initializers) {
    llvm::BasicBlock *entry = builder.GetInsertBlock();
    auto *loop = llvm::BasicBlock::Create(context, "loop", constructor);
    auto *done = llvm::BasicBlock::Create(context, "done", constructor);
    builder.CreateBr(loop);
    builder.SetInsertPoint(loop);
    llvm::PHINode *index = builder.CreatePHI(builder.getInt64Ty(), 2, "i");
    llvm::Value *element = builder.getInt(initializer.elementBits);
    builder.CreateStore(
        element, builder.CreateGEP(
                     element->getType(),
                     module.getNamedGlobal(initializer.globalName), index));
    llvm::Value *next = builder.CreateAdd(index, builder.getInt64(1));
    index->addIncoming(builder.getInt64(0), entry);
    index->addIncoming(next, loop);
    builder.CreateCondBr(
        builder.CreateICmpULT(next, builder.getInt64(initializer.elementCount)),
        loop, done);
    builder.SetInsertPoint(done);
  }
  builder.CreateRetVoid();
  llvm::appendToGlobalCtors(module, constructor, /*Priority=*/0);
}

} // namespace mlird
