#include "compiler/hls/emitter/FunctionEmitter.h"

#include "compiler/hls/analysis/Interval.h"
#include "compiler/hls/conversion/ArithToEmitHLS.h"
#include "compiler/hls/conversion/Layouts.h"
#include "compiler/hls/emitter/CppExpression.h"
#include "compiler/hls/emitter/EmitOps.h"
#include "compiler/hls/emitter/ExpressionInlining.h"
#include "compiler/lowering/ValueNameUtils.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

#include <algorithm>
#include <optional>
#include <utility>

using namespace mlir;
using namespace mlird::emithls;
using llvm::formatv;

namespace mlird::hls {
namespace {

/// The maximum length of an inlined expression. A longer one is assigned to a
/// variable, so that lines stay readable.
constexpr size_t maxInlinedLength = 64;
/// The maximum element count of a stack array. A larger local array is static,
/// to avoid a stack overflow in simulation.
constexpr int64_t maxStackElements = 1 << 15;
/// The maximum total size of the stack arrays of one file. Further local arrays
/// are static.
constexpr int64_t maxStackBytes = 1 << 21;

class FunctionEmitter {
public:
  FunctionEmitter(FuncOp function, TranslationUnitState &unit)
      : function(function), unit(unit), out(unit.code),
        exprEmitter(unit.exprEmitter), scope(unit.identifiers) {}

  LogicalResult run() {
    if (failed(inlining.analyzeInlining(function)))
      return failure();
    emitSignature();
    out.addLine(function.getLoc(), "{");
    ++out.depth;
    declareLocalStatics();
    for (Operation &op : *function.getBody())
      dispatchOp(&op);
    --out.depth;
    out.addLine(function.getLoc(), "}");
    return success();
  }

private:
  struct Port {
    std::string name;
    Type type;
  };

  std::string allocateName(Value value) {
    std::optional<StringRef> name = getNonNumericSourceName(value);
    return name
               ? unit.identifiers.allocate(*name)
               : unit.identifiers.allocateNumbered(getDefaultNamePrefix(value));
  }

  std::string bindName(Value value, std::string name) {
    values[value] = value.getType().isIntOrIndexOrFloat()
                        ? exprEmitter.createLValue(name, value.getType())
                        : CppExpression{.text = name};
    return name;
  }

  CppExpression getExpression(Value value) {
    CppExpression expression = values.at(value);
    if (auto found = conditionRanges.find(value);
        found != conditionRanges.end())
      expression.range = found->second;
    return expression;
  }

  std::string formatInitializer(Value value) {
    return exprEmitter.formatStoredValue(getExpression(value), value.getType());
  }

  /// Appends the statement `text`, and maps it to `op` and to the ops that are
  /// inlined into `op`.
  void addStatement(Operation *op, std::string text) {
    out.addLine(op->getLoc(), std::move(text));
    for (SmallVector<Operation *> users{op}; !users.empty();) {
      Operation *user = users.pop_back_val();
      for (Value operand : user->getOperands()) {
        if (!inlinedValues.erase(operand))
          continue;
        users.push_back(operand.getDefiningOp());
        if (stripValueName(operand.getLoc()) != stripValueName(user->getLoc()))
          out.addSourceMapping(operand.getLoc(), values.at(operand).text);
      }
    }
  }

  /// Emits a comment with the layout that callers must provide for `parameter`,
  /// if it has one.
  void emitLayoutPrecondition(BlockArgument parameter) {
    if (auto layout = function.getArgAttrOfType<StridedLayoutAttr>(
            parameter.getArgNumber(), requiredLayoutAttrName))
      out.addLine(parameter.getLoc(),
                  formatv("// Precondition: {0} has the layout {1}.",
                          values.at(parameter).text, Attribute(layout)));
  }

