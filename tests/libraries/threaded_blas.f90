! BLAS and LAPACK from Fortran, on threads that share their operands.
real(8) function threaded_blas(x) bind(c) result(total)
  implicit none
  real(8), intent(in) :: x(32)
  real(8) :: a(4, 4), b(4, 8)
  real(8), external :: dnrm2
  integer :: j, pivots(4), info

  a = reshape(x(1:16), [4, 4])
  do j = 1, 4
    a(j, 5 - j) = a(j, 5 - j) + 6
  end do
  !$omp parallel do
  do j = 1, 8
    call dgemv('T', 4, 4, x(32), a, 4, x(16 + j), 1, 0d0, b(1, j), 1)
  end do
  call dgesv(4, 8, a, 4, pivots, b, 4, info)
  call dtpsv('l', 'T', 'N', 4, x, b, 1)
  call dgbmv('N', 4, 4, 1, 1, x(31), a, 4, x, 2, x(30), b(1, 2), -1)
  total = dnrm2(32, b, 1) + info
end function
