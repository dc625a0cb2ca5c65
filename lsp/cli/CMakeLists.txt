mlird_library(MlirdCli DEPENDS MlirdProtocol MlirdTools)
set_property(SOURCE Main.cpp DiagnosticWriter.cpp PROPERTY COMPILE_DEFINITIONS MLIRD_VERSION="${PROJECT_VERSION}")

# The server links no MLIR, and of LLVM only the referenced objects, to minimize startup time.
mlird_executable(mlird SOURCES ${PROJECT_BINARY_DIR}/PlainHeaders.cpp DEPENDS MlirdCli LLVMSupport)
target_link_options(mlird PRIVATE LINKER:--as-needed,--gc-sections)
add_dependencies(mlird mlird-worker)
