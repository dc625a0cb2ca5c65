file(GLOB sources CONFIGURE_DEPENDS *.cpp)
mlird_executable(syntax-tests SOURCES ${sources} ../../support/SyntaxTreeOracle.cpp
  DEPENDS MlirdFeatures MlirdCompiler GTest::gtest_main)
target_precompile_headers(syntax-tests REUSE_FROM MlirHeaders)
target_compile_definitions(syntax-tests PRIVATE MLIRD_CASES="${PROJECT_SOURCE_DIR}/tests/Inputs/regression")
add_test(NAME syntax COMMAND syntax-tests)
set_property(TEST syntax PROPERTY TIMEOUT 600)
