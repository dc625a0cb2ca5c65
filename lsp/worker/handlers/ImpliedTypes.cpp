#include "lsp/worker/handlers/ImpliedTypes.h"

#include "lsp/syntax/Lexer.h"
#include "lsp/worker/handlers/ElidedPrinting.h"
#include "lsp/worker/handlers/OpHeader.h"

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <cstdint>

namespace mlird::worker {

using incremental::IncrementalDocument;

/// Bounds the values, aliases and results that one query examines.
static constexpr size_t maxExaminedNames = 100;

TypeList getValueTypes(llvm::ArrayRef<TypedValue> values) {
  TypeList types;
  for (const TypedValue &value : values)
    types.push_back(value.type);
  return types;
}

mlir::Type getScalarType(mlir::Type type) {
  auto shaped = dyn_cast_if_present<mlir::ShapedType>(type);
  return shaped ? shaped.getElementType() : type;
}

mlir::Value findValueInGroup(IncrementalDocument &document, Offset offset,
                             uint32_t resultNumber) {
  mlir::Value value = document.findValueAt(offset);
  auto first = dyn_cast_if_present<mlir::OpResult>(value);
  if (!first || !resultNumber)
    return value;
  uint64_t index = uint64_t(first.getResultNumber()) + resultNumber;
  mlir::Operation *op = first.getOwner();
  return index < op->getNumResults() ? op->getResult(index) : nullptr;
}

/// Returns the type of element `resultNumber` of `definition`, or null. In an
/// unparsed op, `%argument = %init` has the type of `%init`.
static mlir::Type findTypeOfDefinition(IncrementalDocument &document,
                                       const syntax::Occurrence &definition,
                                       uint32_t resultNumber) {
  if (mlir::Value value =
          findValueInGroup(document, definition.name.span.begin, resultNumber))
    return value.getType();
  syntax::Lexer lexer(document.getSyntax().getText(), definition.name.span.end);
  if (definition.name.role != syntax::Name::Role::Argument ||
      !lexer.lexToken().is(syntax::Token::Kind::Equal))
    return {};
  auto init = syntax::findOccurrenceAt(document.getSyntax(),
                                       lexer.lexToken().span.begin);
  auto source = init ? syntax::findDefinition(*init) : std::nullopt;
  // Requiring an earlier op bounds the recursion.
  if (!source ||
      source->op->getSpan().begin >= definition.op->getSpan().begin ||
      source->name.kind != syntax::Name::Kind::Value)
    return {};
  return findTypeOfDefinition(document, *source, init->name.number);
}

mlir::Type findDefinedType(IncrementalDocument &document,
                           const syntax::Occurrence &use) {
  std::optional<syntax::Occurrence> definition = syntax::findDefinition(use);
  return definition
             ? findTypeOfDefinition(document, *definition, use.name.number)
             : mlir::Type();
}

std::vector<TypedValue> collectOperands(IncrementalDocument &document,
                                        const syntax::Op &op, Span range) {
  std::vector<TypedValue> operands;
  for (const syntax::Name &name : op.getHeaderNames())
    if (name.kind == syntax::Name::Kind::Value &&
        name.role == syntax::Name::Role::Use &&
        range.contains(name.span.begin)) {
      syntax::Occurrence use{name, &op};
      Span span = use.getSpanWithResultNumber();
      operands.push_back({document.getSyntax().getText().copyText(span), span,
                          findDefinedType(document, use)});
    }
  return operands;
}

std::vector<TypedValue> collectOperandsAfter(IncrementalDocument &document,
                                             const syntax::Op &op,
                                             llvm::StringRef keyword) {
  return collectOperands(document, op,
                         OpHeader(op).findGroupAfter(keyword).value_or(Span()));
}

std::vector<TypedValue> collectVisibleValues(IncrementalDocument &document,
                                             Offset offset) {
  std::vector<TypedValue> values;
  for (const syntax::Occurrence &definition : syntax::collectVisibleDefinitions(
           document.getSyntax(), offset, syntax::Name::Kind::Value,
           maxExaminedNames)) {
    bool isResult = definition.name.role == syntax::Name::Role::Result;
    if (isResult && definition.op->getSpan().contains(offset))
      continue;
    uint32_t count =
        isResult ? std::min<uint32_t>(definition.name.number, maxExaminedNames)
                 : 1;
    for (uint32_t i = count; i-- > 0;)
      if (mlir::Type type = findTypeOfDefinition(document, definition, i))
        values.push_back({definition.getIdentifier().str() +
                              (count > 1 ? "#" + std::to_string(i) : ""),
                          definition.name.span, type});
  }
  return values;
}

bool selectMissingValues(IncrementalDocument &document, Offset offset,
                         llvm::ArrayRef<mlir::Type> types,
                         std::vector<std::string> &names) {
  names.resize(types.size());
  if (!llvm::is_contained(names, ""))
    return true;
  std::vector<TypedValue> visible = collectVisibleValues(document, offset);
  for (size_t i = types.size(); i-- > 0;) {
    for (bool allowsDuplicate : {false, true})
      for (const TypedValue &value : visible)
        if (names[i].empty() && value.type == types[i] &&
            (allowsDuplicate || !llvm::is_contained(names, value.name)))
          names[i] = value.name;
    if (names[i].empty())
      return false;
  }
  return true;
}

mlir::FunctionType findCalleeType(IncrementalDocument &document,
                                  const syntax::Op &op) {
  for (const syntax::Name &name : op.getHeaderNames()) {
    if (name.kind != syntax::Name::Kind::Symbol ||
        name.role != syntax::Name::Role::Use)
      continue;
    auto definition = syntax::findDefinition({name, &op});
    if (auto callee = dyn_cast_if_present<mlir::FunctionOpInterface>(
            definition ? document.findOperation(*definition->op) : nullptr))
      return mlir::FunctionType::get(callee->getContext(),
                                     callee.getArgumentTypes(),
                                     callee.getResultTypes());
  }
  return {};
}

std::optional<TypeList> findYieldedTypes(IncrementalDocument &document,
                                         const syntax::Region &region) {
  const syntax::Op &owner = region.getParent();
  mlir::Operation *op = document.findOperation(owner);
  if (auto function = dyn_cast_if_present<mlir::FunctionOpInterface>(op))
    return TypeList(function.getResultTypes());
  TypeList types;
  bool isLinalg = owner.getName().starts_with("linalg.");
  if (isLinalg) {
    types = getValueTypes(collectOperandsAfter(document, owner, "outs"));
  } else if (OpHeader(owner).findGroupAfter("iter_args")) {
    types = getValueTypes(collectOperandsAfter(document, owner, "iter_args"));
  } else if (!op) {
    return std::nullopt;
  } else if (owner.getName() == "scf.while") {
    llvm::append_range(types, op->getOperandTypes());
  } else {
    llvm::append_range(types, op->getResultTypes());
  }
  if (llvm::is_contained(types, mlir::Type()))
    return std::nullopt;
  if (isLinalg || owner.getName().starts_with("tensor."))
    for (mlir::Type &type : types)
      type = getScalarType(type);
  return types;
}

TypeList findTypesExpectedByUsers(IncrementalDocument &document,
                                  const syntax::Op &op) {
  constexpr Offset maxSearchedSize = 16 << 10;
  llvm::ArrayRef<const syntax::Op *> following =
      op.getParent().getOps().drop_front(op.getIndex() + 1);
  following = following.take_while([&](const syntax::Op *next) {
    return next->getSpan().end - op.getSpan().end < maxSearchedSize;
  });
  TypeList types;
  for (const syntax::Name &name : op.getHeaderNames()) {
    if (name.role != syntax::Name::Role::Result)
      continue;
    size_t first = types.size();
    types.resize(first + std::min<size_t>(name.number, maxExaminedNames));
    for (const syntax::Occurrence &use : syntax::collectOccurrences(
             following, document.getSyntax().getText().getView(name.span)))
      if (size_t index = first + use.name.number;
          !use.isDefinition() && index < types.size() && !types[index])
        if (mlir::Value value = document.findValueAt(use.name.span.begin))
          types[index] = value.getType();
  }
  return types;
}

void AliasTypePrinter::loadAliases() {
  areAliasesLoaded = true;
  for (const syntax::Occurrence &alias : syntax::collectVisibleDefinitions(
           document.getSyntax(), offset, syntax::Name::Kind::Type,
           maxExaminedNames))
    if (mlir::Type type =
            document.lookupTypeAlias(offset, alias.getIdentifier());
        type && alias.name.span.begin < offset)
      typeAliases.try_emplace(type, alias.getIdentifier().str());
}

std::string AliasTypePrinter::printType(mlir::Type type) {
  if (!type)
    return "";
  if (!areAliasesLoaded)
    loadAliases();
  if (auto alias = typeAliases.find(type); alias != typeAliases.end())
    return alias->second;
  std::string text = printElided(type);
  if (llvm::StringRef(text).contains("…"))
    return "";
  llvm::SmallVector<mlir::Attribute> parameters;
  type.walkImmediateSubElements(
      [&](mlir::Attribute parameter) {
        // A printed alias candidate has brackets, unlike a memory space number.
        if (std::string printed = printElided(parameter);
            printed.contains('<') && text.contains(printed))
          parameters.push_back(parameter);
      },
      [](mlir::Type) {});
  if (parameters.empty())
    return text;
  for (const syntax::Occurrence &alias : syntax::collectVisibleDefinitions(
           document.getSyntax(), offset, syntax::Name::Kind::Attribute,
           maxExaminedNames)) {
    mlir::Attribute value =
        document.lookupAttributeAlias(offset, alias.getIdentifier());
    if (alias.name.span.begin > offset ||
        !llvm::is_contained(parameters, value))
      continue;
    std::string printed = printElided(value);
    if (size_t position = text.find(printed); position != std::string::npos)
      text.replace(position, printed.size(), alias.getIdentifier().str());
  }
  return text;
}

std::string AliasTypePrinter::printList(llvm::ArrayRef<mlir::Type> types) {
  std::vector<std::string> texts;
  for (mlir::Type type : types)
    texts.push_back(printType(type));
  return llvm::is_contained(texts, "") ? "" : llvm::join(texts, ", ");
}

std::string AliasTypePrinter::printResults(llvm::ArrayRef<mlir::Type> types) {
  if (types.size() == 1 && !isa_and_present<mlir::FunctionType>(types.front()))
    return printList(types);
  return "(" + printList(types) + ")";
}

} // namespace mlird::worker
