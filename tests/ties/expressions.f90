! Inputs that are no variables, so that the objective cannot reach them.
type(ebb_var) function describe(x, dx)
  use ebb
  real(8), parameter :: gravity = 9.81d0
  real(8) :: x(:), dx(:)
#if defined SCALAR
  describe = ebb_wrt(2 * x(1), dx(1))
#elif defined ARRAY
  describe = ebb_wrt(x + 1, dx)
#elif defined NAMED
  describe = ebb_wrt(gravity, dx(1))
#endif
end function
