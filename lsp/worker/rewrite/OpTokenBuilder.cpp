#include "lsp/worker/rewrite/OpTokenBuilder.h"

#include "mlir/IR/OpImplementation.h"
#include "llvm/ADT/StringExtras.h"

#include <string>
#include <utility>

using namespace mlir;

namespace mlird::rewrite {
namespace {

/// Returns true if the text of `op` differs from that of `origin` in names at
/// most.
bool differsOnlyInValues(Operation *op, const SourceOp &origin) {
  Operation *old = origin.op;
  return op->getRawDictionaryAttrs() == old->getRawDictionaryAttrs() &&
         op->getName().compareOpProperties(op->getPropertiesStorage(),
                                           old->getPropertiesStorage()) &&
         llvm::equal(op->getResultTypes(), old->getResultTypes()) &&
         llvm::equal(op->getOperandTypes(), old->getOperandTypes()) &&
         op->getNumSuccessors() == old->getNumSuccessors() &&
         op->getNumRegions() == old->getNumRegions() &&
         llvm::all_of(op->getRegions(), [&](Region &region) {
           return OpProvenance::hasSameStructure(region, origin);
         });
}

/// Removes a `loc(...)` from the end of `tokens`, and returns it.
TokenList extractTrailingLocation(TokenList &tokens) {
  int depth = 0;
  for (size_t i = tokens.size(); i-- > 1;) {
    depth += (tokens[i].text == ")") - (tokens[i].text == "(");
    if (depth > 0)
      continue;
    if (tokens[i].text != "(" || tokens[i - 1].text != "loc")
      break;
    TokenList location(llvm::drop_begin(tokens, i - 1));
    tokens.truncate(i - 1);
    return location;
  }
  return {};
}

void applyRenames(TokenList &tokens, const auto &renames) {
  for (Token &token : tokens) {
    StringRef key = token.text;
    if (key.starts_with("%"))
      key.consume_back("#0");
    if (auto found = renames.find(key); found != renames.end())
      token.text = found->second;
  }
}

} // namespace

PrintedOp OpTokenBuilder::buildOpTokens(Operation *op) {
  const SourceOp *origin = provenance.getOrigin(op);
  if (origin && !op->getParentOp()->getParentOp())
    aliasPrinter.advanceTo(origin->span.begin);
  std::optional<RenameMap> renames;
  bool hasChangedSyntax = provenance.hasChangedSyntax(op);
  if (origin && !hasChangedSyntax && differsOnlyInValues(op, *origin))
    renames = computeRenames(op, *origin);

  PrintedOp body;
  // `call` requires its dialect prefix outside a function's own blocks.
  bool needsDialect = false;
  if (origin && !hasChangedSyntax &&
      (!provenance.isInSourceBlock(op) ||
       provenance.hasChangedSyntax(op->getParentOp()))) {
    StringRef name = layout.getText(origin->name);
    needsDialect = !name.contains('.') && !name.starts_with("\"") &&
                   getDefaultDialect(op) != op->getName().getDialectNamespace();
  }
  if (renames) {
    body.tokens = getSourceTokens(*origin, needsDialect || !renames->empty());
    applyRenames(body.tokens, *renames);
    for (const SourceRegion &region : origin->regions) {
      const SourceBlock &entry = *region.blocks.front();
      body.regions[region.number] = {
          .printArguments = false,
          .printTerminators = entry.block->empty() ||
                              layout.findSourceOp(entry.block->back().getLoc()),
          // Most custom parsers parse `{}` as one empty block.
          .printEmptyBlock = !shouldMergeChanges ||
                             layout.getText(origin->name).starts_with("\"")};
    }
  } else if (hasChangedSyntax) {
    body = printOpHeader(op, nullptr);
    TokenList sourceTokens = getSourceTokens(*origin, true);
    body.tokens.append(extractTrailingLocation(sourceTokens));
  } else {
    body = origin ? mergeOpChanges(op, *origin) : printOpHeader(op, nullptr);
  }
  if (needsDialect)
    body.tokens.front().text = op->getName().getStringRef();

  TokenList results;
  appendResults(op, origin, results);
  body.tokens.insert(body.tokens.begin(), results.begin(), results.end());
  // A custom form may imply a region that the generic form spells out.
  if (hasChangedSyntax && origin->op->getName() == op->getName())
    for (const SourceRegion &region : origin->regions)
      if (!body.regions.contains(region.number))
        restoreComments(layout.getText(region.span), body.tokens);
  if (origin) {
    for (StringRef segment : layout.getHeaderSegments(*origin))
      restoreComments(segment, body.tokens);
    restoreComments(layout.getText({origin->span.begin, origin->name.begin}),
                    body.tokens);
  }
  return body;
}

TokenList OpTokenBuilder::buildLabelTokens(Block &block) {
  const SourceBlock *sourceBlock = provenance.getSourceBlock(&block);
  TokenList tokens;
  if (sourceBlock && sourceBlock->label.size() &&
      llvm::equal(block.getArgumentTypes(),
                  sourceBlock->block->getArgumentTypes())) {
    RenameMap renames;
    for (auto [old, current] :
         llvm::zip(sourceBlock->block->getArguments(), block.getArguments()))
      addRename(old, current, renames);
    appendTokens(layout.getText(sourceBlock->label), tokens);
    applyRenames(tokens, renames);
    return tokens;
  }
  std::string label = names.blocks.lookup(&block).str();
  for (BlockArgument argument : block.getArguments())
    label += (argument.getArgNumber() ? ", " : "(") +
             names.values.lookup(argument).formatAsOperand() + ": " +
             aliasPrinter.printToString(argument.getType()).str();
  tokens.push_back({"", saver.save(label + (block.args_empty() ? ":" : "):"))});
  if (sourceBlock)
    restoreComments(layout.getText(sourceBlock->label), tokens);
  return tokens;
}

bool OpTokenBuilder::addRename(Value old, Value current, RenameMap &renames) {
  SSAName from = getSourceSSAName(old);
  if (from.name.empty())
    return true;
  // `%r` and `%r#0` are the same value.
  if (from.index == 0)
    from.groupSize = 1;
  StringRef to = saver.save(names.values.lookup(current).formatAsOperand());
  return renames.try_emplace(saver.save(from.formatAsOperand()), to)
             .first->second == to;
}

std::optional<OpTokenBuilder::RenameMap>
OpTokenBuilder::computeRenames(Operation *op, const SourceOp &origin) {
  SmallVector<std::pair<Value, Value>> values;
  for (auto [old, current] :
       llvm::zip(origin.op->getOperands(), op->getOperands()))
    values.emplace_back(old, current);
  for (const SourceRegion &region : origin.regions)
    if (!region.blocks.front()->label.size())
      for (auto [old, current] :
           llvm::zip(region.blocks.front()->block->getArguments(),
                     op->getRegion(region.number).getArguments()))
        values.emplace_back(old, current);
  for (auto [old, current] :
       llvm::zip(origin.op->getSuccessors(), op->getSuccessors()))
    if (const SourceBlock *sourceBlock = provenance.getSourceBlock(current);
        !sourceBlock || sourceBlock->block != old)
      return std::nullopt;

  RenameMap renames;
  if (llvm::all_of(values, [&](auto pair) {
        return getSourceSSAName(pair.first) == names.values.lookup(pair.second);
      }))
    return renames;
  for (auto [old, current] : values)
    if (!addRename(old, current, renames))
      return std::nullopt;
  return renames;
}

void OpTokenBuilder::appendResults(Operation *op, const SourceOp *origin,
                                   TokenList &tokens) {
  auto getNewName = [&](Value result) { return names.values.lookup(result); };
  if (origin && llvm::equal(origin->op->getResults(), op->getResults(),
                            [&](Value old, Value result) {
                              return getSourceSSAName(old) ==
                                     getNewName(result);
                            })) {
    tokens.push_back(
        {"", layout.getText({origin->span.begin, origin->name.begin})});
    return;
  }
  SmallVector<std::string> groups;
  for (SSAName result : llvm::map_range(op->getResults(), getNewName))
    if (result.index == 0 && !result.name.empty())
      groups.push_back(
          result.groupSize == 1
              ? result.formatAsOperand()
              : ("%" + result.name + ":" + Twine(result.groupSize)).str());
  if (!groups.empty())
    tokens.push_back({"", saver.save(llvm::join(groups, ", ") + " = ")});
}

TokenList OpTokenBuilder::getSourceTokens(const SourceOp &origin,
                                          bool shouldTokenize) {
  TokenList tokens;
  for (auto [index, segment] :
       llvm::enumerate(layout.getHeaderSegments(origin))) {
    StringRef space;
    if (shouldTokenize)
      space = appendTokens(segment, tokens);
    else
      tokens.push_back({"", segment});
    if (index < origin.regions.size())
      tokens.push_back(createRegionToken(space, origin.regions[index].number));
  }
  return tokens;
}

PrintedOp OpTokenBuilder::printOpHeader(Operation *op, const SourceOp *origin) {
  return printOp(op,
                 {[&](Value value) {
                    return names.values.lookup(value).formatAsOperand();
                  },
                  [&](Block *block) { return names.blocks.lookup(block); },
                  [&](Region &region) {
                    return origin &&
                           !origin->findRegion(region.getRegionNumber()) &&
                           OpProvenance::hasSameStructure(region, *origin);
                  },
                  getDefaultDialect(op), provenance.isGenericForm(op)},
                 aliasPrinter, saver);
}

PrintedOp OpTokenBuilder::mergeOpChanges(Operation *op,
                                         const SourceOp &origin) {
  PrintedOp after = printOpHeader(op, &origin);
  TokenList sourceTokens = getSourceTokens(origin, true);
  TokenList location = extractTrailingLocation(sourceTokens);
  if (shouldMergeChanges) {
    // No label equals "^", so every successor is taken from `after`.
    PrintedOp before = printOp(
        origin.op,
        {[](Value value) { return getSourceSSAName(value).formatAsOperand(); },
         [](Block *) { return StringRef("^"); },
         [&](Region &region) {
           return !origin.findRegion(region.getRegionNumber());
         },
         getDefaultDialect(op), layout.getText(origin.name).starts_with("\"")},
        aliasPrinter, saver);
    after.tokens = mergeTokens(sourceTokens, before.tokens, after.tokens);
  }
  after.tokens.append(location);
  return after;
}

StringRef OpTokenBuilder::getDefaultDialect(Operation *op) const {
  auto parent = dyn_cast<OpAsmOpInterface>(op->getParentOp());
  if (!parent || provenance.isGenericForm(op->getParentOp()))
    return "";
  return parent.getDefaultDialect();
}

} // namespace mlird::rewrite
