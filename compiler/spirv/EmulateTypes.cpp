// EmulateTypes.cpp - Converts every value to a type that the target supports.
//
// There is one representation: a value of an unsupported type is its bits,
// zero-extended to a 32- or 64-bit integer. `index` becomes an integer too. The
// ops have been expanded, so only constants and casts depend on the width.

#include "compiler/spirv/ExpressionBuilder.h"
#include "compiler/spirv/Passes.h"
#include "compiler/spirv/TargetEnvironment.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <cstdint>
#include <optional>

using namespace mlir;

namespace mlird::vulkan {
namespace {

struct PendingCast {
  Operation *op;
  unsigned fromWidth, toWidth;
};

Type getEmulatedType(const TargetEnvironment &environment, Type type) {
  Type scalar = getElementTypeOrSelf(type);
  if (isa<MemRefType>(type) ||
      (!scalar.isIndex() && environment.isNative(scalar)))
    return type;
  return environment.getContainerType(type);
}

void rewriteCast(const TargetEnvironment &environment,
                 const PendingCast &cast) {
  ExpressionBuilder builder(cast.op, environment);
  Type type = cast.op->getResult(0).getType();
  ExprValue x = builder.getOperand(0);
  if (isa<arith::ExtSIOp, arith::IndexCastOp>(cast.op) &&
      cast.fromWidth < cast.toWidth) {
    if (unsigned paddingBits = x.getWidth() - cast.fromWidth)
      x = builder.createValue<arith::ShRSIOp>(x << paddingBits,
                                              x.createConstant(paddingBits));
    x = x.sextOrTrunc(type);
  } else {
    x = x.zextOrTrunc(type);
    if (cast.fromWidth <= cast.toWidth)
      return builder.replaceWith(x);
  }
  if (cast.toWidth < x.getWidth())
    x = x & llvm::maskTrailingOnes<uint64_t>(cast.toWidth);
  builder.replaceWith(x);
}

} // namespace

FailureOr<TypedAttr> convertConstant(const TargetEnvironment &environment,
                                     TypedAttr value, Type scalar,
                                     Location location) {
  Type sourceType = getElementTypeOrSelf(value.getType());
  if (sourceType == scalar)
    return value;
  unsigned width = scalar.getIntOrFloatBitWidth();
  std::optional<int64_t> outOfRangeIndex;
  auto convertInteger = [&](const APInt &number) {
    if (sourceType.isIndex() && !number.isSignedIntN(width))
      outOfRangeIndex = number.getSExtValue();
    return number.zextOrTrunc(width);
  };
  auto convertFloat = [&](const APFloat &number) {
    return number.bitcastToAPInt().zext(width);
  };
  TypedAttr result;
  if (auto integer = dyn_cast<IntegerAttr>(value))
    result = IntegerAttr::get(scalar, convertInteger(integer.getValue()));
  else if (auto real = dyn_cast<FloatAttr>(value))
    result = IntegerAttr::get(scalar, convertFloat(real.getValue()));
  else if (auto integers = dyn_cast<DenseIntElementsAttr>(value))
    result = integers.mapValues(scalar, convertInteger);
  else
    result = cast<DenseFPElementsAttr>(value).mapValues(scalar, convertFloat);
  if (outOfRangeIndex)
    return environment.emitIndexOverflowError(location, *outOfRangeIndex);
  return result;
}

LogicalResult emulateTypes(ModuleOp module) {
  if (module.getOps<func::FuncOp>().empty())
    return success();
  TargetEnvironment environment(module);
  eraseUnusedGeneratedOps(module);
  // An expansion may have introduced integer types that the source does not
  // use.
  if (failed(environment.checkTypes(module)))
    return failure();
  auto convertType = [&](Type type) {
    return getEmulatedType(environment, type);
  };

  SmallVector<PendingCast> casts;
  module.walk([&](Operation *op) {
    if (!isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp, arith::BitcastOp,
             arith::IndexCastOp, arith::IndexCastUIOp>(op))
      return;
    Type from = op->getOperand(0).getType(), to = op->getResult(0).getType();
    // A bitcast to or from a native float is left unchanged.
    if ((convertType(from) != from || convertType(to) != to) &&
        isa<IntegerType>(getElementTypeOrSelf(convertType(from))) &&
        isa<IntegerType>(getElementTypeOrSelf(convertType(to))))
      casts.push_back({op, environment.getElementWidth(from),
                       environment.getElementWidth(to)});
  });

  bool hasError = false;
  SmallVector<Operation *> indexUsers;
  module.walk([&](Operation *op) {
    bool isGpuOp = op->getName().getDialectNamespace() == "gpu";
    if (isGpuOp && !llvm::all_of(op->getResultTypes(), [&](Type type) {
          return environment.isNative(type);
        }))
      hasError = failed(emitUnsupportedOpError(
          op, "the target only emulates the result type; extend the value to "
              "32 bits first"));
    if (isa<memref::MemRefDialect>(op->getDialect()) || isGpuOp)
      indexUsers.push_back(op);
    for (Value result : op->getResults())
      result.setType(convertType(result.getType()));
    for (Region &region : op->getRegions())
      for (Value argument : region.getArguments())
        argument.setType(convertType(argument.getType()));
    if (auto function = dyn_cast<func::FuncOp>(op))
      function.setType(FunctionType::get(
          op->getContext(), function.front().getArgumentTypes(),
          function.front().getTerminator()->getOperandTypes()));
    if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
      FailureOr<TypedAttr> value =
          convertConstant(environment, constant.getValue(),
                          getElementTypeOrSelf(constant), op->getLoc());
      hasError |= failed(value);
      if (succeeded(value))
        constant.setValueAttr(*value);
    }
  });
  if (hasError)
    return failure();
  for (const PendingCast &cast : casts)
    rewriteCast(environment, cast);

  // Memory and grid ops require `index` operands. A buffer is addressed in 32
  // bits.
  for (Operation *op : indexUsers) {
    ExpressionBuilder builder(op, environment);
    if (isa<memref::DimOp, memref::LoadOp, memref::StoreOp, memref::AtomicRMWOp,
            memref::GenericAtomicRMWOp>(op)) {
      OpOperand &position = op->getOpOperands().back();
      APInt known;
      position.set(matchPattern(position.get(), m_ConstantInt(&known))
                       ? builder.createIndex(known.getSExtValue())
                       : builder(position.get())
                             .sextOrTrunc(builder.getI32Type())
                             .sextOrTrunc(builder.getIndexType()));
    }
    if (isa<memref::DimOp>(op) || isGridQuery(op)) {
      Value result = op->getResult(0);
      Type integer = result.getType();
      result.setType(builder.getIndexType());
      builder.setInsertionPointAfter(op);
      Value cast = builder(result).sextOrTrunc(integer);
      result.replaceAllUsesExcept(cast, cast.getDefiningOp());
    }
  }
  eraseUnusedGeneratedOps(module);
  return success();
}

} // namespace mlird::vulkan
