add_subdirectory(runtime)
add_subdirectory(pass)
add_subdirectory(modules)
