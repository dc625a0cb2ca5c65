#include "compiler/emithls/LoopBounds.h"

#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <cstdlib>

using llvm::formatv;

namespace mlird::emithls {
namespace {

uint64_t getRangeSize(LoopBounds bounds) {
  return uint64_t(bounds.upper) - uint64_t(bounds.lower);
}

bool isValid(LoopBounds bounds) {
  return bounds.lower < bounds.upper && bounds.step > 0 &&
         uint64_t(bounds.step) <= getRangeSize(bounds);
}

std::string formatBoundsError(LoopBounds bounds) {
  auto [lower, upper, step] = bounds;
  if (lower == upper)
    return formatv("has equal bounds ({0} to {1}), so it never runs; the upper "
                   "bound must be at least one step above {0}",
                   lower, upper);
  if (lower > upper)
    return formatv("can't reach its upper bound {1} from {0} with {3}step {2}; "
                   "loops count up, so the lower bound must be below the upper "
                   "bound and the step positive",
                   lower, upper, step,
                   step < 0    ? "the negative "
                   : step == 0 ? "the zero "
                               : "");
  uint64_t largest = std::min<uint64_t>(getRangeSize(bounds), INT64_MAX);
  std::string valid =
      largest == 1 ? "the step must be 1"
                   : formatv("the step must be from 1 to {0}", largest).str();
  if (step == 0)
    return formatv("has a zero step, so it never gets from {0} to {1}; {2}",
                   lower, upper, valid);
  if (step < 0)
    return formatv("can't reach its upper bound {1} from {0} with the negative "
                   "step {2}; {3}",
                   lower, upper, step, valid);
  if (std::optional<int64_t> next = llvm::checkedAdd(lower, step))
    return formatv("can't reach its upper bound {1} from {0} by a whole step "
                   "of {2}; {3}, or the upper bound at least {4}",
                   lower, upper, step, valid, *next);
  return formatv("can't reach its upper bound {1}, as {0} + {2} overflows a "
                 "64-bit index; {3}",
                 lower, upper, step, valid);
}

} // namespace

uint64_t LoopBounds::getTripCount() const {
  if (lower >= upper || step <= 0)
    return 0;
  return (getRangeSize(*this) - 1) / uint64_t(step) + 1;
}

std::optional<LoopBoundsError> checkLoopBounds(LoopBounds bounds) {
  if (isValid(bounds))
    return std::nullopt;
  LoopBoundsError error{formatBoundsError(bounds), {}};
  auto addCorrection = [&](std::string title, LoopBounds corrected) {
    if (isValid(corrected))
      error.corrections.push_back({std::move(title), corrected});
  };
  auto [lower, upper, step] = bounds;
  auto addStepCorrection = [&](int64_t corrected) {
    addCorrection(formatv("Change the step to {0}", corrected),
                  {lower, upper, corrected});
  };
  int64_t stride = step == 0 || step == INT64_MIN ? 1 : std::abs(step);
  if (lower > upper) {
    addCorrection(step > 0
                      ? "Swap the bounds"
                      : formatv("Count up from {0} to {1}", upper, lower).str(),
                  {upper, lower, stride});
    return error;
  }
  if (step <= 0) {
    addStepCorrection(isValid({lower, upper, stride}) ? stride : 1);
    return error;
  }
  addStepCorrection(int64_t(getRangeSize(bounds)));
  if (std::optional<int64_t> next = llvm::checkedAdd(lower, step))
    addCorrection(formatv("Change the upper bound to {0}", *next),
                  {lower, *next, step});
  return error;
}

} // namespace mlird::emithls
