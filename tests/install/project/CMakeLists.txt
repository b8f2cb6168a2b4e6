# A user's project. WAY says how it comes by ebb: package, git, or compiler for CC="ebb mpicc".
cmake_minimum_required(VERSION 3.21)
project(user C)

find_package(MPI REQUIRED)
find_package(OpenMP REQUIRED)
add_library(model STATIC model.c)
target_link_libraries(model PUBLIC MPI::MPI_C OpenMP::OpenMP_C)
add_executable(main main.c)
target_link_libraries(main PRIVATE model)

if(WAY STREQUAL package)
  find_package(ebb 0.1 REQUIRED)
elseif(WAY STREQUAL git)
  include(FetchContent)
  # Built within its source as the checkout is, ebb finds its objects in the checkout's ccache.
  FetchContent_Declare(ebb GIT_REPOSITORY ${URL} GIT_TAG ${TAG}
    SOURCE_DIR ${CMAKE_BINARY_DIR}/ebb BINARY_DIR ${CMAKE_BINARY_DIR}/ebb)
  FetchContent_MakeAvailable(ebb)
endif()
if(NOT WAY STREQUAL compiler)
  ebb_differentiate(model main)
endif()

if(FORTRAN)
  enable_language(Fortran)
  find_package(MPI REQUIRED)
  add_executable(gradient gradient.f90)
  target_link_libraries(gradient PRIVATE MPI::MPI_Fortran)
  ebb_differentiate(gradient)
endif()
