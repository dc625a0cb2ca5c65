#include "compiler/hls/emitter/EmitOps.h"

#include "compiler/emithls/EmitHLS.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <optional>

using namespace mlir;
using namespace mlird::emithls;
using llvm::formatv;

namespace mlird::hls {
namespace {

std::optional<Operator> getCppOperator(Operation *op) {
  return llvm::TypeSwitch<Operation *, std::optional<Operator>>(op)
      .Case([](AddOp) { return Operator::Add; })
      .Case([](SubOp) { return Operator::Sub; })
      .Case([](MulOp) { return Operator::Mul; })
      .Case([](DivOp) { return Operator::Div; })
      .Case([](RemOp) { return Operator::Rem; })
      .Case<AndOp, LogicalAndOp>([](Operation *) { return Operator::And; })
      .Case<OrOp, LogicalOrOp>([](Operation *) { return Operator::Or; })
      .Case([](XorOp) { return Operator::Xor; })
      .Case([](ShlOp) { return Operator::Shl; })
      .Case([](ShrOp) { return Operator::Shr; })
      .Case([](MinOp) { return Operator::Min; })
      .Case([](MaxOp) { return Operator::Max; })
      .Default(std::nullopt);
}

std::string formatPragmaOption(StringRef name, IntegerAttr value) {
  return value ? formatv(" {0}={1}", name, value.getInt()).str() : "";
}

} // namespace

CppExpression emitOpExpression(ExpressionEmitter &exprEmitter, Operation *op,
                               ArrayRef<CppExpression> operands,
                               bool cannotWrap) {
  Type type = op->getOperand(0).getType(), result = op->getResult(0).getType();
  if (std::optional<Operator> kind = getCppOperator(op)) {
    CppExpression total = operands.front();
    for (const CppExpression &next : llvm::drop_begin(operands))
      total = exprEmitter.emitBinaryOp(*kind, total, next, type, cannotWrap);
    return total;
  }
  return llvm::TypeSwitch<Operation *, CppExpression>(op)
      .Case([&](NegOp) { return exprEmitter.emitNegation(operands[0], type); })
      .Case([&](CmpOp compare) {
        return exprEmitter.emitComparison(compare.getPredicate(), operands[0],
                                          operands[1], type);
      })
      .Case([&](SelectOp) {
        return exprEmitter.emitConditional(operands[0], operands[1],
                                           operands[2], result);
      })
      .Case([&](CastOp) {
        return exprEmitter.emitConversion(operands[0], type, result);
      })
      .Case([&](BitcastOp) {
        return exprEmitter.emitBitcast(operands[0], type, result);
      })
      .Case([&](DataRangeOp) {
        return exprEmitter.emitSlice(operands[0], type, operands[1],
                                     operands[2], result);
      })
      .Default([&](Operation *) {
        return exprEmitter.emitMathCall(cast<MathOp>(op).getFunction(),
                                        operands, type, result);
      });
}

std::string getDefaultNamePrefix(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op)
    return isa<FuncOp>(value.getParentBlock()->getParentOp()) ? "arg" : "idx";
  if (auto variable = dyn_cast<VariableOp>(op))
    return variable.getIsConst()              ? "cst"
           : isa<ArrayType>(value.getType())  ? "array"
           : isa<StreamType>(value.getType()) ? "stream"
                                              : "var";
  static constexpr StringRef prefixByOperator[] = {
      "sum", "diff", "prod", "quot", "rem", "and",
      "or",  "xor",  "shl",  "shr",  "min", "max"};
  std::optional<Operator> kind = getCppOperator(op);
  StringRef prefix = kind                ? prefixByOperator[int(*kind)]
                     : isa<CmpOp>(op)    ? "cmp"
                     : isa<SelectOp>(op) ? "mux"
                     : isa<CastOp>(op)   ? "cast"
                     : isa<ArrayReadOp, PointerReadOp>(op) ? "elem"
                     : isa<StreamReadOp>(op)               ? "data"
                                                           : "v";
  return (prefix + (isa<FuncOp>(op->getParentOp()) ? "" : "_tmp")).str();
}

std::string formatPragma(Operation *op, StringRef variable) {
  return llvm::TypeSwitch<Operation *, std::string>(op)
      .Case([&](ArrayPartitionOp partition) {
        return formatv(
                   "ARRAY_PARTITION variable={0} type={1}{2}{3}", variable,
                   stringifyEnum(partition.getPartType()),
                   formatPragmaOption("factor", partition.getPartFactorAttr()),
                   formatPragmaOption("dim", partition.getPartDimAttr()))
            .str();
      })
      .Case([&](BindStorageOp storage) {
        return formatv("BIND_STORAGE variable={0} type={1} impl={2}", variable,
                       stringifyEnum(storage.getStorageType()),
                       stringifyEnum(storage.getStorageImpl()))
            .str();
      })
      .Case([&](StreamDepthOp stream) {
        return "STREAM variable=" + variable.str() +
               formatPragmaOption("depth", stream.getDepthAttr());
      })
      .Case([](PipelineOp pipeline) {
        return "PIPELINE" +
               formatPragmaOption("II", pipeline.getIntervalAttr()) +
               " style=" + stringifyEnum(pipeline.getStyle()).str();
      })
      .Case([](UnrollOp unroll) {
        return "UNROLL" + formatPragmaOption("factor", unroll.getFactorAttr());
      })
      .Case([](InlineOp inlining) {
        return inlining.getOff() ? "INLINE off" : "INLINE";
      });
}

SmallVector<std::string> formatInterfacePragmas(const std::string &port,
                                                Type type) {
  if (getStreamType(type))
    return {"INTERFACE mode=axis port=" + port};
  std::string control =
      "INTERFACE mode=s_axilite port=" + port + " bundle=control";
  if (!isa<ArrayType, PointerType>(type))
    return {control};
  return {formatv("INTERFACE mode=m_axi port={0} offset=slave bundle=gmem_{0}",
                  port),
          control};
}

} // namespace mlird::hls
