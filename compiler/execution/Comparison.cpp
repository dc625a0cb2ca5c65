#include "compiler/execution/Comparison.h"

#include "compiler/execution/InputSearch.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <chrono>
#include <cmath>

using llvm::ArrayRef;
using llvm::StringRef;

namespace mlird::execution {
namespace {

constexpr uint64_t maxAttemptsPerTrial = 10;
constexpr double minOriginalSeconds = 0.02, minModifiedSeconds = 1;
constexpr double maxSlowdown = 20;
constexpr std::chrono::seconds shrinkTimeout{5};

llvm::Error verifyCompatibility(StringRef role, ArrayRef<Parameter> original,
                                ArrayRef<Parameter> modified) {
  if (original.size() != modified.size())
    return llvm::createStringError(
        llvm::formatv("the signatures differ: the {0} count is {1} and {2}",
                      role, original.size(), modified.size()));
  for (auto [index, first, second] : llvm::enumerate(original, modified))
    if (first.elementType != second.elementType || first.shape != second.shape)
      return llvm::createStringError(llvm::formatv(
          "the signatures differ in the shape or element type of {0} #{1}",
          role, index));
  return llvm::Error::success();
}

/// Returns `output` without the addresses that `printMemref*` prints.
std::string removeAddresses(StringRef output) {
  std::string text;
  while (!output.empty()) {
    auto [before, after] = output.split("base@ = 0x");
    text += before;
    output = after.drop_while(llvm::isHexDigit);
  }
  return text;
}

std::optional<std::string> describeOutputDifference(StringRef original,
                                                    StringRef modified) {
  std::string firstText = removeAddresses(original);
  std::string secondText = removeAddresses(modified);
  if (firstText == secondText)
    return std::nullopt;
  StringRef first = firstText, second = secondText;
  size_t lineNumber = 1;
  for (; first.contains('\n') && second.contains('\n') &&
         first.split('\n').first == second.split('\n').first;
       ++lineNumber) {
    first = first.split('\n').second;
    second = second.split('\n').second;
  }
  return llvm::formatv("line {0} of the output is '{1}' instead of '{2}'",
                       lineNumber, second.split('\n').first,
                       first.split('\n').first)
      .str();
}

class Comparator {
public:
  Comparator(const Program &original, const Program &modified,
             const ComparisonOptions &options)
      : original(original), modified(modified), options(options),
        usesFastMath(original.usesFastMath || modified.usesFastMath),
        originalSeconds(options.limits.seconds) {}

  llvm::Expected<Comparison> runTrials() {
    InputGenerator generator(original, modified, options.shapes, usesFastMath,
                             options.seed);
    llvm::StringSet<> testedInputs;
    uint64_t attemptCount =
        options.input ? 1 : maxAttemptsPerTrial * options.trialCount;
    for (uint64_t attempt = 0;
         attempt < attemptCount && comparison.equalCount < options.trialCount &&
         !comparison.difference && processError.empty();
         ++attempt) {
      std::vector<Argument> input =
          options.input ? *options.input : generator.generateInput();
      if (testedInputs.insert(getInputKey(input)).second)
        comparison.difference = testInput(input);
    }
    Comparison result = comparison;
    if (result.difference && !options.input) {
      auto deadline = std::chrono::steady_clock::now() + shrinkTimeout;
      shrinkInput(original.signature, options.shapes, result.difference->input,
                  [&](const std::vector<Argument> &candidate) {
                    if (std::chrono::steady_clock::now() > deadline)
                      return false;
                    std::optional<Difference> difference = testInput(candidate);
                    if (difference)
                      result.difference = difference;
                    return difference.has_value();
                  });
    }
    if (!processError.empty())
      return llvm::createStringError(processError);
    return result;
  }

private:
  std::string getInputKey(ArrayRef<Argument> input) const {
    std::string key;
    for (auto [argument, parameter] :
         llvm::zip(input, original.signature.parameters))
      key += formatShape(argument.value.shape) + " " +
             formatArgument(argument, parameter.elementType) + " ";
    return key;
  }

  /// Returns the result of `program`, or nullopt after setting `processError`.
  std::optional<CallResult> callProgram(const Program &program,
                                        ArrayRef<Argument> input,
                                        double seconds, uint8_t fillByte) {
    options.reportProgress();
    llvm::Expected<CallResult> result = program.callFunction(
        input,
        {options.limits.megabytes, std::min(seconds, options.limits.seconds)},
        fillByte);
    if (result)
      return std::move(*result);
    processError = toString(result.takeError());
    return std::nullopt;
  }

