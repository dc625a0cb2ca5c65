// ImpliedTypes.h - The types that the context implies for an op, which MLIR may
// be unable to parse.

#pragma once

#include "lsp/syntax/NameLookup.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/worker/incremental/IncrementalDocument.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

#include <optional>
#include <string>
#include <vector>

namespace mlird::worker {

using TypeList = llvm::SmallVector<mlir::Type>;

/// A use or definition of a value.
struct TypedValue {
  /// Includes the `#1` of `%r#1`, and so does `span`.
  std::string name;
  Span span;
  /// Null if unknown.
  mlir::Type type;
};

TypeList getValueTypes(llvm::ArrayRef<TypedValue> values);
/// Returns the element type of a shaped `type`, or else `type`, even if null.
mlir::Type getScalarType(mlir::Type type);

/// Returns the result whose index is `resultNumber` greater than that of the
/// value named at `offset`, or null if there is none.
mlir::Value findValueInGroup(incremental::IncrementalDocument &document,
                             Offset offset, uint32_t resultNumber);
/// Returns the type of the value that `use` references, or null.
mlir::Type findDefinedType(incremental::IncrementalDocument &document,
                           const syntax::Occurrence &use);
/// Returns the uses of values in the header of `op` that begin in `range`.
std::vector<TypedValue>
collectOperands(incremental::IncrementalDocument &document,
                const syntax::Op &op, Span range);
/// Returns the operands in the brackets after `keyword`, as in `outs(...)`.
std::vector<TypedValue>
collectOperandsAfter(incremental::IncrementalDocument &document,
                     const syntax::Op &op, llvm::StringRef keyword);
/// Returns the nearest values of known type that are visible at `offset`,
/// nearest first.
std::vector<TypedValue>
collectVisibleValues(incremental::IncrementalDocument &document, Offset offset);
/// Sets each empty element of `names` to the nearest value visible at `offset`
/// that has the corresponding type of `types`, avoiding duplicates where
/// possible. Returns false if a type has no value.
bool selectMissingValues(incremental::IncrementalDocument &document,
                         Offset offset, llvm::ArrayRef<mlir::Type> types,
                         std::vector<std::string> &names);

/// Returns the type of the first function that `op` references, or null.
mlir::FunctionType findCalleeType(incremental::IncrementalDocument &document,
                                  const syntax::Op &op);
/// Returns the operand types that the owner of `region` requires of the
/// region's return or yield op.
std::optional<TypeList>
findYieldedTypes(incremental::IncrementalDocument &document,
                 const syntax::Region &region);
/// Returns for each named result of `op` the type that a nearby user states, or
/// null.
TypeList findTypesExpectedByUsers(incremental::IncrementalDocument &document,
                                  const syntax::Op &op);

/// Prints types with the aliases that are visible at an offset.
class AliasTypePrinter {
public:
  AliasTypePrinter(incremental::IncrementalDocument &document, Offset offset)
      : document(document), offset(offset) {}

  /// Returns the text of `type`, or an empty string if it is null or too long.
  std::string printType(mlir::Type type);
  /// Returns `types` separated by commas, or an empty string if one of them
  /// cannot be printed.
  std::string printList(llvm::ArrayRef<mlir::Type> types);
  /// Returns `types` as they follow `->`: parenthesized unless there is one.
  std::string printResults(llvm::ArrayRef<mlir::Type> types);

private:
  void loadAliases();

  incremental::IncrementalDocument &document;
  Offset offset;
  bool areAliasesLoaded = false;
  llvm::DenseMap<mlir::Type, std::string> typeAliases;
};

} // namespace mlird::worker
