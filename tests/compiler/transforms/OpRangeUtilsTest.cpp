// OpRangeUtilsTest.cpp - Tests edits of op ranges that span several blocks,
// which the actions on structured loops do not cover.

#include "compiler/transforms/OpRangeUtils.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>
#include <iterator>
#include <string>

using namespace mlir;
using namespace mlird;

namespace {

constexpr StringLiteral source = R"mlir(
func.func @f(%again: i1, %x: i32) {
  "t.a"() : () -> ()
  "t.b"() : () -> ()
  cf.br ^make
^use(%y: i32):
  "t.d"(%y, %made) : (i32, i32) -> ()
  cf.cond_br %again, ^use(%x : i32), ^done
^make:
  %made = "t.c"() : () -> i32
  cf.br ^use(%made : i32)
^done:
  "t.e"() : () -> ()
  "t.f"() : () -> ()
  "t.g"() : () -> ()
  return
})mlir";

class ControlFlow : public testing::Test {
protected:
  ControlFlow() {
    context.loadDialect<cf::ControlFlowDialect, func::FuncDialect>();
    context.allowUnregisteredDialects();
    module = parseSourceString<ModuleOp>(source, &context);
    module->walk(
        [&](Operation *op) { ops[op->getName().stripDialect()] = op; });
  }

  /// Returns the marker ops in text order with the successors of each block, or
  /// "invalid" if verification fails.
  std::string printCfg() {
    if (failed(verify(*module)))
      return "invalid";
    Region &body = ops["func"]->getRegion(0);
    std::string text;
    for (Block &block : body) {
      for (Operation &op : block.without_terminator())
        text += op.getName().stripDialect();
      for (Block *next : block.getSuccessors())
        text += ">" + std::to_string(
                          std::distance(body.begin(), next->getIterator()));
      text += ";";
    }
    return text;
  }

  OpRange getLoopRange() { return OpRange::get(ops["b"], ops["e"]); }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  IRRewriter rewriter{&context};
  OwningOpRef<ModuleOp> module;
  llvm::StringMap<Operation *> ops;
};

TEST_F(ControlFlow, ExtractMergesAdjacentBlocks) {
  DetachedOps fragment = DetachedOps::extract(rewriter, getLoopRange());
  EXPECT_EQ(printCfg(), "afg;");
  std::move(fragment).erase(rewriter);
  EXPECT_EQ(printCfg(), "afg;");
}

TEST_F(ControlFlow, MovesBlocks) {
  moveOpRange(rewriter, getLoopRange(), OpPosition::getBefore(ops["g"]));
  EXPECT_EQ(printCfg(), "afb>2;d>1>3;c>1;eg;");
}

TEST_F(ControlFlow, MovesRangeToEndOfMergedBlock) {
  moveOpRange(rewriter, getLoopRange(),
              OpPosition::getBlockEnd(ops["g"]->getBlock()));
  EXPECT_EQ(printCfg(), "afgb>2;d>1>3;c>1;e;");
}

TEST_F(ControlFlow, CopyAdvancesInsertionPoint) {
  IRMapping mapping;
  rewriter.setInsertionPoint(ops["g"]);
  cloneOpRange(rewriter, getLoopRange(), mapping);
  rewriter.clone(*ops["a"]);
  EXPECT_EQ(printCfg(), "ab>2;d>1>3;c>1;efb>5;d>4>6;c>4;eag;");
  EXPECT_EQ(mapping.lookup(ops["d"])->getOperand(1).getDefiningOp(),
            mapping.lookup(ops["c"]));
}

TEST_F(ControlFlow, MoveToSamePositionIsNoOp) {
  moveOpRange(rewriter, OpRange::get(ops["e"], ops["f"]),
              OpPosition::getBefore(ops["e"]));
  moveOpRange(rewriter, getLoopRange(), OpPosition::getBefore(ops["b"]));
  moveOpRange(rewriter, getLoopRange(), OpPosition::getAfter(ops["e"]));
  EXPECT_EQ(printCfg(), "ab>2;d>1>3;c>1;efg;");
}

} // namespace
