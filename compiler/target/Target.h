// Target.h - Declares the interface of an output target: a pipeline and a
// printer.
//
// A target either produces correct output, or fails with an error at the op
// that it cannot express.

#pragma once

#include "compiler/support/Registry.h"

#include "mlir/IR/BuiltinOps.h"

#include <optional>
#include <string>
#include <vector>

namespace mlird {

enum class SpirvEnvironment { Full, Minimal };

struct PreviewOptions {
  /// The requested function. If set, the module contains only it and the
  /// symbols that it references.
  std::optional<std::string> function;
  /// Unset unless the user selected an environment.
  std::optional<SpirvEnvironment> spirvEnvironment;
};

struct TargetOutput {
  /// Maps the bytes from `begin` to `end` of `text` to the op at `source`.
  struct SourceMapEntry {
    mlir::Location source;
    size_t begin, end;
  };
  std::string text;
  std::vector<SourceMapEntry> sourceMap;
};

/// How an editor presents the output of a target.
struct TargetPresentation {
  /// The name in menus, such as "HLS C++".
  llvm::StringRef label;
  /// The end of a preview's file name, which selects its grammar.
  llvm::StringRef fileSuffix;
  /// The token that starts a line comment; empty for a binary.
  llvm::StringRef commentToken;
  /// The key by which menus sort the targets, in ascending order.
  unsigned sortKey = 100;
  /// Whether `PreviewOptions::spirvEnvironment` affects the output.
  bool usesSpirvEnvironment = false;
  /// The name of the target that emits the same output as a binary, if any.
  llvm::StringRef binaryTarget = {};
};

/// An output target. Register one with `MLIRD_REGISTER(Target, MyTarget)`.
class Target {
public:
  virtual ~Target() = default;
  /// Returns the name that `--target` accepts.
  virtual llvm::StringRef getName() const = 0;
  /// Returns the editor's language identifier, or an empty string for binary
  /// output.
  virtual llvm::StringRef getLanguage() const = 0;
  virtual TargetPresentation getPresentation() const = 0;
  /// Returns the passes that run on the module before `render`, as the text
  /// inside `builtin.module(...)`.
  virtual std::string getPipeline(const PreviewOptions &options) const = 0;
  /// Prints the lowered `module`. Reports errors through MLIR's diagnostics.
  virtual mlir::FailureOr<TargetOutput>
  render(mlir::ModuleOp module, const PreviewOptions &options) const = 0;
};

const Target *findTarget(llvm::StringRef name);

enum class ValueNames { Source, Generated };

/// Returns `op` as MLIR text, with a source map entry for each nested op.
TargetOutput renderAsMlir(mlir::Operation *op,
                          ValueNames names = ValueNames::Source);

} // namespace mlird
