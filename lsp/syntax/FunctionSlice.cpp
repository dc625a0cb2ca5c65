#include "lsp/syntax/FunctionSlice.h"

#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/NameLookup.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <iterator>

using namespace llvm;

namespace mlird::syntax {
namespace {

using Kind = Token::Kind;

bool isFunction(const Op &op) {
  return op.getKind() == Op::Kind::Operation &&
         op.getName().contains_insensitive("func") && findDefinedSymbol(op);
}

bool hasBody(const Op &op) {
  return isFunction(op) && op.getRegions().size() == 1 &&
         !op.getRegions()[0]->getBlocks().empty() &&
         !op.getRegions()[0]->getBlocks()[0]->getOps().empty();
}

const Op *findOutermostFunction(const Op *op) {
  const Op *function = nullptr;
  for (; op; op = op->getParentOp())
    if (isFunction(*op))
      function = op;
  return function;
}

/// Calls `visit` on each function of `document` until it returns false.
void walkFunctions(const Document &document,
                   function_ref<bool(const Op &)> visit) {
  bool shouldContinue = true;
  for (const Chunk *chunk : document.getChunks())
    walk(chunk->getBody(), [&](const Op &op) {
      if (!shouldContinue || !isFunction(op))
        return shouldContinue;
      shouldContinue = visit(op);
      return false;
    });
}

/// Collects the transitive dependencies of ops, then copies their text.
class SliceBuilder {
public:
  explicit SliceBuilder(const TextBuffer &text, bool omitsCallees = false)
      : text(text), omitsCallees(omitsCallees) {}

  void includeOp(const Op &op) {
    const Op *includedOp = &op;
    // Only the ops of a module are independent. A SPIR-V module is an
    // exception, because its entry points reference its functions.
    for (const Op *outer = op.getParentOp(); outer;
         outer = outer->getParentOp())
      if (!outer->getName().ends_with("module") ||
          outer->getName() == "spirv.module")
        includedOp = outer;
    if (completeOps.insert(includedOp))
      includeWithoutBody(includedOp->getParentOp());
  }

  FunctionSlice build(const Chunk &chunk) && {
    for (size_t completeOpIndex = 0, bodilessOpIndex = 0;
         completeOpIndex < completeOps.size() ||
         bodilessOpIndex < bodilessOps.size();) {
      if (bodilessOpIndex < bodilessOps.size()) {
        includeDependencies(*bodilessOps[bodilessOpIndex++],
                            /*isIsolated=*/true);
        continue;
      }
      const Op &root = *completeOps[completeOpIndex++];
      walk(root, [&, isIsolated = isFunction(root)](const Op &op) {
        includeDependencies(op, isIsolated);
        return true;
      });
    }
    for (const Op *op : completeOps)
      if (!isInCompleteOp(op->getParentOp()))
        ranges.push_back({extendOverIndentation(
            omitsCallees ? getSpanWithTrailingComment(text, *op)
                         : op->getSpan())});
    for (const Op *op : bodilessOps)
      if (!isInCompleteOp(op))
        addRangesWithoutBody(*op);
    llvm::sort(ranges, [](auto &a, auto &b) { return a.span < b.span; });
    // Use the document's line ending, so that edits of the slice match the
    // document.
    std::string newline = text.getLineCount() == 1
                              ? "\n"
                              : text.copyText({text.getLineSpan(0).end,
                                               text.getLineSpan(1).begin});
    for (const SourceRange &range : ranges) {
      appendSegment(range.span);
      if (range.needsBody)
        slice.text += formatv("\"{0}\"() : () -> ()", omittedBodyOpName);
      slice.text += range.needsBrace ? newline + "}" + newline : newline;
    }
    copyResources(chunk);
    return std::move(slice);
  }

private:
  struct SourceRange {
    Span span;
    /// True for an ancestor op whose region is unclosed because of a syntax
    /// error elsewhere.
    bool needsBrace = false;
    bool needsBody = false;
  };

  void includeWithoutBody(const Op *op) {
    while (op && bodilessOps.insert(op))
      op = op->getParentOp();
  }

