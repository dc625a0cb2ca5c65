// ToLoops.cpp - Converts a linalg op to a nest of scf.for loops.
//
//   Before:  ¦linalg.copy ins(%a : memref<8xf32>) outs(%b : memref<8xf32>)
//   After:   scf.for %i = %c0 to %c8 step %c1 {
//              %in = memref.load %a[%i]
//              memref.store %in, %b[%i]
//            }
//
// The loops carry each tensor output as an iter_arg.

#include "compiler/analysis/Allowlist.h"
#include "compiler/analysis/CountedLoop.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/LocationTags.h"
#include "compiler/support/ir/SourceLocations.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/ConversionUtils.h"
#include "compiler/transforms/LoopBoundBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <cstdint>
#include <optional>
#include <string>

using namespace mlir;

namespace mlird {
namespace {

LegalityResult checkLoopConversion(const Selection &selection) {
  auto op = cast<linalg::LinalgOp>(selection.op);
  for (Operation &nested : *op.getBlock())
    if (Operation *unmodeled = findUnmodeledOp(&nested))
      return LegalityResult::illegal(explainUnmodeledOp(unmodeled));
  for (Value operand : op->getOperands()) {
    Type type = operand.getType();
    if (auto tensor = dyn_cast<RankedTensorType>(type);
        tensor && tensor.getEncoding())
      return LegalityResult::illegal("the type of " + selection.name(operand) +
                                     " has an encoding");
  }
  if (!op.getShapesToLoopsMap())
    return LegalityResult::illegal(
        "the operand shapes do not determine the loop bounds");
  return LegalityResult::legal();
}

class LoopNestBuilder {
public:
  LoopNestBuilder(RewriterBase &rewriter, linalg::LinalgOp op)
      : rewriter(rewriter), op(op), unknown(rewriter.getUnknownLoc()),
        containers(op->getOperands()) {
    for (OpOperand &init : op.getDpsInitsMutable())
      if (isa<TensorType>(init.get().getType()))
        tensorOutputs.push_back(init.getOperandNumber());
  }

  void replaceWithLoops() {
    SmallVector<BoundMap> extents;
    for (unsigned dimension : llvm::seq(op.getNumLoops()))
      extents.push_back(createExtent(dimension));
    for (const BoundMap &extent : extents)
      createLoop(extent);
    createBody();
    SmallVector<Value> results = getTensorOutputs();
    for (scf::ForOp loop : llvm::reverse(loops)) {
      if (!results.empty()) {
        rewriter.setInsertionPointToEnd(loop.getBody());
        scf::YieldOp::create(rewriter, unknown, results);
      }
      results = loop->getResults();
    }
    rewriter.replaceOp(op, results);
  }

private:
  Location getNamedLocation(Value base, StringRef suffix) const {
    return withValueName(unknown, getBaseName(base, "result") + suffix);
  }

  SmallVector<Value> getTensorOutputs() const {
    SmallVector<Value> outputs;
    for (unsigned index : tensorOutputs)
      outputs.push_back(containers[index]);
    return outputs;
  }

  Value createConstant(int64_t value) {
    return arith::ConstantIndexOp::create(rewriter, unknown, value);
  }

  /// Returns the trip count of the loop `dimension`. Prefers a static size.
  BoundMap createExtent(unsigned dimension) {
    Value dynamicSource;
    unsigned dynamicIndex = 0;
    for (OpOperand &operand : op->getOpOperands())
      for (auto [index, expr] :
           llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults())) {
        if (expr != rewriter.getAffineDimExpr(dimension))
          continue;
        int64_t size = op.getShape(&operand)[index];
        if (ShapedType::isStatic(size))
          return BoundMap::get(size, rewriter.getContext());
        if (!dynamicSource) {
          dynamicSource = operand.get();
          dynamicIndex = index;
        }
      }
    Location location =
        withValueName(unknown, getIndexName(dimension) + "_count");
    Value index = createConstant(dynamicIndex);
    if (isa<TensorType>(dynamicSource.getType()))
      return BoundMap::get(
          tensor::DimOp::create(rewriter, location, dynamicSource, index));
    return BoundMap::get(
        memref::DimOp::create(rewriter, location, dynamicSource, index));
  }

  static std::string getIndexName(size_t dimension) {
    StringRef letters = "ijklmn";
    return dimension < letters.size() ? letters.substr(dimension, 1).str()
                                      : "i" + std::to_string(dimension);
  }

