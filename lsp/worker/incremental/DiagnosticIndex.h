// DiagnosticIndex.h - The units of a chunk that have something to report.
//
// Makes the cost of a report proportional to its size, not to the chunk's.

#pragma once

#include "compiler/analysis/Lint.h"
#include "lsp/syntax/Span.h"
#include "lsp/worker/incremental/CrashSafeContext.h"
#include "lsp/worker/incremental/ParseUnit.h"

#include <map>
#include <utility>
#include <vector>

namespace mlird::incremental {

inline bool
isWarning(const std::pair<LintDiagnostic, llvm::StringRef> &finding) {
  return finding.first.level == LintDiagnostic::Level::Warning;
}

class DiagnosticIndex {
public:
  /// Indexes `unit` by the diagnostics, hints and unknown dialects that it has.
  void updateUnit(ParseUnit &unit);
  /// Removes `unit`, which must have details. Does not read its syntax.
  void removeUnit(ParseUnit &unit);

  /// Returns the units that have diagnostics other than hints.
  const llvm::DenseSet<ParseUnit *> &getUnitsWithDiagnostics() const {
    return unitsWithDiagnostics;
  }
  const OrderedUnitSet &getUnitsWithHints() const { return unitsWithHints; }

  bool hasUnknownDialects() const;
  bool isUnknownDialectUsed(InternedName dialect) const;
  /// Returns each unknown dialect with the document offset of its first use.
  std::vector<std::pair<InternedName, Offset>>
  findFirstUnknownDialectUses() const;

private:
  llvm::DenseSet<ParseUnit *> unitsWithDiagnostics;
  OrderedUnitSet unitsWithHints;
  std::map<InternedName, OrderedUnitSet> unknownDialectUsers;
};

} // namespace mlird::incremental
