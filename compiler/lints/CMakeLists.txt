mlird_library(MlirdLints MLIR DEPENDS MlirdConfig MlirdTransforms)
