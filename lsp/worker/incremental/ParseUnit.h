// ParseUnit.h - Defines the granule of incremental parsing and verification.
//
// A unit is one op of the syntax tree. A small op that parses is a leaf: MLIR
// parses all of it at once. A large op, or one that fails to parse, is split:
// MLIR parses only its header (its text without the ops in its blocks), and
// each nested op is a separate unit. Whether an op is split depends only on its
// text, never on the edit history.

#pragma once

#include "compiler/analysis/Lint.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/NestingLimit.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/worker/incremental/CrashSafeContext.h"

#include "mlir/IR/OwningOpRef.h"
#include "llvm/ADT/TinyPtrVector.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace mlird::incremental {

struct ParseBuffer;
struct UnitScope;
struct ParseUnit;

/// An offset in a unit's text, excluding its nested units. Edits elsewhere do
/// not change it.
using UnitOffset = uint32_t;

struct TextOrder {
  using is_transparent = void;
  static Offset getBeginOffset(const ParseUnit *unit);
  static Offset getBeginOffset(Offset offset) { return offset; }
  bool operator()(auto left, auto right) const {
    return getBeginOffset(left) < getBeginOffset(right);
  }
};
/// A set of units in text order, which edits preserve for the remaining units.
/// Erase by iterator, since a unit whose syntax node is freed cannot be
/// compared.
using OrderedUnitSet = std::set<ParseUnit *, TextOrder>;

/// An operand whose value is defined outside its unit.
struct ExternalOperand {
  mlir::OpOperand *operand;
  InternedName name;
  /// The type that the source specifies; null in a placeholder op.
  mlir::Type type;
  uint32_t resultNumber;
};

/// `%name` or `%name:count`, as a result group or a block argument.
struct ValueDefinition {
  /// Null for a block argument.
  ParseUnit *unit;
  mlir::Value first;
  uint32_t count;

  mlir::Value getValue(uint32_t number) const {
    auto result = llvm::dyn_cast<mlir::OpResult>(first);
    return result
               ? result.getOwner()->getResult(result.getResultNumber() + number)
               : first;
  }
};

/// A block of a split unit. It is preserved when the unit's header changes.
struct UnitBlock {
  UnitScope *scope;
  const syntax::Block *syntax;
  /// Owned by its region, except while the header is being replaced.
  mlir::Block *block = new mlir::Block;
  std::vector<std::unique_ptr<ParseUnit>> units;
  /// The versions of `units`, stored contiguously for fast comparison.
  std::vector<uint64_t> versions;
  /// In valid text, this contains only the last unit.
  llvm::SmallPtrSet<ParseUnit *, 1> terminators;
  /// Null for an unnamed argument.
  llvm::SmallVector<InternedName, 0> argumentNames;
  /// The terminator that the parent op's parser appends if the text has none.
  mlir::OwningOpRef<mlir::Operation *> implicitTerminator;
  /// The op after the last unit: the implicit terminator, or a placeholder op
  /// for a missing `}`.
  mlir::Operation *syntheticTerminator = nullptr;
  /// The index range of `units` that contains all units to parse.
  size_t firstPending = 0, endPending = 0;
  bool isQueued = false;
  bool isErased = false;
};

/// A region of a split unit, with the names that it defines.
struct UnitScope {
  UnitScope *getParentScope() const;

  ParseUnit *owner;
  std::vector<std::unique_ptr<UnitBlock>> blocks;
  llvm::DenseMap<InternedName, llvm::SmallVector<ValueDefinition, 1>> values;
  llvm::DenseMap<InternedName, mlir::Block *> labels;
  llvm::DenseMap<mlir::StringAttr, llvm::TinyPtrVector<ParseUnit *>> symbols;
  /// The units that have regions, in which a new name could conflict.
  llvm::DenseSet<ParseUnit *> unitsWithRegions;
  // The changes of the current update.
  llvm::SmallVector<InternedName, 0> newNames;
  bool hasNewEdges = false;
};

struct UnknownDialectUse {
  InternedName name;
  UnitOffset offset;
  std::optional<OrderedUnitSet::iterator> setPosition;
};

