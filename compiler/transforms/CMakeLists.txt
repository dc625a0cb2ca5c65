mlird_library(MlirdTransforms MLIR DEPENDS MlirdAnalysis)
