// MisspelledAttributeLint.cpp - Warns about a discardable attribute whose name
// resembles one of the op's inherent attributes. MLIR ignores it silently.

#include "compiler/analysis/Lint.h"
#include "compiler/config/TypoCorrection.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/SourceLocations.h"

#include "mlir/IR/Operation.h"
#include "llvm/ADT/StringExtras.h"

#include <optional>
#include <string>
#include <vector>

namespace mlird {
namespace {

struct MisspelledAttributeLint final : Lint {
  llvm::StringRef getCode() const override { return "misspelled-attribute"; }

  void check(mlir::Operation *op, const ValueNamer &,
             std::vector<LintDiagnostic> &diagnostics) const override {
    for (mlir::NamedAttribute attribute : op->getRawDictionaryAttrs()) {
      llvm::StringRef name = attribute.getName().getValue();
      // A dialect prefix or a numeric suffix is deliberate, and short names
      // resemble each other by chance.
      if (name.size() < 4 || name.contains('.') || llvm::isDigit(name.back()))
        continue;
      std::vector<std::string> inherentNames;
      for (mlir::StringAttr inherent : op->getName().getAttributeNames())
        inherentNames.push_back(inherent.str());
      std::optional<std::string> closest =
          findClosestName(name, inherentNames, name.size() < 8 ? 1 : 2);
      if (closest && *closest != name)
        diagnostics.push_back({op, LintDiagnostic::Level::Warning,
                               "'" + op->getName().getStringRef().str() +
                                   "' has no attribute '" + name.str() +
                                   "'; did you mean '" + *closest + "'?"});
    }
  }
};

} // namespace
MLIRD_REGISTER(Lint, MisspelledAttributeLint);
} // namespace mlird
