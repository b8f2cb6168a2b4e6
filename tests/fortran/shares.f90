! A parameter that all ranks hold, and a cost that all return.
module replicated
  use ebb
  use mpi
  implicit none
  real(8), target :: weights(2) = [2, 3]
contains
  real(8) function cost()
    integer :: rank, code
    call mpi_comm_rank(mpi_comm_world, rank, code)
    cost = (rank + 1)*weights(1)**2*weights(2)
    call mpi_allreduce(mpi_in_place, cost, 1, mpi_double_precision, mpi_sum, mpi_comm_world, code)
    cost = ebb_count_once(cost, mpi_comm_world)
  end function

  real(8) function neighbourly()
    real(8) :: total
    integer :: code
    call mpi_allreduce(weights(1)**2, total, 1, mpi_double_precision, mpi_sum, mpi_comm_world, code)
    neighbourly = total*sin(weights(2))
  end function
end module

program shares
  use replicated
  implicit none
  real(8), target :: gradient(2) = 0
  real(8) :: value
  integer :: code
  call mpi_init(code)
  value = ebb_gradient(cost, [ebb_wrt(weights, gradient)])
  call ebb_sum_shares(ebb_wrt(weights, gradient), mpi_comm_world)
  if (any([value, gradient] /= [72, 72, 24])) error stop "the gradient on three ranks"
  if (.not. ebb_check_ranks(neighbourly, [ebb_wrt(weights)], mpi_comm_world)) error stop "the check"
  call mpi_finalize(code)
end program
