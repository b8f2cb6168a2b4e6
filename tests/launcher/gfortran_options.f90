! Counts on -finit-local-zero, in the value and in the gradient, on the preprocessor, and on
! finding omp_lib.h.
module legacy
  real(8) :: x(3) = [1, 2, 3]
contains
  subroutine soil_the_stack()
    real(8), volatile :: junk(500)
    junk = 7
  end subroutine

  real(8) function squares(n)
    real(8) :: total, fixed(40), automatic(n)
    do i = 1, n
      ncalls = ncalls + 1
      fixed(i) = fixed(i) + x(i)
      automatic(i) = automatic(i) + SCALE * x(i)
      total = total + fixed(i) * automatic(i)
    end do
    squares = total + (ncalls - n)
  end function

  real(8) function objective()
    call soil_the_stack()
    objective = squares(size(x))
  end function
end module

program main
  use ebb
  use legacy
  include 'omp_lib.h'
  real(8) :: dx(3) = 0
  if (objective() /= 42) error stop "the value"
  if (ebb_gradient(objective, [ebb_wrt(x, dx)]) /= 42) error stop "the value of the gradient"
  if (any(dx /= 6 * x)) error stop "the gradient"
end program
