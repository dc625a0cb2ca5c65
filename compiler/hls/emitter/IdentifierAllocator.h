// IdentifierAllocator.h - Allocates unique C++ identifiers per scope.
//
// For any requested name, the allocated identifier contains only letters,
// digits and `_`, is not a keyword or a macro, and shadows no other identifier.

#pragma once

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

#include <string>
#include <vector>

namespace mlird::hls {

class IdentifierAllocator {
public:
  /// Returns whether `allocate` would return `requestedName` unchanged if it
  /// were unused.
  static bool isValidIdentifier(llvm::StringRef requestedName);

  /// Allocates and returns `requestedName`, sanitized and with a numeric suffix
  /// if necessary.
  std::string allocate(llvm::StringRef requestedName);
  /// Allocates and returns `prefix` followed by the lowest unused number that
  /// is at least `first`.
  std::string allocateNumbered(llvm::StringRef prefix, unsigned first = 0);

  /// An RAII scope that releases the identifiers that were allocated during its
  /// lifetime.
  class Scope {
  public:
    explicit Scope(IdentifierAllocator &allocator)
        : allocator(allocator),
          initialAllocationCount(allocator.allocations.size()) {}
    Scope(const Scope &) = delete;
    ~Scope();

  private:
    IdentifierAllocator &allocator;
    size_t initialAllocationCount;
  };

private:
  struct Allocation {
    std::string name, prefix;
    unsigned previousNumber;
  };
  std::vector<Allocation> allocations;
  llvm::StringSet<> usedNames;
  llvm::StringMap<unsigned> nextNumber;
};

} // namespace mlird::hls
