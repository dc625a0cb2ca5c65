// IncrementalChunk.h - The IR of one chunk, and the phases that update it
// incrementally.
//
// An update synchronizes the units with the syntax tree, parses the new units
// independently of their context, resolves names across units, and verifies in
// place everything that the change could affect. Each phase has its own source
// file.

#pragma once

#include "compiler/support/Assert.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/worker/incremental/AliasTable.h"
#include "lsp/worker/incremental/CrashSafeContext.h"
#include "lsp/worker/incremental/DiagnosticIndex.h"
#include "lsp/worker/incremental/IncrementalDocument.h"
#include "lsp/worker/incremental/ParseBuffer.h"
#include "lsp/worker/incremental/ParseUnit.h"
#include "lsp/worker/incremental/UpdateWorklist.h"
#include "lsp/worker/incremental/UseIndex.h"

#include "mlir/IR/BuiltinOps.h"

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace mlird::incremental {

/// A chunk's diagnostics, with the document offsets that were current when they
/// were collected.
struct ChunkDiagnostics {
  Offset chunkBegin = 0;
  std::vector<Diagnostic> diagnostics;
  std::vector<Diagnostic> hints;
  size_t hintLimit = 0;
  /// The first occurrence of each unregistered dialect.
  std::vector<std::pair<InternedName, Span>> unknownDialects;
};

/// The verifier or lint that is running on an op.
enum class VerificationPhase : uint8_t { Op, SymbolUses, Regions, Lints };

/// Verifies the next unit of a chunk. Returns false if none is left.
using VerificationStep = std::move_only_function<bool()>;

/// Records the kinds of ops in a chunk that require extra verification.
class OpUsage {
public:
  void addUnit(const ParseUnit &unit) { affineUnitCount += unit.usesAffine; }
  void removeUnit(const ParseUnit &unit) {
    MLIRD_ASSERT(!unit.usesAffine || affineUnitCount > 0,
                 "expected a unit that was added");
    affineUnitCount -= unit.usesAffine;
  }
  bool hasAffineOps() const { return affineUnitCount != 0; }
  void recordLandingPad() { hasSeenLandingPad = true; }
  bool mayHaveLandingPads() const { return hasSeenLandingPad; }

private:
  size_t affineUnitCount = 0;
  bool hasSeenLandingPad = false;
};

class IncrementalChunk {
public:
  /// `allowsThreads` must be false where the order of parsing decides which op
  /// gets an error.
  IncrementalChunk(std::shared_ptr<CrashSafeContext> context,
                   const syntax::Document &document,
                   const DocumentOptions &options, bool allowsThreads);
  ~IncrementalChunk();

  /// Returns whether the last update was to the current version of `chunk`.
  bool isUpToDate(const syntax::Chunk &chunk) const {
    return version == chunk.getVersion();
  }
  /// Returns whether an incremental update to `chunk` is possible.
  bool canUpdate(const syntax::Chunk &chunk) const;
  void update(const syntax::Chunk &chunk);
  const ChunkDiagnostics &getDiagnostics(size_t hintLimit);
  /// Verifies the units that incremental updates may have skipped. Returns true
  /// when all are verified, or false at `deadline`.
  bool continueFullVerification(Deadline deadline);

  /// Runs `callback`, which calls MLIR on user input, with crash recovery.
  /// `computeStepHash` identifies this call across worker restarts.
  GuardedCallResult runGuarded(llvm::function_ref<uint64_t()> step,
                               llvm::function_ref<void()> callback);
  GuardedCallResult runGuardedOnOp(mlir::Operation *op, VerificationPhase phase,
                                   llvm::function_ref<void()> callback);
  bool isCrashIsolationEnabled() const {
    return options.isCrashIsolationEnabled();
  }
  bool shouldUseTwoThreads(size_t bytes) const;

  bool isDiagnosticDisabled(llvm::StringRef code) const {
    return llvm::is_contained(options.disabledCodes, code);
  }

  CrashSafeContext &getContext() const { return *context; }
  const syntax::Document &getDocument() const { return document; }
  const syntax::Chunk &getSyntax() const {
    MLIRD_ASSERT(syntax, "expected an update before the first query");
    return *syntax;
  }
  /// Returns the unit of the implicit module around the chunk.
  ParseUnit &getRoot() { return root; }
  /// Returns how far edits of other chunks moved this one since its update.
  Offset getShiftSinceUpdate() const {
    return getSyntax().getSpan().begin - beginAtLastUpdate;
  }
  /// Returns whether the chunk is a pass dump, which may omit its module.
  bool isPassDump() const { return isFragment; }
  /// Returns whether all units are new, so that none needs to be invalidated.
  bool isInitialUpdate() const { return isFirstUpdate; }

  /// Records that an identified struct has another body in the context, so that
  /// the chunk must be rebuilt in a new context.
  void recordStructConflict() { structConflict = true; }
  bool hasStructConflict() const { return structConflict; }

  llvm::StringRef getText(Span span) const {
    return document.getText().getView(span);
  }
  InternedName internName(Span span) const {
    return context->internName(getText(span));
  }
  std::optional<Offset> findDocumentOffset(mlir::Location location) const;
  /// Returns the unit that contains `location`, and the offset in that unit.
  std::optional<UnitLocation> findUnitOffset(mlir::Location location) const {
    return bufferPool.mapToUnitLocation(location);
  }
  /// Returns the unit that is or contains `op`, or null.
  ParseUnit *findUnit(mlir::Operation *op) const {
    return bufferPool.findOwningUnit(op);
  }
  std::shared_ptr<ParseBuffer> createParseBuffer() {
    return bufferPool.acquireBuffer(context->getMLIRContext());
  }

  // The phases of an update communicate through these. Each guards its own
  // state.
  UpdateWorklist &getWorklist() { return worklist; }
  AliasTable &getAliases() { return aliases; }
  SymbolUseIndex &getSymbolUses() { return symbolUses; }
  DiagnosticIndex &getDiagnosticIndex() { return diagnosticIndex; }
  OpUsage &getOpUsage() { return opUsage; }

private:
  const std::shared_ptr<CrashSafeContext> context;
  const syntax::Document &document;
  const DocumentOptions &options;
  const syntax::Chunk *syntax = nullptr;
  uint64_t version = 0;
  /// The chunk's start offset at its last update.
  Offset beginAtLastUpdate = 0;
  /// True during the first update, when every unit is new and none needs
  /// invalidation.
  bool isFirstUpdate = true;
  /// True for a pass dump of one function, whose module is not in the text.
  bool isFragment = false;
  /// True if a named struct's body differs from the one stored in the context.
  bool structConflict = false;
  const bool allowsThreads;

  ParseBufferPool bufferPool;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  ParseUnit root;

  AliasTable aliases;
  SymbolUseIndex symbolUses;
  DiagnosticIndex diagnosticIndex;
  OpUsage opUsage;
  UpdateWorklist worklist;

  std::optional<ChunkDiagnostics> cachedDiagnostics;
  bool needsFullVerification = false;
  /// Set while a full verification is in progress.
  VerificationStep verifyNextUnit;
};

// Defined in SyncUnits.cpp.
void syncUnits(IncrementalChunk &chunk, UnitBlock &body,
               const syntax::Block &block);
/// Creates a scope for each region of `unit`, and a `UnitBlock` for each block.
void splitUnit(IncrementalChunk &chunk, ParseUnit &unit);
void reparseAliasUsers(IncrementalChunk &chunk);

// Defined in ParseBatching.cpp.
void parseQueuedUnits(IncrementalChunk &chunk);

// Defined in NameResolution.cpp.
void resolveQueuedUnits(IncrementalChunk &chunk);

// Defined in Verify.cpp.
void verifyQueuedUnits(IncrementalChunk &chunk);
/// Returns an iterator over all units of `chunk`, which an update invalidates.
VerificationStep startFullVerification(IncrementalChunk &chunk);

} // namespace mlird::incremental
