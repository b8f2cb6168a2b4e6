find_package(MPI REQUIRED COMPONENTS C)

ebb_add_runtime_library(ebb-mpi-runtime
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
target_compile_definitions(ebb-mpi-runtime PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(ebb-mpi-runtime PUBLIC ebb MPI::MPI_C)