  void emitSignature() {
    SmallVector<std::string> parameters;
    for (BlockArgument parameter : function.getArguments()) {
      ports.push_back(
          {bindName(parameter, allocateName(parameter)), parameter.getType()});
      emitLayoutPrecondition(parameter);
      bool isStream = isa<StreamType>(parameter.getType());
      parameters.push_back(
          (unit.constParameters.contains(parameter) ? "const " : "") +
          unit.formatDeclarator(parameter.getType(),
                                (isStream ? "&" : "") + ports.back().name));
    }
    for (auto [index, type] : llvm::enumerate(function.getResultTypes())) {
      // A returned local array is constructed directly in the caller's array.
      Value result = function.getBody()->back().getOperand(index);
      auto local = result.getDefiningOp<VariableOp>();
      bool isArray = isa<ArrayType>(type);
      bool isInPlace = isArray && local && !local.getIsConst() &&
                       !values.contains(result) && !local.getInitNumberAttr();
      std::string name =
          isInPlace && getNonNumericSourceName(result) ? allocateName(result)
          : function.getNumResults() == 1
              ? unit.identifiers.allocate("result")
              : unit.identifiers.allocateNumbered("result", index);
      if (isInPlace)
        bindName(result, name);
      ports.push_back({name, type});
      parameters.push_back(
          unit.formatDeclarator(type, (isArray ? "" : "&") + name));
    }
    std::string signaturePrefix = "void " + unit.names.at(function) + "(";
    std::string line = signaturePrefix + llvm::join(parameters, ", ") + ")";
    if (out.fitsOnLine(line.size()) || parameters.empty())
      return out.addLine(function.getLoc(), line);
    out.addLine(function.getLoc(), signaturePrefix);
    llvm::SaveAndRestore indent(out.depth, 2u);
    for (auto [index, parameter] : llvm::enumerate(parameters))
      out.addLine(function.getLoc(),
                  parameter + (index + 1 == parameters.size() ? ")" : ","));
  }

  void declareLocalStatics() {
    DenseMap<Operation *, std::string> localNames;
    function.walk([&](GetGlobalOp use) {
      GlobalOp global = unit.lookupGlobal(use);
      if (unit.names.contains(global)) {
        bindName(use, unit.names.at(global));
        return;
      }
      std::string &name = localNames[global];
      if (name.empty()) {
        // Bufferization generates the symbol names of constant tensors.
        bool isGenerated = global.getSymName().starts_with("__constant");
        name = unit.identifiers.allocate(
            isGenerated ? getNonNumericSourceName(use).value_or("table")
                        : global.getSymName());
        unit.declareGlobal(global, name);
      }
      bindName(use, name);
    });
  }

  void emitBody(Block &block) {
    IdentifierAllocator::Scope nestedScope(unit.identifiers);
    llvm::SaveAndRestore indent(out.depth, out.depth + 1);
    for (Operation &op : block)
      dispatchOp(&op);
  }

  CppExpression emitElementAccess(Value storage, ValueRange indices) {
    Type type = storage.getType();
    std::string text = getExpression(storage).text;
    if (indices.empty())
      return isa<PointerType>(type)
                 ? exprEmitter.createLValue(text + "[0]", getAccessedType(type))
                 : getExpression(storage);
    for (Value index : indices) {
      // An in-bounds index has the same value whether it is signed or unsigned.
      CppExpression subscript = getExpression(index);
      bool isSafe =
          subscript.isBuiltIn() && !subscript.isLiteral && isa<ArrayType>(type);
      text += "[" +
              (isSafe ? subscript
                      : exprEmitter.emitExactValue(subscript, index.getType()))
                  .text +
              "]";
    }
    return getStreamType(type)
               ? CppExpression{.text = text}
               : exprEmitter.createLValue(text, getAccessedType(type));
  }

