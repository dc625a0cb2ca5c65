// SourceLocations.h - Stores SSA names and source ranges in locations.
//
// Conversions propagate locations to the ops that they create, so both survive
// a pipeline.

#pragma once

#include "mlir/IR/Location.h"
#include "mlir/IR/Value.h"

#include <functional>
#include <optional>
#include <string>

namespace llvm {
class SourceMgr;
} // namespace llvm
namespace mlir {
class AsmParserState;
} // namespace mlir

namespace mlird {

/// Formats a value for a message, such as "%sum".
using ValueNamer = std::function<std::string(mlir::Value)>;

/// Replaces the location of every op and block argument in `state`, including
/// one set by `loc(...)`, with its source range and its SSA name.
void attachSourceLocations(const mlir::AsmParserState &state,
                           const llvm::SourceMgr &sources);

/// Returns `location` with `name` (without `%`) as the name of the op's result.
mlir::Location withValueName(mlir::Location location, const llvm::Twine &name);

/// Returns the name of `value`, without `%`, that `attachSourceLocations` or
/// `withValueName` stored. The results of a group such as `%r:2` share one
/// name.
std::optional<llvm::StringRef> getSourceName(mlir::Value value);

/// Returns the source range in `location`, or null. Columns count bytes from 1.
mlir::FileLineColRange getSourceRange(mlir::Location location);

/// Returns the source name of `value`, or else the printer's name. It is the
/// default `ValueNamer`.
std::string formatValueName(mlir::Value value);

} // namespace mlird
