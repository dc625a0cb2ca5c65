// ParseBatching.cpp - Batches the queued units for MLIR's parser.
//
// Adjacent units are parsed together for speed. If that fails they are parsed
// individually, and an op that still fails is split or replaced by a
// placeholder op, so that the rest is verified.

#include "compiler/config/MLIRCompat.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/NestingLimit.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/worker/incremental/AliasTable.h"
#include "lsp/worker/incremental/ContextLock.h"
#include "lsp/worker/incremental/CrashSafeContext.h"
#include "lsp/worker/incremental/DiagnosticCollector.h"
#include "lsp/worker/incremental/IncrementalChunk.h"
#include "lsp/worker/incremental/ParseUnit.h"
#include "lsp/worker/incremental/ParserInvocation.h"
#include "lsp/worker/incremental/SpliceOps.h"

#include "mlir/AsmParser/AsmParserState.h"
#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <optional>
#include <string>

using namespace mlir;

namespace mlird::incremental {
namespace {

using Kind = syntax::Op::Kind;

constexpr Offset maxBatchBytes = 64 << 10;

/// Runs `attempt` on a new invocation, and retries with the large hex literals
/// included if omitting them may have caused the failure. `result` is set to
/// the last invocation. Returns true on success.
bool parseWithHexFallback(IncrementalChunk &chunk,
                          std::optional<ParserInvocation> &result,
                          function_ref<bool(ParserInvocation &)> attempt) {
  return attempt(result.emplace(chunk)) ||
         (result->needsHexLiterals() && attempt(result.emplace(chunk, true)));
}

void addParseDiagnostic(ParseUnit &unit, std::optional<Diagnostic> message) {
  if (message)
    unit.getOrCreateColdData().parseDiagnostics.push_back(std::move(*message));
}

Diagnostic createNestingDiagnostic(const ParseUnit &unit) {
  UnitOffset name = getNameOffset(unit);
  return {{name, name},
          Severity::Error,
          tooDeepCode.str(),
          llvm::formatv("nesting depth {0} exceeds the limit of {1}",
                        unit.syntax->getDepth(), syntax::maxNestingDepth)};
}

/// Parses the units of one category in one block.
class BatchParser {
public:
  BatchParser(IncrementalChunk &chunk, UnitBlock &body)
      : chunk(chunk), body(body) {}
  virtual ~BatchParser() = default;

  void parseRange(size_t first, size_t end) {
    size_t batchSize = chunk.isCrashIsolationEnabled() ? 1 : end - first;
    while (first < end) {
      ParseUnit &unit = *body.units[first];
      if (!unit.needsParse || !handlesUnit(unit)) {
        ++first;
        continue;
      }
      SmallVector<ParseUnit *> batch =
          collectBatch(first, std::min(end, first + batchSize));
      std::optional<ParserInvocation> invocation;
      if (!batch.empty() && parseBatch(batch, invocation)) {
        batchSize = chunk.isCrashIsolationEnabled()
                        ? 1
                        : std::max(batchSize, 2 * batch.size());
      } else if (batch.size() > 1) {
        size_t validCount =
            llvm::find(batch, invocation->findFailingUnit()) - batch.begin();
        batchSize = std::max<size_t>(
            1, validCount < batch.size() ? validCount : validCount / 2);
        continue;
      } else {
        parseSingleUnit(unit, invocation);
        markParsed(unit);
      }
    }
  }

  /// Parses the error-free batches in [first, end) on two threads, and leaves
  /// the other units pending.
  void parseValidBatchesInParallel(size_t first, size_t end) {
    runOnTwoThreads(chunk.getContext().getMLIRContext(), [&] {
      while (first < end) {
        SmallVector<ParseUnit *> batch = collectBatch(first, end);
        first += std::max<size_t>(1, batch.size());
        if (std::optional<ParserInvocation> invocation; !batch.empty())
          parseBatch(batch, invocation);
      }
    });
  }

protected:
  virtual bool handlesUnit(const ParseUnit &unit) const = 0;
  virtual bool canParseAsLeaf(const ParseUnit &unit) const = 0;
  virtual bool parseUnits(ParserInvocation &invocation,
                          ArrayRef<ParseUnit *> units) = 0;
  /// Parses `unit` with error recovery. `failedInvocation` is the failed parse
  /// of `unit` alone, if one was attempted.
  virtual void
  parseSingleUnit(ParseUnit &unit,
                  std::optional<ParserInvocation> &failedInvocation) = 0;

  IncrementalChunk &chunk;
  UnitBlock &body;

private:
  void markParsed(ParseUnit &unit) {
    unit.needsParse = false;
    chunk.getWorklist().enqueueVerify(&unit);
  }

  bool parseBatch(ArrayRef<ParseUnit *> batch,
                  std::optional<ParserInvocation> &invocation) {
    if (!parseWithHexFallback(chunk, invocation,
                              [&](ParserInvocation &newInvocation) {
                                for (ParseUnit *unit : batch)
                                  newInvocation.builder.appendUnit(*unit);
                                return parseUnits(newInvocation, batch);
                              }))
      return false;
    invocation->recordDependencies();
    for (ParseUnit *unit : batch)
      markParsed(*unit);
    return true;
  }

