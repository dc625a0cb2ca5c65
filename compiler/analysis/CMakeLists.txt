mlird_library(MlirdAnalysis MLIR DEPENDS MlirdEmitHLS)
