mlird_library(MlirdRewrite MLIR DEPENDS MlirdDiff MlirdSupportIR MlirdSyntax)
