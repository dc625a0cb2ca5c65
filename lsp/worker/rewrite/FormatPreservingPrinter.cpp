#include "lsp/worker/rewrite/FormatPreservingPrinter.h"

#include "lsp/worker/rewrite/NameAssignment.h"
#include "lsp/worker/rewrite/OpPrinter.h"
#include "lsp/worker/rewrite/OpProvenance.h"
#include "lsp/worker/rewrite/OpTokenBuilder.h"
#include "lsp/worker/rewrite/OrphanedTrivia.h"
#include "lsp/worker/rewrite/TokenMerge.h"

#include "mlir/IR/OpDefinition.h"

#include <functional>

using namespace mlir;

namespace mlird::rewrite {
namespace {

/// An old and a new indentation. Lines that are indented less than `from`, such
/// as a comment in the first column, are not reindented.
struct IndentChange {
  StringRef from, to;
};

/// The printing state of the op that encloses the current block.
struct OpPrintState {
  IndentChange indentChange;
  /// One level of indentation.
  StringRef indentUnit;
  /// True if the op is a clone of its predecessor or an ancestor, which prints
  /// the comments.
  bool isRepeated = false;
};

/// Returns the indentation step that the source uses in `op` or its ancestors,
/// or an empty string.
StringRef inferIndentUnit(const SourceOp *op) {
  for (; op; op = op->parent->parent)
    for (const SourceRegion &region : op->regions)
      for (const SourceOp *inner :
           ArrayRef(region.blocks[0]->ops).take_front(2))
        if (StringRef indentUnit = inner->indent;
            indentUnit.consume_front(op->indent) && !indentUnit.empty())
          return indentUnit;
  return "";
}

class FormatPreservingPrinter {
public:
  FormatPreservingPrinter(Block &top, const SourceLayout &layout,
                          const ReplacementMap &replaced, bool mergeChanges)
      : layout(layout), provenance(layout, top),
        names(assignNames(top, layout, provenance, saver)),
        tokenBuilder(layout, provenance, names, mergeChanges, saver),
        orphanedTrivia(reattachOrphanedTrivia(layout, provenance, replaced)) {
    StringRef rest =
        layout.getText().substr(layout.getText().find_first_of("\r\n"));
    if (!rest.empty())
      newline = rest.take_front(rest.starts_with("\r\n") ? 2 : 1);
    out.reserve(layout.getText().size());
    writeBlock(top, {}, {.indentUnit = "  "});
  }

  std::string out;

private:
  StringRef reindentLine(StringRef line, const IndentChange &indentChange) {
    if (indentChange.from == indentChange.to ||
        !line.consume_front(indentChange.from))
      return line;
    return saver.save(indentChange.to + line);
  }

  /// Writes `text`, a source range that may span lines, applying
  /// `indentChange`.
  void writeSourceText(StringRef text, const IndentChange &indentChange) {
    while (indentChange.from != indentChange.to) {
      size_t end = text.find_first_of("\r\n");
      if (end == StringRef::npos)
        break;
      out += text.take_front(end + 1);
      text = text.drop_front(end + 1);
      if (!text.starts_with("\n") && !text.starts_with("\r") &&
          text.consume_front(indentChange.from))
        out += indentChange.to;
    }
    out += text;
  }

  void startLine(StringRef lineEnd, StringRef text) {
    // A chunk begins with the line terminator of its separator.
    if (!out.empty() || layout.getText().find_first_of("\r\n") == 0)
      out += lineEnd.empty() ? newline : lineEnd;
    out += text;
  }

  void writeLines(ArrayRef<SourceLine> lines,
                  const IndentChange &indentChange) {
    // Collapse the two blank lines around removed code into one.
    if (isAfterBlank)
      lines = lines.drop_while(std::mem_fn(&SourceLine::isBlank));
    for (const SourceLine &line : lines) {
      isAfterBlank = line.isBlank();
      startLine(line.newline, isAfterBlank
                                  ? line.text
                                  : reindentLine(line.text, indentChange));
    }
  }

