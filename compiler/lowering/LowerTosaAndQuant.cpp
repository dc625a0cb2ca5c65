// LowerTosaAndQuant.cpp - Applies upstream's conversions of tosa and quant ops.
//
// `tosa-to-linalg-pipeline` does not apply: it canonicalizes the other ops of
// the function, requires a `tosa.target_env`, and leaves several tosa ops.

#include "compiler/lowering/LowerTosaAndQuant.h"

#include "compiler/lowering/NestedPipeline.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

#include <optional>
#include <utility>

using namespace mlir;

namespace mlird {
namespace {

bool isInDialect(Operation *op, StringRef dialect) {
  return op->getName().getDialectNamespace() == dialect;
}

bool containsDialect(Operation *root, StringRef dialect) {
  return root
      ->walk([&](Operation *op) {
        return WalkResult(failure(isInDialect(op, dialect)));
      })
      .wasInterrupted();
}

/// Emits an error and fails if `op` is a tosa op whose result depends on the
/// signedness of a quantized type, which its signless storage type lacks.
LogicalResult checkQuantizedSignedness(Operation *op) {
  if (!isInDialect(op, "tosa") ||
      isa<tosa::ConstOp, tosa::RescaleOp, tosa::ConcatOp, tosa::GatherOp,
          tosa::IdentityOp, tosa::PadOp, tosa::ReshapeOp, tosa::ReverseOp,
          tosa::SelectOp, tosa::SliceOp, tosa::TileOp, tosa::TransposeOp>(op))
    return success();
  for (TypeRange types :
       {TypeRange(op->getOperands()), TypeRange(op->getResults())})
    for (Type type : types)
      if (auto quantized =
              dyn_cast<quant::QuantizedType>(getElementTypeOrSelf(type));
          quantized && !quantized.isSigned())
        return emitError(op->getLoc())
               << "cannot lower '" << op->getName() << "' on the unsigned type "
               << quantized << "; convert it to a signed one with tosa.rescale";
  return success();
}

/// Erases the quant.scast and unrealized casts in `module` that have become
/// identities.
void eraseIdentityCasts(ModuleOp module) {
  module.walk([](Operation *op) {
    if ((isa<UnrealizedConversionCastOp>(op) ||
         op->getName().getStringRef() == "quant.scast") &&
        llvm::equal(op->getOperandTypes(), op->getResultTypes())) {
      op->replaceAllUsesWith(op->getOperands());
      op->erase();
    }
  });
}

/// Replaces each type in `module` for which `convert` returns an integer type
/// of the same width.
void replaceScalarTypes(ModuleOp module,
                        function_ref<std::optional<Type>(Type)> convert) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](Type type) { return convert(type); });
  replacer.addReplacement(
      [&](DenseElementsAttr elements) -> std::optional<Attribute> {
        if (std::optional<Type> type = convert(elements.getElementType()))
          return elements.bitcast(*type);
        return std::nullopt;
      });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  eraseIdentityCasts(module);
}

std::optional<Type> convertToStorageType(Type type) {
  auto quantized = dyn_cast<quant::QuantizedType>(type);
  if (!quantized || !isa<IntegerType>(quantized.getStorageType()))
    return std::nullopt;
  return IntegerType::get(type.getContext(),
                          quantized.getStorageTypeIntegralWidth());
}

std::optional<Type> convertToSignless(Type type) {
  if (!type.isSignedInteger() && !type.isUnsignedInteger())
    return std::nullopt;
  return IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth());
}

/// Makes the integer types of `module` signless, except the operand of a
/// `vector.print`, whose output depends on the signedness.
void eraseSignedness(ModuleOp module) {
  SmallVector<std::pair<vector::PrintOp, Type>> prints;
  module.walk([&](vector::PrintOp print) {
    if (Value source = print.getSource();
        source && convertToSignless(getElementTypeOrSelf(source)))
      prints.emplace_back(print, source.getType());
  });
  replaceScalarTypes(module, convertToSignless);
  for (auto &[print, type] : prints) {
    OpBuilder builder(print);
    print.getSourceMutable().assign(
        UnrealizedConversionCastOp::create(builder, print.getLoc(), type,
                                           print.getSource())
            .getResult(0));
  }
}

/// Makes the tosa ops of `function` use the static source of each cast to a
/// dynamic shape. Returns whether an operand or a result is still dynamic.
bool exposeStaticShapes(func::FuncOp function) {
  bool hasDynamicShapes = false;
  auto isDynamic = [](Type type) {
    return isa<TensorType>(type) && !cast<TensorType>(type).hasStaticShape();
  };
  function.walk([&](Operation *op) {
    if (!isInDialect(op, "tosa"))
      return;
    if (op->getNumRegions() == 0 && !isa<tosa::YieldOp>(op))
      for (OpOperand &operand : op->getOpOperands())
        if (auto castOp = operand.get().getDefiningOp<tensor::CastOp>();
            castOp && !isDynamic(castOp.getSource().getType()))
          operand.set(castOp.getSource());
    hasDynamicShapes |= llvm::any_of(op->getOperandTypes(), isDynamic) ||
                        llvm::any_of(op->getResultTypes(), isDynamic);
  });
  return hasDynamicShapes;
}

void decomposeTransposedConvolutions(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.walk([&](tosa::TransposeConv2DOp op) { ops.push_back(op); });
  if (ops.empty())
    return;
  RewritePatternSet patterns(function.getContext());
  tosa::populateTosaDecomposeTransposeConv(function.getContext(), patterns);
  // An op that no pattern matches is reported by the conversion.
  (void)applyOpPatternsGreedily(
      ops, std::move(patterns),
      GreedyRewriteConfig()
          .setStrictness(GreedyRewriteStrictness::ExistingOps)
          .enableFolding(false));
}

LogicalResult lowerTosaOps(func::FuncOp function) {
  if (exposeStaticShapes(function) &&
      failed(runNestedPipeline(function, "tosa-infer-shapes")))
    return failure();
  decomposeTransposedConvolutions(function);
  if (failed(runNestedPipeline(
          function, "tosa-to-scf,tosa-to-linalg-named,tosa-to-linalg,"
                    "tosa-to-tensor,tosa-to-arith{include-apply-rescale}")))
    return failure();
  function.walk([](tosa::ConstShapeOp shape) {
    if (shape->use_empty())
      shape.erase();
  });
  return success();
}

} // namespace

LogicalResult lowerTosaAndQuant(ModuleOp module) {
  // A dialect is loaded as soon as one of its ops or types is parsed.
  MLIRContext *context = module.getContext();
  if (context->getLoadedDialect("quant")) {
    WalkResult result = module.walk([](Operation *op) -> WalkResult {
      if (isa<func::FuncOp>(op) && containsDialect(op, "quant"))
        return runNestedPipeline(op, "lower-quant-ops");
      return checkQuantizedSignedness(op);
    });
    if (result.wasInterrupted())
      return failure();
    replaceScalarTypes(module, convertToStorageType);
  }
  if (!context->getLoadedDialect("tosa") || !containsDialect(module, "tosa"))
    return success();
  WalkResult result = module.walk([](func::FuncOp function) -> WalkResult {
    return containsDialect(function, "tosa") ? lowerTosaOps(function)
                                             : success();
  });
  if (result.wasInterrupted())
    return failure();
  // The result of an emithls op depends on the signedness of its type.
  if (!containsDialect(module, "emithls"))
    eraseSignedness(module);
  return success();
}

} // namespace mlird
