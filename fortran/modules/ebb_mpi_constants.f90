! What `mpi` and `mpi_f08` take from the system's MPI.
module ebb_mpi_constants
  implicit none
  include 'mpif.h'
end module
