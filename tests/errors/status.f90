! Errors that return give Fortran a status and a message.
module chain
  implicit none
  real(8), target :: x(4) = [1, 2, 3, 4]
  integer :: steps = 0
contains
  real(8) function cost()
    integer :: step
    cost = sum(x**2)
    do step = 1, steps
      cost = sin(cost)
    end do
  end function
end module

program status
  use ebb
  use chain
  implicit none
  real(8), target :: dx(4) = 0, few(3) = 0, wide(4, 2) = 0
  real(8) :: value

  call ebb_set_errors(ebb_errors_return)
  value = ebb_gradient(cost, [ebb_wrt(x, few)])
  call expect("differ from the values")
  value = ebb_gradient(cost, [ebb_wrt(x, wide)])
  call expect("has 1 lanes")
  steps = 10000000
  value = ebb_gradient(cost, [ebb_wrt(x, dx)])
  call expect("EBB_TAPE_LIMIT")
  steps = 0
  value = ebb_gradient(cost, [ebb_wrt(x, dx)])
  if (ebb_status() /= 0 .or. ebb_last_error() /= "" .or. any(dx /= 2*x)) error stop "next request"

contains
  subroutine expect(cause)
    character(*), intent(in) :: cause
    if (ebb_status() == 0 .or. value == value .or. index(ebb_last_error(), cause) == 0) error stop cause
    if (any(dx /= 0) .or. any(few /= 0) .or. any(wide /= 0)) error stop "a derivative has changed"
  end subroutine
end program
