// Serialize.cpp - Runs upstream's serializer, and maps each instruction to its
// source op.
//
// The serializer exposes neither ids nor origins, but it can emit OpLine. So
// each op's line is set to its index, and the OpLines are read back and
// removed.

#include "compiler/spirv/Passes.h"
#include "compiler/spirv/SPIRVBinary.h"
#include "compiler/spirv/TargetEnvironment.h"
#include "compiler/support/ir/SourceLocations.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Target/SPIRV/SPIRVBinaryUtils.h"
#include "mlir/Target/SPIRV/Serialization.h"
#include "llvm/ADT/StringExtras.h"

#include <cstdint>
#include <optional>
#include <spirv-tools/libspirv.hpp>
#include <string>
#include <utility>
#include <vector>

using namespace mlir;
using spirv::Opcode;

namespace mlird::vulkan {
namespace {

using Instruction = SPIRVBinary::Instruction;

// The opcode from the SPIR-V specification; the dialect does not define it.
constexpr uint32_t opArrayLength = 68;

bool hasOpcode(const Instruction &instruction, Opcode opcode) {
  return instruction.getOpcode() == static_cast<uint32_t>(opcode);
}

/// A copy of a module, prepared for the serializer.
class SerializationClone {
public:
  explicit SerializationClone(spirv::ModuleOp original);

  FailureOr<SmallVector<uint32_t>> serialize();
  /// Returns the `parsed` instructions with their origins and names, and
  /// without the OpLines.
  std::vector<Instruction> annotate(std::vector<Instruction> parsed);

private:
  void replaceLengthCalls();
  void addDebugName(const Instruction &instruction, Value value);