  void writeLeadingTrivia(const Token &token,
                          const IndentChange &indentChange) {
    if (token.isPrinted && token.leadingTrivia.contains('\n'))
      startLine("", saver.save(indentChange.to +
                               token.leadingTrivia.rsplit('\n').second));
    else
      writeSourceText(token.leadingTrivia, indentChange);
  }

  void writeOp(Operation *op, StringRef indent, const OpPrintState &outer) {
    const SourceOp *origin = provenance.getOrigin(op);
    OpPrintState state{{origin ? origin->indent : "", indent},
                       outer.indentUnit,
                       isRepeatedOp(op)};
    if (op->getNumRegions() > 0)
      if (StringRef indentUnit =
              inferIndentUnit(layout.findAnchorOp(op->getLoc()));
          !indentUnit.empty())
        state.indentUnit = indentUnit;
    PrintedOp header = tokenBuilder.buildOpTokens(op);
    for (const Token &token : header.tokens) {
      writeLeadingTrivia(token, state.indentChange);
      if (token.region)
        writeRegion(op->getRegion(*token.region),
                    header.regions.lookup(*token.region), state);
      else
        writeSourceText(token.text, state.indentChange);
    }
  }

  /// Returns true if `op` is a clone of its predecessor or an ancestor, so that
  /// a split or tiled loop prints its comments once.
  bool isRepeatedOp(Operation *op) const {
    const SourceOp *origin = provenance.getOrigin(op);
    if (!op->getNumRegions() || !origin ||
        provenance.getOpInstances(origin).instances.front() == op)
      return false;
    for (Operation *ancestor = op; (ancestor = ancestor->getParentOp());)
      if (provenance.getOrigin(ancestor) == origin)
        return true;
    Operation *previous = op->getPrevNode();
    while (previous && !provenance.getOrigin(previous))
      previous = previous->getPrevNode();
    return previous && provenance.getOrigin(previous) == origin;
  }

  void writeRegion(Region &region, const RegionPrintOptions &style,
                   const OpPrintState &state) {
    out += '{';
    for (Block &block : region) {
      const SourceBlock *sourceBlock = provenance.getSourceBlock(&block);
      bool hadLabel = sourceBlock && sourceBlock->label.size();
      bool needsLabel = !block.isEntryBlock() ||
                        (style.printArguments && !block.args_empty()) ||
                        (style.printEmptyBlock && block.empty());
      if (hadLabel && !needsLabel &&
          provenance.hasChangedSyntax(region.getParentOp())) {
        writeLabelComments(*sourceBlock, region.getRegionNumber(), state);
        hadLabel = false;
      }
      if (block.isEntryBlock() && hadLabel)
        writeSourceText(
            layout.getText(
                {sourceBlock->parent->findRegion(region.getRegionNumber())
                         ->span.begin +
                     1,
                 sourceBlock->label.begin}),
            state.indentChange);
      if (block.isEntryBlock() && needsLabel && !hadLabel)
        startLine("", state.indentChange.to);
      if (hadLabel || needsLabel)
        for (const Token &token : tokenBuilder.buildLabelTokens(block)) {
          writeLeadingTrivia(token, state.indentChange);
          out += token.text;
        }
      writeBlock(block, style, state);
    }
    if (region.empty())
      startLine("", state.indentChange.to);
    out += '}';
  }

  /// Writes the comments before and in the label of `block`, the entry block of
  /// region `number`, when the label is not printed.
  void writeLabelComments(const SourceBlock &block, unsigned number,
                          const OpPrintState &state) {
    SmallVector<StringRef> comments = collectComments(layout.getText(
        {block.parent->findRegion(number)->span.begin, block.label.end}));
    StringRef indent = saver.save(state.indentChange.to + state.indentUnit);
    for (StringRef comment : comments)
      startLine("", saver.save(indent + comment));
    Trivia next(layout.getText(block.getTriviaSpan(0)));
    if (!comments.empty() && (next.isInline() || !next.trailing.trim().empty()))
      startLine("", indent);
  }