  /// Returns whether `op` adds a small offset to an index that is used only as
  /// a subscript. If that overflowed, the access would be far out of bounds.
  bool isSubscriptOffset(Operation *op) {
    if (!isa<AddOp, SubOp>(op) || !op->getResult(0).getType().isIndex() ||
        !inlining.canInline(op))
      return false;
    OpOperand &use = *op->use_begin();
    Operation *user = use.getOwner();
    bool isSubscript =
        isa<ArrayReadOp, PointerReadOp>(user) ||
        (isa<ArrayWriteOp, PointerWriteOp>(user) && use.getOperandNumber() > 1);
    return isSubscript && llvm::any_of(op->getOperands(), [&](Value operand) {
             return getExpression(operand).range.getMaxMagnitude() <= INT32_MAX;
           });
  }

  CppExpression buildExpression(Operation *op) {
    if (isa<ArrayReadOp, PointerReadOp>(op))
      return emitElementAccess(op->getOperand(0),
                               op->getOperands().drop_front());
    auto operands =
        llvm::map_to_vector<3>(op->getOperands(), [&](Value operand) {
          return getExpression(operand);
        });
    bool cannotWrap = op->getOperand(0).getType().isIndex() &&
                      (op->hasAttr(noWrapAttribute) || isSubscriptOffset(op));
    return emitOpExpression(exprEmitter, op, operands, cannotWrap);
  }

  void declareResult(Operation *op, const CppExpression &value,
                     StringRef qualifier = "") {
    Value result = op->getResult(0);
    Type type = result.getType();
    std::string name = allocateName(result);
    CppExpression declared =
        isMutableScalar(result)
            ? exprEmitter.createLValue(name, type)
            : exprEmitter.createTemporary(name, value, type);
    addStatement(op, formatv("{0}{1} {2} = {3};", qualifier,
                             type.isIndex() ? exprEmitter.getTypeName(declared)
                                            : exprEmitter.getTypeName(type),
                             name, exprEmitter.formatStoredValue(value, type)));
    values[result] = std::move(declared);
  }

  /// Returns whether `op` is the outermost operation of a statement, so that a
  /// separate variable would not shorten the line.
  bool isStatementRoot(Operation *op) {
    if (!inlining.canInline(op))
      return false;
    Operation *user = *op->user_begin();
    if (isa<CastOp>(user) && inlining.canInline(user))
      user = *user->user_begin();
    return user->getNumResults() == 0 || isa<VariableOp>(user);
  }

  void emitExpression(Operation *op) {
    CppExpression value = buildExpression(op);
    Value result = op->getResult(0), input = op->getOperand(0);
    bool isAlias = isa<CastOp>(op) && !getNonNumericSourceName(result) &&
                   !isMutableScalar(input) && !inlinedValues.contains(input) &&
                   value.text == getExpression(input).text;
    bool isShort = value.text.size() <= maxInlinedLength || isStatementRoot(op);
    if (!isAlias && !inlining.isAssignmentTarget(op) &&
        !(inlining.canInline(op) && isShort))
      return declareResult(op, value);
    values[result] = std::move(value);
    if (!isAlias)
      inlinedValues.insert(result);
  }

  void emitAssignmentStatement(Operation *op, const CppExpression &target,
                               const CppExpression &value, Type type) {
    addStatement(op, exprEmitter.formatAssignment(target, value, type) + ";");
  }

  /// Emits loops that assign each element of the array `target` from `source`,
  /// which is an array if `isIndexed` and a scalar otherwise.
  void emitArrayAssignment(Operation *op, std::string target,
                           std::string source, bool isIndexed, ArrayType type) {
    IdentifierAllocator::Scope nestedScope(unit.identifiers);
    std::string label = target + (isIndexed ? "_copy" : "_fill");
    for (int64_t extent : type.getShape()) {
      std::string counter = unit.identifiers.allocateNumbered("idx");
      out.addLine(op->getLoc(), labels.allocate(label) + ":");
      out.addLine(op->getLoc(),
                  formatv("for ({2} {0} = 0; {0} < {1}; {0}++) {{", counter,
                          extent, extent <= INT32_MAX ? "int" : "long long"));
      ++out.depth;
      target += "[" + counter + "]";
      source += isIndexed ? "[" + counter + "]" : "";
    }
    out.addLine(op->getLoc(), target + " = " + source + ";");
    for (size_t openLoopCount = type.getShape().size(); openLoopCount > 0;
         --openLoopCount) {
      --out.depth;
      out.addLine(op->getLoc(), "}");
    }
  }

