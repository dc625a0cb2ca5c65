mlird_library(MlirdLlvmIr MLIR DEPENDS MlirdLowering MlirdPreview)