  /// Creates the next inner loop, and sets the insertion point to its body.
  void createLoop(const BoundMap &extent) {
    Location location = unknown;
    if (loops.empty())
      location = getConvertedLocation<scf::ForOp>(op);
    else if (!tensorOutputs.empty())
      location =
          getNamedLocation(op->getResult(0), "_" + getIndexName(loops.size()));
    // `setScfRange` replaces the placeholder operands.
    Operation *placeholder = UnrealizedConversionCastOp::create(
        rewriter, unknown, TypeRange(rewriter.getIndexType()), ValueRange());
    Value bound = placeholder->getResult(0);
    auto loop = scf::ForOp::create(rewriter, location, bound, bound, bound,
                                   getTensorOutputs());
    loop.getInductionVar().setLoc(
        withValueName(unknown, getIndexName(loops.size())));
    setScfRange(rewriter, *CountedLoop::get(loop),
                BoundMap::get(0, rewriter.getContext()), extent, 1);
    rewriter.eraseOp(placeholder);
    for (auto [index, iterArg] :
         llvm::zip(tensorOutputs, loop.getRegionIterArgs())) {
      iterArg.setLoc(getNamedLocation(op->getOperand(index),
                                      "_" + getIndexName(loops.size())));
      containers[index] = iterArg;
    }
    loops.push_back(loop);
    indices.push_back(loop.getInductionVar());
    rewriter.setInsertionPointToStart(loop.getBody());
  }

  SmallVector<Value> createSubscripts(OpOperand &operand) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    SmallVector<Value> subscripts;
    for (AffineExpr expr : map.getResults()) {
      Value &subscript = subscriptCache[expr];
      BoundMap bound = createSimplifiedBound(expr, {map, indices});
      if (!subscript)
        subscript = boundBuilder
                        ? boundBuilder->materializeBound(bound, true, "_index")
                        : createConstant(bound.map.getSingleConstantResult());
      subscripts.push_back(subscript);
    }
    return subscripts;
  }

  /// Returns the element of `operand` that `argument` of the body stands for.
  Value createRead(OpOperand &operand, BlockArgument argument) {
    Value container = containers[operand.getOperandNumber()];
    if (op.isScalar(&operand))
      return container;
    std::optional<StringRef> name = getSourceName(argument);
    Location location = name ? withValueName(unknown, *name)
                             : getNamedLocation(operand.get(), "_element");
    SmallVector<Value> subscripts = createSubscripts(operand);
    if (isa<TensorType>(container.getType()))
      return tensor::ExtractOp::create(rewriter, location, container,
                                       ValueRange(subscripts));
    return memref::LoadOp::create(rewriter, location, container,
                                  ValueRange(subscripts));
  }

  void createWrite(OpOperand &operand, Value element) {
    Value &container = containers[operand.getOperandNumber()];
    SmallVector<Value> subscripts = createSubscripts(operand);
    if (isa<TensorType>(container.getType()))
      container = tensor::InsertOp::create(
          rewriter, getNamedLocation(operand.get(), "_next"), element,
          container, ValueRange(subscripts));
    else
      memref::StoreOp::create(rewriter, unknown, element, container,
                              ValueRange(subscripts));
  }

  void createBody() {
    if (!loops.empty())
      boundBuilder.emplace(rewriter, *CountedLoop::get(loops.back()));
    Block *body = op.getBlock();
    for (auto [operand, argument] :
         llvm::zip(op->getOpOperands(), body->getArguments()))
      if (!argument.use_empty())
        rewriter.replaceAllUsesWith(argument, createRead(operand, argument));
    SmallVector<linalg::IndexOp> indexOps;
    body->walk([&](linalg::IndexOp indexOp) {
      if (indexOp->getParentOfType<linalg::LinalgOp>() == op)
        indexOps.push_back(indexOp);
    });
    for (linalg::IndexOp indexOp : indexOps) {
      Value index = indices[indexOp.getDim()];
      index.setLoc(withValueName(
          unknown, getBaseName(indexOp, getIndexName(indexOp.getDim()))));
      rewriter.replaceOp(indexOp, index);
    }
    for (Operation &nested :
         llvm::make_early_inc_range(body->without_terminator()))
      rewriter.moveOpBefore(&nested, rewriter.getInsertionBlock(),
                            rewriter.getInsertionPoint());
    for (auto [init, element] : llvm::zip(op.getDpsInitsMutable(),
                                          body->getTerminator()->getOperands()))
      createWrite(init, element);
    boundBuilder.reset();
  }

  RewriterBase &rewriter;
  linalg::LinalgOp op;
  Location unknown;
  /// The current value of each operand, which changes for a tensor output.
  SmallVector<Value> containers;
  /// The operand numbers of the tensor outputs.
  SmallVector<unsigned> tensorOutputs;
  SmallVector<scf::ForOp> loops;
  SmallVector<Value, 2> indices;
  std::optional<LoopBoundBuilder> boundBuilder;
  DenseMap<AffineExpr, Value> subscriptCache;
};

struct ToLoops final : Action {
  StringRef getId() const override { return "to-loops"; }

  ActionPlan createPlan(const Selection &selection) const override {
    auto op = dyn_cast<linalg::LinalgOp>(selection.op);
    if (!op)
      return {};
    return {checkLoopConversion(selection), "Convert to loops",
            [op](RewriterBase &rewriter) {
              rewriter.getContext()->loadDialect<scf::SCFDialect>();
              LoopNestBuilder(rewriter, op).replaceWithLoops();
            }};
  }
};
MLIRD_REGISTER(Action, ToLoops);

} // namespace
} // namespace mlird
