// ODSDatabase.h - The ODS documentation of every dialect that mlird links.
//
// It is generated at build time from the installed .td files and linked into
// the server, so it is available regardless of the state of the text or the
// worker.

#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <vector>

namespace mlird::ods {

/// An operand, attribute, result, region, successor or parameter.
struct ODSMember {
  llvm::StringRef kind, name, constraint;
  /// The keywords of an enum's cases.
  llvm::SmallVector<llvm::StringRef> cases;
};

struct ODSRecord {
  /// `arith` for a dialect, `arith.addi` for an op, `!llvm.ptr` for a type and
  /// `#arith.fastmath` for an attribute. A builtin type or attribute is named
  /// after its class: `!builtin.RankedTensor`.
  llvm::StringRef name;
  llvm::StringRef summary;
  /// Markdown.
  llvm::StringRef description;
  /// The syntax after an op's name (see SyntaxTemplate.h). Unset if the op has
  /// only a C++ parser.
  std::optional<llvm::StringRef> syntaxTemplate;
  /// One member per line, with tab-separated fields.
  llvm::StringRef memberLines;

  std::vector<ODSMember> parseMembers() const;
};

std::optional<ODSRecord> findRecord(llvm::StringRef name);
/// Returns the sorted record names that begin with `prefix`.
std::vector<llvm::StringRef> findNamesWithPrefix(llvm::StringRef prefix);

/// A keyword that begins a builtin type or attribute.
struct BuiltinKeyword {
  llvm::StringRef text;
  /// The name of the keyword's `ODSRecord`.
  llvm::StringRef recordName;
  /// The syntax after the keyword (see SyntaxTemplate.h).
  llvm::StringRef syntaxTemplate;

  bool isType() const { return recordName.starts_with("!"); }
};
llvm::ArrayRef<BuiltinKeyword> getBuiltinKeywords();
/// Returns the record of the builtin keyword `word`, which may be any integer
/// or float type.
std::optional<ODSRecord> findKeywordRecord(llvm::StringRef word);

/// Returns the names of the most frequently used ops, most common first.
std::vector<llvm::StringRef> getCommonOpNames();

} // namespace mlird::ods
