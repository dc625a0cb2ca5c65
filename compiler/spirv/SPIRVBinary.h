// SPIRVBinary.h - A spirv.module serialized to a binary that has passed
// validation for Vulkan.
//
// The binary contains the source SSA names. Each instruction has its source
// location.

#pragma once

#include "compiler/target/Target.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mlird::vulkan {

/// The attribute of a function whose calls represent OpArrayLength, which the
/// dialect does not define. Its value names the buffer.
inline constexpr llvm::StringLiteral arrayLengthAttrName =
    "mlird.array_length_of";

class SPIRVBinary {
public:
  /// Serializes and validates the `spirv.module` in `module`. A validation
  /// error is reported at the op that the instruction came from.
  static mlir::FailureOr<SPIRVBinary> serialize(mlir::ModuleOp module);

  /// Returns the `spirv.module`.
  mlir::Operation *getModuleOp() const { return source; }
  std::vector<uint32_t> getWords() const;
  /// Returns the environment, capabilities and bindings, with `comment` before
  /// each line.
  std::string formatHeader(llvm::StringRef comment) const;

  TargetOutput printAssembly() const;
  /// Returns one GLSL shader for each entry point.
  mlir::FailureOr<TargetOutput> printGlsl() const;

  struct Instruction {
    llvm::SmallVector<uint32_t, 6> words;
    /// The result id, or 0 if the instruction has no result.
    uint32_t id = 0;
    std::optional<mlir::Location> origin;

    uint32_t getOpcode() const { return words[0] & 0xffff; }
  };

private:
  mlir::LogicalResult validate() const;

  mlir::Operation *source = nullptr;
  llvm::SmallVector<uint32_t, 5> preamble;
  std::vector<Instruction> instructions;
};

/// Returns the instruction with `opcode` and `operands`, followed by the string
/// operand `text` if specified.
SPIRVBinary::Instruction
encodeInstruction(uint32_t opcode, llvm::ArrayRef<uint32_t> operands,
                  std::optional<llvm::StringRef> text = std::nullopt);

} // namespace mlird::vulkan