  /// Returns whether a local variable of `type` fits on the simulation's stack,
  /// and if so accounts for its size.
  bool reserveStackSpace(Type type) {
    auto array = dyn_cast<ShapedType>(type);
    if (!array || getStreamType(type))
      return true;
    if (array.getNumElements() > maxStackElements)
      return false;
    int64_t byteCount =
        array.getNumElements() *
        (array.getElementType().isIndex()
             ? 8
             : static_cast<int64_t>(llvm::PowerOf2Ceil(
                   llvm::divideCeil(array.getElementTypeBitWidth(), 8))));
    if (unit.stackByteCount + byteCount > maxStackBytes)
      return false;
    unit.stackByteCount += byteCount;
    return true;
  }

  void emitOp(VariableOp op) {
    Type type = op.getType();
    Attribute literal = op.getInitNumberAttr();
    if (type.isIntOrIndexOrFloat() && (literal || op.getInit())) {
      CppExpression init = literal ? exprEmitter.emitLiteral(literal)
                                   : getExpression(op.getInit());
      if (literal && op.getIsConst())
        values[op] = init;
      else
        declareResult(op, init, op.getIsConst() ? "const " : "");
      return;
    }
    auto splat = op.getIsConst()
                     ? nullptr
                     : dyn_cast_if_present<SplatElementsAttr>(literal);
    if (!values.contains(op)) {
      Attribute initializer = splat ? nullptr : literal;
      auto array = dyn_cast<ShapedType>(type);
      bool isLarge = !initializer && !reserveStackSpace(type);
      std::string declaration =
          unit.formatDeclarator(type, bindName(op, allocateName(op)));
      // Even copying an uninitialized `bool` is undefined behaviour.
      if (array && array.getElementType().isInteger(1) && !literal && !isLarge)
        declaration += " = {}";
      unit.declareArray(op.getLoc(),
                        (getConstantAttr(op) ? "static const "
                         : isLarge           ? "static "
                                             : "") +
                            declaration,
                        initializer);
    }
    if (splat)
      emitArrayAssignment(
          op, getExpression(op).text,
          exprEmitter.emitLiteral(splat.getSplatValue<Attribute>()).text, false,
          cast<ArrayType>(type));
    else if (op.getInit())
      emitArrayAssignment(op, getExpression(op).text,
                          getExpression(op.getInit()).text, true,
                          cast<ArrayType>(type));
  }

  void emitOp(UpdateOp op) {
    emitAssignmentStatement(
        op, emitElementAccess(op.getTarget(), op.getTargetIndices()),
        emitElementAccess(op.getSource(), op.getSourceIndices()),
        getAccessedType(op.getTarget().getType()));
  }

  void emitOp(FusedOp op) {
    Type type = op.getTarget().getType();
    Operator kind = op.getOpCode() == FusedKind::add   ? Operator::Add
                    : op.getOpCode() == FusedKind::sub ? Operator::Sub
                                                       : Operator::Mul;
    CppExpression target = getExpression(op.getTarget());
    emitAssignmentStatement(
        op, target,
        exprEmitter.emitBinaryOp(kind, target, getExpression(op.getSource()),
                                 type),
        type);
  }

  void emitOp(StreamReadOp op) {
    std::string read =
        emitElementAccess(op.getStorage(), op.getIndices()).text + ".read()";
    if (op->use_empty())
      return addStatement(op, read + ";");
    declareResult(op, exprEmitter.createLValue(read, op.getType()));
  }

  void emitOp(StreamWriteOp op) {
    addStatement(
        op, formatv("{0}.write({1});",
                    emitElementAccess(op.getStorage(), op.getIndices()).text,
                    formatInitializer(op.getValue())));
  }

