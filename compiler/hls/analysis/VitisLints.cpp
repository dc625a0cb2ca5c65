// VitisLints.cpp - Warns about valid IR that Vitis HLS cannot synthesize as
// specified.
//
// It contains only rules that the Vitis documentation confirms.

#include "compiler/analysis/CallResolver.h"
#include "compiler/analysis/Lint.h"
#include "compiler/analysis/MemoryEffects.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/hls/analysis/HLSUtils.h"
#include "compiler/hls/analysis/MemoryPortAnalysis.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/SourceLocations.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/FormatVariadic.h"

#include <string>
#include <vector>

using namespace mlir;

namespace mlird::hls {
namespace {

using namespace emithls;

void addWarning(std::vector<LintDiagnostic> &diagnostics, Operation *op,
                const Twine &message, StringRef action = "") {
  diagnostics.push_back(
      {op, LintDiagnostic::Level::Warning, message.str(), action.str()});
}

std::string describeLoop(Operation *loop, const ValueNamer &name) {
  Region &body = loop->getRegion(0);
  return body.getNumArguments() ? "the loop over " + name(body.getArgument(0))
                                : loop->getName().getStringRef().str();
}

struct VariableBoundsLint final : Lint {
  StringRef getCode() const override { return "hls-variable-bounds"; }

  void check(Operation *op, const ValueNamer &name,
             std::vector<LintDiagnostic> &diagnostics) const override {
    Operation *loop = op->getParentOp();
    if (auto unroll = dyn_cast<UnrollOp>(op);
        unroll && !unroll.getFactor() && !getConstantBounds(loop))
      addWarning(diagnostics, op,
                 describeLoop(loop, name) +
                     " has no constant bounds, so it can't be unrolled fully; "
                     "specify a factor");
    if (isa<PipelineOp>(op))
      loop->getRegion(0).walk([&](Operation *inner) {
        if (isHlsLoop(inner) && !getConstantBounds(inner))
          addWarning(diagnostics, op,
                     "pipelining unrolls every loop inside, but " +
                         describeLoop(inner, name) + " has no constant bounds");
      });
  }
};
MLIRD_REGISTER(Lint, VariableBoundsLint);

struct MemoryPortsLint final : Lint {
  StringRef getCode() const override { return "hls-memory-ports"; }

  void check(Operation *op, const ValueNamer &name,
             std::vector<LintDiagnostic> &diagnostics) const override {
    auto pipeline = dyn_cast<PipelineOp>(op);
    if (!pipeline)
      return;
    for (const PortUsage &usage :
         computePortUsage(op->getParentOp()).value_or(std::vector<PortUsage>()))
      if (usage.interval > pipeline.getInterval()) {
        // A loop is often intended to run at the rate of its stream.
        bool isStream = bool(getStreamType(usage.memory.getType()));
        bool canPartition = !isStream && !isTopLevelPort(usage.memory) &&
                            choosePartition(usage, pipeline.getInterval());
        diagnostics.push_back(
            {op,
             isStream ? LintDiagnostic::Level::Hint
                      : LintDiagnostic::Level::Warning,
             llvm::formatv("II={0} can't be met: each iteration accesses {1} "
                           "{2} times, which takes at least {3} cycles",
                           pipeline.getInterval(), name(usage.memory),
                           usage.accesses.size(), usage.interval),
             canPartition ? "partition-for-pipeline" : ""});
      }
  }
};
MLIRD_REGISTER(Lint, MemoryPortsLint);

struct TopLevelPortLint final : Lint {
  StringRef getCode() const override { return "hls-top-level-port"; }

  void check(Operation *op, const ValueNamer &name,
             std::vector<LintDiagnostic> &diagnostics) const override {
    if (!isa<ArrayPartitionOp, BindStorageOp>(op) ||
        !isTopLevelPort(op->getOperand(0)))
      return;
    Value port = op->getOperand(0);
    if (isa<BindStorageOp>(op))
      addWarning(diagnostics, op,
                 name(port) +
                     " is a top-level argument, which takes its storage "
                     "from its INTERFACE pragma, not from bind_storage");
    else if (!getStreamType(port.getType()))
      addWarning(diagnostics, op,
                 name(port) + " is a top-level m_axi port, which can't be "
                              "partitioned; copy it to a local array");
  }
};
MLIRD_REGISTER(Lint, TopLevelPortLint);

struct UnsynthesizableLint final : Lint {
  StringRef getCode() const override { return "hls-unsynthesizable"; }

