// PipelineParser.h - Parses mlir-opt's pipeline text, and expands a project's
// named pipelines.
//
// It does not use the pass registry, so it also serves pipelines for a
// project's own opt tool.

#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace mlird {

inline constexpr llvm::StringLiteral fixpointPassName = "fixpoint";
inline constexpr llvm::StringLiteral ifAvailablePassName = "if-available";
inline constexpr unsigned defaultFixpointIterations = 10;

std::string formatDivergenceWarning(llvm::StringRef elements,
                                    unsigned iterations);
std::string formatSkippedPassNote(llvm::StringRef element);

/// One element of a pipeline: `name`, `name{options}`, or `op.name(elements)`.
struct PipelineElement {
  std::string name;
  std::string options;
  std::optional<std::vector<PipelineElement>> nested;

  std::string str() const;
};
using Pipeline = std::vector<PipelineElement>;

std::string printPipeline(llvm::ArrayRef<PipelineElement> elements);
llvm::Expected<Pipeline> parsePipeline(llvm::StringRef text);

struct PassOption {
  llvm::StringRef name;
  /// The value, without enclosing quotes or braces.
  llvm::StringRef value;
  /// The source text, `name=value`.
  llvm::StringRef text;
};
std::vector<PassOption> splitOptions(llvm::StringRef options);

/// Returns the value of the option `name` of `element`, or an empty string if
/// it is not specified.
llvm::StringRef getOptionValue(const PipelineElement &element,
                               llvm::StringRef name);

using NamedPipelines = std::map<std::string, std::string, std::less<>>;

/// Parses `text`, removes its anchor if that is `root` or `any`, and expands
/// each of `namedPipelines`, also in the options of `fixpoint` and
/// `if-available`.
llvm::Expected<Pipeline>
resolvePipeline(llvm::StringRef text, const NamedPipelines &namedPipelines,
                llvm::StringRef root = "builtin.module");

/// Returns the text of a pipeline that runs each of `texts` in order.
std::string joinPipelines(llvm::ArrayRef<std::string> texts);

/// Splits `elements` into one element per pass: `a(b,c)` becomes `a(b)` and
/// `a(c)`.
Pipeline splitIntoSinglePasses(llvm::ArrayRef<PipelineElement> elements);

} // namespace mlird
