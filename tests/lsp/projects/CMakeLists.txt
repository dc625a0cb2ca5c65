# An example downstream project: a plugin and an opt tool for one dialect.
add_library(ToyPlugin SHARED Toy.cpp)
target_link_libraries(ToyPlugin PUBLIC MLIR LLVM)
add_executable(toy-opt ToyOpt.cpp)
target_link_libraries(toy-opt PRIVATE ToyPlugin)
set_property(TARGET toy-opt PROPERTY RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

foreach(fault WRONG_API MISSING_SYMBOL CRASH)
  add_library(${fault} MODULE IncompatiblePlugin.cpp)
  target_compile_definitions(${fault} PRIVATE ${fault})
endforeach()
