mlird_library(MlirdExecution MLIR DEPENDS MlirdLlvmIr MlirdPipeline)

# The JIT resolves MLIR's runtime functions in this process, so it needs these libraries although no source calls them.
find_library(MLIR_C_RUNNER_UTILS mlir_c_runner_utils PATHS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH REQUIRED)
find_library(MLIR_RUNNER_UTILS mlir_runner_utils PATHS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH REQUIRED)
target_link_libraries(MlirdExecution INTERFACE ${MLIR_C_RUNNER_UTILS} ${MLIR_RUNNER_UTILS})
target_link_options(MlirdExecution INTERFACE LINKER:--no-as-needed)
