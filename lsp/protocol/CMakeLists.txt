find_package(simdjson REQUIRED)
mlird_library(MlirdProtocol DEPENDS MlirdIndex MlirdSupervisor simdjson::simdjson)
set_property(SOURCE Server.cpp PROPERTY COMPILE_DEFINITIONS MLIRD_VERSION="${PROJECT_VERSION}")
