mlird_library(MlirdDiff DEPENDS MlirdSupport)
