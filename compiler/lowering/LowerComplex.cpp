#include "compiler/lowering/LowerComplex.h"

#include "compiler/lowering/GlobalUtils.h"
#include "compiler/lowering/ValueNameUtils.h"

#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/Transforms/DialectConversion.h"

#include <cstdint>
#include <utility>

using namespace mlir;

namespace mlird {
namespace {

bool isComplexOp(Operation *op) {
  return isa_and_present<complex::ComplexDialect>(op->getDialect());
}

/// Returns the complex number at `indices` of `parts`, whose last dimension has
/// the real and the imaginary part.
Value loadComplexParts(OpBuilder &builder, Location location, Value parts,
                       ValueRange indices) {
  SmallVector<Value, 2> values;
  for (int64_t part : {0, 1}) {
    SmallVector<Value> partIndices(indices);
    partIndices.push_back(
        arith::ConstantIndexOp::create(builder, location, part));
    values.push_back(
        memref::LoadOp::create(builder, location, parts, partIndices));
  }
  return complex::CreateOp::create(builder, location,
                                   ComplexType::get(values[0].getType()),
                                   values[0], values[1]);
}

/// Replaces `address` with the address of the same global, which now has
/// `partsType`. A user other than a load receives a copy.
void replaceComplexAddress(memref::GetGlobalOp address, MemRefType partsType) {
  OpBuilder builder(address);
  Location location = stripValueName(address.getLoc());
  Value parts = memref::GetGlobalOp::create(builder, address.getLoc(),
                                            partsType, address.getName());
  for (Operation *user : llvm::make_early_inc_range(address->getUsers()))
    if (auto load = dyn_cast<memref::LoadOp>(user)) {
      builder.setInsertionPoint(load);
      load.replaceAllUsesWith(loadComplexParts(
          builder, stripValueName(load.getLoc()), parts, load.getIndices()));
      load.erase();
    }
  if (!address->use_empty()) {
    builder.setInsertionPoint(address);
    Value copy = memref::AllocOp::create(builder, location, address.getType());
    address.replaceAllUsesWith(copy);
    auto createIndex = [&](int64_t value) -> Value {
      return arith::ConstantIndexOp::create(builder, location, value);
    };
    SmallVector<Value> indices;
    for (int64_t size : address.getType().getShape()) {
      Value lower = createIndex(0), upper = createIndex(size),
            step = createIndex(1);
      auto loop = scf::ForOp::create(builder, location, lower, upper, step);
      nameInductionVar(loop.getInductionVar(), indices.size());
      indices.push_back(loop.getInductionVar());
      builder.setInsertionPointToStart(loop.getBody());
    }
    Value element = loadComplexParts(builder, location, parts, indices);
    memref::StoreOp::create(builder, location, element, copy, indices);
  }
  address.erase();
}

/// Gives the initialized `global` of complex numbers a trailing dimension for
/// the two parts, since a global of vectors cannot have an initial value.
LogicalResult splitComplexGlobal(memref::GlobalOp global,
                                 ArrayRef<memref::GetGlobalOp> addresses) {
  DenseElementsAttr elements = getDenseInitialValue(global);
  MemRefType type = global.getType();
  if (!elements || !global.getConstant() || !type.getLayout().isIdentity())
    return emitError(global.getLoc())
           << "cannot lower the initial value of a global of " << type
           << "; expected a 'constant' global with dense elements and the "
              "identity layout";
  SmallVector<Attribute> parts;
  for (Attribute element : elements.getValues<Attribute>())
    llvm::append_range(parts, cast<ArrayAttr>(element));
  SmallVector<int64_t> shape(type.getShape());
  shape.push_back(2);
  Type partType = cast<ComplexType>(type.getElementType()).getElementType();
  auto partsType = MemRefType::get(shape, partType);
  global.setType(partsType);
  global.setInitialValueAttr(
      DenseElementsAttr::get(RankedTensorType::get(shape, partType), parts));
  for (memref::GetGlobalOp address : addresses)
    replaceComplexAddress(address, partsType);
  return success();
}

LogicalResult splitComplexGlobals(ModuleOp module) {
  SymbolTableCollection symbols;
  DenseMap<Operation *, SmallVector<memref::GetGlobalOp>> addresses;
  SmallVector<memref::GlobalOp> globals;
  module.walk([&](Operation *op) {
    if (auto address = dyn_cast<memref::GetGlobalOp>(op))
      addresses[symbols.lookupNearestSymbolFrom(op, address.getNameAttr())]
          .push_back(address);
    else if (auto global = dyn_cast<memref::GlobalOp>(op);
             global && isa<ComplexType>(global.getType().getElementType()) &&
             !global.isExternal() && !global.isUninitialized())
      globals.push_back(global);
  });
  for (memref::GlobalOp global : globals)
    if (failed(splitComplexGlobal(global, addresses[global])))
      return failure();
  return success();
}

/// Replaces the complex op `op`, whose types are already vectors, with a vector
/// op.
LogicalResult replaceWithVectorOp(Operation *op) {
  IRRewriter rewriter(op);
  Type type = op->getResult(0).getType();
  if (isa<complex::CreateOp>(op))
    rewriter.replaceOpWithNewOp<vector::FromElementsOp>(op, type,
                                                        op->getOperands());
  else if (isa<complex::ReOp, complex::ImOp>(op))
    rewriter.replaceOpWithNewOp<vector::ExtractOp>(
        op, op->getOperand(0), int64_t(isa<complex::ImOp>(op)));
  else if (auto constant = dyn_cast<complex::ConstantOp>(op))
    rewriter.replaceOpWithNewOp<arith::ConstantOp>(
        op, DenseElementsAttr::get(cast<VectorType>(type),
                                   constant.getValue().getValue()));
  else
    return emitError(op->getLoc())
           << "cannot lower '" << op->getName()
           << "'; use complex.create, complex.re and complex.im";
  return success();
}

} // namespace

LogicalResult expandComplexArithmetic(ModuleOp module) {
  SmallVector<Operation *> ops;
  auto isLegal = [](Operation *op) {
    return !isComplexOp(op) ||
           isa<complex::CreateOp, complex::ReOp, complex::ImOp,
               complex::ConstantOp, complex::BitcastOp>(op);
  };
  module.walk([&](Operation *op) {
    if (!isLegal(op))
      ops.push_back(op);
  });
  if (ops.empty())
    return success();
  RewritePatternSet patterns(module.getContext());
  populateComplexToStandardConversionPatterns(patterns);
  ConversionTarget target(*module.getContext());
  target.markUnknownOpDynamicallyLegal(isLegal);
  // The folders assume exact arithmetic: they replace `log(exp(z))` with `z`.
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  return applyPartialConversion(ops, target, std::move(patterns), config);
}

LogicalResult convertComplexToVectors(ModuleOp module) {
  auto isComplex = [](Type type) {
    return isa<ComplexType>(getElementTypeOrSelf(type));
  };
  WalkResult search = module.walk([&](Operation *op) {
    auto function = dyn_cast<FunctionOpInterface>(op);
    return WalkResult(
        failure(llvm::any_of(function ? TypeRange(function.getArgumentTypes())
                                      : TypeRange(op->getResults()),
                             isComplex)));
  });
  if (!search.wasInterrupted())
    return success();
  if (failed(splitComplexGlobals(module)))
    return failure();
  AttrTypeReplacer replacer;
  replacer.addReplacement([](ComplexType type) -> Type {
    return VectorType::get({2}, type.getElementType());
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  WalkResult result = module.walk([](Operation *op) -> WalkResult {
    return isComplexOp(op) ? replaceWithVectorOp(op) : success();
  });
  return failure(result.wasInterrupted());
}

} // namespace mlird
