// SemanticQueries.cpp - Handles the hover and completion queries on the
// incremental IR.

#include "lsp/ipc/SemanticQueries.h"

#include "compiler/analysis/CountedLoop.h"
#include "compiler/pipeline/Registration.h"
#include "compiler/support/Registry.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/worker/handlers/ElidedPrinting.h"
#include "lsp/worker/handlers/ImpliedCompletions.h"
#include "lsp/worker/handlers/ImpliedTypes.h"
#include "lsp/worker/handlers/RequestHandler.h"
#include "lsp/worker/incremental/IncrementalDocument.h"

#include "mlir/IR/AsmState.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <cstdint>
#include <string>

namespace mlird::worker {

using ipc::CompletionQuery;
using ipc::HoverQuery;

static std::string truncateText(std::string text) {
  constexpr size_t maxSize = 1000;
  if (text.size() > maxSize)
    text.replace(maxSize, text.npos, "…");
  return text;
}

/// Decrements `remainingCount` for each nested element of `root`, and returns
/// false once it reaches 0. Aliases can build a type or attribute whose printed
/// form would exhaust memory.
static bool isWithinElementLimit(auto root, unsigned &remainingCount) {
  auto visitElement = [&](auto element) {
    if (remainingCount && --remainingCount)
      isWithinElementLimit(element, remainingCount);
  };
  root.walkImmediateSubElements(
      [&](mlir::Attribute element) { visitElement(element); },
      [&](mlir::Type element) { visitElement(element); });
  return remainingCount > 0;
}

constexpr unsigned maxSubElements = 1000;

std::string printElided(mlir::Type type) {
  if (unsigned remainingCount = maxSubElements;
      !isWithinElementLimit(type, remainingCount))
    return type.getAbstractType().getName().str() + "<…>";
  std::string text;
  llvm::raw_string_ostream out(text);
  mlir::AsmState state(type.getContext());
  type.print(out, state);
  return truncateText(std::move(text));
}

std::string printElided(mlir::Attribute attribute) {
  constexpr int64_t maxElements = 32;
  if (unsigned remainingCount = maxSubElements;
      !isWithinElementLimit(attribute, remainingCount))
    return attribute.getAbstractAttribute().getName().str() + "<…>";
  std::string text;
  llvm::raw_string_ostream out(text);
  mlir::AsmState state(
      attribute.getContext(),
      mlir::OpPrintingFlags().elideLargeElementsAttrs(maxElements));
  attribute.print(out, state);
  constexpr llvm::StringLiteral elidedMarker = "dense_resource<__elided__>";
  for (size_t position; (position = text.find(elidedMarker)) != text.npos;)
    text.replace(position, elidedMarker.size(), "dense<…>");
  return truncateText(std::move(text));
}

/// Returns a description of `value`, such as "Result 0 of `arith.addi`", or an
/// empty string if its owner is a placeholder for an op that MLIR cannot parse.
static std::string describeValueRole(incremental::IncrementalDocument &document,
                                     mlir::Value value) {
  mlir::Operation *owner = value.getDefiningOp();
  auto argument = dyn_cast<mlir::BlockArgument>(value);
  if (argument)
    owner = argument.getOwner()->getParentOp();
  const syntax::Op *syntaxOp = owner ? document.findSyntaxOp(owner) : nullptr;
  if (!syntaxOp || document.findOperation(*syntaxOp) != owner)
    return "";
  std::string name = ("`" + owner->getName().getStringRef() + "`").str();
  if (!argument && owner->getNumResults() == 1)
    return "Result of " + name;
  if (!argument)
    return llvm::formatv("Result {0} of {1}",
                         cast<mlir::OpResult>(value).getResultNumber(), name);
  if (CountedLoop::getFromInductionVar(value))
    return "Index of " + name;
  return llvm::formatv("Argument {0} of {1}{2}", argument.getArgNumber(),
                       argument.getOwner()->isEntryBlock() ? "" : "a block in ",
                       name);
}

/// Returns the generic form of `op`, without region bodies. MLIR's printer
/// would number all values of the function, and drop their source names.
static std::string printGenericForm(incremental::IncrementalDocument &document,
                                    mlir::Operation *op) {
  auto joinRange = [](auto &&range, auto printElement) {
    return truncateText(llvm::join(llvm::map_range(range, printElement), ", "));
  };
  auto joinNames = [&](mlir::ValueRange values) {
    return joinRange(values.take_front(100), [&](mlir::Value value) {
      return document.getValueName(value);
    });
  };
  auto joinTypes = [&](mlir::TypeRange range) {
    return joinRange(range, [](mlir::Type type) { return printElided(type); });
  };
  std::string text = ("\"" + op->getName().getStringRef() + "\"(" +
                      joinNames(op->getOperands()) + ")")
                         .str();
  if (mlir::Attribute properties = op->getPropertiesAsAttribute())
    text += " <" + printElided(properties) + ">";
  if (op->getNumRegions())
    text +=
        " (" + joinRange(op->getRegions(), [](auto &) { return "{…}"; }) + ")";
  if (auto attributes = op->getDiscardableAttrDictionary(); !attributes.empty())
    text += " " + printElided(attributes);
  std::string results = joinTypes(op->getResultTypes());
  return text + " : (" + joinTypes(op->getOperandTypes()) + ") -> " +
         (op->getNumResults() == 1 ? results : "(" + results + ")");
}

static HoverQuery::Result
computeHover(const HoverQuery &query,
             incremental::IncrementalDocument &document) {
  HoverQuery::Result result;
  Offset offset = query.span.begin;
  if (query.kind == HoverQuery::HoverKind::Op) {
    const syntax::Op *syntaxOp = document.getSyntax().findOpAt(offset);
    if (mlir::Operation *op =
            syntaxOp ? document.findOperation(*syntaxOp) : nullptr) {
      result.valueText = printGenericForm(document, op);
      result.isRegistered = op->isRegistered();
    }
  } else if (query.kind == HoverQuery::HoverKind::Alias) {
    llvm::StringRef name = document.getSyntax().getText().getView(query.span);
    if (name.starts_with("!")) {
      if (mlir::Type type = document.lookupTypeAlias(offset, name))
        result.valueText = printElided(type);
    } else if (auto attribute = document.lookupAttributeAlias(offset, name)) {
      result.valueText = printElided(attribute);
    }
  } else if (mlir::Value value = document.findValueAt(offset)) {
    for (uint32_t i = 0; i < std::min(query.resultCount, 100u); ++i)
      if (mlir::Value groupValue = findValueInGroup(document, offset, i))
        result.types.push_back(printElided(groupValue.getType()));
    if (query.resultCount == 1)
      result.role = describeValueRole(document, value);
    // Folding an op that fails verification may crash.
    mlir::Operation *op = value.getDefiningOp();
    if (op && op->hasTrait<mlir::OpTrait::ConstantLike>())
      if (mlir::Attribute constant = op->getAttr("value"))
        result.valueText = printElided(constant);
  }
  return result;
}
MLIRD_REGISTER_HANDLER(computeHover);

static bool isProjectDialect(llvm::StringRef name) {
  static const mlir::DialectRegistry builtinRegistry = [] {
    mlir::DialectRegistry registry;
    registerDialects(registry);
    return registry;
  }();
  // The name of the internal placeholder dialect starts with an underscore.
  return !name.starts_with("_") && !builtinRegistry.getDialectAllocator(name);
}

static CompletionQuery::Result
computeCompletions(const CompletionQuery &query,
                   incremental::IncrementalDocument &document) {
  CompletionQuery::Result result;
  TypeList valueTypes;
  for (auto [definition, resultNumber] : query.values) {
    mlir::Value value = findValueInGroup(document, definition, resultNumber);
    result.types.push_back(value ? printElided(value.getType()) : "");
    valueTypes.push_back(value ? value.getType() : mlir::Type());
  }
  addImpliedCompletions(query, document, valueTypes, result);
  if (query.includeKeywords)
    result.keywords = document.collectExpectedTokens(query.offset);
  if (query.includeOps) {
    mlir::MLIRContext &context = document.getContextAt(query.offset);
    for (llvm::StringRef dialect : context.getAvailableDialects())
      if (isProjectDialect(dialect))
        context.getOrLoadDialect(dialect);
    for (mlir::Dialect *dialect : context.getLoadedDialects())
      if (isProjectDialect(dialect->getNamespace()))
        for (mlir::RegisteredOperationName name :
             context.getRegisteredOperationsByDialect(dialect->getNamespace()))
          result.ops.push_back(name.getStringRef().str());
  }
  return result;
}
MLIRD_REGISTER_HANDLER(computeCompletions);

} // namespace mlird::worker
