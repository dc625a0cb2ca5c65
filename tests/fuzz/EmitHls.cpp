// EmitHls.cpp - Fuzzes the parsers, verifiers and printers of `emithls`.

#include "mlir/IR/PatternMatch.h"

#include "compiler/emithls/EmitHLS.h"
#include "tests/fuzz/Fuzz.h"

#include "mlir/Parser/Parser.h"

#include <optional>
#include <string>

/// Disables user poisoning. MLIR's library is built without ASan, so it never
/// unpoisons the memory that the inline allocators in its headers poison.
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0";
}

namespace mlird::fuzz {

static std::optional<std::string> parseAndPrint(llvm::StringRef text) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context.loadDialect<emithls::EmitHLSDialect>();
  mlir::ScopedDiagnosticHandler diagnosticHandler(
      &context, [](mlir::Diagnostic &) { return mlir::success(); });
  auto module = mlir::parseSourceString<mlir::ModuleOp>(text, &context);
  if (!module)
    return std::nullopt;
  std::string printed;
  llvm::raw_string_ostream(printed) << *module;
  return printed;
}

void runFuzzTarget(FuzzedDataProvider &input) {
  if (auto printed = parseAndPrint(input.ConsumeRemainingBytesAsString()))
    require(parseAndPrint(*printed).has_value(),
            "expected the printed text to parse:\n" + *printed);
}

} // namespace mlird::fuzz
