// PipelineBuilder.h - Adds the elements of a pipeline to MLIR's pass manager.
//
// An element is a registered pass or pass pipeline. One that cannot run on the
// manager's op runs on the outermost nested ops that it supports.

#pragma once

#include "compiler/config/PipelineParser.h"

#include <string>
#include <vector>

namespace mlir {
class OpPassManager;
} // namespace mlir

namespace mlird {

bool isRegisteredPass(llvm::StringRef name);

/// Returns `namedPipelines` without those named like a registered pass, so that
/// a project cannot redefine a standard flag. Appends a message to `warnings`
/// for each removed pipeline.
NamedPipelines
removeShadowingPipelines(NamedPipelines namedPipelines,
                         std::vector<std::string> *warnings = nullptr);

/// Adds `elements` to `manager`. The error for an unknown pass or option has a
/// suggestion, which may be one of `namedPipelines`.
llvm::Error addPipelineElements(llvm::ArrayRef<PipelineElement> elements,
                                mlir::OpPassManager &manager,
                                const NamedPipelines &namedPipelines = {});

/// Resolves the pipeline `text`, and adds its elements to `manager`.
llvm::Error addPipeline(llvm::StringRef text, mlir::OpPassManager &manager,
                        const NamedPipelines &namedPipelines = {});

/// Returns an op-agnostic pass manager that contains only the pass `element`.
llvm::Expected<mlir::OpPassManager>
instantiatePass(const PipelineElement &element);

/// Returns a pass manager on `anchor` for `text`, which `addPipeline` must have
/// accepted before. Safe to call while other passes are running.
mlir::OpPassManager rebuildPipeline(llvm::StringRef text,
                                    llvm::StringRef anchor);

} // namespace mlird
