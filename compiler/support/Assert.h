// Assert.h - Checks invariants in every build.
//
// The tests run the executables that users get, so assertions stay enabled.
// `assert` does not serve: undefining NDEBUG would also enable the checks in
// LLVM's headers, which slow down every edit. A condition must therefore cost
// no more than the code around it.

#pragma once

#include <cstdio>
#include <cstdlib>
#include <source_location>

namespace mlird {

/// Prints `condition`, `message` and `location` to standard error, and aborts.
[[noreturn, gnu::cold, gnu::noinline]] inline void reportAssertionFailure(
    const char *condition, const char *message,
    std::source_location location = std::source_location::current()) {
  std::fprintf(stderr, "%s:%u: assertion '%s' failed: %s\n",
               location.file_name(), unsigned(location.line()), condition,
               message);
  std::abort();
}

} // namespace mlird

#define MLIRD_ASSERT(condition, message)                                       \
  ((condition) ? void() : ::mlird::reportAssertionFailure(#condition, message))
