mlird_library(MlirdSupervisor DEPENDS MlirdIpc MlirdLit)
