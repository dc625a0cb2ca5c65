// LowerToLlvmTest.cpp - Tests the library entry point of the LLVM lowering.

#include "compiler/llvmir/LowerToLlvm.h"
#include "compiler/pipeline/Registration.h"

#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>

using namespace mlir;

namespace mlird {
namespace {

TEST(LowerToLlvmDialect, ReturnsTheNestedModuleWithLlvmFunctions) {
  DialectRegistry registry;
  registerDialects(registry);
  registerPasses();
  MLIRContext context(registry);
  auto module = parseSourceString<ModuleOp>(R"(module { module @inner {
    func.func @negate(%t: tensor<4xf32>) -> tensor<4xf32> {
      %r = arith.negf %t : tensor<4xf32>
      return %r : tensor<4xf32>
    }
  } })",
                                            &context);
  ASSERT_TRUE(module);
  ModuleOp lowered = lowerToLlvmDialect(*module).value_or(ModuleOp());
  ASSERT_TRUE(lowered);
  EXPECT_EQ(lowered.getName().value_or("").str(), "inner");
  Operation *function = lowered.lookupSymbol("negate");
  ASSERT_NE(function, nullptr);
  EXPECT_EQ(function->getName().getStringRef().str(), "llvm.func");
}

} // namespace
} // namespace mlird
