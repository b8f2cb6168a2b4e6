cmake_minimum_required(VERSION 3.25)
if(NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  include(cmake/Subproject.cmake)
  return()
endif()

project(ebb VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Automatic differentiation for MPI/OpenMP programs")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra)
add_link_options(-fuse-ld=lld)

# The build tree has the shape of an installed one: bin/, lib/ebb/ and include/.
set(EBB_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(EBB_LIB_DIR ${PROJECT_BINARY_DIR}/lib/ebb)
set(EBB_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)

# Off unless asked for, since the tests need many packages that ebb does not.
option(BUILD_TESTING "Build the tests" OFF)
include(CTest)
include(cmake/Modules.cmake)
include(cmake/StandIns.cmake)

add_subdirectory(include)
add_subdirectory(runtime)
add_subdirectory(core)
add_subdirectory(checkpoint)
add_subdirectory(omp)
add_subdirectory(mpi)
add_subdirectory(fortran)
add_subdirectory(libraries)
add_subdirectory(dynamic)
add_subdirectory(driver)
add_subdirectory(handlers)
add_subdirectory(bindings)
include(cmake/Install.cmake)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
