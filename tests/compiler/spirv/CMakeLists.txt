find_package(Vulkan REQUIRED)

add_executable(run-shaders RunShaders.cpp)
target_link_libraries(run-shaders PRIVATE Vulkan::Vulkan)
