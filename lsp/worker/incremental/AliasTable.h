// AliasTable.h - The attribute and type aliases of a chunk, and their users.

#pragma once

#include "compiler/support/Assert.h"
#include "lsp/worker/incremental/CrashSafeContext.h"
#include "lsp/worker/incremental/ParseUnit.h"
#include "lsp/worker/incremental/UseIndex.h"

#include <optional>
#include <tuple>
#include <utility>

namespace mlird::incremental {

struct AliasDefinition {
  ParseUnit *unit;
  /// Both are null if the definition failed to parse.
  mlir::Attribute attribute;
  mlir::Type type;
  /// The definition is invalid or uses an unknown dialect, so parse errors in
  /// its users are suppressed.
  bool isUnreliable = false;
};

class AliasTable : public UseIndex<InternedName> {
public:
  void addDefinition(InternedName name, const AliasDefinition &definition) {
    definitions[name].push_back(definition);
  }
  /// Removes the definition of `name` by `unit`, and invalidates its users.
  void removeDefinition(InternedName name, const ParseUnit &unit) {
    auto entry = definitions.find(name);
    MLIRD_ASSERT(entry != definitions.end(), "expected a defined alias");
    llvm::erase_if(entry->second, [&](const AliasDefinition &definition) {
      return definition.unit == &unit;
    });
    if (entry->second.empty())
      definitions.erase(entry);
    invalidateUsers(name);
  }
  /// Returns the first definition of `name` in text order, or null.
  const AliasDefinition *findDefinition(InternedName name) const {
    auto entry = definitions.find(name);
    if (entry == definitions.end())
      return nullptr;
    return llvm::min_element(entry->second, [](auto &left, auto &right) {
      return TextOrder()(left.unit, right.unit);
    });
  }
  bool contains(InternedName name) const { return definitions.contains(name); }

  /// Records that the users of `name` must be reparsed.
  void invalidateUsers(InternedName name) { invalidatedNames.push_back(name); }
  /// Removes and returns a name whose users must be reparsed, or returns null.
  InternedName takeInvalidatedName() {
    return invalidatedNames.empty() ? nullptr : invalidatedNames.pop_back_val();
  }

  /// Saves the value of `name` before an edit that is confined to `unit`, if
  /// `unit` is its only definition. Does not read the stale syntax of `unit`.
  void saveEditedValue(InternedName name, const ParseUnit &unit) {
    auto candidates = definitions.lookup(name);
    if (candidates.size() == 1 && candidates[0].unit == &unit)
      savedValue = {name, candidates[0]};
  }
  /// If a value was saved, calls `reparse` to define the alias again, and
  /// cancels the invalidation if the new value equals the saved one. Most edits
  /// of an alias leave it invalid, and thus equal.
  void revalidateEditedValue(llvm::function_ref<void()> reparse) {
    auto saved = std::exchange(savedValue, std::nullopt);
    if (!saved)
      return;
    reparse();
    const auto &[name, before] = *saved;
    const AliasDefinition *after = findDefinition(name);
    MLIRD_ASSERT(after, "expected `reparse` to define the edited alias");
    if (std::tie(before.attribute, before.type, before.isUnreliable) ==
        std::tie(after->attribute, after->type, after->isUnreliable))
      invalidatedNames.clear();
  }

private:
  llvm::DenseMap<InternedName, llvm::SmallVector<AliasDefinition, 1>>
      definitions;
  llvm::SmallVector<InternedName> invalidatedNames;
  std::optional<std::pair<InternedName, AliasDefinition>> savedValue;
};

} // namespace mlird::incremental