  void emitOp(CallOp op) {
    auto arguments =
        llvm::map_to_vector(op.getArguments(), [&](Value argument) {
          return formatInitializer(argument);
        });
    for (Value result : op.getResults()) {
      arguments.push_back(bindName(result, allocateName(result)));
      out.addLine(
          op.getLoc(),
          (reserveStackSpace(result.getType()) ? "" : "static ") +
              unit.formatDeclarator(result.getType(), arguments.back()) + ";");
    }
    addStatement(op, formatv("{0}({1});", unit.names.at(unit.lookupCallee(op)),
                             llvm::join(arguments, ", ")));
  }

  void emitOp(ReturnOp op) {
    for (auto [value, port] : llvm::zip(
             op.getValues(), ArrayRef(ports).take_back(op.getNumOperands()))) {
      auto array = dyn_cast<ArrayType>(port.type);
      if (!array)
        addStatement(op, port.name + " = " + formatInitializer(value) + ";");
      else if (getExpression(value).text != port.name)
        emitArrayAssignment(op, port.name, getExpression(value).text, true,
                            array);
    }
  }

  void emitOp(IfOp op) {
    Location outermost = op.getLoc();
    for (StringRef keyword = "if"; op; keyword = "} else if") {
      Block *thenBlock = op.getBody();
      Block *elseBlock =
          op.getElseRegion().empty() ? nullptr : &op.getElseRegion().front();
      CppExpression condition =
          exprEmitter.convertToBool(getExpression(op.getCondition()));
      if (thenBlock->empty() && elseBlock) {
        condition = exprEmitter.emitLogicalNot(condition);
        thenBlock = std::exchange(elseBlock, nullptr);
      }
      addStatement(op, formatv("{0} ({1}) {{", keyword, condition.text));
      emitBody(*thenBlock);
      op =
          elseBlock && !elseBlock->empty() ? emitElse(op, *elseBlock) : nullptr;
    }
    out.addLine(outermost, "}");
  }

  /// Emits `block` as the `else` branch of `op`. If its only statement is an
  /// `if`, returns that op for the caller to emit as `else if`; otherwise
  /// returns null.
  IfOp emitElse(IfOp op, Block &block) {
    out.addLine(op.getLoc(), "} else {");
    size_t start = out.size();
    IdentifierAllocator::Scope nestedScope(unit.identifiers);
    llvm::SaveAndRestore indent(out.depth, out.depth + 1);
    for (Operation &nestedOp : block) {
      if (isa<IfOp>(nestedOp) && &nestedOp == &block.back() &&
          out.size() == start) {
        out.removeLastLine();
        return cast<IfOp>(nestedOp);
      }
      dispatchOp(&nestedOp);
    }
    return nullptr;
  }

  void emitFor(Operation *op, const CppExpression &counter, StringRef first,
               StringRef condition, const CppExpression &step) {
    Block &body = op->getRegion(0).front();
    values[body.getArgument(0)] = counter;
    out.addLine(op->getLoc(), labels.allocate(counter.text + "_loop") + ":");
    addStatement(op, formatv("for ({0} {1} = {2}; {3}; {1}{4}) {{",
                             exprEmitter.getTypeName(counter), counter.text,
                             first, condition,
                             step.text == "1" ? "++" : " += " + step.text));
    emitBody(body);
    out.addLine(op->getLoc(), "}");
  }

  void emitOp(ForOp op) {
    IdentifierAllocator::Scope nestedScope(unit.identifiers);
    CppExpression lower = exprEmitter.emitLiteral(op.getLowerBoundAttr());
    CppExpression upper = exprEmitter.emitLiteral(op.getUpperBoundAttr());
    CppExpression step = exprEmitter.emitLiteral(op.getStepAttr());
    Integer first = lower.range.low, stride = step.range.low;
    Integer end = first + ceilDiv(upper.range.low - first, stride) * stride;
    CppExpression counter =
        exprEmitter.createCounter(allocateName(op.getInductionVariable()),
                                  {first, end - stride}, {first, end});
    emitFor(op, counter, lower.text, counter.text + " < " + upper.text, step);
  }

