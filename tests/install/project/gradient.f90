program gradient
  use ebb
  use mpi
  implicit none
  real(8), save :: x(3) = [1, 2, 3], dx(3) = 0
  real(8) :: cost
  integer :: error, ranks

  call MPI_Init(error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  cost = ebb_gradient(squares, [ebb_wrt(x, dx)])
  call MPI_Finalize(error)
  if (any(dx /= 2*ranks*x)) error stop

contains

  real(8) function squares()
    call MPI_Allreduce(sum(x**2), squares, 1, MPI_REAL8, MPI_SUM, MPI_COMM_WORLD, error)
  end function
end program
