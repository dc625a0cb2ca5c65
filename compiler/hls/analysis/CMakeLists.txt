mlird_library(MlirdPragmas MLIR DEPENDS MlirdTransforms)
