// Legality.h - Defines the result of every legality check.

#pragma once

#include "compiler/support/Assert.h"

#include "llvm/ADT/Twine.h"

#include <string>
#include <utility>

namespace mlird {

/// Whether a transform is legal, illegal for a reason, or not applicable. Only
/// an illegal result has a reason. The default result is not applicable.
class LegalityResult {
public:
  LegalityResult() = default;

  /// Returns the result for an op on which the transform has no meaning.
  static LegalityResult notApplicable() { return {}; }
  /// Returns an illegal result. `reason` is shown to the user, and must not be
  /// empty.
  static LegalityResult illegal(const llvm::Twine &reason) {
    LegalityResult result(Kind::Illegal, reason.str());
    MLIRD_ASSERT(!result.reason.empty(), "'reason' must not be empty");
    return result;
  }
  static LegalityResult legal() { return {Kind::Legal, {}}; }

  bool isLegal() const { return kind == Kind::Legal; }
  bool isIllegal() const { return kind == Kind::Illegal; }
  bool isApplicable() const { return kind != Kind::NotApplicable; }
  explicit operator bool() const { return isLegal(); }

  /// Returns the reason, which is empty unless the result is illegal.
  const std::string &getReason() const { return reason; }

private:
  enum class Kind { NotApplicable, Illegal, Legal };
  LegalityResult(Kind kind, std::string reason)
      : kind(kind), reason(std::move(reason)) {}

  Kind kind = Kind::NotApplicable;
  std::string reason;
};

} // namespace mlird
