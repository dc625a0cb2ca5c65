// OpProbe.h - Parses and verifies variants of one op in isolation.
//
// The op's own parser reports what must come next, and its verifier decides
// whether a variant is valid. So a search needs no knowledge of the dialect.

#pragma once

#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/worker/handlers/ImpliedTypes.h"
#include "lsp/worker/incremental/IncrementalDocument.h"

#include <cstdint>
#include <string>
#include <vector>

namespace mlird::worker {

struct ProbeResult {
  enum class Status : uint8_t {
    Invalid,
    ExpectsToken,
    ExpectsType,
    ExpectsOperand,
    Parsed,
    Verified
  };
  Status status = Status::Invalid;
  /// The keyword or punctuation for `ExpectsToken`.
  std::string token;
  TypeList resultTypes;
  /// The result types that the op infers from its operands, if it can.
  TypeList inferredTypes;
};

class OpProbe {
public:
  /// The name of the additional operand that a variant may use.
  static constexpr llvm::StringLiteral candidateName = "%_candidate";
  /// A longer op is not probed.
  static constexpr Offset maxOpSize = 4 << 10;

  /// Creates a probe for the text of `op` up to `end`, in which each variant
  /// replaces the text of `hole`.
  OpProbe(incremental::IncrementalDocument &document, const syntax::Op &op,
          Span hole, Offset end);

  /// Returns text that denotes `type` in a variant.
  std::string referenceType(mlir::Type type);
  /// Parses and verifies the op with `replacement` in the hole and `appended`
  /// at its end. `candidateName` has the type `candidateType`, if that is set.
  ProbeResult checkVariant(llvm::StringRef replacement,
                           llvm::StringRef appended, mlir::Type candidateType);

  /// The types of the op's operands outside the hole; null where unknown.
  TypeList operandTypes;

private:
  mlir::MLIRContext &context;
  llvm::SmallVector<mlir::Attribute> attributes;
  TypeList types;
  std::string aliasDefinitions, prefix, suffix;
  std::vector<std::string> arguments;
};

} // namespace mlird::worker
