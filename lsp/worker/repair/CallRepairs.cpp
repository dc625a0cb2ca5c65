// CallRepairs.cpp - Proposes repairs of a call that disagrees with its callee,
// or whose callee is undefined.

#include "lsp/syntax/FunctionSlice.h"
#include "lsp/syntax/NameLookup.h"
#include "lsp/worker/handlers/ImpliedTypes.h"
#include "lsp/worker/handlers/OpHeader.h"
#include "lsp/worker/repair/RepairBuilder.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <optional>
#include <string>
#include <vector>

namespace mlird::repair {
namespace {

void proposeDeclaration(RepairBuilder &builder, const std::string &callee) {
  mlir::Operation *call = builder.document.findOperation(builder.op);
  const syntax::Op *function =
      syntax::findFunctionAt(builder.document.getSyntax(), builder.errorOffset);
  if (!call || !function)
    return;
  std::string dialect = call->getName().getDialectNamespace().str();
  std::string declaration =
      dialect + (dialect == "func" ? ".func private " : ".func ") + callee +
      "(" +
      builder.printer.printList(llvm::to_vector(call->getOperandTypes())) + ")";
  if (call->getNumResults() != 0)
    declaration += " -> " + builder.printer.printResults(
                                llvm::to_vector(call->getResultTypes()));
  builder.addCandidate("Declare '" + callee + "'",
                       {builder.createInsertionAfter(*function, declaration)});
}

} // namespace

void proposeCallRepairs(RepairBuilder &builder) {
  if (!builder.op.getName().ends_with("call"))
    return;
  std::string callee;
  for (const syntax::Name &name : builder.op.getHeaderNames())
    if (name.kind == syntax::Name::Kind::Symbol)
      callee = builder.text.copyText(name.span);
  mlir::FunctionType type =
      worker::findCalleeType(builder.document, builder.op);
  if (!type)
    return proposeDeclaration(builder, callee);
  worker::OpHeader header(builder.op);
  std::optional<Span> arguments = header.findGroupAfter(callee),
                      annotation = header.findAnnotation();
  if (!arguments || !annotation)
    return;
  std::vector<worker::TypedValue> operands =
      worker::collectOperands(builder.document, builder.op, *arguments);
  for (Signedness signedness : {Signedness::Signed, Signedness::Unsigned}) {
    std::optional<OperandList> list = builder.adaptOperands(
        builder.op, operands, type.getInputs(), signedness);
    if (!list)
      return;
    std::vector<TextEdit> edits{
        builder.createInsertionBefore(builder.op, list->casts),
        {*annotation, " (" + builder.printer.printList(type.getInputs()) +
                          ") -> " +
                          builder.printer.printResults(type.getResults())}};
    if (operands.size() != list->names.size())
      edits.push_back({*arguments, "(" + llvm::join(list->names, ", ") + ")"});
    else
      for (auto [operand, name] : llvm::zip(operands, list->names))
        edits.push_back({operand.span, name});
    builder.resizeResults(builder.op, type.getNumResults(), edits);
    builder.addCandidate("Match the signature of '" + callee + "'" +
                             describeCasts(*list),
                         edits);
  }
}

} // namespace mlird::repair
