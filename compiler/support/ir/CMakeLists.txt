mlird_library(MlirdSupportIR MLIR)