  OwningOpRef<spirv::ModuleOp> copy;
  bool hadDebugExtension;
  SmallVector<Operation *> ops;
  SmallVector<Location> locations;
  DenseSet<Operation *> lengthPlaceholders;
  std::vector<Instruction> names;
};

constexpr auto debugExtension = spirv::Extension::SPV_KHR_non_semantic_info;

SerializationClone::SerializationClone(spirv::ModuleOp original)
    : copy(original.clone()) {
  spirv::VerCapExtAttr requirements = *original.getVceTriple();
  auto extensions = llvm::to_vector(requirements.getExtensions());
  hadDebugExtension = llvm::is_contained(extensions, debugExtension);
  extensions.push_back(debugExtension);
  copy->setVceTripleAttr(
      spirv::VerCapExtAttr::get(requirements.getVersion(),
                                llvm::to_vector(requirements.getCapabilities()),
                                extensions, original.getContext()));
  replaceLengthCalls();
}

void SerializationClone::replaceLengthCalls() {
  llvm::StringMap<spirv::GlobalVariableOp> buffers;
  for (auto function :
       llvm::make_early_inc_range(copy->getOps<spirv::FuncOp>()))
    if (auto name =
            function->getAttrOfType<FlatSymbolRefAttr>(arrayLengthAttrName)) {
      buffers[function.getName()] =
          copy->lookupSymbol<spirv::GlobalVariableOp>(name);
      function.erase();
    }
  copy->walk([&](spirv::FunctionCallOp call) {
    spirv::GlobalVariableOp buffer = buffers.lookup(call.getCallee());
    if (!buffer)
      return;
    // The placeholder has the operands of OpArrayLength, except the last.
    ImplicitLocOpBuilder builder(call.getLoc(), call);
    Operation *placeholder =
        spirv::BitcastOp::create(builder, builder.getI32Type(),
                                 spirv::AddressOfOp::create(builder, buffer));
    lengthPlaceholders.insert(placeholder);
    call->replaceAllUsesWith(placeholder);
    call.erase();
  });
}

FailureOr<SmallVector<uint32_t>> SerializationClone::serialize() {
  MLIRContext *context = copy->getContext();
  auto file = StringAttr::get(context, "ops");
  copy->walk<WalkOrder::PreOrder>([&](Operation *op) {
    locations.push_back(op->getLoc());
    op->setLoc(FileLineColLoc::get(file, ops.size(), 0));
    ops.push_back(op);
  });
  SmallVector<uint32_t> words;
  std::vector<Diagnostic> errors;
  {
    ScopedDiagnosticHandler handler(context, [&](Diagnostic &error) {
      errors.push_back(std::move(error));
    });
    if (succeeded(spirv::serialize(*copy, words, {.emitDebugInfo = true})))
      errors.clear();
    else
      words.clear();
  }
  for (auto [op, location] : llvm::zip(ops, locations))
    op->setLoc(location);
  for (const Diagnostic &error : errors) {
    auto line = dyn_cast<FileLineColLoc>(error.getLocation());
    emitError(
        locations[line && line.getFilename() == file ? line.getLine() : 0])
        << "MLIR failed to serialize this op: " << error.str();
  }
  if (words.empty())
    return failure();
  return words;
}

void SerializationClone::addDebugName(const Instruction &instruction,
                                      Value value) {
  if (std::optional<StringRef> name = getSourceName(value))
    names.push_back(encodeInstruction(static_cast<uint32_t>(Opcode::OpName),
                                      instruction.id, *name));
}

std::vector<Instruction>
SerializationClone::annotate(std::vector<Instruction> parsed) {
  // These instructions have no OpLine, and occur in module order.
  SmallVector<Value> phis, parameters;
  SmallVector<Operation *> calls, functions;
  copy->walk<WalkOrder::PreOrder>([&](Block *block) {
    llvm::append_range(block->isEntryBlock() ? parameters : phis,
                       block->getArguments());
  });
  for (Operation *op : ops) {
    if (isa<spirv::FunctionCallOp>(op))
      calls.push_back(op);
    if (isa<spirv::FuncOp>(op))
      functions.push_back(op);
  }
  auto popFront = [](auto &queue) {
    auto first = queue.empty() ? nullptr : queue.front();
    queue = queue.drop_front(!queue.empty());
    return first;
  };
  ArrayRef nextPhis(phis), nextParameters(parameters);
  ArrayRef nextCalls(calls), nextFunctions(functions);

  Instruction debugOnly =
      encodeInstruction(static_cast<uint32_t>(Opcode::OpExtension), {},
                        stringifyExtension(debugExtension));
  std::vector<Instruction> annotated;
  Operation *op = nullptr;
  for (Instruction &instruction : parsed) {
    if (hasOpcode(instruction, Opcode::OpLine)) {
      op = ops[instruction.words[2]];
      continue;
    }
    if (hasOpcode(instruction, Opcode::OpString) ||
        (instruction.words == debugOnly.words &&
         !std::exchange(hadDebugExtension, false)))
      continue;
    Value value;
    if (hasOpcode(instruction, Opcode::OpPhi))
      value = popFront(nextPhis);
    else if (hasOpcode(instruction, Opcode::OpFunctionParameter))
      value = popFront(nextParameters);
    else if (hasOpcode(instruction, Opcode::OpFunctionCall))
      op = popFront(nextCalls);
    else if (hasOpcode(instruction, Opcode::OpFunction))
      op = popFront(nextFunctions);
    if (!value && op && op->getNumResults() == 1 && op->getNumRegions() == 0)
      value = op->getResult(0);
    if (value || op)
      instruction.origin = value ? value.getLoc() : op->getLoc();
    if (value && instruction.id)
      addDebugName(instruction, value);
    if (lengthPlaceholders.contains(op)) {
      instruction.words.push_back(0);
      instruction.words[0] = instruction.words.size() << 16 | opArrayLength;
    }
    annotated.push_back(std::move(instruction));
    op = nullptr;
  }
  // Every function has a name, so there is a section for names.
  annotated.insert(llvm::find_if(annotated,
                                 [](const Instruction &i) {
                                   return hasOpcode(i, Opcode::OpName);
                                 }),
                   names.begin(), names.end());
  return annotated;
}

std::vector<Instruction> parseInstructions(ArrayRef<uint32_t> words) {
  std::vector<Instruction> instructions;
  spvtools::Context context(SPV_ENV_UNIVERSAL_1_6);
  auto addInstruction = [](void *list, const spv_parsed_instruction_t *parsed) {
    static_cast<std::vector<Instruction> *>(list)->push_back(
        {{parsed->words, parsed->words + parsed->num_words},
         parsed->result_id});
    return SPV_SUCCESS;
  };
  if (spvBinaryParse(context.CContext(), &instructions, words.data(),
                     words.size(), nullptr, addInstruction,
                     nullptr) != SPV_SUCCESS)
    instructions.clear();
  return instructions;
}

int getVulkanMinorVersion(spirv::Version version) {
  return 1 + (version > spirv::Version::V_1_3) +
         (version > spirv::Version::V_1_5);
}

spv_target_env getVulkanTargetEnv(spirv::Version version) {
  constexpr spv_target_env releases[] = {SPV_ENV_VULKAN_1_1, SPV_ENV_VULKAN_1_2,
                                         SPV_ENV_VULKAN_1_3};
  return releases[getVulkanMinorVersion(version) - 1];
}

} // namespace

Instruction encodeInstruction(uint32_t opcode, ArrayRef<uint32_t> operands,
                              std::optional<StringRef> text) {
  Instruction instruction{{opcode}};
  llvm::append_range(instruction.words, operands);
  if (text)
    spirv::encodeStringLiteralInto(instruction.words, *text);
  instruction.words[0] |= instruction.words.size() << 16;
  return instruction;
}

FailureOr<SPIRVBinary> SPIRVBinary::serialize(ModuleOp module) {
  auto source = *module.getOps<spirv::ModuleOp>().begin();
  if (source.getOps<spirv::EntryPointOp>().empty())
    return emitError(source.getLoc(),
                     "Vulkan needs a spirv.EntryPoint, or a function with "
                     "a spirv.entry_point_abi, in this module");
  SerializationClone copy(source);
  FailureOr<SmallVector<uint32_t>> words = copy.serialize();
  if (failed(words))
    return failure();
  SPIRVBinary shader;
  shader.source = source;
  shader.preamble.assign(words->begin(),
                         words->begin() + spirv::kHeaderWordCount);
  shader.instructions = copy.annotate(parseInstructions(*words));
  if (shader.instructions.empty())
    return emitError(source.getLoc(),
                     "SPIRV-Tools failed to parse the binary of this module");
  if (failed(shader.validate()))
    return failure();
  return shader;
}

LogicalResult SPIRVBinary::validate() const {
  spvtools::SpirvTools tools(getVulkanTargetEnv(
      cast<spirv::ModuleOp>(source).getVceTriple()->getVersion()));
  tools.SetMessageConsumer([&](spv_message_level_t level, const char *,
                               const spv_position_t &position,
                               const char *message) {
    if (level > SPV_MSG_ERROR)
      return;
    // The validator counts instructions from 1.
    std::optional<Location> origin;
    if (position.index - 1 < instructions.size())
      origin = instructions[position.index - 1].origin;
    emitError(origin.value_or(source->getLoc()))
        << "the SPIR-V is not valid for Vulkan: "
        << StringRef(message).trim().str();
  });
  return success(tools.Validate(getWords()));
}

std::vector<uint32_t> SPIRVBinary::getWords() const {
  std::vector<uint32_t> all(preamble.begin(), preamble.end());
  for (const Instruction &instruction : instructions)
    llvm::append_range(all, instruction.words);
  return all;
}

std::string SPIRVBinary::formatHeader(StringRef comment) const {
  auto shader = cast<spirv::ModuleOp>(source);
  auto module = source->getParentOfType<ModuleOp>();
  spirv::VerCapExtAttr requirements = *shader.getVceTriple();
  TargetEnvironment environment(module);
  SmallVector<StringRef> notes = getNotes(module);
  std::string text;
  llvm::raw_string_ostream out(text);
  out << "Environment: ";
  if (notes.empty())
    out << "that of the spirv.module, ";
  else
    out << environment.getName() << ", " << environment.getIndexWidth()
        << "-bit index, ";
  out << "Vulkan 1." << getVulkanMinorVersion(requirements.getVersion())
      << "\nCapabilities: ";
  llvm::interleaveComma(requirements.getCapabilities(), out,
                        [&](spirv::Capability capability) {
                          out << stringifyCapability(capability);
                        });
  for (StringRef note : notes)
    out << '\n' << note;
  if (notes.empty()) {
    for (auto entry : shader.getOps<spirv::EntryPointOp>())
      out << "\nEntry point: " << entry.getFn();
    for (auto variable : shader.getOps<spirv::GlobalVariableOp>())
      if (variable.getBinding())
        out << "\n  set " << variable.getDescriptorSet().value_or(0)
            << ", binding " << *variable.getBinding() << ": "
            << SymbolRefAttr::get(variable);
  }

  std::string commented;
  for (StringRef line : llvm::split(text, '\n'))
    commented += (comment + " " + line + "\n").str();
  return commented;
}

} // namespace mlird::vulkan
