#include "compiler/execution/InputSearch.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <cmath>
#include <set>

using llvm::ArrayRef;

namespace mlird::execution {
namespace {

constexpr unsigned moderateInputCount = 4;
constexpr uint64_t maxDynamicSize = 9;

/// Returns the elements that are simpler than `element`, simplest first.
std::vector<uint64_t> getSimplerElements(uint64_t element,
                                         const ElementType &type) {
  if (element == 0)
    return {};
  std::vector<uint64_t> candidates{0};
  if (type.isFloat()) {
    double value = type.decodeFloat(element);
    if (value != 1 && value != 0)
      candidates.push_back(type.encodeFloat(1));
    if (std::isfinite(value) && std::abs(value) > 1 &&
        std::trunc(value) != value)
      candidates.push_back(type.encodeFloat(std::trunc(value)));
    return candidates;
  }
  if (element == 1)
    return candidates;
  candidates.push_back(1);
  int64_t value = llvm::SignExtend64(element, type.width);
  if (value < -1)
    candidates.push_back(type.truncateBits(-1));
  if (value < -3 || value > 3)
    candidates.push_back(type.truncateBits(value / 2));
  if ((value < -2 || value > 2) && value >= -32 && value <= 32)
    candidates.push_back(type.truncateBits(value < 0 ? value + 1 : value - 1));
  return candidates;
}

struct InputShrinker {
  /// Applies `modify` to a copy of `input`, and keeps the copy if it shows the
  /// difference. Returns whether it does.
  bool tryChange(llvm::function_ref<void(std::vector<Argument> &)> modify) {
    std::vector<Argument> candidate = input;
    modify(candidate);
    if (!showsDifference(candidate))
      return false;
    input = std::move(candidate);
    return true;
  }

  void forEachDynamicSize(std::vector<Argument> &arguments,
                          llvm::function_ref<void(int64_t &)> callback) const {
    for (auto [argument, parameter] :
         llvm::zip(arguments, signature.parameters))
      if (!shapes.contains(parameter.name))
        for (auto [size, declaredSize] :
             llvm::zip(argument.value.shape, parameter.shape))
          if (declaredSize < 0)
            callback(size);
  }

  /// Decrements one dynamic size, and all that equal it, since they usually
  /// must match. Returns whether the input changed.
  bool shrinkSizes() {
    std::set<int64_t> sizes;
    forEachDynamicSize(input, [&](int64_t &size) { sizes.insert(size); });
    return llvm::any_of(llvm::reverse(sizes), [&](int64_t oldSize) {
      return oldSize > 0 && tryChange([&](std::vector<Argument> &candidate) {
               forEachDynamicSize(candidate, [&](int64_t &size) {
                 size -= int64_t(size == oldSize);
               });
               for (Argument &argument : candidate)
                 if (!argument.aliasedIndex)
                   argument.value.elements.resize(
                       getElementCount(argument.value.shape));
             });
    });
  }

  /// Tries to replace `count` elements from `begin` of the argument `index`
  /// with `element`. Returns whether the input changed.
  bool tryFill(size_t index, size_t begin, size_t count, uint64_t element) {
    if (llvm::all_of(
            ArrayRef<uint64_t>(input[index].value.elements).slice(begin, count),
            [&](uint64_t other) { return other == element; }))
      return false;
    return tryChange([&](std::vector<Argument> &candidate) {
      std::fill_n(candidate[index].value.elements.begin() + begin, count,
                  element);
      candidate[index].seed.reset();
    });
  }

  void shrinkUniformly(size_t index) {
    const ElementType &type = signature.parameters[index].elementType;
    size_t count = input[index].value.elements.size();
    if (count > 1 && !tryFill(index, 0, count, 0))
      tryFill(index, 0, count, type.isFloat() ? type.encodeFloat(1) : 1);
  }

  /// Simplifies single elements of the argument `index`. Returns whether the
  /// input changed.
  bool shrinkElements(size_t index) {
    size_t count = input[index].value.elements.size();
    if (count > maxLiteralElementCount ||
        (count > 1 && llvm::all_equal(input[index].value.elements)))
      return false;
    bool isChanged = false;
    for (size_t chunkSize = count / 2; chunkSize > 1; chunkSize /= 2)
      for (size_t begin = 0; begin + chunkSize <= count; begin += chunkSize)
        isChanged |= tryFill(index, begin, chunkSize, 0);
    for (size_t position = 0; position < count; ++position)
      while (llvm::any_of(
          getSimplerElements(input[index].value.elements[position],
                             signature.parameters[index].elementType),
          [&](uint64_t element) {
            return tryFill(index, position, 1, element);
          }))
        isChanged = true;
    return isChanged;
  }

