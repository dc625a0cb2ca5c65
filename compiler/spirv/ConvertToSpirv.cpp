// ConvertToSpirv.cpp - Builds the spirv.module with upstream's conversion
// patterns.
//
// Upstream converts computation, branches, calls and grid queries. This
// directory converts the variables, and the loops, whose results upstream would
// pass through memory.

#include "compiler/lowering/ValueNameUtils.h"
#include "compiler/spirv/Expansions.h"
#include "compiler/spirv/ExpressionBuilder.h"
#include "compiler/spirv/Interface.h"
#include "compiler/spirv/LowerVariables.h"
#include "compiler/spirv/Passes.h"
#include "compiler/spirv/SPIRVBinary.h"
#include "compiler/spirv/TargetEnvironment.h"

#include "mlir/Conversion/ArithToSPIRV/ArithToSPIRV.h"
#include "mlir/Conversion/FuncToSPIRV/FuncToSPIRV.h"
#include "mlir/Conversion/GPUToSPIRV/GPUToSPIRV.h"
#include "mlir/Conversion/MathToSPIRV/MathToSPIRV.h"
#include "mlir/Conversion/SCFToSPIRV/SCFToSPIRV.h"
#include "mlir/Conversion/VectorToSPIRV/VectorToSPIRV.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/SPIRV/Transforms/SPIRVConversion.h"

using namespace mlir;

