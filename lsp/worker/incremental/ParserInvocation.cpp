#include "lsp/worker/incremental/ParserInvocation.h"

#include "compiler/config/MLIRCompat.h"
#include "lsp/syntax/NestingLimit.h"
#include "lsp/syntax/TextBuffer.h"
#include "lsp/worker/incremental/AliasTable.h"
#include "lsp/worker/incremental/ContextLock.h"
#include "lsp/worker/incremental/DiagnosticCollector.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/AsmParser/CodeComplete.h"
#include "mlir/IR/ExtensibleDialect.h"
#include "llvm/Support/xxhash.h"

#include <algorithm>
#include <cstdint>
#include <functional>

using namespace mlir;

namespace mlird::incremental {
namespace {

constexpr StringLiteral identifierLetters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";

struct TokenCollector final : AsmParserCodeCompleteContext {
  explicit TokenCollector(const char *position)
      : AsmParserCodeCompleteContext(SMLoc::getFromPointer(position)) {}

  void completeExpectedTokens(ArrayRef<StringRef> expected, bool) override {
    for (StringRef token : expected)
      tokens.push_back(token.str());
  }
  void completeDialectName(StringRef) override {}
  void completeOperationName(StringRef) override {}
  void appendSSAValueCompletion(StringRef, std::string) override {}
  void appendBlockCompletion(StringRef) override {}
  void completeAttribute(const llvm::StringMap<Attribute> &) override {}
  void
  completeDialectAttributeOrAlias(const llvm::StringMap<Attribute> &) override {
  }
  void completeType(const llvm::StringMap<Type> &) override {}
  void completeDialectTypeOrAlias(const llvm::StringMap<Type> &) override {}

