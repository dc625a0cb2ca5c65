set(MLIRD_HLS_HEADERS "" CACHE STRING
  "Directories with Xilinx's ap_int.h and hls_stream.h, for the tests to use instead of their stubs")

# The tests compile this file themselves. The target provides a compile command for clang-tidy.
add_library(ApIntFacts OBJECT EXCLUDE_FROM_ALL ap_int_conformance.cpp)
target_include_directories(ApIntFacts PRIVATE include)
