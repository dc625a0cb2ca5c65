// Values.h - Represents, parses and prints the arguments and results of a
// function. It uses no MLIR context, so values are portable between programs.

#pragma once

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <string>
#include <vector>

namespace mlird::execution {

using Shape = std::vector<int64_t>;

/// A scalar type of at most 64 bits. An element is its zero-extended bits.
struct ElementType {
  enum class Kind { Integer, Unsigned, Index, Float };
  Kind kind = Kind::Integer;
  unsigned width = 0;
  /// Null unless `kind` is `Float`.
  const llvm::fltSemantics *semantics = nullptr;

  bool operator==(const ElementType &) const = default;
  bool isFloat() const { return kind == Kind::Float; }
  /// Returns the distance in bytes between elements of a memref.
  size_t getStorageSize() const;
  /// Returns the low `width` bits of `bits`.
  uint64_t truncateBits(uint64_t bits) const;
  /// Returns the element nearest to `value`. Requires a float type.
  uint64_t encodeFloat(double value) const;
  /// Returns the value of `element`. Requires a float type.
  double decodeFloat(uint64_t element) const;
};

/// A scalar (of rank 0) or an array, with its elements in row-major order.
struct Array {
  Shape shape;
  std::vector<uint64_t> elements;
};

/// Returns the product of `shape`, which saturates on overflow.
uint64_t getElementCount(llvm::ArrayRef<int64_t> shape);
/// Returns the subscripts of the element at the row-major `index` in `shape`.
Shape getSubscripts(uint64_t index, llvm::ArrayRef<int64_t> shape);
/// Returns `shape` as "4x?", with `?` for a negative size.
std::string formatShape(llvm::ArrayRef<int64_t> shape);

/// Returns the shortest decimal text that `parseElement` maps to `element`.
std::string formatElement(uint64_t element, const ElementType &type);
/// Returns `array` as a number or a nested list. If `isJson`, `nan` and `inf`
/// are quoted.
std::string formatArray(const Array &array, const ElementType &type,
                        bool isJson = false);

/// Parses the number `text`. A signless integer accepts the signed and the
/// unsigned range.
llvm::Expected<uint64_t> parseElement(llvm::StringRef text,
                                      const ElementType &type);
/// Parses `text`, a number or a rectangular nested list.
llvm::Expected<Array> parseArray(llvm::StringRef text, const ElementType &type);

} // namespace mlird::execution
