// ScopeTables.h - Registers and unregisters a unit's definitions in its chunk's
// tables.
//
// Every change queues the units whose diagnostics may depend on it.

#pragma once

#include "lsp/worker/incremental/CrashSafeContext.h"
#include "lsp/worker/incremental/IncrementalChunk.h"
#include "lsp/worker/incremental/ParseUnit.h"

namespace mlird::incremental {

struct ArgumentInfo {
  InternedName name;
  mlir::Type type;
  mlir::Location location;
};

void defineValue(IncrementalChunk &chunk, UnitScope &scope, InternedName name,
                 const ValueDefinition &definition);
/// Records that `name` was added to `scope`, where it may conflict with a name
/// in a nested region.
void recordNewName(IncrementalChunk &chunk, UnitScope &scope,
                   InternedName name);
/// Records that a branch was added to or removed from `scope`, which changes
/// dominance.
void recordEdgeChange(IncrementalChunk &chunk, UnitScope &scope);
/// Sets the block arguments of `body` to `arguments`. Arguments with an
/// unchanged name and type keep their users.
void setArguments(IncrementalChunk &chunk, UnitBlock &body,
                  llvm::ArrayRef<ArgumentInfo> arguments);
/// Registers the new `unit.op`, whose results are already defined.
void registerUnit(IncrementalChunk &chunk, ParseUnit &unit);
/// Sets the operand of `externalOperand` to null, and erases its placeholder
/// value, if any.
void unbindOperand(IncrementalChunk &chunk,
                   const ExternalOperand &externalOperand);
/// Discards the IR and table entries of the text of `unit`. Its nested units
/// are preserved.
void unregisterUnit(IncrementalChunk &chunk, ParseUnit &unit);

} // namespace mlird::incremental
