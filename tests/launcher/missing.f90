! Calls a procedure without source. The test fills declared.inc with what the link offers.
module counted
  real(8) :: x(1) = 3
contains
  real(8) function objective()
    integer :: calls
    calls = 1
    call count_call(calls)
    objective = calls * x(1)**2
  end function
end module

program main
  use ebb
  use ebb_rules
  use counted
  real(8) :: dx(1) = 0
  include 'declared.inc'
  call ebb_inactive("a_symbol_that_the_program_lacks")
  if (ebb_gradient(objective, [ebb_wrt(x, dx)]) /= 18) error stop "the value"
  if (dx(1) /= 12) error stop "the gradient"
end program
