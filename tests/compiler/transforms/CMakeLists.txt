mlird_executable(mlird-try-actions SOURCES ActionTestDriver.cpp DEPENDS MlirdRewrite MlirdTransforms)
target_precompile_headers(mlird-try-actions REUSE_FROM MlirHeaders)
set_property(TARGET mlird-try-actions PROPERTY RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

mlird_executable(control-flow-tests SOURCES OpRangeUtilsTest.cpp DEPENDS MlirdTransforms GTest::gtest_main)
target_precompile_headers(control-flow-tests REUSE_FROM MlirHeaders)
add_test(NAME control-flow COMMAND control-flow-tests)
set_property(TEST control-flow PROPERTY TIMEOUT 600)

mlird_executable(action-sequence-tests SOURCES ActionSequenceTest.cpp DEPENDS MlirdTransforms GTest::gtest_main)
target_precompile_headers(action-sequence-tests REUSE_FROM MlirHeaders)
add_test(NAME action-sequence COMMAND action-sequence-tests)
set_property(TEST action-sequence PROPERTY TIMEOUT 600)
