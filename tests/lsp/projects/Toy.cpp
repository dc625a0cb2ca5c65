// Toy.cpp - Defines a test plugin: a dialect with custom syntax such as `%twice
// = toy.double %x : i32`, and its passes.

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"

#include <string>
#include <unistd.h>

using namespace mlir;

namespace {

struct DoubleOp : Op<DoubleOp, OpTrait::OneOperand, OpTrait::OneResult> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DoubleOp)
  using Op::Op;
  static StringRef getOperationName() { return "toy.double"; }
  static ArrayRef<StringRef> getAttributeNames() { return {}; }

  static ParseResult parse(OpAsmParser &parser, OperationState &state) {
    OpAsmParser::UnresolvedOperand operand;
    Type &type = state.types.emplace_back();
    return failure(parser.parseOperand(operand) ||
                   parser.parseColonType(type) ||
                   parser.resolveOperand(operand, type, state.operands));
  }

  void print(OpAsmPrinter &printer) {
    printer << ' ' << getOperand() << " : " << getOperand().getType();
  }

  LogicalResult verify() {
    if (!getOperand().getType().isSignlessInteger())
      return emitOpError("doubles only integers");
    return success();
  }
};

struct ToyDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ToyDialect)
  explicit ToyDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<ToyDialect>()) {
    addOperations<DoubleOp>();
  }
  static constexpr StringLiteral getDialectNamespace() { return "toy"; }
};

struct LowerToyPass : PassWrapper<LowerToyPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerToyPass)
  StringRef getArgument() const override { return "toy-lower"; }
  StringRef getDescription() const override {
    return "Add instead of doubling";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect>();
  }

  void runOnOperation() override {
    getOperation()->walk([](DoubleOp op) {
      OpBuilder builder(op);
      op->replaceAllUsesWith(arith::AddIOp::create(
          builder, op.getLoc(), op.getOperand(), op.getOperand()));
      op.erase();
    });
  }
};

struct FaultInjectionPass : PassWrapper<FaultInjectionPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FaultInjectionPass)
  FaultInjectionPass() = default;
  FaultInjectionPass(const FaultInjectionPass &other) : PassWrapper(other) {}
  StringRef getArgument() const override { return "toy-misbehave"; }

  void runOnOperation() override {
    if (faultKind == "crash")
      abort();
    while (faultKind == "hang")
      sleep(1);
    getOperation()->walk([](DoubleOp op) { op.emitError("can't be trusted"); });
    signalPassFailure();
  }

  Option<std::string> faultKind{*this, "how",
                                llvm::cl::desc("fail, crash or hang")};
};

} // namespace

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "toy", "1",
          [](DialectRegistry *registry) { registry->insert<ToyDialect>(); }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "toy", "1", [] {
            PassRegistration<LowerToyPass>();
            PassRegistration<FaultInjectionPass>();
          }};
}
