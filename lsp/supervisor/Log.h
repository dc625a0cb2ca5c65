// Log.h - Logs the server's activity to standard error.

#pragma once

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

namespace mlird::supervisor {

enum class LogLevel { Error, Info, Verbose };

inline LogLevel logLevel = LogLevel::Error;

template <typename... Values>
void logMessage(LogLevel level, const char *format, Values &&...values) {
  if (level > logLevel)
    return;
  llvm::errs() << ("EIV"[static_cast<int>(level)] +
                   (" " + llvm::formatv(format, values...).str()) + "\n");
  // Ignore write errors: a closed log must not terminate the server.
  llvm::errs().clear_error();
}

} // namespace mlird::supervisor