namespace mlird::vulkan {
namespace {

/// A pattern that converts an op to the SPIR-V instruction with the same
/// operands.
class DirectOpConversion final : public ConversionPattern {
public:
  DirectOpConversion(const TypeConverter &types, MLIRContext *context,
                     StringRef from, StringRef to, bool hasRounding)
      : ConversionPattern(types, from, /*benefit=*/2, context), to(to, context),
        hasRounding(hasRounding) {}

  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<Value> operands,
                  ConversionPatternRewriter &rewriter) const override {
    OperationState state(op->getLoc(), to, operands, op->getResultTypes());
    // Without NoContraction a driver may fuse and reassociate, which requires
    // both flags.
    if (hasRounding && !hasFastMathFlags(op, arith::FastMathFlags::contract |
                                                 arith::FastMathFlags::reassoc))
      state.addAttribute("no_contraction", rewriter.getUnitAttr());
    rewriter.replaceOp(op, rewriter.create(state));
    return success();
  }

private:
  OperationName to;
  bool hasRounding;
};

void populateDirectConversions(const TypeConverter &types,
                               RewritePatternSet &patterns) {
  auto addConversion = [&](StringRef from, StringRef to, bool hasRounding) {
    patterns.add<DirectOpConversion>(types, patterns.getContext(), from, to,
                                     hasRounding);
  };
  addConversion("arith.addf", "spirv.FAdd", true);
  addConversion("arith.subf", "spirv.FSub", true);
  addConversion("arith.mulf", "spirv.FMul", true);
  addConversion("arith.divf", "spirv.FDiv", true);
  addConversion("arith.negf", "spirv.FNegate", true);
  addConversion("math.fma", "spirv.GL.Fma", true);
  addConversion("math.exp2", "spirv.GL.Exp2", false);
  addConversion("math.log2", "spirv.GL.Log2", false);
  addConversion("math.ctpop", "spirv.BitCount", false);
}

// Converts `op` to a `spirv.mlir.loop`. The results are values of the condition
// block, which dominates the code after the loop. The continue block is
// separate, so that SPIRV-Cross emits a `for`.
void lowerWhile(scf::WhileOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  scf::ConditionOp condition = op.getConditionOp();
  scf::YieldOp yield = op.getYieldOp();
  Block *header = op.getBeforeBody(), *body = op.getAfterBody();
  for (auto [argument, value] :
       llvm::zip(body->getArguments(), condition.getArgs()))
    argument.replaceAllUsesWith(value);
  body->eraseArguments(0, body->getNumArguments());

  SmallVector<Value> used, exported;
  for (auto [result, value] : llvm::zip(op.getResults(), condition.getArgs()))
    if (!result.use_empty()) {
      used.push_back(result);
      exported.push_back(value);
    }
  auto control = op->getAttrOfType<spirv::LoopControlAttr>(loopControlAttrName);
  auto loop = spirv::LoopOp::create(builder, TypeRange(ValueRange(used)),
                                    control ? control.getValue()
                                            : spirv::LoopControl::None);
  for (auto [old, result] : llvm::zip(used, loop.getResults()))
    old.replaceAllUsesWith(result);

  Region &region = loop.getBody();
  builder.createBlock(&region);
  spirv::BranchOp::create(builder, header, op.getInits());
  region.getBlocks().splice(region.end(), op.getBefore().getBlocks());
  // The serializer emits the wrong predecessor for a loop that is nested in a
  // header.
  Block *conditionBlock = header;
  if (!header->getOps<spirv::LoopOp>().empty()) {
    conditionBlock = header->splitBlock(header->begin());
    builder.setInsertionPointToEnd(header);
    spirv::BranchOp::create(builder, conditionBlock);
  }
  region.getBlocks().splice(region.end(), op.getAfter().getBlocks());
  Block *latch = builder.createBlock(&region, region.end());
  Operation *backEdge =
      spirv::BranchOp::create(builder, header, yield.getOperands());
  // The serializer assigns the id 0 to a loop's result on a back edge.
  SmallVector<Value> forwardedValues;
  for (OpOperand &next : backEdge->getOpOperands())
    if (next.get().getDefiningOp<spirv::LoopOp>()) {
      forwardedValues.push_back(next.get());
      next.set(latch->addArgument(next.get().getType(), next.get().getLoc()));
    }
  if (auto step = dyn_cast_or_null<spirv::IAddOp>(yield->getPrevNode()))
    step->moveBefore(backEdge);
  Block *merge = builder.createBlock(&region, region.end());
  spirv::MergeOp::create(builder, exported);
  builder.setInsertionPointToEnd(conditionBlock);
  spirv::BranchConditionalOp::create(builder, condition.getCondition(), body,
                                     ValueRange(), merge, ValueRange());
  builder.setInsertionPointToEnd(body);
  spirv::BranchOp::create(builder, latch, forwardedValues);
  condition.erase();
  yield.erase();
  op.erase();
}

LogicalResult applyUpstreamPatterns(spirv::ModuleOp shader,
                                    const TargetEnvironment &environment) {
  MLIRContext *context = shader.getContext();
  SPIRVTypeConverter types(
      cast<spirv::TargetEnvAttr>(environment.getAttribute()),
      {.use64bitIndex = environment.getIndexWidth() == 64});
  ScfToSPIRVContext branches;
  RewritePatternSet patterns(context);
  arith::populateArithToSPIRVPatterns(types, patterns);
  populateMathToSPIRVPatterns(types, patterns);
  populateVectorToSPIRVPatterns(types, patterns);
  populateSCFToSPIRVPatterns(types, branches, patterns);
  populateFuncToSPIRVPatterns(types, patterns);
  populateBuiltinFuncToSPIRVPatterns(types, patterns);
  populateGPUToSPIRVPatterns(types, patterns);
  populateDirectConversions(types, patterns);

  // Upstream also generates OpenCL instructions. Any other missing capability
  // is reported later, by name.
  ConversionTarget target(*context);
  target.addDynamicallyLegalDialect<spirv::SPIRVDialect>([](Operation *op) {
    return !op->getName().getStringRef().starts_with("spirv.CL.") &&
           !isa<spirv::OrderedOp, spirv::UnorderedOp>(op);
  });
  target.addLegalOp<scf::WhileOp, scf::ConditionOp>();
  target.addDynamicallyLegalOp<scf::YieldOp>([](scf::YieldOp yield) {
    return isa<scf::WhileOp>(yield->getParentOp());
  });
  DenseSet<Operation *> unlegalizedOps;
  if (failed(applyPartialConversion(
          shader, target, std::move(patterns),
          {.unlegalizedOps = &unlegalizedOps,
           .foldingMode = DialectConversionFoldingMode::Never})))
    return failure();
  shader.walk([&](Operation *op) {
    if (unlegalizedOps.contains(op))
      (void)emitUnsupportedOpError(op);
  });
  return success(unlegalizedOps.empty());
}

/// Deduplicates the constants of `function`, and removes numeric SSA names.
void cleanUpFunction(spirv::FuncOp function) {
  DenseMap<Attribute, Value> constants;
  Block &entry = function.front();
  auto dropNumericName = [](Value value) {
    if (!getNonNumericSourceName(value))
      value.setLoc(stripValueName(value.getLoc()));
  };
  Operation *last = nullptr;
  function.walk([&](Operation *op) {
    llvm::for_each(op->getResults(), dropNumericName);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        llvm::for_each(block.getArguments(), dropNumericName);
    auto constant = dyn_cast<spirv::ConstantOp>(op);
    if (!constant)
      return;
    if (op->use_empty())
      return op->erase();
    auto [known, isNew] = constants.try_emplace(constant.getValue(), constant);
    if (!isNew) {
      constant.replaceAllUsesWith(known->second);
      return op->erase();
    }
    if (last)
      op->moveAfter(last);
    else if (op != &entry.front())
      op->moveBefore(&entry.front());
    last = op;
  });
}

} // namespace

LogicalResult convertToSpirv(ModuleOp module) {
  if (module.getOps<func::FuncOp>().empty())
    return success();
  TargetEnvironment environment(module);
  OpBuilder builder(module.getContext());
  auto shader = spirv::ModuleOp::create(builder, module.getLoc(),
                                        spirv::AddressingModel::Logical,
                                        spirv::MemoryModel::GLSL450);
  shader.getBody()->getOperations().splice(shader.getBody()->end(),
                                           module.getBody()->getOperations());
  module.push_back(shader);

  for (func::FuncOp function : shader.getOps<func::FuncOp>()) {
    function->removeAttr(helperAttrName);
    function->removeAttr(gridAttrName);
    function.setPublic();
  }
  if (failed(lowerVariables(shader, environment)))
    return failure();
  eraseUnusedGeneratedOps(shader);
  if (failed(applyUpstreamPatterns(shader, environment)))
    return failure();
  shader.walk(lowerWhile);
  llvm::for_each(shader.getOps<spirv::FuncOp>(), cleanUpFunction);
  return success();
}

} // namespace mlird::vulkan
