// AssemblyFormat.h - Declares the custom directives of the dialect's assembly
// formats.
//
// The parsers accept any well-formed text, and leave validation to the
// verifiers.

#pragma once

#include "compiler/emithls/EmitHLS.h"

namespace mlird::emithls {

/// Parses a region into `body`, which gets one block even if it is empty.
mlir::ParseResult parseBody(mlir::OpAsmParser &parser, mlir::Region &body);
void printBody(mlir::OpAsmPrinter &printer, mlir::Operation *,
               mlir::Region &body);

mlir::ParseResult parseElse(mlir::OpAsmParser &parser, mlir::Region &body);
void printElse(mlir::OpAsmPrinter &printer, mlir::Operation *,
               mlir::Region &body);

mlir::ParseResult parseSourceType(mlir::OpAsmParser &parser, mlir::Type &type);
void printSourceType(mlir::OpAsmPrinter &printer, mlir::Operation *,
                     mlir::Type type);

mlir::ParseResult parseStyle(mlir::OpAsmParser &parser,
                             PipelineStyleAttr &style);
void printStyle(mlir::OpAsmPrinter &printer, PipelineOp op, PipelineStyleAttr);

mlir::ParseResult parseGlobalType(mlir::OpAsmParser &parser,
                                  mlir::TypeAttr &type,
                                  mlir::Attribute &literal);
void printGlobalType(mlir::OpAsmPrinter &printer, mlir::Operation *,
                     mlir::TypeAttr type, mlir::Attribute literal);

mlir::ParseResult parseAccumulatedTypes(mlir::OpAsmParser &parser,
                                        mlir::Type &buffer, mlir::Type &value);
void printAccumulatedTypes(mlir::OpAsmPrinter &printer, mlir::Operation *,
                           mlir::Type buffer, mlir::Type value);

} // namespace mlird::emithls