  /// Returns the difference on `input`. If there is none, counts `input` as
  /// equal or skipped.
  std::optional<Difference> testInput(const std::vector<Argument> &input) {
    constexpr uint8_t fillByte = 0x55, otherFillByte = 0xAA;
    std::optional<CallResult> expected =
        callProgram(original, input, originalSeconds, fillByte);
    if (!expected)
      return std::nullopt;
    // Derive the timeout from the first input that runs to its end, since an
    // edge value as a loop bound would take hours.
    if (!isCalibrated && (!expected->fault || expected->fault->isTimeout)) {
      isCalibrated = true;
      originalSeconds = std::max(
          minOriginalSeconds,
          expected->fault ? 0 : calibrationFactor * expected->cpuSeconds);
    }
    if (expected->fault) {
      if (!comparison.firstFault)
        comparison.firstFault = expected->fault;
      ++comparison.skippedCount;
      return std::nullopt;
    }
    double seconds =
        std::max(minModifiedSeconds, maxSlowdown * expected->cpuSeconds);
    std::optional<CallResult> actual =
        callProgram(modified, input, seconds, fillByte);
    if (!actual)
      return std::nullopt;
    std::optional<std::string> description =
        describeDifference(*expected, *actual);
    if (!description) {
      ++comparison.equalCount;
      return std::nullopt;
    }
    // Skip the input if the original depends on uninitialized memory or time.
    std::optional<CallResult> repeated =
        callProgram(original, input, seconds, otherFillByte);
    if (!repeated || describeDifference(*expected, *repeated)) {
      ++comparison.skippedCount;
      return std::nullopt;
    }
    return Difference{input, *description, actual->fault};
  }

  bool areEqual(uint64_t expected, uint64_t actual,
                const ElementType &type) const {
    if (expected == actual || !type.isFloat())
      return expected == actual;
    double first = type.decodeFloat(expected),
           second = type.decodeFloat(actual);
    if (!usesFastMath)
      return std::isnan(first) && std::isnan(second);
    // Allow an error in the lower half of the significand.
    double tolerance = std::exp2(
        -0.5 * double(llvm::APFloat::semanticsPrecision(*type.semantics)));
    return !std::isfinite(first) ||
           std::abs(first - second) <=
               tolerance * std::max(1.0, std::abs(first));
  }

  std::optional<std::string>
  describeArrayDifference(const std::string &name, const Array &expected,
                          const Array &actual, const ElementType &type) const {
    if (expected.shape != actual.shape)
      return name + " has the shape " + formatShape(actual.shape) +
             " instead of " + formatShape(expected.shape);
    for (const auto &[index, first, second] :
         llvm::enumerate(expected.elements, actual.elements)) {
      if (areEqual(first, second, type))
        continue;
      Shape subscripts = getSubscripts(index, expected.shape);
      std::string element = name;
      if (!subscripts.empty())
        element += llvm::formatv("[{0}]", llvm::make_range(subscripts.begin(),
                                                           subscripts.end()))
                       .str();
      return element + " is " + formatElement(second, type) + " instead of " +
             formatElement(first, type);
    }
    return std::nullopt;
  }

  std::optional<std::string>
  describeDifference(const CallResult &expected,
                     const CallResult &actual) const {
    if (actual.fault)
      return actual.fault->message;
    const Signature &signature = original.signature;
    for (auto [index, result] : llvm::enumerate(signature.results))
      if (auto description = describeArrayDifference(
              signature.results.size() == 1 ? "result"
                                            : "result#" + std::to_string(index),
              expected.results[index], actual.results[index],
              result.elementType))
        return description;
    for (auto [index, parameter] : llvm::enumerate(signature.parameters))
      if (parameter.isMutable)
        if (auto description = describeArrayDifference(
                "%" + parameter.name, expected.arguments[index],
                actual.arguments[index], parameter.elementType))
          return description;
    return describeOutputDifference(expected.output, actual.output);
  }

  static constexpr double calibrationFactor = 10;

  const Program &original, &modified;
  const ComparisonOptions &options;
  const bool usesFastMath;
  /// The timeout of a call of `original`.
  double originalSeconds;
  bool isCalibrated = false;
  Comparison comparison;
  std::string processError;
};

} // namespace

llvm::Expected<Comparison> comparePrograms(const Program &original,
                                           const Program &modified,
                                           const ComparisonOptions &options) {
  const Signature &first = original.signature, &second = modified.signature;
  if (llvm::Error error =
          verifyCompatibility("argument", first.parameters, second.parameters))
    return error;
  if (llvm::Error error =
          verifyCompatibility("result", first.results, second.results))
    return error;
  return Comparator(original, modified, options).runTrials();
}

} // namespace mlird::execution
