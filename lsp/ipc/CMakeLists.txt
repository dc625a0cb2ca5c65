mlird_library(MlirdIpc DEPENDS MlirdSyntax)
