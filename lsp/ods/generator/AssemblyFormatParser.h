// AssemblyFormatParser.h - Converts an ODS `assemblyFormat` to a syntax
// template (see ../SyntaxTemplate.h).

#pragma once

#include "llvm/ADT/StringMap.h"

#include <string>

namespace mlird::ods {

/// Returns the syntax template of `format`. `variableTemplates` maps each
/// `$variable` to its template text, prefixed with `?` if the variable is
/// optional.
std::string
convertFormatToTemplate(llvm::StringRef format,
                        const llvm::StringMap<std::string> &variableTemplates);

} // namespace mlird::ods