  std::vector<std::string> tokens;
};

bool isGeneric(const IncrementalChunk &chunk, const syntax::Op &op) {
  return chunk.getText(op.getNameSpan()).starts_with("\"");
}

std::string getScopeOpPrefix() { return (scopeOpName + " {\n").str(); }

} // namespace

DefaultDialect getDefaultDialectAt(IncrementalChunk &chunk,
                                   const syntax::Op &op) {
  const syntax::Op *owner = op.getParentOp();
  if (!owner)
    return {"builtin"};
  DefaultDialect outer = getDefaultDialectAt(chunk, *owner);
  if (isGeneric(chunk, *owner))
    return outer;
  std::string name = owner->getName().str();
  if (!StringRef(name).contains('.'))
    name = (outer.name + "." + name).str();
  chunk.getContext().loadDialect(StringRef(name).split('.').first);
  auto known = RegisteredOperationName::lookup(
      name, &chunk.getContext().getMLIRContext());
  if (!known)
    return {outer.name, true};
  auto *interface = known->getInterface<OpAsmOpInterface>();
  return {interface ? interface->getDefaultDialect() : ""};
}

bool isUnregisteredCustomOp(IncrementalChunk &chunk, const syntax::Op &op) {
  StringRef name = op.getName();
  return op.getKind() == syntax::Op::Kind::Operation &&
         !name.split('.').second.empty() &&
         !chunk.getContext().getMissingDialect(name).empty() &&
         !isGeneric(chunk, op);
}

bool isUnresolvedReference(IncrementalChunk &chunk,
                           const ExternalReference &reference) {
  if (reference.kind == ExternalReference::Kind::Dialect)
    return !chunk.getContext().hasDialect(reference.name);
  if (reference.kind != ExternalReference::Kind::ParsedAlias)
    return false;
  const AliasDefinition *alias = chunk.getAliases().findDefinition(
      chunk.getContext().internName(reference.name));
  return alias && alias->isUnreliable &&
         TextOrder()(alias->unit, reference.unitLocation.unit);
}

void recordUnknownDialect(IncrementalChunk &chunk, StringRef name,
                          UnitLocation unitLocation) {
  InternedName key = chunk.getContext().internName(name);
  auto &known = unitLocation.unit->getOrCreateColdData().unknownDialects;
  auto *existing = llvm::find_if(
      known, [&](const UnknownDialectUse &other) { return other.name == key; });
  if (existing == known.end())
    known.push_back({key, unitLocation.offset});
  else
    existing->offset = std::min(existing->offset, unitLocation.offset);
}

void recordUnknownOp(IncrementalChunk &chunk, StringRef name,
                     UnitLocation unitLocation) {
  StringRef suggestion = chunk.getContext().findDialectTypoCorrection(name);
  StringRef dialect = chunk.getContext().getMissingDialect(name);
  if (suggestion.empty())
    return recordUnknownDialect(chunk, dialect, unitLocation);
  unitLocation.unit->getOrCreateColdData().parseDiagnostics.push_back(
      {{unitLocation.offset, unitLocation.offset},
       Severity::Warning,
       misspelledDialectCode.str(),
       ("unknown dialect '" + dialect + "'; did you mean '" + suggestion + "'?")
           .str()});
}

std::vector<std::string> collectExpectedTokens(IncrementalChunk &chunk,
                                               Offset offset) {
  const syntax::TextBuffer &source = chunk.getDocument().getText();
  Offset line = source.getLineSpan(source.getLineNumber(offset)).begin;
  StringRef before = source.getView({line, offset});
  // Exclude the incomplete token that is being typed.
  before = before.take_front(before.find_last_not_of(identifierLetters) + 1);
  Offset end = line + before.size();
  const syntax::Op *op =
      chunk.getDocument().findOpAt(line + before.rtrim().size());
  if (!op || op->getKind() != syntax::Op::Kind::Operation ||
      end < op->getNameSpan().end || isUnregisteredCustomOp(chunk, *op) ||
      exceedsNestingLimit(*op))
    return {};
  ParseUnit temporaryUnit{op};
  ParserInvocation invocation(chunk);
  invocation.builder.appendUnitWithoutBody(temporaryUnit, end);
  invocation.builder.appendSyntheticText(" ");
  return invocation.collectExpectedTokens();
}

ParserInvocation::ParserInvocation(IncrementalChunk &chunk,
                                   bool preserveHexLiterals)
    : builder(chunk.getDocument().getText(), chunk.createParseBuffer(),
              preserveHexLiterals),
      chunk(chunk) {}

/// Returns definitions, by value, of the aliases that the buffer may use.
std::string ParserInvocation::buildPreamble() {
  std::string lines;
  llvm::SmallDenseSet<InternedName, 16> defined;
  for (const ExternalReference &reference : builder.references) {
    bool isLocation = reference.kind == ExternalReference::Kind::LocationAlias;
    if (reference.kind != ExternalReference::Kind::ParsedAlias && !isLocation)
      continue;
    InternedName key = chunk.getContext().internName(reference.name);
    const AliasDefinition *alias = chunk.getAliases().findDefinition(key);
    ParseUnit *user = reference.unitLocation.unit;
    bool mayComeLater =
        isLocation && user->syntax->getKind() != syntax::Op::Kind::Alias;
    if (!alias || !(mayComeLater || TextOrder()(alias->unit, user)) ||
        !defined.insert(key).second)
      continue;
    llvm::raw_string_ostream out(lines);
    if (alias->attribute) {
      out << key << " = #_mlird.known<" << request.attributes.size() << ">\n";
      request.attributes.push_back(alias->attribute);
    } else if (alias->type) {
      out << key << " = !_mlird.known<" << request.types.size() << ">\n";
      request.types.push_back(alias->type);
    }
  }
  return lines;
}

/// Runs `callback` on `source` followed by the buffer's text.
void ParserInvocation::runParser(
    std::string source, function_ref<void(const llvm::SourceMgr &)> callback) {
  ParseBuffer &buffer = *builder.buffer;
  buffer.preambleLineCount = llvm::count(source, '\n');
  buffer.lineStarts = {0};
  for (size_t position = 0;
       (position = builder.text.find('\n', position)) != std::string::npos;)
    buffer.lineStarts.push_back(++position);
  source += builder.text;
  bufferStart = source.data() + source.size() - builder.text.size();

  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBuffer(source, buffer.name.strref()), SMLoc());
  request.hexDigits = builder.hexDigits;
  getCurrentParseRequest() = &request;
  for (StringRef prefix : builder.dialectPrefixes)
    chunk.getContext().loadDialect(prefix);
  runUnlocked([&] {
    callResult =
        chunk.runGuarded([&] { return llvm::xxh3_64bits(builder.text); },
                         [&] { callback(sources); });
  });
  getCurrentParseRequest() = nullptr;

  if (const CapturedDiagnostic *error = findFirstError();
      error && compat::isStructConflictError(error->text))
    chunk.recordStructConflict();
}

