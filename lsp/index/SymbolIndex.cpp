#include "lsp/index/SymbolIndex.h"

#include "lsp/encoding/Uri.h"

#include "llvm/Support/MemoryBuffer.h"

#include <system_error>

namespace mlird::index {

using features::DocumentSymbol;

static constexpr uintmax_t maxFileSize = 16 << 20;
static constexpr size_t maxMatchCount = 1000;

std::vector<IndexedSymbol>
collectSymbols(const syntax::Document &document, Encoding encoding,
               llvm::function_ref<bool(const DocumentSymbol &)> filter) {
  std::vector<IndexedSymbol> symbols;
  std::vector<llvm::StringRef> containers;
  PositionConverter converter(document.getText(), encoding);
  for (const DocumentSymbol &symbol :
       features::collectDocumentSymbols(document)) {
    containers.resize(symbol.depth);
    if (filter(symbol))
      symbols.push_back(
          {symbol.name, symbol.kind,
           containers.empty() ? std::string() : containers.back().str(),
           converter.getPosition(symbol.span.begin),
           converter.getPosition(symbol.span.end)});
    containers.push_back(symbol.name);
  }
  return symbols;
}

bool SymbolIndex::updateFile(const std::filesystem::directory_entry &entry) {
  std::error_code error;
  IndexedFile current{entry.last_write_time(error), entry.file_size(error)};
  if (error || current.size > maxFileSize)
    return false;
  const std::string &path = entry.path().native();
  IndexedFile &cached = filesByPath[path];
  if (cached.modificationTime == current.modificationTime &&
      cached.size == current.size)
    return true;
  current.uri = convertPathToUri(path);
  if (auto bytes = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                               /*RequiresNullTerminator=*/false,
                                               /*IsVolatile=*/true))
    current.symbols = collectSymbols(
        syntax::Document((*bytes)->getBuffer().str()), encoding,
        [](const DocumentSymbol &symbol) { return symbol.isNamed; });
  cached = std::move(current);
  return true;
}

void SymbolIndex::retainFiles(const std::set<std::string> &paths) {
  std::erase_if(filesByPath,
                [&](const auto &file) { return !paths.contains(file.first); });
}

std::vector<SymbolMatch>
SymbolIndex::findSymbols(llvm::StringRef query,
                         llvm::ArrayRef<DocumentOverlay> overlays) const {
  query = query.trim().ltrim('@');
  std::map<int, std::vector<SymbolMatch>> matchesByRank;
  auto addMatches = [&](const std::string &uri,
                        llvm::ArrayRef<IndexedSymbol> symbols) {
    for (const IndexedSymbol &symbol : symbols)
      if (auto rank = features::computeMatchRank(symbol.name, query);
          rank && matchesByRank[*rank].size() < maxMatchCount)
        matchesByRank[*rank].push_back({uri, symbol});
  };
  std::set<llvm::StringRef> overlaidPaths;
  for (const DocumentOverlay &overlay : overlays) {
    overlaidPaths.insert(overlay.path);
    addMatches(overlay.uri, collectSymbols(*overlay.document, encoding,
                                           [&](const DocumentSymbol &symbol) {
                                             return symbol.isNamed &&
                                                    features::computeMatchRank(
                                                        symbol.name, query);
                                           }));
  }
  for (const auto &[path, file] : filesByPath)
    if (!overlaidPaths.contains(path))
      addMatches(file.uri, file.symbols);
  std::vector<SymbolMatch> bestMatches;
  for (auto &[rank, matches] : matchesByRank)
    for (SymbolMatch &match : matches)
      if (bestMatches.size() < maxMatchCount)
        bestMatches.push_back(std::move(match));
  return bestMatches;
}

} // namespace mlird::index
