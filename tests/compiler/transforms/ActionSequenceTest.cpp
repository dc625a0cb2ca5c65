// ActionSequenceTest.cpp - Tests op handles and sequences of actions.

#include "compiler/transforms/ActionSequence.h"
#include "compiler/transforms/Action.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>
#include <string>
#include <vector>

using namespace mlir;
using namespace mlird;
using affine::AffineForOp;

namespace {

constexpr StringLiteral source = R"mlir(
func.func @fill(%buffer: memref<4x8xi32>, %x: i32) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {
      affine.store %x, %buffer[%i, %j] : memref<4x8xi32>
    }
  }
  return
}
func.func @sums(%x: i32) -> (i32, i32) {
  %a = affine.for %i = 0 to 8 iter_args(%sum = %x) -> i32 {
    %next = arith.addi %sum, %x : i32
    affine.yield %next : i32
  }
  %b = affine.for %i = 0 to 8 iter_args(%product = %x) -> i32 {
    %next = arith.muli %product, %x : i32
    affine.yield %next : i32
  }
  return %a, %b : i32, i32
})mlir";

class ActionSequenceTest : public testing::Test {
protected:
  void SetUp() override {
    context.loadDialect<affine::AffineDialect, arith::ArithDialect,
                        func::FuncDialect, memref::MemRefDialect,
                        scf::SCFDialect>();
    module = parseSourceString<ModuleOp>(source, &context);
    ASSERT_TRUE(module);
    module->walk<WalkOrder::PreOrder>(
        [&](AffineForOp loop) { loops.push_back(handles.createHandle(loop)); });
  }

  static AffineForOp resolveLoop(const OpHandleTable &table, OpHandle handle) {
    return cast<AffineForOp>(llvm::cantFail(table.resolveHandle(handle)));
  }

  /// Returns the error message, which is empty on success.
  std::string applySteps(ArrayRef<ActionStep> steps) {
    std::string message = llvm::toString(applyActionSequence(steps, handles));
    EXPECT_TRUE(succeeded(verify(*module)));
    return message;
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
  OpHandleTable handles;
  /// The handles of the loops, in pre-order.
  std::vector<OpHandle> loops;
};

TEST_F(ActionSequenceTest, HandleSurvivesMove) {
  EXPECT_EQ(applySteps({{findAction("interchange-loops"), loops[0]},
                        {findAction("unroll-by"), loops[0], {{"factor", 2}}}}),
            "");
  AffineForOp loop = resolveLoop(handles, loops[0]);
  EXPECT_EQ(loop->getParentOp(), resolveLoop(handles, loops[1]).getOperation());
  EXPECT_EQ(loop.getConstantUpperBound(), 4);
  EXPECT_EQ(loop.getStepAsInt(), 2);
}

TEST_F(ActionSequenceTest, HandleFollowsReplacement) {
  EXPECT_EQ(applySteps({{findAction("fuse-loops"), loops[2]}}), "");
  EXPECT_EQ(resolveLoop(handles, loops[2]).getNumResults(), 2U);
  EXPECT_EQ(resolveLoop(handles, loops[2]), resolveLoop(handles, loops[3]));
}

TEST_F(ActionSequenceTest, ErasureInvalidatesHandle) {
  EXPECT_EQ(applySteps({{findAction("unroll-fully"), loops[1]},
                        {findAction("peel-first"), loops[1]}}),
            "step 1 (peel-first): handle 1 is invalid: its op 'affine.for' was "
            "erased");
}

TEST_F(ActionSequenceTest, ReportsStepThatCannotApply) {
  EXPECT_EQ(applySteps({{findAction("unroll-by"), loops[1], {{"size", 2}}}}),
            "step 0 (unroll-by): the action has no parameter 'size'");
  EXPECT_EQ(applySteps({{findAction("unroll-by"), loops[1], {{"factor", 1}}}}),
            "step 0 (unroll-by): the factor must be at least 2");
  EXPECT_EQ(
      applySteps({{findAction("inline-call"), loops[1]}}),
      "step 0 (inline-call): the action is not applicable to 'affine.for'");
  EXPECT_EQ(
      applySteps({{findAction("extract-function"), loops[3], {}, loops[2]}}),
      "step 0 (extract-function): 'op' and 'lastOp' do not delimit a range in "
      "one block");
}

TEST_F(ActionSequenceTest, SequenceOnCloneLeavesOriginalUnchanged) {
  IRMapping mapping;
  OwningOpRef<Operation *> clone = module->lookupSymbol("fill")->clone(mapping);
  OpHandleTable cloneHandles = handles.mapToClone(mapping);
  ActionStep step{findAction("unroll-by"), loops[1], {{"factor", 4}}};
  EXPECT_EQ(llvm::toString(applyActionSequence(step, cloneHandles)), "");
  EXPECT_EQ(resolveLoop(cloneHandles, loops[1]).getStepAsInt(), 4);
  EXPECT_EQ(resolveLoop(handles, loops[1]).getStepAsInt(), 1);
  EXPECT_EQ(llvm::toString(cloneHandles.resolveHandle(loops[2]).takeError()),
            "handle 2 is invalid: its op 'affine.for' was not cloned");

  EXPECT_EQ(applySteps(step), "");
  EXPECT_EQ(resolveLoop(handles, loops[1]).getStepAsInt(), 4);
}

} // namespace
