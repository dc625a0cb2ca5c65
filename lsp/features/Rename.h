// Rename.h - Renames a value, block, symbol or alias.
//
// After a rename, every use resolves to the same definition, and no name is
// defined twice. Otherwise the rename is rejected with a reason.

#pragma once

#include "lsp/features/Navigation.h"
#include "lsp/syntax/NameLookup.h"
#include "lsp/syntax/Span.h"

#include "llvm/Support/Error.h"

#include <vector>

namespace mlird::features {

/// Returns an error if `occurrence` cannot be renamed.
llvm::Error checkRenamable(const syntax::Occurrence &occurrence,
                           const OccurrenceSet &occurrences);

/// Returns the edits, in text order, that rename `occurrences` to `newName`,
/// whose sigil is optional. `occurrences` must have a definition.
llvm::Expected<std::vector<TextEdit>>
computeRenameEdits(const OccurrenceSet &occurrences, llvm::StringRef newName);

} // namespace mlird::features
