// PrintShader.cpp - Prints a shader as assembly and as GLSL, with a source map.

#include "compiler/spirv/GlslCompiler.h"
#include "compiler/spirv/SPIRVBinary.h"
#include "compiler/target/Target.h"

#include "llvm/ADT/StringExtras.h"

#include <cstdint>
#include <optional>
#include <spirv-tools/libspirv.hpp>
#include <string>
#include <utility>
#include <vector>

using namespace mlir;

namespace mlird::vulkan {
namespace {

void appendLine(TargetOutput &output, StringRef line,
                std::optional<Location> origin) {
  size_t end = output.text.size() + line.size();
  if (origin && !line.trim().empty())
    output.sourceMap.push_back({*origin, end - line.ltrim().size(), end});
  output.text += line;
  output.text += '\n';
}

// Returns the location for the #line of each of `instructions`. A #line in a
// loop header would prevent SPIRV-Cross from emitting a `for`, so the branch to
// the header has the loop's location.
SmallVector<std::optional<Location>>
computeStatementOrigins(ArrayRef<SPIRVBinary::Instruction> instructions) {
  SmallVector<std::optional<Location>> origins;
  size_t label = 0;
  bool isInHeader = false;
  for (const SPIRVBinary::Instruction &instruction : instructions) {
    if (instruction.getOpcode() == spv::OpLabel) {
      label = origins.size();
      isInHeader = false;
    }
    origins.push_back(isInHeader ? std::nullopt : instruction.origin);
    if (instruction.getOpcode() != spv::OpLoopMerge)
      continue;
    isInHeader = true;
    for (std::optional<Location> &origin :
         MutableArrayRef(origins).drop_front(label))
      if (origin)
        origins[label - 1] = std::exchange(origin, std::nullopt);
  }
  return origins;
}

/// Returns comment lines for the declarations in `instructions` that GLSL has
/// no syntax for.
std::string
describeGlslOmissions(ArrayRef<SPIRVBinary::Instruction> instructions) {
  auto hasDeclaration = [&](uint32_t opcode, uint32_t first, uint32_t last) {
    return llvm::any_of(
        instructions, [&](const SPIRVBinary::Instruction &other) {
          return other.getOpcode() == opcode && other.words[2] >= first &&
                 other.words[2] <= last;
        });
  };
  std::string text;
  if (hasDeclaration(spv::OpExecutionMode, spv::ExecutionModeDenormPreserve,
                     spv::ExecutionModeRoundingModeRTZ))
    text += "// GLSL cannot request the float controls above, so a driver may "
            "ignore NaN, infinities\n// and the sign of zero, and may round "
            "toward zero. The SPIR-V targets request them.\n";
  if (hasDeclaration(spv::OpDecorate, spv::DecorationAliased,
                     spv::DecorationAliased))
    text += "// The buffers without `restrict` may alias. GLSL has no explicit "
            "`Aliased`, and glslang\n// emits none. The SPIR-V targets declare "
            "it.\n";
  return text;
}

} // namespace

TargetOutput SPIRVBinary::printAssembly() const {
  std::string text;
  spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_6)
      .Disassemble(getWords(), &text,
                   SPV_BINARY_TO_TEXT_OPTION_NO_HEADER |
                       SPV_BINARY_TO_TEXT_OPTION_INDENT |
                       SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES);
  TargetOutput output;
  SmallVector<StringRef> lines;
  StringRef(text).rtrim().split(lines, '\n');
  for (auto [number, line] : llvm::enumerate(lines))
    appendLine(output, line,
               number < instructions.size() ? instructions[number].origin
                                            : std::nullopt);
  return output;
}

FailureOr<TargetOutput> SPIRVBinary::printGlsl() const {
  // SPIRV-Cross converts OpLine to #line. Each instruction's line is its index.
  std::vector<uint32_t> numbered(preamble.begin(), preamble.end());
  constexpr size_t idBound = 3;
  uint32_t file = numbered[idBound]++;
  llvm::append_range(numbered,
                     encodeInstruction(spv::OpString, file, "").words);
  SmallVector<std::optional<Location>> origins =
      computeStatementOrigins(instructions);
  for (auto [number, instruction] : llvm::enumerate(instructions)) {
    if (origins[number])
      llvm::append_range(
          numbered, encodeInstruction(spv::OpLine,
                                      {file, static_cast<uint32_t>(number), 0})
                        .words);
    llvm::append_range(numbered, instruction.words);
  }

  std::string text = describeGlslOmissions(instructions);
  try {
    spirv_cross::CompilerGLSL moduleCompiler(numbered);
    auto entryPoints = moduleCompiler.get_entry_points_and_stages();
    for (const spirv_cross::EntryPoint &entry : entryPoints) {
      GlslCompiler compiler(numbered, instructions);
      compiler.set_entry_point(entry.name, entry.execution_model);
      spirv_cross::CompilerGLSL::Options options;
      options.vulkan_semantics = true;
      options.emit_line_directives = true;
      compiler.set_common_options(options);
      if (entryPoints.size() > 1) {
        compiler.set_enabled_interface_variables(
            compiler.get_active_interface_variables());
        text += "\n// The shader for " + entry.name + "\n";
      }
      text += compiler.compile();
    }
  } catch (const spirv_cross::CompilerError &error) {
    return emitError(source->getLoc())
           << "cannot translate the shader to GLSL: " << Twine(error.what());
  }

  TargetOutput output;
  std::optional<Location> origin;
  for (StringRef line : llvm::split(StringRef(text).rtrim(), '\n')) {
    size_t number;
    if (StringRef directive = line.ltrim();
        directive.consume_front("#line ") &&
        !directive.consumeInteger(10, number)) {
      origin = origins[number];
    } else if (!line.starts_with(
                   "#extension GL_GOOGLE_cpp_style_line_directive")) {
      appendLine(output, line, origin);
      if (line == "}")
        origin.reset();
    }
  }
  return output;
}

} // namespace mlird::vulkan
