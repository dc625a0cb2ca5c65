mlird_executable(mlird-opt SOURCES MlirdOpt.cpp DEPENDS MlirdCompiler)
mlird_declare_layer(mlird-opt MlirdPipeline)
