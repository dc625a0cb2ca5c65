find_package(GTest REQUIRED)
find_program(PYTEST pytest-3 pytest REQUIRED)

add_subdirectory(loops)
add_subdirectory(hls)
add_subdirectory(projects)
add_subdirectory(spirv)
add_subdirectory(fuzz)
add_subdirectory(syntax)
add_subdirectory(editors)
add_subdirectory(unit)

configure_file(lit/lit.site.cfg.py.in lit/lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit -sv --timeout 120 ${CMAKE_CURRENT_BINARY_DIR}/lit)
set_property(TEST lit PROPERTY TIMEOUT 600)

add_test(NAME pytest COMMAND ${PYTEST} -n auto -ra ${CMAKE_CURRENT_SOURCE_DIR})
set_property(TEST pytest PROPERTY ENVIRONMENT MLIRD_BUILD=${PROJECT_BINARY_DIR})
set_property(TEST pytest PROPERTY TIMEOUT 1500)
