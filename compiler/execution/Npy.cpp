#include "compiler/execution/Npy.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

#include <optional>

using llvm::StringRef;

namespace mlird::execution {
namespace {

uint64_t decodeUnsigned(StringRef bytes, bool isBigEndian) {
  uint64_t value = 0;
  for (size_t index = 0; index < bytes.size(); ++index)
    value = value << 8 |
            uint8_t(bytes[isBigEndian ? index : bytes.size() - 1 - index]);
  return value;
}

/// Returns the first group of `pattern` in `header`, or nullopt.
std::optional<StringRef> matchHeaderField(StringRef header, StringRef pattern) {
  llvm::SmallVector<StringRef, 2> groups;
  if (!llvm::Regex(pattern).match(header, &groups))
    return std::nullopt;
  return groups[1];
}

/// Returns the type of `dtype`, such as "<f4", or nullopt if it is unsupported.
std::optional<ElementType> parseDtype(StringRef dtype) {
  if (!llvm::Regex("^[<>|](b1|[iu][1248]|f[248])$").match(dtype))
    return std::nullopt;
  unsigned width = 8 * (dtype[2] - '0');
  if (dtype[1] != 'f')
    return ElementType{dtype[1] == 'i' ? ElementType::Kind::Integer
                                       : ElementType::Kind::Unsigned,
                       width};
  return ElementType{ElementType::Kind::Float, width,
                     width == 16   ? &llvm::APFloat::IEEEhalf()
                     : width == 32 ? &llvm::APFloat::IEEEsingle()
                                   : &llvm::APFloat::IEEEdouble()};
}

llvm::Expected<uint64_t> convertElement(uint64_t element,
                                        const ElementType &source,
                                        const ElementType &target) {
  if (source == target)
    return element;
  if (source.isFloat() && target.isFloat())
    return target.encodeFloat(source.decodeFloat(element));
  return parseElement(formatElement(element, source), target);
}

/// Returns the column-major index of the element at the row-major `index`.
uint64_t getColumnMajorIndex(uint64_t index, const Shape &shape) {
  uint64_t result = 0;
  for (int64_t size : llvm::reverse(shape)) {
    result = result * size + index % size;
    index /= size;
  }
  return result;
}

} // namespace

llvm::Expected<Array> parseNpy(StringRef bytes, const ElementType &type) {
  if (!bytes.consume_front("\x93NUMPY") || bytes.size() < 6)
    return llvm::createStringError("the file is not in NumPy's .npy format");
  size_t lengthSize = bytes[0] == 1 ? 2 : 4;
  uint64_t headerSize = decodeUnsigned(bytes.substr(2, lengthSize), false);
  StringRef header = bytes.substr(2 + lengthSize, headerSize);
  StringRef data = bytes.substr(2 + lengthSize + headerSize);
  auto dtype = matchHeaderField(header, "'descr': *'([^']*)'");
  auto order = matchHeaderField(header, "'fortran_order': *(True|False)");
  auto sizes = matchHeaderField(header, "'shape': *\\(([0-9, ]*)\\)");
  if (!dtype || !order || !sizes)
    return llvm::createStringError(
        "expected 'descr', 'fortran_order' and 'shape' in the .npy header");
  std::optional<ElementType> source = parseDtype(*dtype);
  if (!source)
    return llvm::createStringError(
        "unsupported dtype '" + *dtype +
        "'; expected booleans, integers or floats of at most 64 bits");

  Array array;
  for (StringRef size : llvm::split(*sizes, ','))
    if (!size.trim().empty() &&
        size.trim().getAsInteger(10, array.shape.emplace_back()))
      return llvm::createStringError("invalid size '" + size +
                                     "' in the .npy header");
  uint64_t count = getElementCount(array.shape);
  size_t elementSize = source->getStorageSize();
  if (count > data.size() / elementSize)
    return llvm::createStringError(llvm::formatv(
        "the file is truncated: expected {0} elements, but got {1}", count,
        data.size() / elementSize));
  bool isColumnMajor = *order == "True";
  array.elements.resize(count);
  for (uint64_t index = 0; index < count; ++index) {
    uint64_t position =
        isColumnMajor ? getColumnMajorIndex(index, array.shape) : index;
    uint64_t element =
        decodeUnsigned(data.substr(position * elementSize, elementSize),
                       dtype->front() == '>');
    if (llvm::Error error = convertElement(element, *source, type)
                                .moveInto(array.elements[index]))
      return error;
  }
  return array;
}

} // namespace mlird::execution
