mlird_library(MlirdHandlers MLIR DEPENDS MlirdExecution MlirdHlsAnalysis MlirdIncremental MlirdIpc MlirdLit MlirdLowering MlirdPipeline MlirdRewrite MlirdTarget)
set_property(SOURCE RunLine.cpp PROPERTY COMPILE_DEFINITIONS MLIRD_LLVM_TOOLS="${LLVM_TOOLS_BINARY_DIR}")
