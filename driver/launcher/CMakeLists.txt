add_library(ebb-command STATIC Command.cpp Invocation.cpp)
target_include_directories(ebb-command PUBLIC ${PROJECT_SOURCE_DIR})

add_executable(ebb-launcher Main.cpp Mpich.cpp Process.cpp)
target_link_libraries(ebb-launcher PRIVATE ebb-command)
target_compile_definitions(ebb-launcher PRIVATE
  EBB_DEFAULT_MPI_IS_MPICH=$<BOOL:${EBB_DEFAULT_MPI_IS_MPICH}>
  EBB_VERSION="${PROJECT_VERSION}"
  EBB_LLVM_VERSION="${LLVM_PACKAGE_VERSION}"
  EBB_LLVM_BIN_DIR="${LLVM_TOOLS_BINARY_DIR}")
set_target_properties(ebb-launcher PROPERTIES
  OUTPUT_NAME ebb RUNTIME_OUTPUT_DIRECTORY ${EBB_BIN_DIR})
add_dependencies(ebb-toolchain ebb-launcher)
