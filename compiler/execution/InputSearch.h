// InputSearch.h - Generates the inputs of a comparison, and shrinks one that
// shows a difference.

#pragma once

#include "compiler/execution/Arguments.h"
#include "compiler/execution/Program.h"

#include <random>
#include <vector>

namespace mlird::execution {

class InputGenerator {
public:
  /// Stores references to the arguments. If `usesFastMath`, floats are finite
  /// and of moderate magnitude.
  InputGenerator(const Program &original, const Program &modified,
                 const ShapeMap &shapes, bool usesFastMath, uint64_t seed)
      : original(original), modified(modified), shapes(shapes),
        usesFastMath(usesFastMath), random(seed) {}

  /// Returns the next input. The first ones have no edge values.
  std::vector<Argument> generateInput();

private:
  Distribution chooseDistribution(const ElementType &type, bool isModerate);
  uint64_t generateScalarInteger(const ElementType &type);
  std::optional<size_t> chooseAlias(llvm::ArrayRef<Argument> previousArguments);

  const Program &original, &modified;
  const ShapeMap &shapes;
  bool usesFastMath;
  std::mt19937_64 random;
  unsigned inputCount = 0;
};

/// Calls `showsDifference` with simpler variants of `input`, and continues from
/// each for which it returns true. The sizes in `shapes` are preserved.
void shrinkInput(
    const Signature &signature, const ShapeMap &shapes,
    std::vector<Argument> input,
    llvm::function_ref<bool(const std::vector<Argument> &)> showsDifference);

} // namespace mlird::execution
