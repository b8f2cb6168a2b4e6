! The Fortran half of binding.c.
real(8) function weigh(array) bind(c)
  use ieee_exceptions
  implicit none
  real(8), intent(in) :: array(:, :)
  type(ieee_modes_type) :: saved
  call ieee_get_modes(saved)
  weigh = sum(array(1, :)*sin(array(size(array, 1), :))) + sum(array**2)
  call ieee_set_modes(saved)
end function

subroutine release(array) bind(c)
  real(8), pointer :: array(:, :)
  deallocate (array)
end subroutine
