! MPI through each of its three interfaces, and OpenMP.
real(8) function through_mpif(x) result(total) bind(c)
  implicit none
  include "mpif.h"
  real(8) :: x(32), ghost(2)
  integer :: rank, ranks, status(MPI_STATUS_SIZE), error
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  call MPI_Sendrecv(x(1:3:2), 2, MPI_REAL8, modulo(rank + 1, ranks), 0, ghost, 2, MPI_REAL8, &
                    modulo(rank - 1, ranks), 0, MPI_COMM_WORLD, status, error)
  total = (1 + status(MPI_SOURCE))*ghost(1)*sin(ghost(2)*x(4))
end function

real(8) function through_use_mpi(x) result(total) bind(c)
  use mpi
  implicit none
  real(8) :: x(32), u(0:9, 2), peak
  integer :: ring, left, right, ranks, requests(2), length, error
  character(MPI_MAX_PROCESSOR_NAME) :: name
  call MPI_Comm_size(comm=MPI_COMM_WORLD, size=ranks, ierror=error)
  call MPI_Cart_create(MPI_COMM_WORLD, 1, [ranks], [.true.], .false., ring, error)
  call MPI_Cart_shift(ring, 0, 1, left, right, error)
  call MPI_Get_processor_name(name, length, error)
  call MPI_Bcast(name, len(name), MPI_CHARACTER, 0, ring, error)
  u = reshape(x(1:20), shape(u))
  call MPI_Irecv(u(0, 1), 1, MPI_DOUBLE_PRECISION, left, 7, ring, requests(1), error)
  call MPI_Isend(u(8, 2), 1, MPI_DOUBLE_PRECISION, right, 7, ring, requests(2), error)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  call MPI_Allreduce(u(0, 1)*u(1, 1), peak, 1, MPI_DOUBLE_PRECISION, MPI_MAX, ring, error)
  call MPI_Allreduce(MPI_IN_PLACE, u(3, :), 2, MPI_DOUBLE_PRECISION, MPI_SUM, ring, error)
  call MPI_Comm_free(ring, error)
  total = (1 + left)*peak*sum(u**2) + 0*MPI_Wtime()
end function

real(8) function through_mpi_f08(x) result(total) bind(c)
  use mpi_f08
  use ebb
  implicit none
  real(8) :: x(32), u(0:8)
  real(8), allocatable :: everyone(:)
  type(MPI_Request) :: requests(2)
  type(MPI_Status) :: statuses(2)
  integer :: rank, ranks, step, error
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  u(1:) = x(1:8)
  do step = 1, 7
    call ebb_checkpoint_periodic(3)
    call MPI_Irecv(u(0), 1, MPI_REAL8, modulo(rank - 1, ranks), step, MPI_COMM_WORLD, requests(1))
    call MPI_Isend(u(8), 1, MPI_REAL8, modulo(rank + 1, ranks), step, MPI_COMM_WORLD, requests(2))
    if (step == 7) then
      call MPI_Waitall(2, requests(2:1:-1), statuses)
    else
      call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    end if
    u(1:) = u(1:) + 0.2d0*sin(u(:7)*x(9:16))
  end do
  if (any(requests /= MPI_REQUEST_NULL) .or. statuses(2)%MPI_TAG /= 7 .or. error /= MPI_SUCCESS) &
    error stop "mpi_f08 lost a result"
  allocate (everyone(ranks))
  everyone(rank + 1) = u(1)
  call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, everyone, 1, MPI_REAL8, MPI_COMM_WORLD)
  total = product(everyone)*u(rank + 2)
end function

real(8) function threaded(x) result(total) bind(c)
  use omp_lib
  implicit none
  real(8) :: x(32), a(8, 4), column(8), scale, peak
  integer :: i, j
  scale = x(1)**2
  total = x(2)
  peak = 0
  !$omp parallel private(column) firstprivate(scale)
  !$omp do collapse(2) schedule(dynamic)
  do j = 1, 4
    do i = 1, 8
      a(i, j) = scale*x(i + 8*j - 8)*x(33 - i)
    end do
  end do
  !$omp do reduction(+:total) reduction(max:peak)
  do j = 1, 4
    column = cshift(a(:, j), j)
    total = total + dot_product(column, a(:, 5 - j))
    peak = max(peak, column(1))
  end do
  !$omp single
  a(1, 1) = total*peak*omp_get_num_threads()
  !$omp end single
  !$omp end parallel
  total = total + a(1, 1)
end function