  /// Returns the value of `bound` on entry to `loop`. If `loop` may write
  /// `bound`, copies it to a constant named after `role`.
  CppExpression captureLoopBound(DynamicForOp loop, Value bound,
                                 StringRef role) {
    Type type = bound.getType();
    if (!isMutableScalar(bound) || !inlining.mayWrite(loop, bound))
      return exprEmitter.emitExactValue(getExpression(bound), type);
    std::string name = unit.identifiers.allocate(role);
    out.addLine(loop.getLoc(),
                formatv("const {0} = {1};", unit.formatDeclarator(type, name),
                        getExpression(bound).text));
    return exprEmitter.emitExactValue(exprEmitter.createLValue(name, type),
                                      type);
  }

  void emitOp(DynamicForOp op) {
    Type type = op.getStep().getType();
    CppExpression lower =
        exprEmitter.emitExactValue(getExpression(op.getLowerBound()), type);
    CppExpression upper = captureLoopBound(op, op.getUpperBound(), "end");
    CppExpression step = captureLoopBound(op, op.getStep(), "step");
    IdentifierAllocator::Scope nestedScope(unit.identifiers);
    std::string name = allocateName(op.getInductionVariable());
    CppExpression counter = exprEmitter.createLValue(name, type);
    Interval body{lower.range.low,
                  std::max(lower.range.low, upper.range.high - 1)};
    Interval fullRange = lower.range.unionWith(body + step.range);
    if (type.isIndex()) {
      counter = exprEmitter.createCounter(name, body,
                                          fullRange.clampTo(counter.range));
    } else if (type.isInteger(1)) {
      counter = {.text = name,
                 .kind = CppExpression::Kind::ArbitraryPrecision,
                 .width = 1,
                 .isSigned = !type.isUnsignedInteger(),
                 .range = Interval::getForType(1, !type.isUnsignedInteger())};
    }
    CppExpression comparedCounter = counter;
    comparedCounter.range =
        type.isIndex() ? fullRange.clampTo(Interval::getForType(64, true))
                       : counter.range;
    emitFor(
        op, counter, lower.text,
        exprEmitter.emitComparison(Predicate::lt, comparedCounter, upper, type)
            .text,
        step);
  }

  void emitOp(WhileOp op) {
    out.addLine(op.getLoc(), labels.allocate("while_loop") + ":");
    out.addLine(op.getLoc(), "while (true) {");
    llvm::SaveAndRestore header(whileHeaderEnd, out.size());
    llvm::SaveAndRestore savedRanges(conditionRanges,
                                     DenseMap<Value, Interval>());
    emitBody(*op.getBody());
    out.addLine(op.getLoc(), "}");
  }

  void emitOp(BreakUnlessOp op) {
    CppExpression condition =
        exprEmitter.convertToBool(getExpression(op.getCondition()));
    auto compare = op.getCondition().getDefiningOp<CmpOp>();
    if (compare && inlinedValues.contains(compare) &&
        compare.getLhs().getType().isIndex())
      recordConditionRange(compare);
    if (out.size() != whileHeaderEnd)
      return addStatement(op,
                          formatv("if ({0}) break;",
                                  exprEmitter.emitLogicalNot(condition).text));
    whileHeaderEnd = 0;
    out.removeLastLine();
    llvm::SaveAndRestore indent(out.depth, out.depth - 1);
    addStatement(op, formatv("while ({0}) {{", condition.text));
  }

  /// Narrows the range of the variable that `compare` tests: inside `while (i <
  /// n)`, `i + 1` cannot overflow.
  void recordConditionRange(CmpOp compare) {
    Value variable = compare.getLhs();
    Interval range = getExpression(variable).range;
    Interval limit =
        exprEmitter
            .emitExactValue(getExpression(compare.getRhs()), variable.getType())
            .range;
    Predicate predicate = compare.getPredicate();
    if (predicate == Predicate::lt || predicate == Predicate::le)
      range.high =
          std::max(range.low, limit.high - (predicate == Predicate::lt));
    else if (predicate == Predicate::gt || predicate == Predicate::ge)
      range.low =
          std::min(range.high, limit.low + (predicate == Predicate::gt));
    if (isMutableScalar(variable))
      conditionRanges[variable] = range;
  }

