// MergeCastChain.cpp - Removes the intermediate type of two consecutive casts.
//
//   Before:  i8 to i16 to i64        After:  i8 to i64
//
// An intermediate type that changes the result stays, as in i32 to i8 to i32.

#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/hls/analysis/Interval.h"
#include "compiler/hls/transforms/Passes.h"

using namespace mlir;
using namespace mlird::emithls;

namespace mlird::hls {
namespace {

Interval getTypeInterval(Type integer) {
  return Interval::getForType(getIntegerWidth(integer),
                              !integer.isUnsignedInteger());
}

bool canSkipIntermediateType(Type from, Type middle, Type to) {
  // A cast to or from `bool` is neither a truncation nor an extension.
  if (llvm::any_of(TypeRange{from, middle, to},
                   [](Type type) { return getIntegerWidth(type) == 1; }))
    return false;
  if (getIntegerWidth(from) && getIntegerWidth(middle))
    return getTypeInterval(middle).contains(getTypeInterval(from)) ||
           (getIntegerWidth(to) &&
            getIntegerWidth(to) <= getIntegerWidth(middle));
  auto narrow = dyn_cast<FloatType>(from), wide = dyn_cast<FloatType>(middle);
  return narrow && wide &&
         APFloat::isRepresentableBy(narrow.getFloatSemantics(),
                                    wide.getFloatSemantics());
}

} // namespace

void mergeCastChains(FuncOp function) {
  function.walk([](CastOp outer) {
    while (auto inner = outer.getInput().getDefiningOp<CastOp>()) {
      Value source = inner.getInput();
      if (!canSkipIntermediateType(source.getType(), inner.getType(),
                                   outer.getType()) ||
          !isUnchangedBetween(source, inner, outer))
        break;
      outer.getInputMutable().assign(source);
      eraseIfDead(inner);
    }
    // A cast of a variable also captures its current value.
    if (outer.getInput().getType() == outer.getType() &&
        isStable(outer.getInput())) {
      outer.replaceAllUsesWith(outer.getInput());
      outer.erase();
    }
  });
}

} // namespace mlird::hls
