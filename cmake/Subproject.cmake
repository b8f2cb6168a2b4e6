# ebb within another project, by FetchContent or add_subdirectory.
#
# ebb is a tool of that project's build. So it gets a build of its own, with LLVM's compilers,
# which the project's compilers, flags and build type do not reach.

include(ExternalProject)
include(${CMAKE_CURRENT_LIST_DIR}/package/Differentiate.cmake)

set(root ${CMAKE_CURRENT_BINARY_DIR}/toolchain)
set_property(GLOBAL PROPERTY EBB_ROOT ${root})
ExternalProject_Add(ebb-toolchain
  SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}
  BINARY_DIR ${root}
  CMAKE_ARGS -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_BUILD_TYPE=Release
             -DCMAKE_C_FLAGS= -DCMAKE_CXX_FLAGS=
             -DCMAKE_COMPILE_WARNING_AS_ERROR=${CMAKE_COMPILE_WARNING_AS_ERROR}
  INSTALL_COMMAND "")
