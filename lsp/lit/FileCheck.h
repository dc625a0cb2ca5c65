// FileCheck.h - Parses FileCheck's arguments, and recognizes its directives.

#pragma once

#include "lsp/lit/RunLines.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringSet.h"

#include <optional>
#include <string>
#include <vector>

namespace mlird::lit {

inline constexpr llvm::StringLiteral directiveSuffixes[] = {
    "", "-NEXT", "-SAME", "-NOT", "-LABEL", "-DAG", "-EMPTY", "-COUNT"};

struct FileCheckInvocation {
  std::vector<std::string> prefixes;
  llvm::StringSet<> boundVariables;
  bool hasVariableScope = false;
};

bool isFileCheck(const Command &command);
FileCheckInvocation parseFileCheckInvocation(const Command &command);
/// Returns the invocations in `runLines` whose check file is the test itself.
std::vector<FileCheckInvocation>
findFileCheckInvocations(llvm::ArrayRef<RunLine> runLines);

bool isDirectiveChar(char next);
/// Returns `word` without its count: `CHECK-COUNT` for `CHECK-COUNT-3`.
llvm::StringRef stripCountSuffix(llvm::StringRef word);

/// The parts of a directive, as substrings of its comment.
struct Directive {
  /// The prefix and the suffix.
  llvm::StringRef name;
  llvm::StringRef suffix, pattern;
};

/// Returns the directive with one of `prefixes` that FileCheck would find in
/// `comment`, which need not be at its start.
std::optional<Directive> findDirective(llvm::StringRef comment,
                                       llvm::ArrayRef<std::string> prefixes);

} // namespace mlird::lit