  void check(Operation *op, const ValueNamer &name,
             std::vector<LintDiagnostic> &diagnostics) const override {
    if (!isa<CallOp, memref::AllocOp, memref::AllocaOp>(op))
      return;
    auto function = op->getParentOfType<FuncOp>();
    auto call = dyn_cast<CallOp>(op);
    if (function && call && call.getCallee() == function.getSymName())
      addWarning(diagnostics, op,
                 "@" + call.getCallee() +
                     " calls itself, and recursion can't be synthesized");
    if (function && !call &&
        !cast<ShapedType>(op->getResult(0).getType()).hasStaticShape())
      addWarning(diagnostics, op,
                 "the size of " + name(op->getResult(0)) +
                     " is known only at run time, so it can't be synthesized");
  }
};
MLIRD_REGISTER(Lint, UnsynthesizableLint);

/// The accesses of a dataflow task to a channel that is passed to it.
struct ChannelUsage {
  bool reads = false, writes = false;
};

void addUsage(OpOperand &use, const CallResolver &resolver,
              DenseSet<Value> &visited, ChannelUsage &usage) {
  Operation *user = use.getOwner();
  if (auto call = dyn_cast<CallOp>(user)) {
    auto callee = dyn_cast_if_present<FuncOp>(
        resolver.lookupDefinition(call, call.getCalleeAttr()));
    if (callee && use.getOperandNumber() < callee.getNumArguments())
      if (Value parameter = callee.getArgument(use.getOperandNumber());
          visited.insert(parameter).second)
        for (OpOperand &inner : parameter.getUses())
          addUsage(inner, resolver, visited, usage);
    return;
  }
  bool isUpdate = isa<UpdateOp>(user);
  usage.reads |= isa<ArrayReadOp, PointerReadOp, StreamReadOp>(user) ||
                 (isUpdate && use.getOperandNumber() > 0);
  usage.writes |= isa<ArrayWriteOp, PointerWriteOp, StreamWriteOp>(user) ||
                  (isUpdate && use.getOperandNumber() == 0);
}

struct DataflowLint final : Lint {
  StringRef getCode() const override { return "hls-dataflow"; }

  void check(Operation *op, const ValueNamer &name,
             std::vector<LintDiagnostic> &diagnostics) const override {
    if (!isa_and_present<DataflowOp>(op->getParentOp()))
      return;
    if (isa<CallOp>(op) && op->getNumResults() > 0)
      addWarning(diagnostics, op,
                 "a call in a dataflow region must not have results");
    else if (!isa<CallOp, VariableOp, GetGlobalOp, ExprOp>(op) &&
             !op->hasTrait<OpTrait::ConstantLike>() &&
             !op->getName().getStringRef().starts_with("emithls.pragma."))
      addWarning(
          diagnostics, op,
          "a dataflow region should hold only variables and calls; move this " +
              op->getName().getStringRef() + " into a function");
  }

  bool readsCallees(Operation *op) const override {
    return isa<DataflowOp>(op);
  }

  void
  checkWithCallees(Operation *op, const ValueNamer &name,
                   const CallResolver &resolver,
                   std::vector<LintDiagnostic> &diagnostics) const override {
    struct Channel {
      CallOp writer, reader;
    };
    DenseMap<Value, Channel> channels;
    for (CallOp call : op->getRegion(0).getOps<CallOp>())
      for (OpOperand &use : call->getOpOperands()) {
        Value value = use.get();
        auto variable = value.getDefiningOp<VariableOp>();
        if (value.getType().isIntOrIndexOrFloat() ||
            (variable && variable.getIsConst()))
          continue;
        ChannelUsage usage;
        DenseSet<Value> visited;
        addUsage(use, resolver, visited, usage);
        Channel &channel = channels[value];
        auto reportConflict = [&](StringRef verb, CallOp other,
                                  const Twine &rule) {
          addWarning(diagnostics, call,
                     "@" + call.getCallee() + " " + verb + " " + name(value) +
                         " after @" + other.getCallee() + " " + rule);
        };
        // A task may read an array that it has just written.
        bool consumes =
            usage.reads && (!usage.writes || getStreamType(value.getType()));
        if (usage.writes && channel.writer && channel.writer != call)
          reportConflict("writes", channel.writer,
                         "did; dataflow allows one writer");
        else if (consumes && channel.reader && channel.reader != call)
          reportConflict("reads", channel.reader,
                         "did; dataflow allows one reader");
        else if (usage.writes && channel.reader && channel.reader != call &&
                 !getStreamType(value.getType()))
          reportConflict(
              "writes", channel.reader,
              "read it; in dataflow the writer comes first, and only streams "
              "may feed back");
        if (usage.writes && !channel.writer)
          channel.writer = call;
        if (consumes && !channel.reader)
          channel.reader = call;
      }
  }
};
MLIRD_REGISTER(Lint, DataflowLint);

} // namespace
} // namespace mlird::hls