  /// Returns true if `terminator` has no text to preserve: it is new, or it has
  /// no comments and its source is an op of another kind.
  bool isOmittable(Operation *terminator) const {
    const SourceOp *origin = provenance.getOrigin(terminator);
    if (!origin)
      return true;
    const SourceBlock &block = *origin->parent;
    return provenance.hasChangedSyntax(terminator) &&
           !layout
                .getText({block.getTriviaSpan(origin->index).begin,
                          block.getTriviaSpan(origin->index + 1).end})
                .contains("//");
  }

  /// Returns true if the source omits the terminator of `block`. Some printers
  /// print a terminator that is optional in their parser.
  bool hasOmittedTerminator(Block &block) const {
    const SourceBlock *sourceBlock = provenance.getSourceBlock(&block);
    return sourceBlock && sourceBlock->parent && !sourceBlock->block->empty() &&
           sourceBlock->parent == provenance.getOrigin(block.getParentOp()) &&
           !provenance.isGenericForm(block.getParentOp()) &&
           !layout.findSourceOp(sourceBlock->block->back().getLoc());
  }

  void writeBlock(Block &block, const RegionPrintOptions &style,
                  const OpPrintState &state) {
    const SourceBlock *sourceBlock = provenance.getSourceBlock(&block);
    SmallVector<Operation *> ops(llvm::make_pointer_range(block));
    if ((!style.printTerminators || hasOmittedTerminator(block)) &&
        !ops.empty() && ops.back()->hasTrait<OpTrait::IsTerminator>() &&
        !ops.back()->getNumOperands() && isOmittable(ops.back()))
      ops.pop_back();
    bool isUnchanged =
        sourceBlock && !state.isRepeated && !orphanedTrivia.contains(&block) &&
        llvm::equal(ops, sourceBlock->ops, [&](Operation *op, auto *sourceOp) {
          return provenance.getOrigin(op) == sourceOp;
        });
    if (!isUnchanged)
      return writeChangedBlock(block, ops, state);
    for (auto [op, sourceOp] : llvm::zip(ops, sourceBlock->ops)) {
      writeSourceText(
          layout.getText(sourceBlock->getTriviaSpan(sourceOp->index)),
          state.indentChange);
      writeOp(op, reindentLine(sourceOp->indent, state.indentChange), state);
    }
    writeSourceText(layout.getText(sourceBlock->getTriviaSpan(ops.size())),
                    state.indentChange);
  }

  /// Returns true if `op` is a new function, which is preceded by a blank line
  /// and indented like the previous op.
  bool isNewFunction(Operation *op) const {
    return op->hasTrait<OpTrait::IsIsolatedFromAbove>() && op->getPrevNode() &&
           !provenance.getOrigin(op);
  }

  Trivia getLeadingTrivia(const SourceOp &op) const {
    return Trivia(layout.getText(op.parent->getTriviaSpan(op.index)));
  }

  /// Returns the indentation of each of `ops` and of the block's end. An op in
  /// its source block keeps its indentation; others use that of the next such
  /// op.
  SmallVector<StringRef> computeIndents(Block &block, ArrayRef<Operation *> ops,
                                        const OpPrintState &state) {
    const SourceBlock *sourceBlock = provenance.getSourceBlock(&block);
    StringRef indent =
        block.getParentOp()->getParentOp()
            ? saver.save(state.indentChange.to + state.indentUnit)
            : "";
    auto getSourceIndent = [&](const SourceOp &op) {
      bool startsLine =
          !getLeadingTrivia(op).isInline() || op.indent.size() == op.span.begin;
      return startsLine ? reindentLine(op.indent, state.indentChange) : indent;
    };
    if (sourceBlock && !sourceBlock->ops.empty())
      indent = getSourceIndent(*sourceBlock->ops.back());
    SmallVector<StringRef> indents(ops.size() + 1, indent);
    for (size_t i = ops.size(); i-- > 0;) {
      if (provenance.isInSourceBlock(ops[i]))
        indent = getSourceIndent(*provenance.getOrigin(ops[i]));
      indents[i] = indent;
    }
    for (size_t i = 1; i < ops.size(); ++i)
      if (isNewFunction(ops[i]))
        indents[i] = indents[i - 1];
    return indents;
  }

