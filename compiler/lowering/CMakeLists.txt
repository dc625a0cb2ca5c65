mlird_library(MlirdLowering MLIR DEPENDS MlirdAnalysis MlirdSource)
