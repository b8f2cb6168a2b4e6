! ebb for Fortran. Compile and link with `ebb fc` or `ebb mpifort`.
!
!   cost = ebb_gradient(simulate, [ebb_wrt(viscosity, d_viscosity)])
!
! The objective is a function without arguments that returns a real(8). Variables are bound by
! address, however it reaches them: through a module, a common block or its host.
module ebb
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: ebb_var, ebb_objective, ebb_wrt, ebb_const, ebb_output, ebb_gradient, ebb_directional
  public :: ebb_checkpoint_binomial, ebb_checkpoint_periodic, ebb_checkpoint_within, ebb_fixed_point

  ! A scalar or a contiguous array, real or complex, and its part in a request.
  type, bind(c) :: ebb_var
    private
    type(c_ptr) :: values, derivatives
    integer(c_size_t) :: count
    integer(c_int) :: element_size, role
  end type

  enum, bind(c)
    enumerator :: input_role = 1, constant_role, output_role
  end enum

  abstract interface
    function ebb_objective() result(value)
      import
      real(c_double) :: value
    end function
  end interface

  type :: closure
    procedure(ebb_objective), pointer, nopass :: f
  end type

  ! Markers: each is the first statement of a loop's body. Outside a gradient they do nothing.
  interface
    subroutine ebb_checkpoint_binomial(snapshots) bind(c)
      import
      integer(c_int), value :: snapshots
    end subroutine

    subroutine ebb_checkpoint_periodic(period) bind(c)
      import
      integer(c_int), value :: period
    end subroutine

    subroutine ebb_checkpoint_within(bytes) bind(c)
      import
      integer(c_size_t), value :: bytes
    end subroutine

    subroutine ebb_fixed_point(tolerance) bind(c)
      import
      real(c_double), value :: tolerance
    end subroutine
  end interface

  interface
    subroutine describe(var, role, values, derivatives) bind(c, name="__ebb_fortran_variable")
      import
      type(ebb_var), intent(out) :: var
      integer(c_int), value :: role
      type(*) :: values(..), derivatives(..)
    end subroutine

    real(c_double) function c_gradient(f, context, vars, count) bind(c, name="ebb_gradient")
      import
      type(c_funptr), value :: f
      type(c_ptr), value :: context
      type(ebb_var), intent(in) :: vars(*)
      integer(c_size_t), value :: count
    end function

    real(c_double) function c_directional(f, context, vars, count, slope) &
        bind(c, name="ebb_directional")
      import
      type(c_funptr), value :: f
      type(c_ptr), value :: context
      type(ebb_var), intent(in) :: vars(*)
      integer(c_size_t), value :: count
      real(c_double), intent(out) :: slope
    end function
  end interface

contains

  ! An input. A gradient is added to dx, and a directional derivative takes its direction from dx.
  type(ebb_var) function ebb_wrt(x, dx) result(var)
    type(*), target :: x(..)
    type(*), target, intent(inout) :: dx(..)
    call describe(var, input_role, x, dx)
  end function

  ! A result left in memory. In a gradient dy weights it. Otherwise dy gets its tangent.
  type(ebb_var) function ebb_output(y, dy) result(var)
    type(*), target, intent(inout) :: y(..), dy(..)
    call describe(var, output_role, y, dy)
  end function

  ! A promise that the array never depends on an input.
  type(ebb_var) function ebb_const(a) result(var)
    type(*), target :: a(..)
    call describe(var, constant_role, a, a)
  end function

  ! Returns f(), and adds to each dx the derivative by what x held on entry.
  real(c_double) function ebb_gradient(f, vars)
    procedure(ebb_objective) :: f
    type(ebb_var), intent(in), contiguous :: vars(:)
    type(closure), target :: context
    context%f => f
    ebb_gradient = c_gradient(c_funloc(evaluate), c_loc(context), vars, size(vars, kind=c_size_t))
  end function

  ! Returns f(), and sets slope to its derivative in the direction given by the dx.
  real(c_double) function ebb_directional(f, vars, slope)
    procedure(ebb_objective) :: f
    type(ebb_var), intent(in), contiguous :: vars(:)
    real(c_double), intent(out) :: slope
    type(closure), target :: context
    context%f => f
    ebb_directional = c_directional(c_funloc(evaluate), c_loc(context), vars, &
                                    size(vars, kind=c_size_t), slope)
  end function

  real(c_double) function evaluate(address) bind(c, name="ebb_fortran_objective")
    type(c_ptr), value :: address
    type(closure), pointer :: context
    call c_f_pointer(address, context)
    evaluate = context%f()
  end function

end module
