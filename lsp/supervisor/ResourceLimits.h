// ResourceLimits.h - Defines the size, time and memory limits of a document.
//
// docs/limits.md documents these values.

#pragma once

#include <cstdint>
#include <string>

namespace mlird::supervisor {

constexpr uint64_t maxTextBytes = uint64_t(1) << 30;
constexpr const char *tooLargeMessage =
    "the text is larger than 1 GiB, the size limit";

struct ResourceLimits {
  /// The timeout of a request, or of each step that it reports.
  double seconds;
  uint64_t megabytes;

  /// Returns the limits for a request on `requestBytes` of text, in a document
  /// worker that stores `totalTextBytes`.
  static ResourceLimits getForDocumentWorker(uint64_t requestBytes,
                                             uint64_t totalTextBytes);
  static ResourceLimits getForTaskWorker(uint64_t requestBytes);
};

} // namespace mlird::supervisor
