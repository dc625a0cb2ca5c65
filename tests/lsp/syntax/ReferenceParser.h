// ReferenceParser.h - Parses text with MLIR's parser, as the reference for
// differential tests.

#pragma once

#include "compiler/pipeline/Registration.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Operation.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/SourceMgr.h"

#include <memory>
#include <string>

namespace mlird::testing {

class ReferenceParser {
public:
  /// Parses `text` without verification. Returns null if MLIR rejects it or
  /// crashes.
  static std::unique_ptr<ReferenceParser> create(std::string text) {
    llvm::CrashRecoveryContext::Enable();
    // Leak the object after a crash, because its destructor is unsafe to run.
    auto *parsed = new ReferenceParser(std::move(text));
    bool isValid = false;
    bool didNotCrash = llvm::CrashRecoveryContext().RunSafely(
        [&] { isValid = parsed->parse(); });
    llvm::CrashRecoveryContext::Disable();
    std::unique_ptr<ReferenceParser> owned(didNotCrash ? parsed : nullptr);
    return isValid ? std::move(owned) : nullptr;
  }

  /// Returns the IR in generic form, without locations and source SSA names.
  std::string print() {
    std::string printed;
    llvm::raw_string_ostream out(printed);

    mlir::OperationState wrapperState(mlir::UnknownLoc::get(&context),
                                      "test.file");
    mlir::Block &body = wrapperState.addRegion()->emplaceBlock();
    body.getOperations().splice(body.end(), root.getOperations());
    root.push_back(mlir::Operation::create(wrapperState));
    root.back().print(
        out, mlir::OpPrintingFlags().printGenericOpForm().assumeVerified());
    return printed;
  }

  const std::string text;
  mlir::MLIRContext context{getDialectRegistry(),
                            mlir::MLIRContext::Threading::DISABLED};
  mlir::AsmParserState state;

private:
  explicit ReferenceParser(std::string text) : text(std::move(text)) {}

  static const mlir::DialectRegistry &getDialectRegistry() {
    static const mlir::DialectRegistry all = [] {
      mlir::DialectRegistry registry;
      registerDialects(registry);
      return registry;
    }();
    return all;
  }

  bool parse() {
    context.allowUnregisteredDialects();
    mlir::ScopedDiagnosticHandler diagnosticHandler(
        &context, [](mlir::Diagnostic &) { return mlir::success(); });
    llvm::SourceMgr sources;
    sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text), {});
    return succeeded(mlir::parseAsmSourceFile(
        sources, &root, {&context, /*verifyAfterParse=*/false}, &state));
  }

  mlir::Block root;
};

} // namespace mlird::testing
