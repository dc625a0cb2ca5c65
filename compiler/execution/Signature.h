// Signature.h - Describes the parameters and results of a function, and the
// arguments of one call.

#pragma once

#include "compiler/execution/Values.h"

#include <optional>
#include <string>
#include <vector>

namespace mlird::execution {

/// A parameter or a result. A negative size in `shape` is dynamic.
struct Parameter {
  /// The SSA name without `%`; empty for a result.
  std::string name;
  ElementType elementType;
  Shape shape;
  /// Whether it is a memref or a tensor, rather than a scalar or a vector.
  bool isBuffer = false;
  /// Whether it is a memref in the source, whose writes the caller observes.
  bool isMutable = false;
  /// Whether it is a memref without `llvm.noalias`.
  bool mayAlias = false;
  /// The layout of a buffer, with `ShapedType::kDynamic` for a dynamic value.
  Shape strides;
  int64_t offset = 0;

  /// Returns whether one buffer is a valid argument for this and for `other`.
  bool hasSameLayout(const Parameter &other) const {
    return elementType == other.elementType && shape == other.shape &&
           strides == other.strides && offset == other.offset;
  }
};

struct Signature {
  std::vector<Parameter> parameters, results;
};

struct Argument {
  Array value;
  /// The index of an earlier argument that is the same buffer. If it is set,
  /// `value` is unused.
  std::optional<size_t> aliasedIndex;
  /// The seed from which `generateElements` reproduces `value`, if any.
  std::optional<uint64_t> seed;
};

} // namespace mlird::execution