/// Rarely used fields of a `ParseUnit`, allocated on demand.
struct UnitColdData {
  /// The spans are empty, and are `UnitOffset`s.
  std::vector<Diagnostic> parseDiagnostics;
  /// The error from parsing a split unit as a leaf, with spans relative to its
  /// first byte. Reported only if its parts have no error.
  std::optional<Diagnostic> leafParseError;
  /// Diagnostics from name resolution and verification. A unit that has any is
  /// rechecked after each edit of its chunk, so the spans are document offsets
  /// as of that update.
  std::vector<Diagnostic> semanticDiagnostics;
  /// Each lint diagnostic, with the code of its lint.
  std::vector<std::pair<LintDiagnostic, llvm::StringRef>> lintDiagnostics;
  std::optional<OrderedUnitSet::iterator> hintSetPosition;
  llvm::SmallVector<UnknownDialectUse, 1> unknownDialects;
  llvm::SmallVector<InternedName, 0> successors;
  llvm::SmallVector<mlir::StringAttr, 0> usedSymbols;
  /// The sorted names of the values that a leaf's regions define; computed on
  /// demand.
  std::optional<std::vector<InternedName>> nestedValueNames;
  mlir::StringAttr symbol;
  /// A hash of everything that the users of `symbol` can depend on.
  uint64_t symbolFingerprint = 0;
};

/// The state of a unit whose nested ops are separate units.
struct SplitUnitState {
  std::vector<std::unique_ptr<UnitScope>> scopes;
  InternedName opName = nullptr;
  /// If false, the unit is split because of a parse error, and any edit in it
  /// reparses it from scratch.
  bool isLarge = false;
  std::string headerText;
  bool wasPlaceholder = false;
  bool isHeaderValid = false;
  /// True if the op is a placeholder, and its parse error may have dropped
  /// arguments.
  bool mayLackArguments = false;
  /// For a `func.func` or `llvm.func`: its attributes, excluding its signature.
  mlir::DictionaryAttr functionAttributes;
  /// The number of nested placeholder ops.
  uint32_t placeholderCount = 0;
};

struct ParseUnit {
  /// Null, like `body`, for the chunk's root module.
  const syntax::Op *syntax = nullptr;
  UnitBlock *body = nullptr;
  mlir::Operation *op = nullptr;
  std::shared_ptr<ParseBuffer> buffer;
  llvm::SmallVector<ExternalOperand, 2> externalOperands;
  /// The names of the values, or of the alias, that the unit defines.
  llvm::SmallVector<InternedName, 1> definedNames;
  llvm::SmallVector<InternedName, 0> usedAliases;
  std::unique_ptr<SplitUnitState> splitState;
  std::unique_ptr<UnitColdData> coldData;

  /// The number of bytes of the unit's text that MLIR has parsed.
  uint32_t parsedBytes = 0;
  bool needsParse : 1 = false;
  bool needsResolve : 1 = false;
  bool needsVerify : 1 = false;
  bool isErased : 1 = false;
  /// True if the unit's diagnostics cannot depend on other ops.
  bool isSelfContained : 1 = false;
  /// True if an enclosing placeholder op may be suppressing an error in the
  /// unit.
  bool mayHaveSuppressedError : 1 = false;
  bool usesAffine : 1 = false;
  /// True if the op references an undefined block, and branches to its own
  /// block instead.
  bool hasUndefinedSuccessor : 1 = false;

  UnitColdData &getOrCreateColdData() {
    if (!coldData)
      coldData = std::make_unique<UnitColdData>();
    return *coldData;
  }
  ParseUnit *getParent() const { return body ? body->scope->owner : nullptr; }
  llvm::SmallVector<UnitBlock *> collectBlocks() const;
};

/// An op with regions is split if it is longer than this.
inline constexpr Offset maxLeafBytes = 16 << 10;
bool isLargeOp(const syntax::Op &op);

/// Returns the blocks of `region` that have a label or ops.
llvm::SmallVector<const syntax::Block *>
collectNonEmptyBlocks(const syntax::Region &region);

/// Returns the spans of `op` outside its nested ops. There is one more span
/// than there are blocks.
llvm::SmallVector<Span> getHeaderSpans(const syntax::Op &op);

Offset mapToDocumentOffset(const ParseUnit &unit, UnitOffset offset);
/// Returns the offset of the op name in `unit`, or 0 if it has none.
UnitOffset getNameOffset(const ParseUnit &unit);

/// Returns the first name in `op` or its nested ops for which `predicate`
/// returns true.
std::optional<syntax::Name>
findFirstName(const syntax::Op &op,
              llvm::function_ref<bool(const syntax::Name &)> predicate);

} // namespace mlird::incremental