/// Overrides `loc(...)`, so that every location is a position in the buffer.
void ParserInvocation::restoreLocations(const AsmParserState &state) const {
  auto getRangeLocation = [&](SMRange range) {
    return builder.buffer->getLocation(
        uint32_t(range.Start.getPointer() - bufferStart));
  };
  for (const AsmParserState::OperationDefinition &op : state.getOpDefs())
    op.op->setLoc(getRangeLocation(op.loc));
  for (const AsmParserState::BlockDefinition &block : state.getBlockDefs())
    for (auto [index, argument] : llvm::enumerate(block.arguments))
      if (argument.loc.isValid() && index < block.block->getNumArguments())
        block.block->getArgument(index).setLoc(getRangeLocation(argument.loc));
}

StringRef ParserInvocation::getDefaultDialect() const {
  const ParseUnit &first = *builder.buffer->segments.front().unitLocation.unit;
  return getDefaultDialectAt(chunk, *first.syntax).name;
}

bool ParserInvocation::parseOps(function_ref<bool(Region &)> consumeOps) {
  llvm::SmallDenseSet<InternedName, 8> seen;
  for (const ExternalReference &reference : builder.references)
    if (reference.kind == ExternalReference::Kind::Block)
      if (InternedName label = chunk.getContext().internName(reference.name);
          seen.insert(label).second) {
        labels.push_back(label);
        builder.appendSyntheticText(reference.name + ":\n");
      }
  builder.appendSyntheticText("}");

  AsmParserState state;
  bool isConsumed = false;
  auto consumeCompleteRegion = [&](Region &region, SMLoc end) {
    if (end.getPointer() != bufferStart + builder.text.size() || region.empty())
      return;
    if (builder.hasLocations)
      restoreLocations(state);
    runLocked([&] { isConsumed = consumeOps(region); });
  };
  request.defaultDialect = getDefaultDialect();
  request.consumeRegion = consumeCompleteRegion;
  runParser(buildPreamble() + getScopeOpPrefix(),
            [&](const llvm::SourceMgr &sources) {
              Block ignored;
              (void)parseAsmSourceFile(
                  sources, &ignored,
                  ParserConfig(&chunk.getContext().getMLIRContext(), false),
                  builder.hasLocations ? &state : nullptr);
            });
  // SPIR-V's parser emits no diagnostic when it rejects a second body for a
  // struct.
  if (!isConsumed && callResult.diagnostics.empty() &&
      StringRef(builder.text).contains("spirv.struct<"))
    chunk.recordStructConflict();
  return isConsumed;
}

bool ParserInvocation::parseTopLevel(AsmParserState &state) {
  bool isParsed = false;
  runParser(buildPreamble(), [&](const llvm::SourceMgr &sources) {
    Block ops;
    FallbackAsmResourceMap otherToolsResources;
    ParserConfig config(&chunk.getContext().getMLIRContext(), false,
                        &otherToolsResources);
    isParsed = succeeded(parseAsmSourceFile(sources, &ops, config, &state)) &&
               ops.empty();
  });
  return isParsed;
}

std::vector<std::string> ParserInvocation::collectExpectedTokens() {
  std::vector<std::string> tokens;
  request.defaultDialect = getDefaultDialect();
  runParser(buildPreamble() + getScopeOpPrefix(),
            [&](const llvm::SourceMgr &sources) {
              TokenCollector collector(bufferStart + builder.text.size());
              Block ignored;
              (void)parseAsmSourceFile(
                  sources, &ignored,
                  ParserConfig(&chunk.getContext().getMLIRContext(), false),
                  nullptr, &collector);
              tokens = std::move(collector.tokens);
            });
  return tokens;
}

StringRef ParserInvocation::getTextAt(Location location) const {
  std::optional<uint32_t> offset = builder.buffer->findBufferOffset(location);
  return offset ? StringRef(builder.text).substr(*offset) : "";
}

const CapturedDiagnostic *ParserInvocation::findFirstError() const {
  auto error = llvm::find_if(callResult.diagnostics,
                             std::mem_fn(&CapturedDiagnostic::isError));
  return error == callResult.diagnostics.end() ? nullptr : &*error;
}

ParseUnit *ParserInvocation::findFailingUnit() const {
  const CapturedDiagnostic *error = findFirstError();
  std::optional<UnitLocation> unitLocation =
      error ? chunk.findUnitOffset(error->location) : std::nullopt;
  return unitLocation ? unitLocation->unit : nullptr;
}

