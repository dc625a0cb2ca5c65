mlird_library(MlirdLit DEPENDS MlirdSyntax)
