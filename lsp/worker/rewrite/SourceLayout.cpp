#include "lsp/worker/rewrite/SourceLayout.h"

#include "compiler/support/Assert.h"
#include "lsp/worker/rewrite/TokenMerge.h"

#include "mlir/AsmParser/AsmParserState.h"

#include <utility>

using namespace mlir;

namespace mlird::rewrite {
namespace {

StringRef getIndent(StringRef line) {
  return line.take_while([](char c) { return c == ' ' || c == '\t'; });
}

/// Returns the parsed location inside the name, call site and fused locations
/// that transforms add.
Location unwrapLocation(Location location, bool preferCaller) {
  for (;;) {
    if (auto name = dyn_cast<NameLoc>(location))
      location = name.getChildLoc();
    else if (auto call = dyn_cast<CallSiteLoc>(location))
      location = preferCaller ? call.getCaller() : call.getCallee();
    else if (auto fused = dyn_cast<FusedLoc>(location))
      location = fused.getLocations().front();
    else
      return location;
  }
}

} // namespace

Trivia::Trivia(StringRef text) : trailing(text.take_until(isLineEnd)) {
  text = text.drop_front(trailing.size());
  while (!text.empty()) {
    if (!isInline())
      attached.push_back(last);
    if (!isInline() && !last.text.ltrim().starts_with("//")) {
      detached.append(attached);
      attached.clear();
    }
    last.newline = text.take_front(text.starts_with("\r\n") ? 2 : 1);
    last.text = text.drop_front(last.newline.size()).take_until(isLineEnd);
    text = text.drop_front(last.newline.size() + last.text.size());
  }
}

Span SourceBlock::getTriviaSpan(size_t index) const {
  MLIRD_ASSERT(index <= ops.size(),
               "expected `index` to be at most the op count");
  return {index == 0 ? body.begin : ops[index - 1]->span.end,
          index == ops.size() ? body.end : ops[index]->span.begin};
}

const SourceRegion *SourceOp::findRegion(unsigned number) const {
  auto found = llvm::find_if(regions, [&](const SourceRegion &region) {
    return region.number == number;
  });
  return found == regions.end() ? nullptr : &*found;
}

SourceLayout::SourceLayout(StringRef text, StringRef parsed, Block &top,
                           const AsmParserState &state)
    : sourceText(text), parsed(parsed), lineIndent(getIndent(text)) {
  MLIRD_ASSERT(text.size() == parsed.size(),
               "expected `text` and `parsed` to have the same length");
  for (const auto &alias : state.getTypeAliasDefs())
    typeAliases.push_back({("!" + alias.name).str(), alias.value,
                           getOffset(alias.definition.loc.Start)});
  for (const auto &alias : state.getAttributeAliasDefs())
    if (alias.value && !isa<LocationAttr>(alias.value))
      attributeAliases.push_back({("#" + alias.name).str(), alias.value,
                                  getOffset(alias.definition.loc.Start)});
  blocks.push_back({.block = &top, .body = {0, Offset(text.size())}});
  addOps(blocks.front(), state);
}

const SourceOp *SourceLayout::findSourceOp(Location location) const {
  return opsByLocation.lookup(unwrapLocation(location, /*preferCaller=*/false));
}

const SourceOp *SourceLayout::findAnchorOp(Location location) const {
  location = unwrapLocation(location, /*preferCaller=*/true);
  if (BlockArgument argument = argumentsByLocation.lookup(location))
    return findSourceOp(argument.getOwner()->getParentOp()->getLoc());
  return opsByLocation.lookup(location);
}

BlockArgument SourceLayout::findSourceArgument(Location location) const {
  return argumentsByLocation.lookup(
      unwrapLocation(location, /*preferCaller=*/false));
}

SmallVector<StringRef, 2>
SourceLayout::getHeaderSegments(const SourceOp &op) const {
  SmallVector<StringRef, 2> segments;
  Offset begin = op.name.begin;
  for (const SourceRegion &region : op.regions) {
    segments.push_back(getText({begin, region.span.begin}));
    begin = region.span.end;
  }
  segments.push_back(getText({begin, op.span.end}));
  return segments;
}

Offset SourceLayout::getOffset(SMLoc location) const {
  return location.getPointer() - parsed.data();
}

Span SourceLayout::findNextToken(Offset offset) const {
  StringRef rest = parsed.drop_front(offset);
  StringRef token = consumeToken(rest).text;
  return {Offset(token.begin() - parsed.begin()),
          Offset(token.end() - parsed.begin())};
}

Offset SourceLayout::findLabelEnd(Offset begin) const {
  int depth = 0;
  for (Span token = findNextToken(begin);; token = findNextToken(token.end)) {
    StringRef tokenText = getText(token);
    depth += (tokenText == "(") - (tokenText == ")");
    if (tokenText.empty() || (tokenText == ":" && depth == 0))
      return token.end;
  }
}

void SourceLayout::addOps(SourceBlock &block, const AsmParserState &state) {
  for (BlockArgument argument : block.block->getArguments())
    if (isa<NameLoc>(argument.getLoc()))
      argumentsByLocation[unwrapLocation(argument.getLoc(), false)] = argument;
  for (Operation &op : *block.block) {
    const AsmParserState::OperationDefinition *definition = state.getOpDef(&op);
    if (!definition)
      continue;
    Span name = findNextToken(getOffset(definition->loc.Start));
    Span span{name.begin, getOffset(definition->scopeLoc.End)};
    if (!definition->resultGroups.empty())
      span.begin = getOffset(definition->resultGroups[0].definition.loc.Start);
    // Some parsers move an op of their own syntax into a block.
    if (span.begin < block.getTriviaSpan(block.ops.size()).begin)
      continue;
    StringRef before = getText({scannedOffset, span.begin});
    if (size_t end = before.find_last_of("\r\n"); end != StringRef::npos)
      lineIndent = getIndent(before.drop_front(end + 1));
    scannedOffset = span.begin;

    ops.push_back({&op, span, name, lineIndent, &block, block.ops.size()});
    block.ops.push_back(&ops.back());
    opsByLocation[unwrapLocation(op.getLoc(), false)] = &ops.back();
    addRegions(ops.back(), state);
  }
}

void SourceLayout::addRegions(SourceOp &op, const AsmParserState &state) {
  SmallVector<std::pair<Offset, Region *>> sourceRegions;
  for (Region &region : op.op->getRegions()) {
    bool isInSource =
        !region.empty() && llvm::all_of(region, [&](Block &block) {
          const auto *definition = state.getBlockDef(&block);
          return definition && definition->definition.loc.isValid();
        });
    if (isInSource)
      sourceRegions.emplace_back(
          getOffset(state.getBlockDef(&region.front())->definition.loc.Start),
          &region);
  }
  llvm::sort(sourceRegions, llvm::less_first());
  for (Region *region : llvm::make_second_range(sourceRegions))
    addRegion(op, *region,
              op.regions.empty() ? op.name.end : op.regions.back().span.end,
              state);
}

void SourceLayout::addRegion(SourceOp &op, Region &region, Offset from,
                             const AsmParserState &state) {
  SourceRegion sourceRegion{region.getRegionNumber()};
  for (Block &block : region) {
    // MLIR locates a block at its label, or at the region's brace if it has
    // none.
    Offset start = getOffset(state.getBlockDef(&block)->definition.loc.Start);
    if (block.isEntryBlock())
      for (Span token = findNextToken(from);
           token.begin <= start && token.size();
           token = findNextToken(token.end))
        if (getText(token) == "{")
          sourceRegion.span.begin = token.begin;
    Span label{start + 1, start + 1};
    if (sourceText[start] == '^')
      label = {start, findLabelEnd(start)};
    blocks.push_back({&block, &op, label, {label.end, label.end}});
    SourceBlock &added = blocks.back();
    addOps(added, state);
    added.body.end =
        findNextToken(added.getTriviaSpan(added.ops.size()).begin).begin;
    sourceRegion.blocks.push_back(&added);
    sourceRegion.span.end = added.body.end + 1;
  }
  op.regions.push_back(std::move(sourceRegion));
}

} // namespace mlird::rewrite
