#include "lsp/supervisor/ResourceLimits.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <cstdlib>
#include <unistd.h>

namespace mlird::supervisor {

static double readEnvironmentNumber(const char *name, double defaultValue) {
  const char *text = std::getenv(name);
  double value;
  return text && llvm::to_float(text, value) && value > 0 ? value
                                                          : defaultValue;
}

static ResourceLimits scaleLimits(double seconds, uint64_t requestBytes,
                                  uint64_t totalTextBytes) {
  static const double machineMegabytes =
      double(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE) / (1 << 20);
  double megabytes = std::min(2048 + 64.0 * totalTextBytes / (1 << 20),
                              0.8 * machineMegabytes);
  return {
      readEnvironmentNumber("MLIRD_TIME_LIMIT", seconds + (requestBytes >> 20)),
      uint64_t(readEnvironmentNumber("MLIRD_MEMORY_LIMIT", megabytes))};
}

ResourceLimits ResourceLimits::getForDocumentWorker(uint64_t requestBytes,
                                                    uint64_t totalTextBytes) {
  return scaleLimits(5, requestBytes, totalTextBytes);
}

ResourceLimits ResourceLimits::getForTaskWorker(uint64_t requestBytes) {
  return scaleLimits(20, requestBytes, requestBytes);
}

} // namespace mlird::supervisor
