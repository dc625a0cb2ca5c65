// ActionSelection.h - Maps an editor cursor or selection to the ops that an
// action applies to.

#pragma once

#include "lsp/ipc/Actions.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"

#include <optional>

namespace mlird::features {

/// Returns the ops that `range` selects. A cursor selects the op on its line,
/// as does a range inside one op's header. A longer range selects the sibling
/// ops that it overlaps.
std::optional<ipc::OpSelection>
findOpSelection(const syntax::Document &document, Span range);

} // namespace mlird::features
