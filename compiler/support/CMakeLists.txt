# Only headers, which use no MLIR.
add_library(MlirdSupport INTERFACE)
mlird_declare_layer(MlirdSupport)

add_subdirectory(ir)
