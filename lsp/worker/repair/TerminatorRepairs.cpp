// TerminatorRepairs.cpp - Proposes repairs of a terminator that is missing, or
// that disagrees with the results or `iter_args` of its parent op.

#include "lsp/worker/handlers/ImpliedTypes.h"
#include "lsp/worker/handlers/OpHeader.h"
#include "lsp/worker/repair/RepairBuilder.h"

#include "mlir/IR/OpDefinition.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace mlird::repair {
namespace {

const syntax::Op *findReturnOrYield(const syntax::Block &block) {
  return !block.getOps().empty() &&
                 worker::isReturnOrYield(*block.getOps().back())
             ? block.getOps().back()
             : nullptr;
}

std::string formatTerminatorOperands(RepairBuilder &builder,
                                     llvm::ArrayRef<std::string> names,
                                     llvm::ArrayRef<mlir::Type> types) {
  return names.empty() ? ""
                       : " " + llvm::join(names, ", ") + " : " +
                             builder.printer.printList(types);
}

/// Appends to `edits` the edits that make `owner` declare the result `types`.
void setResultTypes(RepairBuilder &builder, const syntax::Op &owner,
                    llvm::ArrayRef<mlir::Type> types,
                    std::vector<TextEdit> &edits) {
  mlir::Operation *parsed = builder.document.findOperation(owner);
  if (parsed && !owner.isFunction() &&
      llvm::equal(parsed->getResultTypes(), types))
    return;
  worker::OpHeader header(owner);
  std::optional<Span> clause = header.findArrowClause();
  if (std::optional<Span> group = header.findGroupAfter("iter_args");
      group && !clause)
    clause = Span{group->end, group->end};
  Offset previousEnd = owner.getNameSpan().end;
  for (const worker::OpHeader::Token &token : header.tokens) {
    if (!clause && token.depth == 0 &&
        (token.isRegion || token.isWord("attributes")))
      clause = Span{previousEnd, previousEnd};
    previousEnd = token.span.end;
  }
  if (!clause)
    return;
  std::string list = owner.isFunction()
                         ? builder.printer.printResults(types)
                         : "(" + builder.printer.printList(types) + ")";
  edits.push_back({*clause, types.empty() ? "" : " -> " + list});
  if (!owner.isFunction())
    builder.resizeResults(owner, types.size(), edits);
}

/// Returns a fix that appends a terminator with operands of `types` to `block`,
/// which is null if `region` has none.
std::optional<Fix> createTerminator(RepairBuilder &builder,
                                    const syntax::Region &region,
                                    const syntax::Block *block,
                                    llvm::ArrayRef<mlir::Type> types) {
  const syntax::Op &owner = region.getParent();
  const syntax::Op *last =
      block && !block->getOps().empty() ? block->getOps().back() : nullptr;
  if (mlir::Operation *parsed =
          last ? builder.document.findOperation(*last) : nullptr;
      parsed && parsed->hasTrait<mlir::OpTrait::IsTerminator>())
    return std::nullopt;
  Offset end = last ? last->getSpan().end
               : block && block->getLabelSpan().size() != 0
                   ? block->getLabelSpan().end
                   : region.getSpan().begin + 1;
  std::vector<std::string> names;
  if (!worker::selectMissingValues(builder.document,
                                   std::min(end + 1, region.getSpan().end - 1),
                                   types, names))
    return std::nullopt;
  std::string terminator =
      (owner.getName() == "func.func"
           ? "return"
           : owner.getName().split('.').first.str() +
                 (owner.isFunction() ? ".return" : ".yield")) +
      formatTerminatorOperands(builder, names, types);
  std::string separator = builder.getOpSeparator(owner);
  return Fix{"Add '" + terminator + "'",
             {last ? builder.createInsertionAfter(*last, terminator)
                   : TextEdit{{end, end},
                              separator + (separator == " " ? "" : "  ") +
                                  terminator}},
             /*isGuess=*/!types.empty()};
}

/// Returns a fix that gives `terminator` operands of `types`.
std::optional<Fix> adaptTerminator(RepairBuilder &builder,
                                   const syntax::Op &terminator,
                                   llvm::ArrayRef<mlir::Type> types,
                                   Signedness signedness) {
  std::optional<OperandList> list = builder.adaptOperands(
      terminator,
      worker::collectOperands(builder.document, terminator,
                              terminator.getSpan()),
      types, signedness);
  worker::OpHeader header(terminator);
  // Rewriting the operands would drop an attribute dictionary.
  if (!list || llvm::any_of(header.tokens, [](const auto &token) {
        return token.depth == 0 && token.isOpening() &&
               !token.is(syntax::Token::Kind::Less);
      }))
    return std::nullopt;
  std::string operands = formatTerminatorOperands(builder, list->names, types);
  return Fix{list->casts.empty()
                 ? "Change to '" + terminator.getName().str() + operands + "'"
                 : "Cast to '" + builder.printer.printList(types) + "'" +
                       describeCasts(*list),
             {builder.createInsertionBefore(terminator, list->casts),
              {{terminator.getNameSpan().end, header.end}, operands}},
             /*isGuess=*/true};
}

void proposeForBlock(RepairBuilder &builder, const syntax::Region &region,
                     const syntax::Block *block) {
  const syntax::Op &owner = region.getParent();
  const syntax::Op *terminator = block ? findReturnOrYield(*block) : nullptr;
  bool hasIterArgs =
      worker::OpHeader(owner).findGroupAfter("iter_args").has_value();
  if (std::optional<worker::TypeList> types =
          worker::findYieldedTypes(builder.document, region))
    for (Signedness signedness : {Signedness::Signed, Signedness::Unsigned}) {
      std::optional<Fix> fix =
          terminator ? adaptTerminator(builder, *terminator, *types, signedness)
                     : createTerminator(builder, region, block, *types);
      if (!fix)
        break;
      builder.addCandidate(fix->title, fix->edits, fix->isGuess);
      if (!hasIterArgs)
        continue;
      setResultTypes(builder, owner, *types, fix->edits);
      builder.addCandidate("Update the results and the yield to 'iter_args'",
                           fix->edits);
    }
  if (!terminator || hasIterArgs)
    return;
  worker::TypeList yielded = worker::getValueTypes(
      worker::collectOperands(builder.document, *terminator, owner.getSpan()));
  if (llvm::is_contained(yielded, mlir::Type()))
    return;
  std::vector<TextEdit> edits;
  setResultTypes(builder, owner, yielded, edits);
  builder.addCandidate(yielded.empty()
                           ? "Remove the result types"
                           : "Change the result types to '" +
                                 builder.printer.printList(yielded) + "'",
                       edits);
}

} // namespace

void proposeTerminatorRepairs(RepairBuilder &builder) {
  constexpr size_t maxBlockCount = 16;
  // MLIR locates these errors at the parent op, or at the last op of a block.
  const syntax::Block &parent = builder.op.getParent();
  if (parent.getParent() && parent.getOps().back() == &builder.op)
    proposeForBlock(builder, *parent.getParent(), &parent);
  for (const syntax::Region *region : builder.op.getRegions()) {
    if (region->getBlocks().empty())
      proposeForBlock(builder, *region, nullptr);
    for (const syntax::Block *block :
         region->getBlocks().take_back(maxBlockCount))
      proposeForBlock(builder, *region, block);
  }
}

} // namespace mlird::repair
