# All that a JIT host links: the C API, and the serial runtime, whole, for the code that it compiles.
add_library(ebb-jit SHARED Jit.cpp ${PROJECT_SOURCE_DIR}/runtime/abi/jit.cpp)
target_include_directories(ebb-jit PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_include_directories(ebb-jit SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_link_libraries(ebb-jit PUBLIC LLVM PRIVATE ebb-plugin-options ebb-passes ebb-libraries-runtime)
set_target_properties(ebb-jit PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${EBB_LIB_DIR}
  BUILD_RPATH_USE_ORIGIN ON LINK_LIBRARY_OVERRIDE "WHOLE_ARCHIVE,ebb,ebb-schedules,ebb-libraries-runtime,ebb-files-runtime")
