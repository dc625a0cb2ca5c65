cmake_minimum_required(VERSION 4.4)
project(mlird VERSION 0.1.0 LANGUAGES C CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "mlird needs GCC 16, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. Set CXX to a newer one.")
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_package(MLIR 22.1 REQUIRED CONFIG)
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)
find_package(nlohmann_json REQUIRED)
find_package(cereal REQUIRED)
find_package(Threads REQUIRED)

include_directories(${PROJECT_SOURCE_DIR})
include_directories(SYSTEM ${PROJECT_BINARY_DIR} ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
# GCC's two warnings have false positives: on LLVM's small containers once they are inlined, and on the sources that a batch includes.
add_compile_options(-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
  "$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-subobject-linkage>")
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)

# Library headers and their templates dominate compile time. So a directory's files are compiled in unity batches,
# and the server and the worker use separate precompiled headers.
option(CMAKE_UNITY_BUILD "Compile the files of a directory in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)
function(mlird_header_set name)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/${name}.cpp)
  target_precompile_headers(${name} PRIVATE <algorithm> <functional> <map> <memory> <mutex> <optional> <string>
    <thread> <variant> <vector> <llvm/ADT/DenseMap.h> <llvm/ADT/STLExtras.h> <llvm/ADT/StringExtras.h>
    <llvm/ADT/StringMap.h> <llvm/Support/Error.h> <llvm/Support/FormatVariadic.h> <cereal/archives/binary.hpp> ${ARGN})
endfunction()
mlird_header_set(PlainHeaders <condition_variable> <filesystem> <future> <nlohmann/json.hpp>)
mlird_header_set(MlirHeaders <llvm/ADT/TypeSwitch.h> <mlir/Dialect/Affine/IR/AffineOps.h> <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Func/IR/FuncOps.h> <mlir/Dialect/Math/IR/Math.h> <mlir/Dialect/MemRef/IR/MemRef.h>
  <mlir/Dialect/SCF/IR/SCF.h> <mlir/IR/BuiltinOps.h> <mlir/IR/IRMapping.h> <mlir/IR/Matchers.h>
  <mlir/Pass/PassManager.h> <mlir/Pass/Pass.h> <mlir/Transforms/DialectConversion.h>)
target_link_libraries(MlirHeaders PRIVATE MLIR LLVM)

# mlird_declare_layer(TARGET dependencies...): records what the sources of the current directory may include.
# `./dev lint` checks the includes against it.
file(WRITE ${PROJECT_BINARY_DIR}/layers.txt "")
function(mlird_declare_layer)
  file(RELATIVE_PATH directory ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  list(JOIN ARGN " " targets)
  file(APPEND ${PROJECT_BINARY_DIR}/layers.txt "${directory} ${targets}\n")
endfunction()

# mlird_library(NAME [MLIR] [DEPENDS libraries...]): every source of the current directory, as one library.
function(mlird_library name)
  cmake_parse_arguments(ARG "MLIR" "" "DEPENDS" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARG_DEPENDS})
  if(ARG_MLIR)
    target_link_libraries(${name} PUBLIC MLIR LLVM)
    target_precompile_headers(${name} REUSE_FROM MlirHeaders)
  else()
    target_precompile_headers(${name} REUSE_FROM PlainHeaders)
  endif()
  get_target_property(dependencies ${name} LINK_LIBRARIES)
  mlird_declare_layer(${name} ${dependencies})
  set_property(GLOBAL APPEND PROPERTY MLIRD_LIBRARIES ${name})
endfunction()

# mlird_generate_passes(LIBRARY): generates Passes.h.inc for LIBRARY from the Passes.td of the current directory.
function(mlird_generate_passes library)
  set(LLVM_TARGET_DEFINITIONS Passes.td)
  mlir_tablegen(Passes.h.inc -gen-pass-decls)
  add_custom_target(${library}Generated DEPENDS ${TABLEGEN_OUTPUT})
  add_dependencies(${library} ${library}Generated)
  set_property(GLOBAL APPEND PROPERTY MLIRD_PASS_DEFINITIONS ${CMAKE_CURRENT_SOURCE_DIR}/Passes.td)
endfunction()

# mlird_executable(NAME SOURCES files... DEPENDS libraries...)
function(mlird_executable name)
  cmake_parse_arguments(ARG "" "" "SOURCES;DEPENDS" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_DEPENDS})
  # Actions, lints, targets and handlers register themselves, so no symbol references their object files.
  get_property(libraries GLOBAL PROPERTY MLIRD_LIBRARIES)
  list(JOIN libraries "," libraries)
  set_property(TARGET ${name} PROPERTY LINK_LIBRARY_OVERRIDE "WHOLE_ARCHIVE,${libraries}")
endfunction()

add_subdirectory(compiler)
add_subdirectory(lsp)
enable_testing()
add_subdirectory(tests)
add_subdirectory(docs)
