! Objectives that are internal procedures, and work with their host's scalars.
program hosts
  use, intrinsic :: iso_c_binding
  use ebb
  implicit none
  interface
    integer(c_size_t) function ebb_bytes_taped() bind(c)
      import
    end function
  end interface
  integer, parameter :: n = 60
  real(8), allocatable :: u(:, :), du(:, :), v(:, :)
  real(8) :: mean, flux, cost, x(2), dx(2), passed, first, second, shared
  real(8), target :: pointee
  real(8), pointer :: alias
  equivalence (first, second)
  integer :: i, j

  allocate (u(n, n), du(n, n), v(n, n))
  u = reshape([(sin(0.1d0 * i), i = 1, n * n)], [n, n])
  du = 0
  if (.not. ebb_check(stencil, [ebb_wrt(u, du)])) error stop 'the stencil is wrong'
  cost = ebb_gradient(stencil, [ebb_wrt(u, du)])
  if (ebb_bytes_taped() > 3 * 8 * n * n) error stop 'the tape holds more than copies'

  alias => pointee
  x = [2, 3]
  dx = 0
  cost = ebb_gradient(second_names, [ebb_wrt(x, dx)])
  if (cost /= 24 .or. any(dx /= [12, 8])) error stop 'a store through a second name is lost'

contains

  real(8) function stencil()
    v = 0
    do j = 2, n - 1
      do i = 2, n - 1
        mean = u(i - 1, j) * u(i + 1, j) + u(i, j - 1) * u(i, j + 1)
        flux = mean * u(i, j)
        v(i, j) = flux * mean
      end do
    end do
    stencil = sum(v**2) + flux * mean + i * j
  end function

  ! Each term is x(1) * x(2), which is stored between a store and a load of the variable.
  real(8) function second_names() result(total)
    pointee = 0
    alias = product(x)
    first = 0
    second = product(x)
    shared = 0
    call set_shared()
    total = pointee + first + shared + through_argument(passed)
  end function

  subroutine set_shared()
    shared = product(x)
  end subroutine

  real(8) function through_argument(same)
    real(8) :: same
    passed = 0
    same = product(x)
    through_argument = passed
  end function
end program
