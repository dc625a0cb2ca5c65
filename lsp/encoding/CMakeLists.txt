mlird_library(MlirdEncoding DEPENDS MlirdSyntax nlohmann_json::nlohmann_json)
