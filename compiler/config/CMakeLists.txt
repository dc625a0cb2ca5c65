mlird_library(MlirdConfig DEPENDS nlohmann_json::nlohmann_json)
