// ProjectDialects.h - Loads the built-in dialects, and those of a project's
// IRDL files and plugins.
//
// Each file is first loaded in a child process. A file that fails or crashes
// there is skipped, and the reason is recorded.

#pragma once

#include "mlir/IR/DialectRegistry.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <string>
#include <vector>

namespace mlird {

class ProjectDialects {
public:
  /// Loads `irdlFiles` and `plugins`, and registers the plugins' passes. Only
  /// one thread at a time may call it.
  ProjectDialects(llvm::ArrayRef<std::string> irdlFiles,
                  llvm::ArrayRef<std::string> plugins);

  /// Returns a new single-threaded context with the dialects.
  std::unique_ptr<mlir::MLIRContext> createContext() const;
  llvm::ArrayRef<std::string> getLoadErrors() const { return loadErrors; }
  /// Returns true if this process has loaded an older build of one of the
  /// plugins.
  bool needsNewProcess() const { return hasStalePlugin; }

private:
  llvm::Error addPlugin(const std::string &path);
  llvm::Error addIrdl(const std::string &path);

  mlir::DialectRegistry registry;
  std::vector<std::string> irdlTexts, loadErrors;
  bool hasStalePlugin = false;
};

} // namespace mlird