  /// Includes the definitions that `user` references. Values and blocks are
  /// skipped if `isIsolated`.
  void includeDependencies(const Op &user, bool isIsolated) {
    for (const Name &name : user.getNames()) {
      if (name.role != Name::Role::Use ||
          (isIsolated && name.kind < Name::Kind::Symbol))
        continue;
      std::optional<Occurrence> definition = findDefinition({name, &user});
      if (!definition)
        continue;
      bool isQualifier = name.kind == Name::Kind::Symbol &&
                         text.getViewFrom(name.span.end).starts_with("::");
      if (isQualifier || (omitsCallees && hasBody(*definition->op)))
        includeWithoutBody(definition->op);
      else
        includeOp(*definition->op);
    }
  }

  bool isInCompleteOp(const Op *op) const {
    while (op && !completeOps.contains(op))
      op = op->getParentOp();
    return op != nullptr;
  }

  Span extendOverIndentation(Span span) const {
    Offset lineStart = text.getLineSpan(text.getLineNumber(span.begin)).begin;
    if (text.getView({lineStart, span.begin}).ltrim(" \t").empty())
      span.begin = lineStart;
    return span;
  }

  /// Adds the ranges of `op` that are outside its nested ops.
  void addRangesWithoutBody(const Op &op) {
    Offset begin = extendOverIndentation(op.getSpan()).begin;
    if (omitsCallees && hasBody(op)) {
      const Region &body = *op.getRegions()[0];
      ranges.push_back(
          {{begin, body.getBlocks()[0]->getOps()[0]->getSpan().begin},
           !body.isClosed(),
           true});
      if (body.isClosed())
        ranges.push_back({{body.getSpan().end - 1, op.getSpan().end}});
      return;
    }
    for (const Region *region : op.getRegions())
      for (const Block *block : region->getBlocks()) {
        if (block->getOps().empty())
          continue;
        ranges.push_back(
            {{begin, extendOverIndentation(block->getOps().front()->getSpan())
                         .begin}});
        begin = block->getOps().back()->getSpan().end;
      }
    ranges.push_back(
        {{begin, std::max(begin, op.getSpan().end)},
         !op.getRegions().empty() && !op.getRegions().back()->isClosed()});
  }

  void appendSegment(Span span) {
    slice.segments.push_back({Offset(slice.text.size()), span});
    text.appendTo(slice.text, span);
  }

  void copyResources(const Chunk &chunk) {
    constexpr StringLiteral use = "dense_resource<";
    StringSet<> requiredKeys;
    for (StringRef rest = slice.text; !(rest = rest.split(use).second).empty();)
      requiredKeys.insert(rest.split('>').first.trim().trim('"'));
    if (requiredKeys.empty())
      return;
    std::vector<Span> entries;
    for (bool assumeOneEntryPerLine : {true, false})
      for (const Op *op : reverse(chunk.getBody().getOps()))
        if (op->getKind() == Op::Kind::Metadata)
          collectResourceEntries(*op, assumeOneEntryPerLine, requiredKeys,
                                 entries);
    if (entries.empty())
      return;
    llvm::sort(entries);
    slice.text += "{-# dialect_resources: { builtin: {\n";
    interleave(
        entries, [&](Span entry) { appendSegment(entry); },
        [&] { slice.text += ",\n"; });
    slice.text += "\n} } #-}\n";
  }

  /// Appends the span of each `key: "blob"` entry in `requiredKeys` to
  /// `entries`. `assumeOneEntryPerLine` skips lexing the other blobs, which
  /// make up most of a model file.
  void collectResourceEntries(const Op &metadata, bool assumeOneEntryPerLine,
                              StringSet<> &requiredKeys,
                              std::vector<Span> &entries) const {
    Token key;
    Lexer lexer(text, metadata.getSpan());
    for (Token token; !requiredKeys.empty() && (token = lexer.lexToken());
         key = token) {
      if (!token.is(Kind::Colon) ||
          !text.getViewFrom(token.span.end).ltrim().starts_with("\""))
        continue;
      if (requiredKeys.erase(key.text.trim('"')))
        entries.push_back({key.span.begin, lexer.lexToken().span.end});
      else if (assumeOneEntryPerLine)
        lexer.seek(text.getLineSpan(text.getLineNumber(token.span.end)).end);
    }
  }

