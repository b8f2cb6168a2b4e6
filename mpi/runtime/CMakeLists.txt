find_package(MPI REQUIRED COMPONENTS C)

set(sources
  agreement.cpp
  attributes.cpp
  collective.cpp
  detach.cpp
  duplication.cpp
  files.cpp
  fortran.cpp
  fortran_helpers.cpp
  fortran_state.cpp
  holds.cpp
  image.cpp
  job.cpp
  layout.cpp
  library.cpp
  listening.cpp
  local.cpp
  messages.cpp
  movement.cpp
  moving_collectives.cpp
  numbers.cpp
  operators.cpp
  point_to_point.cpp
  reduction_pattern.cpp
  reductions.cpp
  requests.cpp
  scope.cpp
  scratch.cpp
  session.cpp
  shadow.cpp
  shared_memory.cpp
  topology.cpp
  window.cpp
  windows.cpp
  wrappers.cpp)
set(definitions OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX OMPI_WANT_MPI_INTERFACE_WARNING=0)

# Compiled as a whole, which is quicker and lets a short message's path be inlined. The files
# that some programs must link without the rest, or must not link, stay apart.
set_source_files_properties(detach.cpp fortran.cpp fortran_helpers.cpp fortran_state.cpp listening.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
function(ebb_add_mpi_runtime name)
  ebb_add_runtime_library(${name} ${sources})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
    EXPORT_COMPILE_COMMANDS OFF)
  target_compile_definitions(${name} PUBLIC ${definitions})
  target_compile_options(${name} PRIVATE -O2
    "$<$<CXX_COMPILER_ID:Clang>:SHELL:-mllvm -inline-threshold=700>")
  target_link_libraries(${name} PUBLIC ebb ebb-files-runtime)
endfunction()

# Never built. It enters each file in compile_commands.json, for editors and clang-tidy.
add_library(ebb-mpi-described OBJECT EXCLUDE_FROM_ALL ${sources})
target_compile_definitions(ebb-mpi-described PRIVATE ${definitions})
target_link_libraries(ebb-mpi-described PRIVATE ebb MPI::MPI_C)

ebb_add_mpi_runtime(ebb-mpi-runtime)
target_link_libraries(ebb-mpi-runtime PUBLIC MPI::MPI_C)

# MPICH's handles are of other types, so it gets an archive of its own where it is installed beside
# the default.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_INCLUDES ${MPI_C_INCLUDE_DIRS})
check_symbol_exists(MPICH mpi.h EBB_DEFAULT_MPI_IS_MPICH)
find_path(EBB_MPICH_INCLUDE_DIR mpi.h PATHS /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}/mpich NO_DEFAULT_PATH)
if(EBB_MPICH_INCLUDE_DIR AND NOT EBB_DEFAULT_MPI_IS_MPICH)
  ebb_add_mpi_runtime(ebb-mpich-runtime)
  target_include_directories(ebb-mpich-runtime SYSTEM PRIVATE ${EBB_MPICH_INCLUDE_DIR})
  set_target_properties(ebb-mpich-runtime PROPERTIES OUTPUT_NAME ebb-mpi-runtime
    ARCHIVE_OUTPUT_DIRECTORY ${EBB_LIB_DIR}/mpich)
endif()