  SmallVector<ParseUnit *> collectBatch(size_t first, size_t end) const {
    SmallVector<ParseUnit *> batch;
    for (Offset size = 0; first < end && size < maxBatchBytes; ++first) {
      ParseUnit &unit = *body.units[first];
      if (!unit.needsParse || !handlesUnit(unit) ||
          exceedsNestingLimit(*unit.syntax) || !canParseAsLeaf(unit))
        break;
      batch.push_back(&unit);
      size += unit.syntax->getSpan().size();
    }
    return batch;
  }
};

bool isDeclaration(const ParseUnit &unit) {
  return !unit.getParent()->body && (unit.syntax->getKind() == Kind::Alias ||
                                     unit.syntax->getKind() == Kind::Metadata);
}

/// Parses aliases and file metadata.
class DeclarationBatchParser final : public BatchParser {
  using BatchParser::BatchParser;

  bool handlesUnit(const ParseUnit &unit) const override {
    return isDeclaration(unit);
  }
  bool canParseAsLeaf(const ParseUnit &) const override { return true; }

  void defineAlias(const AliasDefinition &alias) {
    if (alias.unit->syntax->getKind() != Kind::Alias)
      return;
    InternedName name = chunk.internName(alias.unit->syntax->getNameSpan());
    alias.unit->definedNames.push_back(name);
    chunk.getAliases().addDefinition(name, alias);
  }

  bool parseUnits(ParserInvocation &invocation,
                  ArrayRef<ParseUnit *> units) override {
    AsmParserState state;
    if (!invocation.parseTopLevel(state))
      return false;
    auto reference = invocation.builder.references.begin();
    for (ParseUnit *unit : units) {
      AliasDefinition alias{unit};
      for (; reference != invocation.builder.references.end() &&
             reference->unitLocation.unit == unit;
           ++reference)
        alias.isUnreliable |= isUnresolvedReference(chunk, *reference);
      StringRef name = chunk.getText(unit->syntax->getNameSpan());
      if (name.consume_front("#")) {
        if (const auto *definition = state.getAttributeAliasDef(name))
          alias.attribute = definition->value;
      } else if (name.consume_front("!")) {
        if (const auto *definition = state.getTypeAliasDef(name))
          alias.type = definition->value;
      }
      defineAlias(alias);
    }
    return true;
  }

  void
  parseSingleUnit(ParseUnit &unit,
                  std::optional<ParserInvocation> &failedInvocation) override {
    defineAlias({.unit = &unit, .isUnreliable = true});
    if (!failedInvocation)
      return addParseDiagnostic(unit, createNestingDiagnostic(unit));
    failedInvocation->recordDependencies();
    std::optional<Diagnostic> failure = failedInvocation->getError();
    // A resource section may belong to any dialect.
    StringRef message = failure ? StringRef(failure->message) : "";
    if (std::optional<StringRef> dialect =
            compat::matchUnknownResourceDialect(message))
      recordUnknownDialect(chunk, *dialect, {&unit, failure->span.begin});
    else
      addParseDiagnostic(unit, std::move(failure));
  }
};

class OpBatchParser final : public BatchParser {
  using BatchParser::BatchParser;

  bool handlesUnit(const ParseUnit &unit) const override {
    return !isDeclaration(unit);
  }
  bool canParseAsLeaf(const ParseUnit &unit) const override {
    return unit.syntax->getKind() == Kind::Operation &&
           !isLargeOp(*unit.syntax) &&
           !isUnregisteredCustomOp(chunk, *unit.syntax);
  }

  bool parseUnits(ParserInvocation &invocation,
                  ArrayRef<ParseUnit *> units) override {
    return invocation.parseOps([&](Region &parsed) {
      return spliceParsedOps(chunk, invocation, parsed, units);
    });
  }

  void
  parseSingleUnit(ParseUnit &unit,
                  std::optional<ParserInvocation> &failedInvocation) override {
    if (unit.splitState)
      unit.splitState->mayLackArguments = false;
    if (exceedsNestingLimit(*unit.syntax)) {
      addParseDiagnostic(unit, createNestingDiagnostic(unit));
      return splicePlaceholderOp(chunk, unit);
    }
    if (!unit.syntax->getRegions().empty() && !unit.splitState) {
      std::optional<Diagnostic> leafError =
          failedInvocation ? failedInvocation->getError() : std::nullopt;
      splitUnit(chunk, unit);
      if (leafError)
        unit.getOrCreateColdData().leafParseError = std::move(leafError);
    }
    if (isUnregisteredCustomOp(chunk, *unit.syntax))
      return parseUnregisteredOp(unit);
    if (unit.splitState) {
      if (parseWithHexFallback(chunk, failedInvocation,
                               [&](ParserInvocation &newInvocation) {
                                 return parseWithoutBody(newInvocation, unit);
                               }))
        return failedInvocation->recordDependencies();
    } else if (!failedInvocation) {
      failedInvocation.emplace(chunk).builder.appendUnit(unit);
      failedInvocation->parseOps([](Region &) { return false; });
    }
    splicePlaceholderOp(chunk, unit);
    failedInvocation->recordDependencies();
    std::optional<Diagnostic> error = getParseError(unit, *failedInvocation);
    if (unit.splitState && error)
      unit.splitState->mayLackArguments =
          mayHaveLostArguments(unit, error->message);
    addParseDiagnostic(unit, std::move(error));
  }

