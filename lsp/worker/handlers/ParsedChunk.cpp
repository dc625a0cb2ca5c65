#include "lsp/worker/handlers/ParsedChunk.h"

#include "compiler/support/ir/SourceLocations.h"
#include "lsp/worker/handlers/ToolOutputParser.h"
#include "lsp/worker/incremental/SeverityConversion.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

#include <algorithm>

using namespace mlir;

namespace mlird::worker {
namespace {

constexpr StringLiteral bufferName = "input.mlir";

} // namespace

ParsedChunk::ParsedChunk(MLIRContext &context, StringRef text, Span chunk)
    : chunk(chunk), lineStarts{chunk.begin},
      handler(&context, [this](mlir::Diagnostic &message) {
        handleDiagnostic(message);
      }) {
  std::string copy = text.slice(chunk.begin, chunk.end).str();
  normalizeLineEndings(copy);
  for (size_t position = 0;
       (position = copy.find('\n', position)) != std::string::npos;)
    lineStarts.push_back(chunk.begin + ++position);
  parseAndVerify(context, std::move(copy));
}

void ParsedChunk::parseAndVerify(MLIRContext &context, std::string text) {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text, bufferName),
                             SMLoc());
  Block block;
  AsmParserState state;
  if (failed(parseAsmSourceFile(
          sources, &block, ParserConfig(&context, /*verifyAfterParse=*/false),
          &state)))
    return;

  auto getSourceOffset = [&](SMLoc location) -> Offset {
    return chunk.begin + (location.getPointer() - text.data());
  };
  for (const AsmParserState::OperationDefinition &op : state.getOpDefs()) {
    SMLoc start = op.resultGroups.empty()
                      ? op.loc.Start
                      : op.resultGroups.front().definition.loc.Start;
    Span header{getSourceOffset(start), getSourceOffset(op.scopeLoc.End)};
    auto nextLine = llvm::upper_bound(lineStarts, header.begin);
    if (op.op->getNumRegions() > 0 && nextLine != lineStarts.end())
      header.end = std::min(header.end, *nextLine);
    header.end = header.begin +
                 StringRef(start.getPointer(), header.size()).rtrim().size();
    headerSpans[header.begin] = headerSpans[getSourceOffset(op.loc.Start)] =
        header;
  }
  attachSourceLocations(state, sources);

  parsedModule =
      mlir::detail::constructContainerOpForParserIfNecessary<ModuleOp>(
          &block, &context, UnknownLoc::get(&context));
  if (parsedModule && failed(verify(*parsedModule)))
    parsedModule = nullptr;
}

Offset ParsedChunk::getOffset(unsigned line, unsigned column) const {
  if (line > lineStarts.size())
    return chunk.end;
  return std::min(lineStarts[line - 1] + std::max(column, 1U) - 1, chunk.end);
}

std::optional<Span> ParsedChunk::findSpan(Location location) const {
  FileLineColRange range = getSourceRange(location);
  if (!range || range.getFilename() != bufferName || range.getStartLine() == 0)
    return std::nullopt;
  Offset begin = getOffset(range.getStartLine(), range.getStartColumn());
  if (auto header = headerSpans.find(begin); header != headerSpans.end())
    return header->second;
  return Span{begin, std::max(begin, getOffset(range.getEndLine(),
                                               range.getEndColumn()))};
}

void ParsedChunk::handleDiagnostic(mlir::Diagnostic &diagnostic) {
  Span span = findSpan(diagnostic.getLocation())
                  .value_or(Span{chunk.begin, chunk.begin});
  Diagnostic converted{span,
                       incremental::convertSeverity(diagnostic.getSeverity()),
                       "", diagnostic.str()};
  for (mlir::Diagnostic &note : diagnostic.getNotes())
    converted.notes.push_back(
        {findSpan(note.getLocation()).value_or(span), note.str()});
  if (reportedDiagnostics.emplace(span, converted.message).second)
    diagnostics.push_back(std::move(converted));
}

std::vector<Diagnostic> ParsedChunk::takeDiagnostics() {
  reportedDiagnostics.clear();
  return std::exchange(diagnostics, {});
}

ipc::MappedText ParsedChunk::createMappedText(TargetOutput targetOutput) const {
  ipc::MappedText output{std::move(targetOutput.text)};
  for (const TargetOutput::SourceMapEntry &entry : targetOutput.sourceMap)
    if (std::optional<Span> source = findSpan(entry.source))
      output.sourceMap.push_back({*source, Span(entry.begin, entry.end)});
  llvm::sort(output.sourceMap);
  return output;
}

} // namespace mlird::worker
