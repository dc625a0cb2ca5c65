mlird_library(MlirdRepair MLIR DEPENDS MlirdHandlers)
