# Packaging rules: `cmake --install`, the CPack archive and the .vsix contain the same relocatable executables.

set(programs mlird mlird-worker mlird-opt)
set_target_properties(${programs} PROPERTIES INSTALL_RPATH $ORIGIN/../lib/mlird)
install(TARGETS ${programs} RUNTIME DESTINATION bin)
list(TRANSFORM programs REPLACE .+ "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE program_files)
set(compiled_in ${nlohmann_json_DIR} ${cereal_DIR} ${SPIRV-Tools_DIR} ${spirv_cross_glsl_DIR} ${LLVM_LIBRARY_DIR}/libLLVMSupport.a)
install(CODE "
  set(programs \"${program_files}\")
  set(compiled_in \"${compiled_in}\")
  set(strip \"${CMAKE_STRIP}\")
  include(\"${CMAKE_CURRENT_SOURCE_DIR}/Libraries.cmake\")")

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME mlird-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
include(CPack)

set(source ${PROJECT_SOURCE_DIR}/vscode-extension)
set(staged ${PROJECT_BINARY_DIR}/extension)
set(node_modules ${source}/node_modules/.package-lock.json)
add_custom_command(OUTPUT ${node_modules} DEPENDS ${source}/package-lock.json
  COMMAND npm ci --ignore-scripts --no-audit --no-fund
  WORKING_DIRECTORY ${source} COMMENT "Installing the extension's packages")

file(GLOB_RECURSE inputs CONFIGURE_DEPENDS
  ${source}/src/* ${source}/syntaxes/* ${source}/walkthrough/* ${PROJECT_SOURCE_DIR}/docs/examples/*)
add_custom_command(OUTPUT ${staged}/dist/extension.js
  DEPENDS ${node_modules} ${inputs} ${source}/package.json ${source}/README.md ${source}/scripts/bundle.mts
    ${PROJECT_SOURCE_DIR}/docs/mlird.schema.json
  COMMAND node scripts/bundle.mts ${staged}
  WORKING_DIRECTORY ${source} COMMENT "Bundling the extension" VERBATIM)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(platform linux-arm64)
else()
  set(platform linux-x64)
endif()
add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/mlird.vsix
  DEPENDS ${programs} ${staged}/dist/extension.js Libraries.cmake
  COMMAND ${CMAKE_COMMAND} -E rm -rf server
  COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${staged}/server --strip
  COMMAND ${source}/node_modules/.bin/vsce package --target ${platform} --out ${PROJECT_BINARY_DIR}/mlird.vsix
    --no-dependencies --allow-missing-repository --skip-license
  WORKING_DIRECTORY ${staged} COMMENT "Packaging mlird.vsix" VERBATIM)
add_custom_target(vsix DEPENDS ${PROJECT_BINARY_DIR}/mlird.vsix)
