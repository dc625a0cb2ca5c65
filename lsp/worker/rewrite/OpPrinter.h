// OpPrinter.h - Prints one op without its results and regions.
//
// Uses the op's custom syntax, with caller-supplied names and the file's
// aliases.

#pragma once

#include "lsp/syntax/Span.h"
#include "lsp/worker/rewrite/SourceLayout.h"
#include "lsp/worker/rewrite/TokenMerge.h"

#include "llvm/Support/StringSaver.h"

#include <string>
#include <vector>

namespace mlird::rewrite {

/// The parts of a region that the op's syntax requires the region itself to
/// print.
struct RegionPrintOptions {
  bool printArguments = true;
  bool printTerminators = true;
  bool printEmptyBlock = false;
};

struct PrintedOp {
  TokenList tokens;
  llvm::SmallDenseMap<unsigned, RegionPrintOptions, 2> regions;
};

struct PrintOptions {
  llvm::function_ref<std::string(mlir::Value)> getValueName;
  llvm::function_ref<llvm::StringRef(mlir::Block *)> getBlockLabel;
  /// Returns whether to print a region as `{` and `}` instead of as a region
  /// token.
  llvm::function_ref<bool(mlir::Region &)> isBareBraces;
  llvm::StringRef defaultDialect;
  bool isGeneric = false;
};

/// Returns the placeholder token for region `number`, which is identical in
/// source and printed tokens.
Token createRegionToken(llvm::StringRef space, unsigned number);

/// Prints types and attributes using the aliases that are defined before a
/// source offset.
class AliasPrinter {
public:
  explicit AliasPrinter(const SourceLayout &layout);
  /// Returns the alias name of `typeOrAttribute`, or null.
  const std::string *findAlias(const void *typeOrAttribute) const;
  llvm::StringRef printToString(mlir::Type type);
  std::string printToString(mlir::Attribute attribute, bool withType = true);
  /// Enables the aliases defined before `offset`.
  void advanceTo(Offset offset);

private:
  std::string substituteAliases(auto root, std::string text) const;

  std::vector<AliasDefinition<const void *>> pendingAliases;
  llvm::DenseMap<const void *, std::string> aliases;
  llvm::DenseMap<mlir::Type, std::string> typeTextCache;
};

PrintedOp printOp(mlir::Operation *op, const PrintOptions &options,
                  AliasPrinter &aliasPrinter, llvm::StringSaver &saver);

} // namespace mlird::rewrite
