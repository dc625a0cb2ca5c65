add_subdirectory(analysis)
add_subdirectory(conversion)
add_subdirectory(emitter)
add_subdirectory(transforms)
