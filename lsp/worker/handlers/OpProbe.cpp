#include "lsp/worker/handlers/OpProbe.h"

#include "compiler/config/MLIRCompat.h"
#include "lsp/syntax/NameLookup.h"
#include "lsp/worker/incremental/PlaceholderDialect.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/SourceMgr.h"

#include <optional>

namespace mlird::worker {

OpProbe::OpProbe(incremental::IncrementalDocument &document,
                 const syntax::Op &op, Span hole, Offset end)
    : context(document.getContextAt(hole.begin)) {
  const syntax::TextBuffer &text = document.getSyntax().getText();
  Span prefixSpan{op.getSpan().begin, hole.begin}, suffixSpan{hole.end, end};
  std::vector<TextEdit> prefixEdits, suffixEdits;
  llvm::StringSet<> aliases;
  auto defineAlias = [&](const std::string &name) {
    if (mlir::Type type = document.lookupTypeAlias(hole.begin, name)) {
      aliasDefinitions += name + " = " + referenceType(type) + "\n";
    } else if (auto value = document.lookupAttributeAlias(hole.begin, name)) {
      aliasDefinitions += name + " = #_mlird.known<" +
                          std::to_string(attributes.size()) + ">\n";
      attributes.push_back(value);
    }
  };
  auto bindName = [&](const syntax::Occurrence &use) {
    Span span = use.getSpanWithResultNumber();
    bool isInPrefix = span.end <= prefixSpan.end;
    if (use.isDefinition() ||
        !(isInPrefix || (span.begin >= suffixSpan.begin && span.end <= end)))
      return;
    if (use.name.kind >= syntax::Name::Kind::Attribute &&
        aliases.insert(use.getIdentifier()).second)
      defineAlias(use.getIdentifier().str());
    if (use.name.kind != syntax::Name::Kind::Value)
      return;
    auto definition = syntax::findDefinition(use);
    if (definition && op.getSpan().contains(definition->name.span.begin))
      return;
    mlir::Type type = findDefinedType(document, use);
    if (use.op == &op)
      operandTypes.push_back(type);
    if (!type)
      return;
    std::string name = "%_operand" + std::to_string(arguments.size());
    arguments.push_back(name + ": " + referenceType(type));
    (isInPrefix ? prefixEdits : suffixEdits).push_back({span, name});
  };
  syntax::walk(op, [&](const syntax::Op &nested) {
    if (nested.getSpan().begin >= end)
      return false;
    for (const syntax::Name &name : nested.getNames())
      bindName({name, &nested});
    return true;
  });
  auto isEarlier = [](const TextEdit &a, const TextEdit &b) {
    return a.span < b.span;
  };
  llvm::sort(prefixEdits, isEarlier);
  llvm::sort(suffixEdits, isEarlier);
  prefix = text.copyText(prefixSpan, prefixEdits);
  suffix = text.copyText(suffixSpan, suffixEdits);
}

std::string OpProbe::referenceType(mlir::Type type) {
  size_t index = llvm::find(types, type) - types.begin();
  if (index == types.size())
    types.push_back(type);
  return "!_mlird.known<" + std::to_string(index) + ">";
}

/// Returns what the parse error `message` at the end of an op implies.
static ProbeResult classifyErrorAtEnd(llvm::StringRef message) {
  using Status = ProbeResult::Status;
  if (compat::isExpectedOperandError(message))
    return {Status::ExpectsOperand};
  std::optional<llvm::StringRef> token = compat::matchExpectedToken(message);
  // A type whose dialect prefix may be elided begins with `<`.
  if (compat::isExpectedTypeError(message) || token == "<")
    return {Status::ExpectsType};
  if (token == "{")
    return {Status::Parsed};
  return token ? ProbeResult{Status::ExpectsToken, token->str()}
               : ProbeResult();
}

/// Verifies the parsed `op`, and stores the outcome in `result`.
static void verifyProbedOp(mlir::Operation *op, ProbeResult &result) {
  result.status = ProbeResult::Status::Parsed;
  llvm::append_range(result.resultTypes, op->getResultTypes());
  // The verifier of a terminator depends on the parent op.
  if (op->hasTrait<mlir::OpTrait::IsTerminator>() ||
      mlir::succeeded(mlir::verify(op, /*verifyRecursively=*/false))) {
    result.status = ProbeResult::Status::Verified;
    return;
  }
  TypeList inferred;
  if (auto inference = dyn_cast<mlir::InferTypeOpInterface>(op);
      inference && mlir::succeeded(inference.inferReturnTypes(
                       op->getContext(), op->getLoc(), op->getOperands(),
                       op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
                       op->getRegions(), inferred)))
    result.inferredTypes = inferred;
}

ProbeResult OpProbe::checkVariant(llvm::StringRef replacement,
                                  llvm::StringRef appended,
                                  mlir::Type candidateType) {
  std::string source =
      aliasDefinitions + "func.func @probe(" + llvm::join(arguments, ", ");
  if (candidateType)
    source += (arguments.empty() ? "" : ", ") + candidateName.str() + ": " +
              referenceType(candidateType);
  source += ") {\n" + prefix + replacement.str() + suffix + appended.str();
  source.resize(llvm::StringRef(source).rtrim().size());
  std::pair<size_t, size_t> endPosition(llvm::count(source, '\n') + 1,
                                        source.size() - source.rfind('\n'));
  source += "\n}";

  ProbeResult result;
  bool hasError = false;
  mlir::ScopedDiagnosticHandler handler(&context, [&](mlir::Diagnostic &error) {
    if (error.getSeverity() != mlir::DiagnosticSeverity::Error ||
        std::exchange(hasError, true) ||
        result.status != ProbeResult::Status::Invalid)
      return;
    std::string message = error.str();
    auto location = dyn_cast<mlir::FileLineColLoc>(error.getLocation());
    // MLIR reports these only after it has parsed the op.
    if (message == compat::undeclaredValueMessage ||
        message == compat::undefinedBlockMessage)
      result.status = ProbeResult::Status::Parsed;
    else if (location &&
             std::pair<size_t, size_t>(location.getLine(),
                                       location.getColumn()) >= endPosition)
      result = classifyErrorAtEnd(message);
  });
  incremental::ParseRequest request;
  request.attributes = attributes;
  request.types = types;
  incremental::getCurrentParseRequest() = &request;
  bool isCompleted = llvm::CrashRecoveryContext().RunSafely([&] {
    llvm::SourceMgr sources;
    sources.AddNewSourceBuffer(
        llvm::MemoryBuffer::getMemBuffer(source, "probe"), llvm::SMLoc());
    mlir::Block block;
    if (mlir::failed(mlir::parseAsmSourceFile(
            sources, &block,
            mlir::ParserConfig(&context, /*verifyAfterParse=*/false))))
      return;
    if (mlir::Region &body = block.front().getRegion(0);
        !body.empty() && !body.front().empty())
      verifyProbedOp(&body.front().front(), result);
  });
  incremental::getCurrentParseRequest() = nullptr;
  return isCompleted ? result : ProbeResult();
}

} // namespace mlird::worker
