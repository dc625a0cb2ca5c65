// CheckUpdate.h - Replaces the CHECK lines of a test.

#pragma once

#include "lsp/syntax/Document.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace mlird::tools {

/// The input of one FileCheck command.
struct FileCheckInput {
  std::vector<std::string> prefixes;
  std::string text;
};

/// Returns the text of `test` in which the directives with the prefixes of
/// `inputs` are replaced by ones that match `inputs`. `temporaryDirectory`
/// contained the test when they were produced. Fails if two inputs differ where
/// no prefix distinguishes them.
llvm::Expected<std::string> updateChecks(const syntax::Document &test,
                                         llvm::ArrayRef<FileCheckInput> inputs,
                                         llvm::StringRef temporaryDirectory);

} // namespace mlird::tools
