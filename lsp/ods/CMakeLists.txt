add_executable(mlird-ods-gen generator/Main.cpp generator/AssemblyFormatParser.cpp)
target_link_libraries(mlird-ods-gen PRIVATE LLVMTableGen LLVMSupport)
target_precompile_headers(mlird-ods-gen REUSE_FROM PlainHeaders)
set_property(TARGET mlird-ods-gen PROPERTY RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

list(GET MLIR_INCLUDE_DIRS 0 upstream)
set(emithls_definitions ${PROJECT_SOURCE_DIR}/compiler/emithls/EmitHLS.td)
add_custom_command(OUTPUT Entries.inc DEPENDS mlird-ods-gen ${emithls_definitions} ${upstream}/mlir/IR/OpBase.td
  COMMAND mlird-ods-gen Entries.inc ${upstream} ${emithls_definitions} COMMENT "Collecting the dialects' documentation")

mlird_library(MlirdOds)
target_sources(MlirdOds PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/Entries.inc)
