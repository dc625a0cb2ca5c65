// ElidedPrinting.h - Prints types and attributes as length-limited text for
// display.

#pragma once

#include "mlir/IR/Attributes.h"
#include "mlir/IR/Types.h"

#include <string>

namespace mlird::worker {

std::string printElided(mlir::Type type);
/// Returns the text of `attribute`, with large constants elided.
std::string printElided(mlir::Attribute attribute);

} // namespace mlird::worker