  const Signature &signature;
  const ShapeMap &shapes;
  std::vector<Argument> input;
  llvm::function_ref<bool(const std::vector<Argument> &)> showsDifference;
};

} // namespace

Distribution InputGenerator::chooseDistribution(const ElementType &type,
                                                bool isModerate) {
  if (inputCount == 1)
    return Distribution::Moderate;
  bool hasEdgeValues = !isModerate && !(usesFastMath && type.isFloat());
  return Distribution(random() % (hasEdgeValues ? distributionCount : 2));
}

uint64_t InputGenerator::generateScalarInteger(const ElementType &type) {
  const std::vector<int64_t> &constants = original.integerConstants;
  uint64_t choice = random() % 10;
  if (choice < 2 && !constants.empty()) {
    uint64_t constant = constants[random() % constants.size()];
    return type.truncateBits(constant + random() % 3 - 1);
  }
  // Small values of either sign form empty, backward and short ranges.
  if (choice < 4)
    return type.truncateBits(random() % 5 - 2);
  if (choice < 7)
    return type.truncateBits(random() % 25 - 8);
  return generateElement(
      type, choice < 8 ? Distribution::EdgeValues : Distribution::FullRange,
      random);
}

std::optional<size_t>
InputGenerator::chooseAlias(ArrayRef<Argument> previousArguments) {
  size_t index = previousArguments.size();
  if (index == 0 || random() % 2)
    return std::nullopt;
  size_t target = random() % index;
  const std::vector<Parameter> &first = original.signature.parameters;
  const std::vector<Parameter> &second = modified.signature.parameters;
  if (previousArguments[target].aliasedIndex || !first[index].mayAlias ||
      !first[target].mayAlias || !first[index].hasSameLayout(first[target]) ||
      !second[index].isBuffer || !second[index].hasSameLayout(second[target]))
    return std::nullopt;
  auto shape = shapes.find(first[index].name);
  if (shape != shapes.end() &&
      shape->second != previousArguments[target].value.shape)
    return std::nullopt;
  return target;
}

std::vector<Argument> InputGenerator::generateInput() {
  bool isModerate = ++inputCount <= moderateInputCount;
  // Most functions require their dynamic sizes to match.
  bool hasEqualSizes = isModerate || random() % 4 != 0;
  int64_t commonSize =
      isModerate ? maxDynamicSize : random() % (maxDynamicSize + 1);
  std::vector<Argument> input;
  for (const Parameter &parameter : original.signature.parameters) {
    const ElementType &type = parameter.elementType;
    Argument argument;
    if (!isModerate)
      argument.aliasedIndex = chooseAlias(input);
    if (argument.aliasedIndex) {
      input.push_back(std::move(argument));
      continue;
    }
    auto entry = shapes.find(parameter.name);
    Shape &shape = argument.value.shape;
    shape = entry != shapes.end() ? entry->second : parameter.shape;
    for (int64_t &size : shape)
      if (size < 0)
        size = hasEqualSizes || random() % 2
                   ? commonSize
                   : int64_t(random() % (maxDynamicSize + 1));
    if (!isModerate && shape.empty() && !type.isFloat()) {
      argument.value.elements.push_back(generateScalarInteger(type));
    } else {
      argument.seed =
          generateSeed(chooseDistribution(type, isModerate), random);
      argument.value.elements =
          generateElements(type, getElementCount(shape), *argument.seed);
    }
    input.push_back(std::move(argument));
  }
  return input;
}

void shrinkInput(
    const Signature &signature, const ShapeMap &shapes,
    std::vector<Argument> input,
    llvm::function_ref<bool(const std::vector<Argument> &)> showsDifference) {
  size_t argumentCount = input.size();
  InputShrinker shrinker{signature, shapes, std::move(input), showsDifference};
  for (size_t index = 0; index < argumentCount; ++index)
    if (std::optional<size_t> target = shrinker.input[index].aliasedIndex)
      shrinker.tryChange([&](std::vector<Argument> &candidate) {
        candidate[index] = candidate[*target];
      });
  while (shrinker.shrinkSizes()) {
  }
  for (size_t index = 0; index < argumentCount; ++index)
    shrinker.shrinkUniformly(index);
  for (bool isChanged = true; isChanged;) {
    isChanged = shrinker.shrinkSizes();
    for (size_t index = 0; index < argumentCount; ++index)
      isChanged |= shrinker.shrinkElements(index);
  }
}

} // namespace mlird::execution
