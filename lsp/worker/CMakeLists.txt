add_subdirectory(incremental)
add_subdirectory(rewrite)
add_subdirectory(handlers)
add_subdirectory(repair)

find_library(JEMALLOC jemalloc REQUIRED)
mlird_executable(mlird-worker SOURCES Main.cpp DEPENDS ${JEMALLOC} MlirdHandlers MlirdRepair MlirdCompiler)
mlird_declare_layer(mlird-worker MlirdHandlers)
target_precompile_headers(mlird-worker REUSE_FROM MlirHeaders)
