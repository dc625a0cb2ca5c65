// CrashSafeContext.h - An `MLIRContext` with crash recovery and diagnostic
// capture.

#pragma once

#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/OperationSupport.h"
#include "llvm/ADT/StringSet.h"

#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace mlird::incremental {

/// An interned name, including its sigil if any. Equal names have the same
/// address.
using InternedName = const char *;

/// A copy of an MLIR diagnostic that outlives its handler.
struct CapturedDiagnostic {
  mlir::DiagnosticSeverity severity;
  mlir::Location location;
  std::string text;
  std::vector<std::pair<mlir::Location, std::string>> notes;
  /// The types among the diagnostic's arguments.
  llvm::SmallVector<mlir::Type, 2> types;

  bool isError() const { return severity == mlir::DiagnosticSeverity::Error; }
};

struct GuardedCallResult {
  bool crashed = false;
  std::vector<CapturedDiagnostic> diagnostics;
};

class CrashSafeContext {
public:
  explicit CrashSafeContext(std::unique_ptr<mlir::MLIRContext> context);

  /// Runs `callback` with crash recovery, and returns whether it crashed and
  /// the diagnostics that it emitted.
  GuardedCallResult runGuarded(llvm::function_ref<void()> callback);

  /// Runs `callback` without crash recovery, for mlird's own code, and returns
  /// the diagnostics that it emitted.
  std::vector<CapturedDiagnostic>
  captureDiagnostics(llvm::function_ref<void()> callback);

  mlir::MLIRContext &getMLIRContext() const { return *context; }
  InternedName internName(llvm::StringRef name) {
    return names.insert(name).first->getKeyData();
  }
  bool hasDialect(llvm::StringRef name);
  /// Loads `dialect`. Does nothing if it is unregistered.
  void loadDialect(llvm::StringRef dialect);
  /// Returns the unregistered dialect, or extension such as `transform.iree`,
  /// that the op `name` requires. Returns an empty string if there is none, or
  /// if `name` is a misspelling of a registered op.
  llvm::StringRef getMissingDialect(llvm::StringRef name);
  /// Returns the registered op whose name differs from `name` by edit distance
  /// 1 in the dialect prefix, or an empty string.
  llvm::StringRef findDialectTypoCorrection(llvm::StringRef name);

private:
  std::unique_ptr<mlir::MLIRContext> context;
  llvm::StringSet<llvm::BumpPtrAllocator> names;
  llvm::StringMap<bool> dialects;
  llvm::StringMap<llvm::StringRef> typoCorrections;

public:
  const mlir::OperationName placeholderOperationName,
      placeholderValueOperationName;
  const mlir::Type unknownValueType;
  /// The number of bytes that were parsed in this context and later discarded.
  /// A context never frees memory, so this determines when to replace it.
  size_t discardedBytes = 0;
};

} // namespace mlird::incremental
