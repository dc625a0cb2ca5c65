// OpModel.h - The semantics of an op, as far as the legality analyses need
// them.
//
// The default of each member describes a pure, total function of the operands.
// A model covers the op itself; the ops in its regions have their own.

#pragma once

#include "mlir/IR/OpDefinition.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include <cstdint>
#include <vector>

namespace mlird {

struct OpModel {
  enum class Effects : uint8_t {
    None,
    /// None, but the op is a hint that must be neither moved nor erased.
    Directive,
    /// Those that the op declares through its interface.
    Declared,
    /// As `Declared`; the access to the stream removes the oldest element.
    Dequeue,
    /// As `Declared`; the access to the stream appends an element.
    Enqueue,
    /// Those of the callee.
    Call,
    /// May write any reachable memory, perform I/O, or not return.
    Opaque
  };

  /// The operands for which the op has undefined behavior.
  enum class Trap : uint8_t {
    Never,
    /// Operand 1 is zero.
    UnsignedDivisor,
    /// Operand 1 is zero or -1.
    SignedDivisor,
    /// A divisor of an affine map or set is not positive.
    AffineDivisor,
    /// An index after the tensor operand is out of bounds.
    Subscripts,
    /// An operand of type `index` is out of bounds.
    IndexOperands,
    /// The run-time shape or layout differs from the result type.
    MemRefCast,
    /// An operand is poison, since control flow depends on it.
    Branch,
    /// Those that `ConditionallySpeculatable` of the op doesn't exclude.
    Declared,
    /// Some that the analysis can't exclude.
    Possible
  };

  /// The operands for which a result is poison, although no operand is.
  enum class Poison : uint8_t {
    Never,
    /// Those that violate its overflow, `exact` or fast-math flags.
    Flags,
    /// As `Flags`, and operand 1 is not less than the bit width.
    ShiftAmount,
    Possible
  };

  enum class Termination : uint8_t {
    Always,
    /// After a trip count that is fixed when the loop starts.
    Counted,
    /// When the condition of the scf.while is false.
    Conditional,
    Unknown
  };

  enum class Identity : uint8_t {
    /// Equal operands produce interchangeable results.
    Value,
    /// Each execution may return a different buffer, which may alias an
    /// operand.
    Buffer
  };

  enum class Ordering : uint8_t {
    None,
    /// Orders all accesses, if another thread can access the same buffer.
    AcquireRelease
  };

  /// The context that the meaning of the op depends on.
  enum class Anchor : uint8_t {
    None,
    /// The enclosing op.
    Parent,
    /// The declaration of its operand.
    Declaration,
    /// The definitions of its buffer and indices, and all users of its buffer.
    BufferUsers,
    /// The invocation of the enclosing function, in which it keeps state.
    Function
  };

  /// The enclosing loops whose iteration space is part of the op's meaning.
  enum class PinnedLoops : uint8_t { None, Parent, All };

  Effects effects = Effects::None;
  Trap trap = Trap::Never;
  Poison poison = Poison::Never;
  Termination termination = Termination::Always;
  Identity identity = Identity::Value;
  Ordering ordering = Ordering::None;
  Anchor anchor = Anchor::None;
  PinnedLoops pinnedLoops = PinnedLoops::None;
};

namespace emithls {

/// Attaches `OpModelInterface` to the emithls ops of `context`.
void attachOpModels(mlir::MLIRContext &context);

/// Returns the names of the emithls ops that have a model.
std::vector<llvm::StringRef> getModeledOpNames();

} // namespace emithls
} // namespace mlird

#include "compiler/emithls/OpModel.h.inc"
