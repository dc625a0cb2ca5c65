#include "compiler/execution/Values.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <array>
#include <charconv>
#include <cmath>
#include <optional>

using llvm::APFloat;
using llvm::APInt;
using llvm::ArrayRef;
using llvm::StringRef;

namespace mlird::execution {
namespace {

void appendNestedList(std::string &text, ArrayRef<int64_t> shape,
                      ArrayRef<uint64_t> elements, const ElementType &type,
                      bool isJson) {
  if (shape.empty()) {
    std::string number = formatElement(elements[0], type);
    bool isQuoted = isJson && llvm::isAlpha(number.back());
    text += isQuoted ? '"' + number + '"' : number;
    return;
  }
  size_t rowSize = getElementCount(shape.drop_front());
  text += '[';
  for (int64_t row = 0; row < shape[0]; ++row) {
    text += row ? ", " : "";
    appendNestedList(text, shape.drop_front(),
                     elements.slice(row * rowSize, rowSize), type, isJson);
  }
  text += ']';
}

/// Consumes a number or list from `text`, appends its numbers to `elements`,
/// and returns its shape.
llvm::Expected<Shape> consumeNestedList(StringRef &text,
                                        const ElementType &type,
                                        std::vector<uint64_t> &elements) {
  auto consumeToken = [&](StringRef token) {
    text = text.ltrim();
    return text.consume_front(token);
  };
  if (!consumeToken("[")) {
    StringRef number = text.substr(0, text.find_first_of(",]"));
    text = text.drop_front(number.size());
    llvm::Expected<uint64_t> element =
        parseElement(number.trim().trim('"'), type);
    if (!element)
      return element.takeError();
    elements.push_back(*element);
    return Shape();
  }
  if (consumeToken("]"))
    return Shape{0};
  Shape shape;
  int64_t rowCount = 0;
  do {
    llvm::Expected<Shape> rowShape = consumeNestedList(text, type, elements);
    if (!rowShape)
      return rowShape.takeError();
    if (rowCount++ > 0 && *rowShape != shape)
      return llvm::createStringError("expected rows of equal shape");
    shape = std::move(*rowShape);
  } while (consumeToken(","));
  if (!consumeToken("]"))
    return llvm::createStringError("expected ',' or ']' in the list");
  shape.insert(shape.begin(), rowCount);
  return shape;
}

} // namespace

size_t ElementType::getStorageSize() const {
  return llvm::PowerOf2Ceil((width + 7) / 8);
}

uint64_t ElementType::truncateBits(uint64_t bits) const {
  return bits & llvm::maxUIntN(width);
}

uint64_t ElementType::encodeFloat(double value) const {
  APFloat converted(value);
  bool isInexact = false;
  converted.convert(*semantics, APFloat::rmNearestTiesToEven, &isInexact);
  return converted.bitcastToAPInt().getZExtValue();
}

double ElementType::decodeFloat(uint64_t element) const {
  return APFloat(*semantics, APInt(width, element)).convertToDouble();
}

uint64_t getElementCount(ArrayRef<int64_t> shape) {
  uint64_t count = 1;
  for (int64_t size : shape)
    count = llvm::SaturatingMultiply(count, uint64_t(size));
  return count;
}

Shape getSubscripts(uint64_t index, ArrayRef<int64_t> shape) {
  Shape subscripts(shape.size());
  for (size_t dimension = shape.size(); dimension-- > 0;) {
    subscripts[dimension] = index % shape[dimension];
    index /= shape[dimension];
  }
  return subscripts;
}

std::string formatShape(ArrayRef<int64_t> shape) {
  std::vector<std::string> sizes;
  for (int64_t size : shape)
    sizes.push_back(size < 0 ? "?" : std::to_string(size));
  return llvm::join(sizes, "x");
}

std::string formatElement(uint64_t element, const ElementType &type) {
  if (type.kind == ElementType::Kind::Unsigned || type.width == 1)
    return std::to_string(element);
  if (!type.isFloat())
    return std::to_string(llvm::SignExtend64(element, type.width));
  double value = type.decodeFloat(element);
  if (std::isnan(value))
    return "nan";
  std::array<char, 32> buffer;
  char *begin = buffer.data(), *end = begin + buffer.size();
  std::string text(begin, type.width == 64
                              ? std::to_chars(begin, end, value).ptr
                              : std::to_chars(begin, end, float(value)).ptr);
  return text.find_first_of(".ei") == std::string::npos ? text + ".0" : text;
}

std::string formatArray(const Array &array, const ElementType &type,
                        bool isJson) {
  std::string text;
  appendNestedList(text, array.shape, array.elements, type, isJson);
  return text;
}

llvm::Expected<uint64_t> parseElement(StringRef text, const ElementType &type) {
  if (type.isFloat()) {
    APFloat value(*type.semantics);
    std::optional<APFloat::opStatus> status = llvm::expectedToOptional(
        value.convertFromString(text, APFloat::rmNearestTiesToEven));
    if (!status)
      return llvm::createStringError("expected a number, but got '" + text +
                                     "'");
    if (*status & APFloat::opOverflow)
      return llvm::createStringError(text + " is out of range for a " +
                                     llvm::Twine(type.width) + "-bit float");
    return value.bitcastToAPInt().getZExtValue();
  }
  if (type.width == 1 && (text == "true" || text == "false"))
    return uint64_t(text == "true");
  StringRef digits = text;
  bool isNegative = digits.consume_front("-");
  unsigned radix = digits.consume_front("0x") ? 16 : 10;
  int64_t minimum =
      type.kind == ElementType::Kind::Unsigned ? 0 : llvm::minIntN(type.width);
  uint64_t maximum = llvm::maxUIntN(type.width), magnitude = 0;
  if (digits.getAsInteger(radix, magnitude) ||
      magnitude > (isNegative ? -uint64_t(minimum) : maximum))
    return llvm::createStringError(
        llvm::formatv("expected an integer from {0} to {1}, but got '{2}'",
                      minimum, maximum, text));
  return type.truncateBits(isNegative ? -magnitude : magnitude);
}

llvm::Expected<Array> parseArray(StringRef text, const ElementType &type) {
  Array array;
  if (llvm::Error error =
          consumeNestedList(text, type, array.elements).moveInto(array.shape))
    return error;
  if (!text.trim().empty())
    return llvm::createStringError("unexpected '" + text.trim() +
                                   "' after the value");
  return array;
}

} // namespace mlird::execution
