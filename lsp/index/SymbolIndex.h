// SymbolIndex.h - The symbols of the `.mlir` files in a workspace.
//
// A file is parsed again only if its size or modification time has changed.

#pragma once

#include "lsp/encoding/PositionConverter.h"
#include "lsp/features/DocumentSymbols.h"
#include "lsp/syntax/Document.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace mlird::index {

struct IndexedSymbol {
  std::string name;
  features::DocumentSymbol::Kind kind;
  /// The name of the enclosing symbol; empty at the top level.
  std::string containerName;
  Position start, end;
};

/// Returns the symbols of `document` that satisfy `filter`, in text order, with
/// columns in `encoding`.
std::vector<IndexedSymbol> collectSymbols(
    const syntax::Document &document, Encoding encoding,
    llvm::function_ref<bool(const features::DocumentSymbol &)> filter);

/// A document whose text takes precedence over the file at `path`.
struct DocumentOverlay {
  std::string uri, path;
  const syntax::Document *document;
};

struct SymbolMatch {
  std::string uri;
  IndexedSymbol symbol;
};

class SymbolIndex {
public:
  explicit SymbolIndex(Encoding encoding) : encoding(encoding) {}

  /// Indexes the file `entry` if it has changed. Returns whether it is in the
  /// index: a file over 16 MiB is not.
  bool updateFile(const std::filesystem::directory_entry &entry);
  /// Removes every file whose path is not in `paths`.
  void retainFiles(const std::set<std::string> &paths);
  /// Returns at most 1000 symbols of `overlays` and the indexed files that
  /// match `query`, best match first.
  std::vector<SymbolMatch>
  findSymbols(llvm::StringRef query,
              llvm::ArrayRef<DocumentOverlay> overlays) const;

private:
  struct IndexedFile {
    std::filesystem::file_time_type modificationTime;
    uintmax_t size = 0;
    std::string uri;
    std::vector<IndexedSymbol> symbols;
  };

  Encoding encoding;
  std::map<std::string, IndexedFile> filesByPath;
};

} // namespace mlird::index
