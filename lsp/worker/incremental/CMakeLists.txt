mlird_library(MlirdCheck MLIR DEPENDS MlirdSyntax MlirdAnalysis MlirdProject)
