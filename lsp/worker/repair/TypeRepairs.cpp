// TypeRepairs.cpp - Proposes repairs of a type annotation that disagrees with
// an operand: a new annotation, a cast, or a new type for the definition.

#include "lsp/syntax/NameLookup.h"
#include "lsp/worker/handlers/AnnotationSearch.h"
#include "lsp/worker/handlers/ImpliedTypes.h"
#include "lsp/worker/handlers/OpHeader.h"
#include "lsp/worker/incremental/PlaceholderDialect.h"
#include "lsp/worker/repair/RepairBuilder.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"

#include <optional>
#include <string>
#include <vector>

namespace mlird::repair {
namespace {

/// An operand whose annotation states another type than its definition.
struct TypeMismatch {
  worker::TypedValue operand;
  syntax::Occurrence definition;
  mlir::Type annotatedType;
};

/// Returns the mismatch of the operand at the error, if there is one.
std::optional<TypeMismatch> findTypeMismatch(RepairBuilder &builder) {
  mlir::Operation *op = builder.document.findOperation(builder.op);
  std::vector<worker::TypedValue> operands =
      worker::collectOperands(builder.document, builder.op,
                              {builder.errorOffset, builder.errorOffset + 1});
  if (!op || operands.empty() || !operands[0].type)
    return std::nullopt;
  auto use = syntax::findOccurrenceAt(builder.document.getSyntax(),
                                      builder.errorOffset);
  auto definition = use ? syntax::findDefinition(*use) : std::nullopt;
  if (!definition)
    return std::nullopt;
  mlir::Value value = worker::findValueInGroup(
      builder.document, definition->name.span.begin, use->name.number);
  for (mlir::Value operand : op->getOperands())
    if (mlir::Operation *placeholder = operand.getDefiningOp();
        incremental::isPlaceholderValueOp(placeholder) &&
        llvm::is_contained(placeholder->getOperands(), value) &&
        operand.getType() != operands[0].type)
      return TypeMismatch{operands[0], *definition, operand.getType()};
  return std::nullopt;
}

/// Proposes to replace `from` with `to` in the header of `owner`: everywhere,
/// and at each single occurrence.
void proposeSubstitutions(RepairBuilder &builder, const syntax::Op &owner,
                          mlir::Type from, mlir::Type to,
                          const std::string &title) {
  constexpr size_t maxSingleCount = 6;
  std::vector<TextEdit> edits;
  for (Span span : builder.findTypeSpans(owner, from))
    edits.push_back({span, builder.printer.printType(to)});
  for (const TextEdit &edit : llvm::ArrayRef(edits).take_front(maxSingleCount))
    builder.addCandidate(title, {edit}, /*isGuess=*/&owner != &builder.op);
  builder.addCandidate(title, edits);
}

void proposeCasts(RepairBuilder &builder, const TypeMismatch &mismatch) {
  for (Signedness signedness : {Signedness::Signed, Signedness::Unsigned}) {
    OperandList list;
    if (!builder.appendCast(mismatch.operand, mismatch.annotatedType,
                            signedness, list))
      return;
    std::vector<TextEdit> edits{
        builder.createInsertionBefore(builder.op, list.casts)};
    for (const worker::TypedValue &operand : worker::collectOperands(
             builder.document, builder.op, builder.op.getSpan()))
      if (operand.name == mismatch.operand.name)
        edits.push_back({operand.span, list.names.front()});
    builder.addCandidate("Cast " + mismatch.operand.name + " to '" +
                             builder.printer.printType(mismatch.annotatedType) +
                             "'" + describeCasts(list),
                         edits);
  }
}

/// Proposes to state the operand's type in the annotations of its transitive
/// users, and in the result types of the ops that they return from.
void proposeUserUpdate(RepairBuilder &builder, const TypeMismatch &mismatch) {
  constexpr size_t maxUserCount = 500;
  llvm::SmallDenseMap<mlir::Type, mlir::Type> newTypes;
  newTypes[mismatch.annotatedType] = mismatch.operand.type;
  if (mlir::Type from = worker::getScalarType(mismatch.annotatedType),
      to = worker::getScalarType(mismatch.operand.type);
      from != to)
    newTypes.try_emplace(from, to);
  llvm::SetVector<const syntax::Op *> users;
  auto addUsers = [&](const syntax::Occurrence &definition) {
    for (const syntax::Occurrence &use : syntax::findUses(definition))
      users.insert(use.op);
  };
  addUsers(mismatch.definition);
  std::vector<TextEdit> edits;
  for (size_t i = 0; i < users.size(); ++i) {
    if (users.size() > maxUserCount)
      return;
    const syntax::Op &user = *users[i];
    Span editable =
        user.isFunction()
            ? worker::OpHeader(user).findArrowClause().value_or(Span())
            : user.getSpan();
    for (auto [from, to] : newTypes)
      for (Span span : builder.findTypeSpans(user, from))
        if (editable.contains(span.begin))
          edits.push_back({span, builder.printer.printType(to)});
    if (user.isFunction())
      continue;
    if (worker::isReturnOrYield(user) && user.getParentOp())
      users.insert(user.getParentOp());
    for (const syntax::Name &name : user.getHeaderNames())
      if (name.kind == syntax::Name::Kind::Value &&
          name.role != syntax::Name::Role::Use)
        if (mlir::Value value = builder.document.findValueAt(name.span.begin);
            value && newTypes.contains(value.getType()))
          addUsers({name, &user});
  }
  builder.addCandidate(
      "Update the users of " + mismatch.operand.name + " to '" +
          builder.printer.printType(mismatch.operand.type) + "'",
      edits);
}

void proposeDefinitionUpdate(RepairBuilder &builder,
                             const TypeMismatch &mismatch) {
  std::string annotated = builder.printer.printType(mismatch.annotatedType);
  std::string title =
      "Change the type of " + mismatch.operand.name + " to '" + annotated + "'";
  const syntax::Op &owner = *mismatch.definition.op;
  if (mismatch.definition.name.role == syntax::Name::Role::Result)
    return proposeSubstitutions(builder, owner, mismatch.operand.type,
                                mismatch.annotatedType, title);
  Offset nameEnd = mismatch.definition.name.span.end;
  for (Span span : builder.findTypeSpans(owner, mismatch.operand.type))
    if (span.begin > nameEnd &&
        llvm::StringRef(builder.text.copyText({nameEnd, span.begin})).trim() ==
            ":")
      builder.addCandidate(title, {{span, annotated}});
}

void proposeInferredAnnotation(RepairBuilder &builder) {
  std::optional<Span> span = worker::OpHeader(builder.op).findAnnotation();
  if (!span || builder.op.getName().ends_with("constant"))
    return;
  std::string annotation =
      worker::inferAnnotation(builder.document, builder.op, *span, span->end);
  if (!annotation.empty())
    builder.addCandidate("Change the type to '" + annotation + "'",
                         {{*span, " " + annotation}}, /*isGuess=*/false);
}

} // namespace

void proposeTypeRepairs(RepairBuilder &builder) {
  std::optional<TypeMismatch> mismatch = findTypeMismatch(builder);
  if (mismatch)
    proposeSubstitutions(
        builder, builder.op, mismatch->annotatedType, mismatch->operand.type,
        "Change the type to '" +
            builder.printer.printType(mismatch->operand.type) + "'");
  proposeInferredAnnotation(builder);
  if (!mismatch)
    return;
  proposeCasts(builder, *mismatch);
  proposeUserUpdate(builder, *mismatch);
  proposeDefinitionUpdate(builder, *mismatch);
}

} // namespace mlird::repair
