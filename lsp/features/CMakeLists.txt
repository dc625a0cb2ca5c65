mlird_library(MlirdFeatures DEPENDS MlirdIpc MlirdLit MlirdOds)
