// ReductionCandidates.h - Lists the parts of a text that a reducer can delete,
// and builds the text without them.
//
// It uses only the syntax tree, so it works in any dialect. A candidate may be
// invalid, which the reducer's test detects.

#pragma once

#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/tools/LocalNames.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace mlird::tools {

/// Spans that must be deleted together.
using Deletion = llvm::SmallVector<Span, 1>;

/// Returns the type of the value whose name is defined at an offset, given its
/// result number, or an empty string if the type is unknown.
using TypeLookup = llvm::function_ref<std::string(Offset, uint32_t)>;

/// Selects the substitute for a deleted value that still has uses.
enum class ValueSubstitute : uint8_t {
  /// A new function argument or, where that is impossible, a cast of nothing.
  NewValue,
  /// An earlier result of the same type, which keeps its op live. The fallback
  /// is `NewValue`.
  PrecedingResult
};

class ReductionCandidates {
public:
  /// `source` must pass `checkNestingDepth`.
  explicit ReductionCandidates(std::string source);

  // Each list is in text order.
  std::vector<Deletion> listChunks() const;
  std::vector<Deletion> listComments() const;
  /// Lists the ops that have `depth` ancestors, except terminators. The
  /// deletion of a symbol includes its users.
  std::vector<Deletion> listOps(unsigned depth) const;
  /// Lists the result types of each function, with its returned operands.
  std::vector<Deletion> listFunctionResults() const;
  /// Lists each block label, with the terminator before it.
  std::vector<Deletion> listBlockBoundaries() const;
  /// Lists the text around each region body, so that the body replaces its op.
  std::vector<Deletion> listRegionWrappers() const;
  std::vector<Deletion> listOperands() const;
  std::vector<Deletion> listUnusedArguments() const;
  std::vector<Deletion> listUnusedAliases() const;

  /// Returns one more than the greatest number of ancestors of an op.
  unsigned getDepthLimit() const { return opsByDepth.size(); }

  /// Returns the text without `deletions`, or nullopt if a deleted value or
  /// block has a use and no substitute.
  std::optional<std::string> applyDeletions(llvm::ArrayRef<Deletion> deletions,
                                            ValueSubstitute substitute,
                                            TypeLookup lookUpType) const;

private:
  friend class CandidateBuilder;

  /// Returns the ops that use the symbol or alias `name`.
  llvm::ArrayRef<const syntax::Op *> getUsers(const syntax::Name &name) const;
  using GlobalName = std::pair<const syntax::Chunk *, llvm::StringRef>;
  GlobalName getGlobalName(const syntax::Name &name) const;

  const syntax::Document document;
  const syntax::TextBuffer &text;
  const LocalNameMap names;
  std::vector<const syntax::Op *> ops;
  std::vector<std::vector<const syntax::Op *>> opsByDepth;
  llvm::DenseMap<GlobalName, std::vector<const syntax::Op *>> usersByName;
};

} // namespace mlird::tools