bool ParserInvocation::needsHexLiterals() const {
  if (builder.hexDigits.empty() || callResult.crashed)
    return false;
  const CapturedDiagnostic *error = findFirstError();
  if (!error)
    return true;
  std::optional<uint32_t> offset =
      builder.buffer->findBufferOffset(error->location);
  if (!offset ||
      StringRef(error->text).contains(compat::hexSizeMismatchMessage))
    return false;
  const ParseBuffer::Segment &segment = builder.buffer->getSegmentAt(*offset);
  return *offset - segment.begin >= segment.size &&
         StringRef(builder.text)
             .substr(segment.begin + segment.size)
             .starts_with("#_mlird.hex");
}

Diagnostic ParserInvocation::convertMessage(CapturedDiagnostic message) const {
  message.text = compat::restoreResourceKey(message.text, builder.text);
  return incremental::convertDiagnostic(message, [&](Location location) {
    std::optional<uint32_t> offset = builder.buffer->findBufferOffset(location);
    return offset ? std::optional(
                        builder.buffer->mapToUnitLocation(*offset).offset)
                  : std::nullopt;
  });
}

std::optional<Diagnostic> ParserInvocation::getError() const {
  auto unresolvedReference = llvm::find_if(
      builder.references, [&](const ExternalReference &reference) {
        return isUnresolvedReference(chunk, reference);
      });
  bool hasUnresolvedReference = unresolvedReference != builder.references.end();
  const CapturedDiagnostic *error = findFirstError();
  if (!error) {
    if (hasUnresolvedReference)
      return std::nullopt;
    const ParseUnit &unit = *builder.buffer->segments.front().unitLocation.unit;
    UnitOffset name = getNameOffset(unit);
    if (callResult.crashed)
      return createCrashDiagnostic({name, name}, "parsing");
    bool isFromIrdl = isa_and_present<DynamicDialect>(
        chunk.getContext().getMLIRContext().getLoadedDialect(
            unit.syntax->getName().split('.').first));
    return Diagnostic{
        {name, name},
        Severity::Error,
        "",
        isFromIrdl ? "an op from IRDL has only the generic form, with "
                     "its name in quotes"
                   : "MLIR failed to parse this op without a diagnostic"};
  }
  Diagnostic diagnostic = convertMessage(*error);
  bool isSyntaxError = compat::isExpectedTokenError(error->text);
  if (hasUnresolvedReference &&
      !(isSyntaxError &&
        diagnostic.span.begin + 1 < unresolvedReference->unitLocation.offset))
    return std::nullopt;
  return diagnostic;
}

void ParserInvocation::recordDependencies() {
  for (const ParseBuffer::Segment &segment : builder.buffer->segments)
    segment.unitLocation.unit->parsedBytes += segment.size;
  for (const ExternalReference &reference : builder.references) {
    ParseUnit &unit = *reference.unitLocation.unit;
    switch (reference.kind) {
    case ExternalReference::Kind::ParsedAlias:
    case ExternalReference::Kind::LocationAlias: {
      InternedName key = chunk.getContext().internName(reference.name);
      if (chunk.getAliases().addUser(key, unit))
        unit.usedAliases.push_back(key);
      if (reference.kind == ExternalReference::Kind::LocationAlias && unit.op &&
          !isPlaceholderOp(unit.op) && !chunk.getAliases().contains(key))
        unit.getOrCreateColdData().parseDiagnostics.push_back(
            {{reference.unitLocation.offset, reference.unitLocation.offset},
             Severity::Error,
             "",
             "operation location alias was never defined"});
      break;
    }
    case ExternalReference::Kind::Symbol: {
      auto symbol =
          StringAttr::get(&chunk.getContext().getMLIRContext(), reference.name);
      if (chunk.getSymbolUses().addUser(symbol, unit))
        unit.getOrCreateColdData().usedSymbols.push_back(symbol);
      break;
    }
    case ExternalReference::Kind::Dialect:
      if (!chunk.getContext().hasDialect(reference.name))
        recordUnknownDialect(chunk, reference.name, reference.unitLocation);
      break;
    case ExternalReference::Kind::Block:
      break;
    }
  }
  for (const CapturedDiagnostic &message : callResult.diagnostics)
    if (std::optional<UnitLocation> unitLocation =
            chunk.findUnitOffset(message.location);
        unitLocation && !message.isError())
      unitLocation->unit->getOrCreateColdData().parseDiagnostics.push_back(
          convertMessage(message));
}

} // namespace mlird::incremental