  void invalidateConditionRanges(Operation *writer) {
    for (auto fact = conditionRanges.begin(); fact != conditionRanges.end();
         ++fact)
      if (inlining.mayWrite(writer, fact->first))
        conditionRanges.erase(fact);
  }

  /// Emits a dataflow region. The pragma applies to its entire C++ block, so a
  /// nested block is opened if there are other statements.
  void emitOp(DataflowOp op) {
    bool isOnlyStatement = llvm::all_of(*op->getBlock(), [&](Operation &other) {
      return &other == op || isa<VariableOp, GetGlobalOp>(other) ||
             isPragma(&other);
    });
    if (isOnlyStatement)
      out.addBlankLine();
    else
      out.addLine(op.getLoc(), "{");
    {
      IdentifierAllocator::Scope nestedScope(unit.identifiers);
      llvm::SaveAndRestore indent(out.depth, out.depth + !isOnlyStatement);
      addPragmaLine(op, "DATAFLOW");
      for (Operation &nestedOp : *op.getBody())
        dispatchOp(&nestedOp);
    }
    if (!isOnlyStatement)
      out.addLine(op.getLoc(), "}");
  }

  void addPragmaLine(Operation *op, const Twine &text) {
    out.addLine(op->getLoc(), ("#pragma HLS " + text).str());
  }

  void emitOp(TopInterfaceOp op) {
    for (const Port &port : ports)
      for (const std::string &text :
           formatInterfacePragmas(port.name, port.type))
        addPragmaLine(op, text);
    addPragmaLine(op, "INTERFACE mode=s_axilite port=return bundle=control");
  }

  void emitPragma(Operation *op) {
    addPragmaLine(op,
                  formatPragma(op, op->getNumOperands() > 0
                                       ? getExpression(op->getOperand(0)).text
                                       : ""));
  }

  void dispatchOp(Operation *op) {
    if (op->getNumRegions() > 0)
      invalidateConditionRanges(op);
    llvm::TypeSwitch<Operation *>(op)
        .Case<VariableOp, UpdateOp, FusedOp, StreamReadOp, StreamWriteOp,
              CallOp, ReturnOp, IfOp, ForOp, DynamicForOp, WhileOp,
              BreakUnlessOp, DataflowOp, TopInterfaceOp>(
            [&](auto typedOp) { emitOp(typedOp); })
        .Case<ArrayWriteOp, PointerWriteOp>([&](auto write) {
          emitAssignmentStatement(
              op, emitElementAccess(write.getStorage(), write.getIndices()),
              getExpression(write.getValue()), write.getValue().getType());
        })
        .Case([](GetGlobalOp) {})
        .Default([&](Operation *) {
          isPragma(op) ? emitPragma(op) : emitExpression(op);
        });
    invalidateConditionRanges(op);
  }

  FuncOp function;
  TranslationUnitState &unit;
  CodeBuffer &out;
  ExpressionEmitter &exprEmitter;
  IdentifierAllocator::Scope scope;
  IdentifierAllocator labels;
  ExpressionInliningAnalysis inlining;
  SmallVector<Port> ports;
  DenseMap<Value, CppExpression> values;
  /// The inlined values whose enclosing statement has not been emitted yet.
  DenseSet<Value> inlinedValues;
  /// The variable ranges that the condition of the innermost `while` implies.
  DenseMap<Value, Interval> conditionRanges;
  size_t whileHeaderEnd = 0;
};

} // namespace

LogicalResult emitFunction(FuncOp function, TranslationUnitState &unit) {
  return FunctionEmitter(function, unit).run();
}

} // namespace mlird::hls
