find_package(MPI REQUIRED COMPONENTS C)

function(ebb_add_mpi_runtime name)
  ebb_add_runtime_library(${name}
    collective.cpp
    fortran.cpp
    image.cpp
    layout.cpp
    library.cpp
    local.cpp
    messages.cpp
    movement.cpp
    moving_collectives.cpp
    operators.cpp
    point_to_point.cpp
    reductions.cpp
    requests.cpp
    scope.cpp
    session.cpp
    shadow.cpp
    window.cpp
    windows.cpp
    wrappers.cpp)
  target_compile_definitions(${name} PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_compile_options(${name} PRIVATE -O2)
  target_link_libraries(${name} PUBLIC ebb)
endfunction()

ebb_add_mpi_runtime(ebb-mpi-runtime)
target_link_libraries(ebb-mpi-runtime PUBLIC MPI::MPI_C)

# MPICH's handles are of other types, so it gets an archive of its own where it is installed beside
# the default. That one is compiled as a whole, which is quicker, but for the Fortran bindings.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_INCLUDES ${MPI_C_INCLUDE_DIRS})
check_symbol_exists(MPICH mpi.h EBB_DEFAULT_MPI_IS_MPICH)
find_path(EBB_MPICH_INCLUDE_DIR mpi.h PATHS /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}/mpich NO_DEFAULT_PATH)
if(EBB_MPICH_INCLUDE_DIR AND NOT EBB_DEFAULT_MPI_IS_MPICH)
  ebb_add_mpi_runtime(ebb-mpich-runtime)
  target_include_directories(ebb-mpich-runtime SYSTEM PRIVATE ${EBB_MPICH_INCLUDE_DIR})
  set_target_properties(ebb-mpich-runtime PROPERTIES OUTPUT_NAME ebb-mpi-runtime
    ARCHIVE_OUTPUT_DIRECTORY ${EBB_LIB_DIR}/mpich UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
    EXPORT_COMPILE_COMMANDS OFF)
  set_source_files_properties(fortran.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
