mlird_library(MlirdTarget MLIR DEPENDS MlirdSupport MlirdSupportIR)
