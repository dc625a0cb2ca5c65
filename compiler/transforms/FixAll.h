// FixAll.h - Applies the fix of every hint that is an unconditional
// improvement.
//
// Dead code is excluded: while a function is being written, its newest ops have
// no users yet.

#pragma once

#include "compiler/transforms/Action.h"

#include <string>

namespace mlird {

/// Applies the fixes to the ops nested in `scope.op` until no hint remains.
/// Returns true if anything changed.
bool fixAll(const Selection &scope, llvm::ArrayRef<std::string> disabledLints,
            mlir::RewriterBase::Listener *listener);

} // namespace mlird
