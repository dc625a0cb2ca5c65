// PipelineControlPasses.h - The `nested`, `fixpoint` and `if-available` stages.

#pragma once

#include "compiler/config/PipelineParser.h"

namespace mlird {

/// Returns whether `step` is an `if-available` whose stage is not registered.
bool isSkippedStage(const PipelineElement &step);

} // namespace mlird
