! Linear algebra in the old style, which tests for zeros, on a state at rest.
module old_style
  implicit none
  integer, parameter :: n = 4
  integer, volatile :: order = n
  interface
    subroutine departures(x, zeros) bind(c)
      real(8) :: x(*), zeros(*)
    end subroutine
  end interface
contains
  subroutine fill(x, a)
    real(8) :: x(*), a(n, n)
    integer :: i, j
    do j = 1, n
      do i = 1, n
        a(i, j) = x(i + j) * x(2 * i) + merge(3, 0, i == j)
      end do
    end do
  end subroutine

  subroutine solve_upper(m, a, b)
    integer :: m, i, j
    real(8) :: a(m, *), b(*), t
    do j = m, 1, -1
      if (b(j) /= 0) then
        b(j) = b(j) / a(j, j)
        t = b(j)
        do i = j - 1, 1, -1
          b(i) = b(i) - t * a(i, j)
        end do
      end if
    end do
  end subroutine

  subroutine add_multiple(m, factor, u, v)
    integer :: m, rest, i
    real(8) :: factor, u(*), v(*)
    if (m <= 0) return
    if (factor == 0) return
    rest = mod(m, 3)
    do i = 1, rest
      v(i) = v(i) + factor * u(i)
    end do
    if (m < 3) return
    do i = rest + 1, m, 3
      v(i) = v(i) + factor * u(i)
      v(i + 1) = v(i + 1) + factor * u(i + 1)
      v(i + 2) = v(i + 2) + factor * u(i + 2)
    end do
  end subroutine

  subroutine multiply(m, alpha, a, u, beta, v)
    integer :: m, i, j
    real(8) :: alpha, a(m, *), u(*), beta, v(*), t
    if (m == 0 .or. (alpha == 0 .and. beta == 1)) return
    if (beta /= 1) then
      do i = 1, m
        v(i) = beta * v(i)
      end do
    end if
    if (alpha == 0) return
    do j = 1, m
      if (u(j) == 0) cycle
      t = alpha * u(j)
      do i = 1, m
        v(i) = v(i) + t * a(i, j)
      end do
    end do
  end subroutine
end module

real(8) function back_substitution(x) bind(c)
  use old_style
  real(8) :: x(*), a(n, n), zeros(6)
  integer :: m
  call departures(x, zeros)
  call fill(x, a)
  m = order
  call solve_upper(m, a, zeros)
  back_substitution = sum((zeros(1:n) + x(1:n))**2)
end function

real(8) function unrolled_axpy(x) bind(c)
  use old_style
  real(8) :: x(*), y(n), zeros(6)
  integer :: m
  call departures(x, zeros)
  y = x(5:8)
  m = order
  call add_multiple(m, zeros(1), x, y)
  unrolled_axpy = sum(y**2)
end function

real(8) function matrix_times_vector(x) bind(c)
  use old_style
  real(8) :: x(*), a(n, n), y(n), zeros(6)
  integer :: m
  call departures(x, zeros)
  call fill(x, a)
  y = x(5:8)
  m = order
  call multiply(m, zeros(1), a, x, 1 + zeros(2), y)
  call multiply(m, x(1), a, zeros, x(2), y)
  matrix_times_vector = sum(y**2)
end function
