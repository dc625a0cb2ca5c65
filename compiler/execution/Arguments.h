// Arguments.h - Creates the arguments of a call from text, files and seeds.

#pragma once

#include "compiler/execution/Signature.h"

#include <map>
#include <optional>
#include <random>
#include <string>
#include <vector>

namespace mlird::execution {

/// Maps a parameter name to the shape that `--shape` specifies.
using ShapeMap = std::map<std::string, Shape>;

/// The element count up to which `formatArgument` lists the elements.
constexpr size_t maxLiteralElementCount = 256;

/// The distribution of random elements.
enum class Distribution { Moderate, SmallNonNegative, EdgeValues, FullRange };
constexpr unsigned distributionCount = 4;

/// Returns an element of `type` from `distribution`.
uint64_t generateElement(const ElementType &type, Distribution distribution,
                         std::mt19937_64 &random);
/// Returns a seed for `generateElements` that selects `distribution`.
uint64_t generateSeed(Distribution distribution, std::mt19937_64 &random);
/// Returns `count` elements of `type`. A smaller `count` yields a prefix.
std::vector<uint64_t> generateElements(const ElementType &type, size_t count,
                                       uint64_t seed);

/// Fails if an entry of `shapes` names no parameter of `signature`, or
/// contradicts its type.
llvm::Error verifyShapes(const Signature &signature, const ShapeMap &shapes);

struct ArgumentSource {
  /// A number, a nested list, `alias:INDEX`, `random:SEED` or a file name.
  std::string text;
  /// The contents of the file, if `text` names one.
  std::optional<std::string> npyBytes;
};

/// Returns an argument for each parameter of `signature`: from `sources` in
/// order, and then from `seed`. `shapes` sets the dynamic sizes.
llvm::Expected<std::vector<Argument>>
createArguments(const Signature &signature,
                llvm::ArrayRef<ArgumentSource> sources, const ShapeMap &shapes,
                uint64_t seed);

/// Returns the text from which `createArguments` recreates `argument`, given
/// its shape.
std::string formatArgument(const Argument &argument, const ElementType &type);

} // namespace mlird::execution
