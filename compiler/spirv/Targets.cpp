// Targets.cpp - Defines the four targets that share the SPIR-V lowering. Each
// validates its binary.

#include "compiler/spirv/SPIRVBinary.h"
#include "compiler/support/Registry.h"
#include "compiler/target/Target.h"

#include "llvm/ADT/StringExtras.h"

#include <cstdint>
#include <string>
#include <vector>

using namespace mlir;

namespace mlird::vulkan {
namespace {

TargetOutput prependHeader(const std::string &header, TargetOutput body) {
  body.text.insert(0, header);
  for (TargetOutput::SourceMapEntry &origin : body.sourceMap) {
    origin.begin += header.size();
    origin.end += header.size();
  }
  return body;
}

/// Returns `name` with MLIR's escapes for the special characters of pipeline
/// text.
std::string escapePipelineOption(StringRef name) {
  std::string text;
  for (char c : name)
    text += StringRef(" \"'(),=[]{}").contains(c)
                ? "\\" + llvm::toHex(StringRef(&c, 1))
                : std::string(1, c);
  return text;
}

class SpirvTarget : public Target {
  std::string getPipeline(const PreviewOptions &options) const final {
    std::string settings;
    if (options.function)
      settings += " function=" + escapePipelineOption(*options.function);
    if (options.spirvEnvironment)
      settings += *options.spirvEnvironment == SpirvEnvironment::Full
                      ? " env=full"
                      : " env=minimal";
    return "lower-to-vulkan" +
           (settings.empty() ? "" : "{" + settings.substr(1) + "}");
  }

  FailureOr<TargetOutput> render(ModuleOp module,
                                 const PreviewOptions &) const final {
    FailureOr<SPIRVBinary> shader = SPIRVBinary::serialize(module);
    if (failed(shader))
      return failure();
    return print(*shader);
  }

  virtual FailureOr<TargetOutput> print(const SPIRVBinary &shader) const = 0;
};

class SpirvDialectTarget final : public SpirvTarget {
  StringRef getName() const override { return "spirv"; }
  StringRef getLanguage() const override { return "mlir"; }
  TargetPresentation getPresentation() const override {
    return {"SPIR-V dialect",
            ".spirv.mlir",
            "//",
            /*sortKey=*/30,
            /*usesSpirvEnvironment=*/true,
            "spirv-binary"};
  }
  FailureOr<TargetOutput> print(const SPIRVBinary &shader) const override {
    return prependHeader(shader.formatHeader("//"),
                         renderAsMlir(shader.getModuleOp()));
  }
};

class SpirvAssemblyTarget final : public SpirvTarget {
  StringRef getName() const override { return "spirv-asm"; }
  StringRef getLanguage() const override { return "spirv-asm"; }
  TargetPresentation getPresentation() const override {
    return {"SPIR-V assembly",
            ".spvasm",
            ";",
            /*sortKey=*/40,
            /*usesSpirvEnvironment=*/true,
            "spirv-binary"};
  }
  FailureOr<TargetOutput> print(const SPIRVBinary &shader) const override {
    return prependHeader(shader.formatHeader(";"), shader.printAssembly());
  }
};

class SpirvBinaryTarget final : public SpirvTarget {
  StringRef getName() const override { return "spirv-binary"; }
  StringRef getLanguage() const override { return ""; }
  TargetPresentation getPresentation() const override {
    return {"SPIR-V binary", ".spv", "", /*sortKey=*/50,
            /*usesSpirvEnvironment=*/true};
  }
  FailureOr<TargetOutput> print(const SPIRVBinary &shader) const override {
    std::vector<uint32_t> words = shader.getWords();
    return TargetOutput{{reinterpret_cast<const char *>(words.data()),
                         words.size() * sizeof(uint32_t)}};
  }
};

class GlslTarget final : public SpirvTarget {
  StringRef getName() const override { return "glsl"; }
  StringRef getLanguage() const override { return "glsl"; }
  TargetPresentation getPresentation() const override {
    return {"GLSL",
            ".mlird.glsl",
            "//",
            /*sortKey=*/60,
            /*usesSpirvEnvironment=*/true,
            "spirv-binary"};
  }
  FailureOr<TargetOutput> print(const SPIRVBinary &shader) const override {
    FailureOr<TargetOutput> text = shader.printGlsl();
    if (failed(text))
      return failure();
    return prependHeader(shader.formatHeader("//"), std::move(*text));
  }
};

MLIRD_REGISTER(Target, SpirvDialectTarget);
MLIRD_REGISTER(Target, SpirvAssemblyTarget);
MLIRD_REGISTER(Target, SpirvBinaryTarget);
MLIRD_REGISTER(Target, GlslTarget);

} // namespace
} // namespace mlird::vulkan
