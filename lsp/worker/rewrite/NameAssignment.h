// NameAssignment.h - Assigns the name of every value and block in the output.
//
// An unmoved value keeps its name. So does a moved one, unless the name is in
// use at its new position. Clones get names like `%sum_1`, and new values get
// descriptive names.

#pragma once

#include "lsp/worker/rewrite/OpProvenance.h"
#include "lsp/worker/rewrite/SourceLayout.h"

#include "llvm/Support/StringSaver.h"

#include <string>

namespace mlird::rewrite {

/// A value's name without `%`, and its index in a result group such as `%r:2`.
struct SSAName {
  llvm::StringRef name;
  unsigned index = 0;
  unsigned groupSize = 1;

  /// Returns the name as an operand: `%r` or `%r#1`.
  std::string formatAsOperand() const;
  bool operator==(const SSAName &) const = default;
};

/// Returns the SSA name stored in the location of `value`. Its `name` is empty
/// if there is none.
SSAName getSourceSSAName(mlir::Value value);

struct NameAssignment {
  llvm::DenseMap<mlir::Value, SSAName> values;
  /// Block labels, including `^`.
  llvm::DenseMap<mlir::Block *, llvm::StringRef> blocks;
};

NameAssignment assignNames(mlir::Block &top, const SourceLayout &layout,
                           const OpProvenance &provenance,
                           llvm::StringSaver &saver);

} // namespace mlird::rewrite
