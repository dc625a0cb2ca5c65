#include "lsp/worker/incremental/DiagnosticIndex.h"

#include "compiler/support/Assert.h"

#include <optional>

namespace mlird::incremental {

void DiagnosticIndex::updateUnit(ParseUnit &unit) {
  MLIRD_ASSERT(!unit.isErased, "expected a live unit");
  if (!unit.coldData)
    return;
  UnitColdData &details = *unit.coldData;
  if (!details.semanticDiagnostics.empty() ||
      !details.parseDiagnostics.empty() || details.leafParseError ||
      llvm::any_of(details.lintDiagnostics, isWarning))
    unitsWithDiagnostics.insert(&unit);
  else
    unitsWithDiagnostics.erase(&unit);

  bool hasHints = !llvm::all_of(details.lintDiagnostics, isWarning);
  if (hasHints && !details.hintSetPosition)
    details.hintSetPosition =
        unitsWithHints.insert(unitsWithHints.end(), &unit);
  else if (!hasHints && details.hintSetPosition)
    unitsWithHints.erase(*std::exchange(details.hintSetPosition, std::nullopt));
  for (UnknownDialectUse &dialect : details.unknownDialects)
    if (!dialect.setPosition) {
      OrderedUnitSet &users = unknownDialectUsers[dialect.name];
      dialect.setPosition = users.insert(users.end(), &unit);
    }
}

void DiagnosticIndex::removeUnit(ParseUnit &unit) {
  MLIRD_ASSERT(unit.coldData, "expected a unit with details");
  if (unit.coldData->hintSetPosition)
    unitsWithHints.erase(*unit.coldData->hintSetPosition);
  for (const UnknownDialectUse &dialect : unit.coldData->unknownDialects)
    if (dialect.setPosition)
      unknownDialectUsers[dialect.name].erase(*dialect.setPosition);
  unitsWithDiagnostics.erase(&unit);
}

bool DiagnosticIndex::hasUnknownDialects() const {
  return llvm::any_of(unknownDialectUsers,
                      [](const auto &entry) { return !entry.second.empty(); });
}

bool DiagnosticIndex::isUnknownDialectUsed(InternedName dialect) const {
  auto entry = unknownDialectUsers.find(dialect);
  return entry != unknownDialectUsers.end() && !entry->second.empty();
}

std::vector<std::pair<InternedName, Offset>>
DiagnosticIndex::findFirstUnknownDialectUses() const {
  std::vector<std::pair<InternedName, Offset>> uses;
  for (const auto &[name, users] : unknownDialectUsers) {
    if (users.empty())
      continue;
    const ParseUnit &unit = **users.begin();
    for (const UnknownDialectUse &dialect : unit.coldData->unknownDialects)
      if (dialect.name == name)
        uses.emplace_back(name, mapToDocumentOffset(unit, dialect.offset));
  }
  return uses;
}

} // namespace mlird::incremental
