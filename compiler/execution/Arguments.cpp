#include "compiler/execution/Arguments.h"

#include "compiler/config/TypoCorrection.h"
#include "compiler/execution/Npy.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <array>

using llvm::APFloat;
using llvm::ArrayRef;
using llvm::StringRef;

namespace mlird::execution {
namespace {

constexpr int64_t defaultDynamicSize = 4;
constexpr uint64_t maxElementCount = uint64_t(1) << 27;

uint64_t generateEdgeFloat(const ElementType &type, std::mt19937_64 &random) {
  const llvm::fltSemantics &semantics = *type.semantics;
  const std::array<APFloat, 7> values{
      APFloat::getZero(semantics),
      APFloat::getOne(semantics),
      APFloat::getInf(semantics),
      APFloat::getQNaN(semantics),
      APFloat::getLargest(semantics),
      APFloat::getSmallest(semantics),
      APFloat::getSmallestNormalized(semantics)};
  APFloat value = values[random() % values.size()];
  if (random() % 2 && !value.isNaN())
    value.changeSign();
  return value.bitcastToAPInt().getZExtValue();
}

uint64_t generateFloat(const ElementType &type, Distribution distribution,
                       std::mt19937_64 &random) {
  if (distribution == Distribution::EdgeValues)
    return generateEdgeFloat(type, random);
  if (distribution == Distribution::SmallNonNegative)
    return type.encodeFloat(double(random() % 4));
  if (distribution == Distribution::Moderate)
    return type.encodeFloat(double(random() >> 11) * 0x1p-52 - 1);
  // Canonicalize a NaN, whose payload has no literal.
  APFloat value(*type.semantics,
                llvm::APInt(type.width, type.truncateBits(random())));
  return (value.isNaN() ? APFloat::getQNaN(*type.semantics) : value)
      .bitcastToAPInt()
      .getZExtValue();
}

uint64_t generateInteger(const ElementType &type, Distribution distribution,
                         std::mt19937_64 &random) {
  bool isIndex = type.kind == ElementType::Kind::Index;
  // An index stays near 32 bits, since affine expressions assume no overflow.
  unsigned width = isIndex ? 32 : type.width;
  if (distribution == Distribution::SmallNonNegative)
    return random() % defaultDynamicSize;
  if (distribution == Distribution::Moderate)
    return isIndex ? 1 + random() % (defaultDynamicSize - 1)
                   : random() % 201 - 100;
  if (distribution == Distribution::FullRange)
    return llvm::SignExtend64(random(), isIndex ? 8 : width);
  uint64_t signBit = uint64_t(1) << (width - 1);
  const std::array<uint64_t, 4> centers{0, signBit, -signBit, 2 * signBit};
  uint64_t center = centers[random() % centers.size()];
  return center + random() % 3 - 1;
}

llvm::Error verifyShape(ArrayRef<int64_t> shape, const Parameter &parameter) {
  bool isCompatible = shape.size() == parameter.shape.size();
  for (auto [size, declaredSize] : llvm::zip(shape, parameter.shape))
    isCompatible &= declaredSize < 0 || size == declaredSize;
  auto describeShape = [](ArrayRef<int64_t> sizes) -> std::string {
    return sizes.empty() ? "a scalar" : "the shape " + formatShape(sizes);
  };
  if (!isCompatible)
    return llvm::createStringError("expected " +
                                   describeShape(parameter.shape) +
                                   ", but got " + describeShape(shape));
  if (getElementCount(shape) > maxElementCount)
    return llvm::createStringError(
        llvm::formatv("the shape {0} exceeds the limit of {1} elements",
                      formatShape(shape), maxElementCount));
  return llvm::Error::success();
}

llvm::Expected<Argument> createAlias(StringRef indexText, size_t index,
                                     const Signature &signature,
                                     ArrayRef<Argument> previousArguments) {
  size_t target = 0;
  if (indexText.getAsInteger(10, target) || target >= index ||
      !signature.parameters[index].isBuffer ||
      !signature.parameters[target].isBuffer ||
      !signature.parameters[target].hasSameLayout(signature.parameters[index]))
    return llvm::createStringError(
        "expected the index of an earlier memref argument of the same type "
        "after 'alias:', but got '" +
        indexText + "'");
  return Argument{{}, previousArguments[target].aliasedIndex.value_or(target)};
}

/// Returns the argument for `parameter` that `source` describes.
llvm::Expected<Argument> createArgument(const ArgumentSource &source,
                                        const Parameter &parameter,
                                        const ShapeMap &shapes) {
  auto entry = shapes.find(parameter.name);
  Shape shape = entry != shapes.end() ? entry->second : parameter.shape;
  for (int64_t &size : shape)
    size = size < 0 ? defaultDynamicSize : size;
  if (llvm::Error error = verifyShape(shape, parameter))
    return error;

  const ElementType &type = parameter.elementType;
  if (StringRef text = source.text;
      !source.npyBytes && text.consume_front("random:")) {
    uint64_t seed = 0;
    if (text.getAsInteger(10, seed))
      return llvm::createStringError(
          "expected an unsigned integer after 'random:', but got '" + text +
          "'");
    return Argument{
        {shape, generateElements(type, getElementCount(shape), seed)},
        std::nullopt,
        seed};
  }
  llvm::Expected<Array> array = source.npyBytes
                                    ? parseNpy(*source.npyBytes, type)
                                    : parseArray(source.text, type);
  if (!array)
    return array.takeError();
  if (array->shape.empty())
    return Argument{{shape, std::vector<uint64_t>(getElementCount(shape),
                                                  array->elements[0])}};
  // An empty list does not determine its inner sizes.
  while (array->elements.empty() && array->shape.size() < shape.size())
    array->shape.push_back(shape[array->shape.size()]);
  if (llvm::Error error = verifyShape(array->shape, parameter))
    return error;
  if (entry != shapes.end() && array->shape != shape)
    return llvm::createStringError("the shape " + formatShape(array->shape) +
                                   " differs from --shape " +
                                   formatShape(shape));
  return Argument{std::move(*array)};
}

} // namespace

uint64_t generateElement(const ElementType &type, Distribution distribution,
                         std::mt19937_64 &random) {
  return type.isFloat()
             ? generateFloat(type, distribution, random)
             : type.truncateBits(generateInteger(type, distribution, random));
}

uint64_t generateSeed(Distribution distribution, std::mt19937_64 &random) {
  return (random() >> 40) * distributionCount + unsigned(distribution);
}

std::vector<uint64_t> generateElements(const ElementType &type, size_t count,
                                       uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<uint64_t> elements(count);
  for (uint64_t &element : elements)
    element =
        generateElement(type, Distribution(seed % distributionCount), random);
  return elements;
}

llvm::Error verifyShapes(const Signature &signature, const ShapeMap &shapes) {
  std::vector<std::string> names;
  for (const Parameter &parameter : signature.parameters)
    names.push_back(parameter.name);
  for (const auto &[name, shape] : shapes) {
    size_t index = llvm::find(names, name) - names.begin();
    if (index == names.size())
      return llvm::createStringError("--shape: unknown argument '" + name +
                                     "'" + formatSuggestion(name, names));
    if (llvm::Error error = verifyShape(shape, signature.parameters[index]))
      return llvm::createStringError("--shape " + name + ": " +
                                     toString(std::move(error)));
  }
  return llvm::Error::success();
}

llvm::Expected<std::vector<Argument>>
createArguments(const Signature &signature, ArrayRef<ArgumentSource> sources,
                const ShapeMap &shapes, uint64_t seed) {
  if (sources.size() > signature.parameters.size())
    return llvm::createStringError(
        llvm::formatv("expected at most {0} --arg values, but got {1}",
                      signature.parameters.size(), sources.size()));
  if (llvm::Error error = verifyShapes(signature, shapes))
    return error;
  std::mt19937_64 random(seed);
  std::vector<Argument> arguments;
  for (auto [index, parameter] : llvm::enumerate(signature.parameters)) {
    const ArgumentSource randomSource{
        "random:" +
        std::to_string(generateSeed(Distribution::Moderate, random))};
    const ArgumentSource &source =
        index < sources.size() ? sources[index] : randomSource;
    StringRef text = source.text;
    llvm::Expected<Argument> argument =
        !source.npyBytes && text.consume_front("alias:")
            ? createAlias(text, index, signature, arguments)
            : createArgument(source, parameter, shapes);
    if (!argument)
      return llvm::createStringError("argument %" + parameter.name + ": " +
                                     toString(argument.takeError()));
    arguments.push_back(std::move(*argument));
  }
  return arguments;
}

std::string formatArgument(const Argument &argument, const ElementType &type) {
  if (argument.aliasedIndex)
    return "alias:" + std::to_string(*argument.aliasedIndex);
  const std::vector<uint64_t> &elements = argument.value.elements;
  if (llvm::all_equal(elements))
    return formatElement(elements.empty() ? 0 : elements[0], type);
  if (argument.seed && elements.size() > maxLiteralElementCount)
    return "random:" + std::to_string(*argument.seed);
  std::string text = formatArray(argument.value, type);
  llvm::erase(text, ' ');
  return text;
}

} // namespace mlird::execution
