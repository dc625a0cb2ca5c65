mlird_library(MlirdTools DEPENDS MlirdDiff MlirdLit)
