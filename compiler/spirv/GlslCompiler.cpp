#include "compiler/spirv/GlslCompiler.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

#include <map>
#include <set>
#include <string>
#include <unordered_set>

namespace mlird::vulkan {

// Forces temporaries for the values of a loop header that are used after the
// loop. SPIRV-Cross would inline them at their uses, outside the scope of the
// `for` counter.
GlslCompiler::GlslCompiler(
    const std::vector<uint32_t> &words,
    llvm::ArrayRef<SPIRVBinary::Instruction> instructions)
    : CompilerGLSL(words) {
  std::map<uint32_t, uint32_t> mergeBlockById;
  std::set<uint32_t> labels;
  std::vector<uint32_t> blockIds;
  for (const SPIRVBinary::Instruction &instruction : instructions) {
    for (uint32_t word : llvm::drop_begin(instruction.words))
      if (auto exit = mergeBlockById.find(word);
          exit != mergeBlockById.end() && labels.contains(exit->second))
        forced_temporaries.insert(word);
    if (instruction.getOpcode() == spv::OpLabel) {
      labels.insert(instruction.id);
      blockIds.clear();
    } else if (instruction.getOpcode() == spv::OpLoopMerge) {
      for (uint32_t id : blockIds)
        mergeBlockById[id] = instruction.words[1];
    } else if (instruction.id && instruction.getOpcode() != spv::OpPhi) {
      blockIds.push_back(instruction.id);
    }
  }
}

// Names the block of `buffer` after its binding. The dialect does not name a
// buffer's struct or its member, and buffers of one type share the struct.
// SPIRV-Cross would name the block after the buffer, and then rename the
// buffer.
void GlslCompiler::emit_buffer_block(const spirv_cross::SPIRVariable &buffer) {
  const spirv_cross::SPIRType &block = get_type(buffer.basetype);
  set_name(block.self, "Binding" + std::to_string(get_decoration(
                                       buffer.self, spv::DecorationBinding)));
  if (block.member_types.size() == 1)
    set_member_name(block.self, 0, "data");
  // SPIR-V marks the buffers that may alias, and GLSL those that do not.
  if (buffer.storage == spv::StorageClassStorageBuffer &&
      !has_decoration(buffer.self, spv::DecorationAliased))
    set_decoration(buffer.self, spv::DecorationRestrict);
  CompilerGLSL::emit_buffer_block(buffer);
}

// Expands extended multiplications: GLSL has them only for 32 bits, and the
// generated integers are all unsigned.
void GlslCompiler::emit_instruction(
    const spirv_cross::Instruction &instruction) {
  // GLSL's atomics are relaxed, so fences provide the ordering.
  constexpr unsigned semanticsOperand = 4;
  if (instruction.op >= spv::OpAtomicExchange &&
      instruction.op <= spv::OpAtomicXor &&
      evaluate_constant_u32(stream(instruction)[semanticsOperand]) != 0) {
    statement("memoryBarrier();");
    CompilerGLSL::emit_instruction(instruction);
    statement("memoryBarrier();");
    return;
  }
  bool isSigned = instruction.op == spv::OpSMulExtended;
  if (!isSigned && instruction.op != spv::OpUMulExtended)
    return CompilerGLSL::emit_instruction(instruction);
  const uint32_t *operands = stream(instruction);
  uint32_t type = operands[0], id = operands[1];
  unsigned width = expression_type(operands[2]).width;
  emit_uninitialized_temporary_expression(type, id);
  std::string low = to_expression(id) + "." + to_member_name(get_type(type), 0);
  std::string high =
      to_expression(id) + "." + to_member_name(get_type(type), 1);
  std::string a = to_enclosed_expression(operands[2]);
  std::string b = to_enclosed_expression(operands[3]);
  auto emitUpperHalf = [&](const std::string &x) {
    return llvm::formatv("({0} >> {1})", x, width / 2).str();
  };
  auto emitLowerHalf = [&](const std::string &x) {
    return llvm::formatv("({0} << {1} >> {1})", x, width / 2).str();
  };
  if (width == 32) {
    statement("umulExtended(", a, ", ", b, ", ", high, ", ", low, ");");
  } else {
    statement(low, " = ", emitUpperHalf(a), " * ", emitLowerHalf(b), " + ",
              emitUpperHalf(emitLowerHalf(a) + " * " + emitLowerHalf(b)), ";");
    statement(high, " = ", emitUpperHalf(a), " * ", emitUpperHalf(b), " + ",
              emitUpperHalf(low), " + ",
              emitUpperHalf(emitLowerHalf(a) + " * " + emitUpperHalf(b) +
                            " + " + emitLowerHalf(low)),
              ";");
    statement(low, " = ", a, " * ", b, ";");
  }
  if (isSigned)
    statement(high, " -= (", a, " >> ", width - 1, ") * ", b, " + (", b, " >> ",
              width - 1, ") * ", a, ";");
}

// Renames each variable that would shadow a built-in type or function.
void GlslCompiler::replace_illegal_names() {
  static const std::unordered_set<std::string> builtIns = [] {
    std::unordered_set<std::string> names;
    for (llvm::StringRef name : llvm::split(
             "abs acos acosh all any asin asinh atan atanh atomicAdd "
             "atomicAnd atomicCompSwap atomicExchange "
             "atomicMax atomicMin atomicOr atomicXor barrier bitCount "
             "bool ceil clamp cos cosh dot double equal exp exp2 "
             "findLSB findMSB float floatBitsToInt floatBitsToUint "
             "floor fma fract greaterThan greaterThanEqual int "
             "intBitsToFloat inversesqrt isinf isnan ldexp lessThan "
             "lessThanEqual log log2 main max memoryBarrier min mix mod not "
             "notEqual pow round roundEven sign sin sinh sqrt tan tanh "
             "trunc uint uintBitsToFloat umulExtended",
             ' '))
      names.emplace(name);
    return names;
  }();
  CompilerGLSL::replace_illegal_names();
  for (uint32_t id = 0; id < get_current_id_bound(); ++id)
    if (builtIns.contains(get_name(id)) && id != ir.default_entry_point)
      set_name(id, get_name(id) + "_");
  // Rename the keywords and sized types that SPIRV-Cross does not reserve.
  static const llvm::Regex keywords(
      "^(sample|patch|precise|shared|buffer|subroutine|demote|nonprivate|"
      "nonuniformEXT|terminateInvocation|[a-z]+coherent|sampler(Shadow)?|"
      "[iu]?subpassInput(MS)?|[iu]?texture([123]D|Cube|Buffer)[A-Za-z]*|"
      "(u?int|float)(8|16|32|64)_t|[iuf](8|16|32|64)(vec|mat)[234](x[234])?)$");
  for (uint32_t id = 0; id < get_current_id_bound(); ++id)
    if (keywords.match(get_name(id)))
      set_name(id, get_name(id) + "_");
}

} // namespace mlird::vulkan