  /// Returns true if an argument list of `unit` is truncated, or if `error` is
  /// at a name.
  bool mayHaveLostArguments(const ParseUnit &unit, StringRef error) const {
    int openParenCount = 0;
    for (Span part : getHeaderSpans(*unit.syntax))
      for (syntax::Lexer lexer(chunk.getDocument().getText(), part);
           syntax::Token token = lexer.lexToken();)
        openParenCount += token.is(syntax::Token::Kind::LeftParen) -
                          token.is(syntax::Token::Kind::RightParen);
    return openParenCount != 0 || compat::mayBeArgumentListError(error);
  }

  static size_t countUnclosedRegions(const ParseUnit &unit) {
    return llvm::count_if(unit.syntax->getRegions(), [](const auto *region) {
      return !region->isClosed();
    });
  }

  bool parseWithoutBody(ParserInvocation &invocation, ParseUnit &unit) {
    invocation.builder.appendUnitWithoutBody(unit);
    invocation.builder.appendSyntheticText(
        std::string(countUnclosedRegions(unit), '}'));
    return parseUnits(invocation, &unit);
  }

  void parseUnregisteredOp(ParseUnit &unit) {
    splicePlaceholderOp(chunk, unit);
    recordUnknownOp(chunk, unit.syntax->getName(),
                    {&unit, getNameOffset(unit)});
    ParserInvocation invocation(chunk);
    if (unit.splitState)
      invocation.builder.appendUnitWithoutBody(unit);
    else
      invocation.builder.appendUnit(unit);
    invocation.recordDependencies();
  }

  std::optional<Diagnostic>
  getParseError(const ParseUnit &unit,
                const ParserInvocation &failedInvocation) {
    const syntax::Op &op = *unit.syntax;
    auto [dialect, rest] = op.getName().split('.');
    bool isRegistered = !rest.empty() && chunk.getContext().hasDialect(dialect);
    // The regions of an unregistered op may contain anything.
    if (!isRegistered && getDefaultDialectAt(chunk, op).isInferred)
      return std::nullopt;
    std::optional<Diagnostic> failure = failedInvocation.getError();
    // The missing brace has its own error.
    if (failure && countUnclosedRegions(unit) != 0 &&
        mapToDocumentOffset(unit, failure->span.begin) >
            op.getRegions().back()->getSpan().begin)
      return std::nullopt;
    StringRef first =
        chunk.getText({op.getSpan().begin, op.getSpan().begin + 1});
    if (op.getKind() == Kind::Stray && StringRef("})]>").contains(first))
      return Diagnostic{
          {},
          Severity::Error,
          "",
          ("unmatched '" + first + "'; expected operation name in quotes")
              .str()};
    return failure;
  }
};

Offset countPendingBytes(const UnitBlock &body) {
  Offset bytes = 0;
  for (size_t index = body.firstPending; index < body.endPending; ++index)
    if (const ParseUnit &unit = *body.units[index];
        unit.needsParse && !isLargeOp(*unit.syntax))
      bytes += unit.syntax->getSpan().size();
  return bytes;
}

void parsePendingUnits(IncrementalChunk &chunk, UnitBlock &body) {
  size_t first = body.firstPending, end = body.endPending;
  OpBatchParser parser(chunk, body);
  if (chunk.shouldUseTwoThreads(countPendingBytes(body)))
    parser.parseValidBatchesInParallel(first, end);
  parser.parseRange(first, end);
  finalizeBlock(chunk, body);
  // Verifiers inspect an op's siblings and its successor blocks.
  if (first > 0)
    chunk.getWorklist().enqueueVerify(body.units[first - 1].get());
  else
    for (Block *predecessor : body.block->getPredecessors())
      chunk.getWorklist().enqueueVerify(chunk.findUnit(&predecessor->back()));
  if (end < body.units.size())
    chunk.getWorklist().enqueueVerify(body.units[end].get());
  chunk.getWorklist().enqueueVerify(body.scope->owner);
}

} // namespace

void parseQueuedUnits(IncrementalChunk &chunk) {
  if (UnitBlock &top = *chunk.getRoot().collectBlocks().front(); top.isQueued)
    DeclarationBatchParser(chunk, top)
        .parseRange(top.firstPending, top.endPending);
  chunk.getWorklist().drainParseQueue(
      [&](UnitBlock &body) { parsePendingUnits(chunk, body); });
}

} // namespace mlird::incremental
