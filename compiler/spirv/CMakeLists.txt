find_package(SPIRV-Tools REQUIRED CONFIG)
find_package(spirv_cross_core REQUIRED CONFIG)
find_package(spirv_cross_glsl REQUIRED CONFIG)

mlird_library(MlirdSpirv MLIR DEPENDS MlirdLowering MlirdTarget)
target_link_libraries(MlirdSpirv PRIVATE SPIRV-Tools-static spirv-cross-glsl)
mlird_generate_passes(MlirdSpirv)
