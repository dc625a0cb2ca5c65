add_subdirectory(support)
add_subdirectory(config)
add_subdirectory(emithls)
add_subdirectory(analysis)
add_subdirectory(transforms)
add_subdirectory(lints)
add_subdirectory(lowering)
add_subdirectory(pipeline)
add_subdirectory(target)
add_subdirectory(hls)
add_subdirectory(spirv)
add_subdirectory(llvmir)

# Every library above, for the executables that need all self-registering actions, lints, passes and targets.
get_property(libraries GLOBAL PROPERTY MLIRD_LIBRARIES)
add_library(MlirdCompiler INTERFACE)
target_link_libraries(MlirdCompiler INTERFACE ${libraries})

# Only the worker links the JIT.
add_subdirectory(execution)
add_subdirectory(tools)
