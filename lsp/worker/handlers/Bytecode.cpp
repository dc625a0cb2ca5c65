// Bytecode.cpp - Converts between MLIR's bytecode and text.

#include "lsp/ipc/Bytecode.h"

#include "compiler/support/Registry.h"
#include "lsp/worker/handlers/ContextFactory.h"
#include "lsp/worker/handlers/RequestHandler.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"

#include <memory>
#include <optional>
#include <string>

namespace mlird::worker {

/// The file name in the locations that the parser generates for text without a
/// `loc(...)`.
static constexpr llvm::StringLiteral conversionBufferName = "<mlird-buffer>";

/// Replaces the parser-generated locations in `rootOp` with `unknown`.
static void stripParserLocations(mlir::Operation *rootOp) {
  mlir::AttrTypeReplacer replacer;
  replacer.addReplacement(
      [](mlir::FileLineColRange location) -> std::optional<mlir::Attribute> {
        if (location.getFilename() != conversionBufferName)
          return std::nullopt;
        return mlir::UnknownLoc::get(location.getContext());
      });
  replacer.recursivelyReplaceElementsIn(rootOp, /*replaceAttrs=*/false,
                                        /*replaceLocs=*/true);
}

static llvm::Expected<std::string>
convertBytecode(const ipc::ConvertRequest &request,
                RequestContext &requestContext) {
  std::string output, firstError;
  std::unique_ptr<mlir::MLIRContext> context =
      createContext(requestContext.project);
  context->getDiagEngine().registerHandler([&](mlir::Diagnostic &diagnostic) {
    if (firstError.empty() &&
        diagnostic.getSeverity() == mlir::DiagnosticSeverity::Error)
      firstError = diagnostic.str();
  });

  // Preserves the resources that no dialect handles.
  mlir::FallbackAsmResourceMap resources;
  bool isBytecode = ipc::isBytecode(request.input);
  // Bytecode that fails verification is still displayed, with its errors.
  mlir::ParserConfig config(context.get(), /*verifyAfterParse=*/!isBytecode,
                            &resources);
  mlir::Block block;
  if (failed(mlir::parseSourceString(request.input, &block, config,
                                     conversionBufferName)))
    return llvm::createStringError(
        firstError.empty() ? "failed to parse the input" : firstError);
  mlir::OwningOpRef<mlir::Operation *> rootOp;
  if (llvm::hasSingleElement(block)) {
    rootOp = &block.front();
    rootOp->remove();
  } else {
    auto module = mlir::ModuleOp::create(mlir::UnknownLoc::get(context.get()));
    module.getBody()->getOperations().splice(module.end(),
                                             block.getOperations());
    rootOp = module.getOperation();
  }

  stripParserLocations(*rootOp);
  llvm::raw_string_ostream out(output);
  if (isBytecode) {
    mlir::AsmState state(*rootOp, mlir::OpPrintingFlags().enableDebugInfo(),
                         /*locationMap=*/nullptr, &resources);
    rootOp->print(out, state);
    return output;
  }
  mlir::BytecodeWriterConfig writerConfig(resources);
  if (request.version)
    writerConfig.setDesiredBytecodeVersion(*request.version);
  if (failed(mlir::writeBytecodeToFile(*rootOp, out, writerConfig)) &&
      firstError.empty())
    firstError = "failed to write bytecode";
  if (!firstError.empty())
    return llvm::createStringError(firstError);
  return output;
}
MLIRD_REGISTER_HANDLER(convertBytecode);

} // namespace mlird::worker
