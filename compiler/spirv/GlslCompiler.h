// GlslCompiler.h - Subclasses SPIRV-Cross to fix the cases where its GLSL would
// not compile.

#pragma once

#include "compiler/spirv/SPIRVBinary.h"

#include <cstdint>
#include <spirv_cross/spirv_glsl.hpp>
#include <vector>

namespace mlird::vulkan {

class GlslCompiler final : public spirv_cross::CompilerGLSL {
public:
  /// Parses the binary `words`, which encodes `instructions`.
  GlslCompiler(const std::vector<uint32_t> &words,
               llvm::ArrayRef<SPIRVBinary::Instruction> instructions);

private:
  void emit_buffer_block(const spirv_cross::SPIRVariable &buffer) override;
  void emit_instruction(const spirv_cross::Instruction &instruction) override;
  void replace_illegal_names() override;
};

} // namespace mlird::vulkan