  void writeChangedBlock(Block &block, ArrayRef<Operation *> ops,
                         const OpPrintState &state) {
    const SourceBlock *sourceBlock = provenance.getSourceBlock(&block);
    SmallVector<StringRef> indents = computeIndents(block, ops, state);
    ArrayRef<OrphanedTrivia> pending;
    if (auto found = orphanedTrivia.find(&block); found != orphanedTrivia.end())
      pending = found->second;
    if (sourceBlock && !state.isRepeated)
      if (Trivia first(layout.getText(sourceBlock->getTriviaSpan(0)));
          !first.isInline())
        out += first.trailing;

    isAfterBlank = false;
    for (auto [op, indent] : llvm::zip(ops, indents)) {
      for (; !pending.empty() && pending[0].insertBefore == op;
           pending = pending.drop_front()) {
        isAfterBlank |= op == ops.front() && !pending[0].wasAtBlockStart &&
                        StringRef(out).ends_with("{");
        writeLines(pending[0].lines, {pending[0].indent, indent});
      }
      writeOpWithTrivia(op, indent, state);
      isAfterBlank = false;
    }
    SmallVector<SourceLine> trailingLines;
    for (const OrphanedTrivia &orphan : pending)
      for (const SourceLine &line : orphan.lines)
        trailingLines.push_back(
            {line.newline,
             line.isBlank()
                 ? line.text
                 : reindentLine(line.text, {orphan.indent, indents.back()})});
    while (!trailingLines.empty() && trailingLines.back().isBlank())
      trailingLines.pop_back();
    writeLines(trailingLines, {});
    writeTrailingTrivia(block, state);
  }

  void writeOpWithTrivia(Operation *op, StringRef indent,
                         const OpPrintState &state) {
    const SourceOp *origin = provenance.getOrigin(op);
    if (!origin) {
      if (isNewFunction(op))
        writeLines(SourceLine{}, {});
      startLine("", indent);
      return writeOp(op, indent, state);
    }
    Trivia trivia = getLeadingTrivia(*origin);
    IndentChange indentChange{origin->indent, indent};
    bool hasComments = !isRepeatedOp(op);
    if (keepsLeadingTrivia(op, provenance))
      writeLines(trivia.detached, indentChange);
    if (hasComments)
      writeLines(trivia.attached, indentChange);
    startLine(trivia.last.newline, indent);
    writeOp(op, indent, state);
    Trivia after(
        layout.getText(origin->parent->getTriviaSpan(origin->index + 1)));
    if (hasComments && (!after.isInline() || !origin->parent->parent))
      out += after.trailing;
  }

  Trivia getTrailingTrivia(const SourceBlock *block) const {
    return Trivia(
        block ? layout.getText(block->getTriviaSpan(block->ops.size())) : "");
  }

  void writeTrailingTrivia(Block &block, const OpPrintState &state) {
    const SourceBlock *sourceBlock = provenance.getSourceBlock(&block),
                      *trailingTriviaBlock =
                          provenance.getTrailingTriviaBlock(&block);
    IndentChange indentChange = state.indentChange;
    if (trailingTriviaBlock != sourceBlock)
      indentChange.from = trailingTriviaBlock->parent->indent;
    Trivia comments = getTrailingTrivia(trailingTriviaBlock),
           tail = getTrailingTrivia(sourceBlock);
    writeLines(comments.detached, indentChange);
    writeLines(comments.attached, indentChange);
    if (!tail.isInline())
      startLine(tail.last.newline,
                reindentLine(tail.last.text, state.indentChange));
    else if (sourceBlock != &layout.getTopLevelBlock())
      startLine("", state.indentChange.to);
  }

  const SourceLayout &layout;
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver{allocator};
  OpProvenance provenance;
  NameAssignment names;
  OpTokenBuilder tokenBuilder;
  OrphanedTriviaMap orphanedTrivia;
  StringRef newline = "\n";
  bool isAfterBlank = false;
};

} // namespace

std::string printPreservingFormat(Block &top, const SourceLayout &layout,
                                  const ReplacementMap &replaced,
                                  bool mergeChanges) {
  return std::move(
      FormatPreservingPrinter(top, layout, replaced, mergeChanges).out);
}

} // namespace mlird::rewrite
