#include "compiler/support/ir/SourceLocations.h"

#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/Operation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SourceMgr.h"

#include <algorithm>
#include <utility>

using namespace mlir;

namespace mlird {
namespace {

// An op with several results lists their names in one NameLoc.
constexpr char nameSeparator = ',';

StringRef getNameText(llvm::SMRange range) {
  return StringRef(range.Start.getPointer(),
                   range.End.getPointer() - range.Start.getPointer())
      .drop_front();
}

Location createRangeLocation(llvm::SMRange range,
                             const llvm::SourceMgr &sources,
                             MLIRContext *context) {
  unsigned buffer = sources.getMainFileID();
  // SourceMgr computes a column by scanning, which is quadratic on a long line.
  auto getLineAndColumn = [&](llvm::SMLoc position) {
    const auto &lines = sources.getBufferInfo(buffer);
    unsigned line = lines.getLineNumber(position.getPointer());
    const char *start = lines.getPointerForLineNumber(line);
    return std::pair<unsigned, unsigned>(line,
                                         position.getPointer() - start + 1);
  };
  auto [startLine, startColumn] = getLineAndColumn(range.Start);
  auto [endLine, endColumn] = getLineAndColumn(range.End);
  return FileLineColRange::get(
      context, sources.getMemoryBuffer(buffer)->getBufferIdentifier(),
      startLine, startColumn, endLine, endColumn);
}

std::string joinResultNames(const AsmParserState::OperationDefinition &op) {
  SmallVector<StringRef> names(op.op->getNumResults());
  for (const auto &group : op.resultGroups)
    std::fill(names.begin() + group.startIndex, names.end(),
              getNameText(group.definition.loc));
  return llvm::join(names, StringRef(&nameSeparator, 1));
}

} // namespace

void attachSourceLocations(const AsmParserState &state,
                           const llvm::SourceMgr &sources) {
  for (const AsmParserState::OperationDefinition &op : state.getOpDefs()) {
    bool hasNames = !op.resultGroups.empty();
    llvm::SMRange range(hasNames ? op.resultGroups.front().definition.loc.Start
                                 : op.scopeLoc.Start,
                        op.scopeLoc.End);
    Location location =
        createRangeLocation(range, sources, op.op->getContext());
    op.op->setLoc(hasNames ? withValueName(location, joinResultNames(op))
                           : location);
  }
  for (const AsmParserState::BlockDefinition &block : state.getBlockDefs())
    for (auto [argument, definition] :
         llvm::zip(block.block->getArguments(), block.arguments))
      if (definition.loc.isValid())
        argument.setLoc(withValueName(
            createRangeLocation(definition.loc, sources, argument.getContext()),
            getNameText(definition.loc)));
}

Location withValueName(Location location, const llvm::Twine &name) {
  if (auto old = dyn_cast<NameLoc>(location))
    location = old.getChildLoc();
  return NameLoc::get(StringAttr::get(location.getContext(), name), location);
}

std::optional<StringRef> getSourceName(Value value) {
  auto location = dyn_cast<NameLoc>(value.getLoc());
  if (!location)
    return std::nullopt;
  SmallVector<StringRef> names;
  location.getName().strref().split(names, nameSeparator);
  auto result = dyn_cast<OpResult>(value);
  size_t index = result ? result.getResultNumber() : 0;
  return names[std::min(index, names.size() - 1)];
}

FileLineColRange getSourceRange(Location location) {
  return location->findInstanceOf<FileLineColRange>();
}

std::string formatValueName(Value value) {
  if (std::optional<StringRef> name = getSourceName(value))
    return ("%" + *name).str();
  std::string printed;
  llvm::raw_string_ostream out(printed);
  value.printAsOperand(out, OpPrintingFlags().assumeVerified().useLocalScope());
  return printed;
}

} // namespace mlird