  const TextBuffer &text;
  bool omitsCallees;
  SetVector<const Op *> completeOps, bodilessOps;
  std::vector<SourceRange> ranges;
  FunctionSlice slice;
};

} // namespace

Offset FunctionSlice::mapToSource(Offset offset) const {
  const Segment &segment = *std::prev(partition_point(
      segments, [&](const Segment &next) { return next.begin <= offset; }));
  return segment.source.begin +
         std::min(offset - segment.begin, segment.source.size());
}

Span FunctionSlice::mapToSource(Span span) const {
  Offset begin = mapToSource(span.begin);
  return {begin, std::max(begin, mapToSource(span.end))};
}

std::optional<Offset> FunctionSlice::mapFromSource(Offset offset) const {
  // Resources are emitted last regardless of their position, so the source
  // spans are not sorted.
  for (const Segment &segment : reverse(segments))
    if (segment.source.containsInclusive(offset))
      return segment.begin + (offset - segment.source.begin);
  return std::nullopt;
}

FunctionSlice createSlice(const Document &document, const Op &function,
                          CallerPolicy callers, ArrayRef<const Op *> otherOps) {
  SliceBuilder builder(document.getText());
  builder.includeOp(function);
  for (const Op *op : otherOps)
    builder.includeOp(*op);
  if (std::optional<Name> symbol = findDefinedSymbol(function);
      symbol && callers == CallerPolicy::Include)
    for (const Occurrence &use : findUses({*symbol, &function})) {
      const Op *caller = findOutermostFunction(use.op);
      builder.includeOp(caller ? *caller : *use.op);
    }
  return std::move(builder).build(
      document.getChunkAt(function.getSpan().begin));
}

FunctionSlice createSliceWithoutCalleeBodies(const Document &document,
                                             ArrayRef<const Op *> functions) {
  SliceBuilder builder(document.getText(), /*omitsCallees=*/true);
  for (const Op *function : functions)
    builder.includeOp(*function);
  return std::move(builder).build(
      document.getChunkAt(functions.front()->getSpan().begin));
}

Span getSpanWithTrailingComment(const TextBuffer &text, const Op &op) {
  Span span = op.getSpan();
  Offset lineEnd = text.getLineSpan(text.getLineNumber(span.end)).end;
  if (text.getView({span.end, lineEnd}).ltrim().starts_with("//"))
    span.end = lineEnd;
  return span;
}

FunctionSlice createSlice(const Document &document, Span span) {
  return {document.getText().copyText(span), {{0, span}}};
}

const Op *findFunctionAt(const Document &document, Offset offset) {
  if (const Op *function = findOutermostFunction(document.findOpAt(offset)))
    return function;
  // `offset` may be in the indentation of the header, or after the closing
  // brace.
  const TextBuffer &text = document.getText();
  Token first =
      Lexer(text, text.getLineSpan(text.getLineNumber(offset))).lexToken();
  return first ? findOutermostFunction(document.findOpAt(first.span.begin))
               : nullptr;
}

std::vector<const Op *> collectFunctions(const Document &document,
                                         size_t limit) {
  std::vector<const Op *> functions;
  walkFunctions(document, [&](const Op &function) {
    if (!function.getRegions().empty())
      functions.push_back(&function);
    return functions.size() < limit;
  });
  return functions;
}

const Op *findFunction(const Document &document, StringRef name) {
  // Most functions are at the top level of the first chunk or in its only
  // module, which have definition tables.
  const Op *found = lookupSymbol(document.getChunks().front()->getBody(), name);
  if (found && isFunction(*found) && !found->getRegions().empty())
    return found;
  found = nullptr;
  walkFunctions(document, [&](const Op &function) {
    if (getFunctionName(document, function) == name)
      found = &function;
    return !found || found->getRegions().empty();
  });
  return found;
}

std::string getFunctionName(const Document &document, const Op &function) {
  std::optional<Name> symbol = findDefinedSymbol(function);
  return symbol
             ? getBareSymbolName(document.getText().getView(symbol->span)).str()
             : "";
}

} // namespace mlird::syntax
