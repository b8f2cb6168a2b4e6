! A stencil on pointers, whose strides only the run can tell, with a message in its loop.
module fields
  implicit none
  integer, parameter :: n = 60
  real(8), target :: storage(2 * n, n), results(2 * n, n)
  real(8), pointer :: u(:, :), v(:, :)
  complex(8), pointer :: waves(:)

contains

  real(8) function stencil()
    integer :: i, j
    do j = 2, n - 1
      do i = 2, n - 1
        v(i, j) = u(i - 1, j) * u(i + 1, j) + u(i, j - 1) * u(i, j + 1)
        if (v(i, j) > 0 .and. i * j == 4) then
          write (*, '(a, 2i3, f8.3)') 'cut at', i, j, v(i, j)
          v(i, j) = v(i, j) / 2
        end if
      end do
    end do
    stencil = sum(v(2:n - 1, 2:n - 1))
    storage = 0
  end function

  ! These elements are larger than the reals that the loop reads.
  real(8) function products()
    integer :: i
    products = 0
    do i = 3, size(waves) - 2
      products = products + real(waves(i - 2) * waves(i + 2) + waves(i - 1) * waves(i + 1))
    end do
    waves = 0
  end function
end module

program strides
  use, intrinsic :: iso_c_binding
  use ebb
  use fields
  implicit none
  interface
    integer(c_size_t) function ebb_bytes_taped() bind(c)
      import
    end function
  end interface

  v => results(:n, :)
  u => storage(:n, :)
  call check
  if (ebb_bytes_taped() > 3 * 8 * n * n) error stop 'the tape holds more than a copy'
  u => storage(::2, :)
  call check
  u => storage(n:1:-1, :)
  v => results(::2, :)
  call check
  call check_complex

contains

  subroutine check
    real(8) :: gradient(2 * n, n), first(2 * n, n), cost
    integer :: k
    first = reshape([(2 + sin(0.1d0 * k), k = 1, 2 * n * n)], [2 * n, n])
    storage = first
    if (.not. ebb_check(stencil, [ebb_wrt(storage, gradient)])) error stop 'the check fails'
    storage = first
    gradient = 0
    cost = ebb_gradient(stencil, [ebb_wrt(storage, gradient)])
    ! The stencil is homogeneous of degree two.
    if (abs(sum(gradient * first) / cost - 2) > 1d-12) error stop 'the gradient is wrong'
    storage = first
    if (abs(stencil() / cost - 1) > 1d-12) error stop 'the value is wrong'
  end subroutine

  subroutine check_complex
    complex(8) :: gradient(n * n)
    real(8) :: cost
    allocate (waves(n * n))
    waves = (3, 1)
    gradient = 0
    cost = ebb_gradient(products, [ebb_wrt(waves, gradient)])
    if (gradient(n) /= (12, -4)) error stop 'the complex gradient is wrong'
    if (ebb_bytes_taped() > 2 * 16 * n * n) error stop 'the tape holds more than a complex copy'
  end subroutine
end program
