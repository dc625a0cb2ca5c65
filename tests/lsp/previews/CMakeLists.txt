mlird_executable(llvm-lowering-tests SOURCES LowerToLlvmTest.cpp DEPENDS MlirdCompiler GTest::gtest_main)
target_precompile_headers(llvm-lowering-tests REUSE_FROM MlirHeaders)
add_test(NAME llvm-lowering COMMAND llvm-lowering-tests)
set_property(TEST llvm-lowering PROPERTY TIMEOUT 600)
