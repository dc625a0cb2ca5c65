// Targets.cpp - Defines the `emithls` and `hls` targets.

#include "compiler/hls/emitter/Emitter.h"
#include "compiler/support/Registry.h"
#include "compiler/target/Target.h"

#include <string>

using namespace mlir;

namespace mlird::hls {
namespace {

struct LoweredTarget : Target {
  std::string getPipeline(const PreviewOptions &options) const override {
    // If one function is requested, the others are needed only as its callees.
    return options.function ? "convert-to-emithls{keep-public=false}"
                            : "convert-to-emithls";
  }
};

struct DialectTarget final : LoweredTarget {
  StringRef getName() const override { return "emithls"; }
  StringRef getLanguage() const override { return "mlir"; }
  TargetPresentation getPresentation() const override {
    return {"emithls dialect", ".emithls.mlir", "//", /*sortKey=*/20};
  }
  FailureOr<TargetOutput> render(ModuleOp module,
                                 const PreviewOptions &) const override {
    return renderAsMlir(module);
  }
};
MLIRD_REGISTER(Target, DialectTarget);

struct CppTarget final : LoweredTarget {
  StringRef getName() const override { return "hls"; }
  StringRef getLanguage() const override { return "cpp"; }
  TargetPresentation getPresentation() const override {
    return {"HLS C++", ".hls.cpp", "//", /*sortKey=*/10};
  }
  FailureOr<TargetOutput> render(ModuleOp module,
                                 const PreviewOptions &) const override {
    return emitCpp(module);
  }
};
MLIRD_REGISTER(Target, CppTarget);

} // namespace
} // namespace mlird::hls
