! Rules for procedures that ebb cannot or should not differentiate. See docs/guide/rules.md.
!
! Declarations are calls, in any procedure that is compiled with ebb. They need never run:
!
!   call ebb_inactive(write_log)
!   call ebb_input_output("plot_")
!   call ebb_rule(smooth, describe_smooth, smooth_forward, smooth_reverse)
module ebb_rules
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: ebb_inactive, ebb_input_output, ebb_rule, ebb_detach, ebb_will_overwrite
  public :: ebb_reads, ebb_writes, ebb_updates, ebb_keeps, ebb_linear_solve, ebb_second_order_rule

  external :: ebb_inactive, ebb_input_output, ebb_rule, ebb_second_order_rule

  enum, bind(c)
    enumerator :: keeps, reads, writes, updates
  end enum

  interface
    ! The same number, as a constant.
    pure real(c_double) function ebb_detach(value) bind(c)
      import
      real(c_double), value :: value
    end function

    ! The next call of an inactive procedure overwrites this contiguous variable.
    subroutine ebb_will_overwrite(variable) bind(c, name="__ebb_will_overwrite_described")
      type(*) :: variable(..)
    end subroutine

    ! The operators are bind(c) subroutines (context, entries, in, out), with the context by value.
    subroutine ebb_linear_solve(solve, solve_transposed, multiply, context, entries, entry_count, &
                                b, x, n) bind(c)
      import
      type(c_funptr), value :: solve, solve_transposed, multiply
      type(c_ptr), value :: context
      real(c_double), intent(in) :: entries(*), b(*)
      integer(c_size_t), value :: entry_count, n
      real(c_double), intent(inout) :: x(*)
    end subroutine

    subroutine describe(access, variable) bind(c, name="__ebb_describe_described")
      import
      integer(c_int), value :: access
      type(*) :: variable(..)
    end subroutine
  end interface

contains

  ! A real scalar or explicit-shape array that is an input, an output, or both.
  subroutine ebb_reads(x)
    type(*) :: x(..)
    call describe(reads, x)
  end subroutine

  subroutine ebb_writes(x)
    type(*) :: x(..)
    call describe(writes, x)
  end subroutine

  subroutine ebb_updates(x)
    type(*) :: x(..)
    call describe(updates, x)
  end subroutine

  ! Data without derivatives, of which the rules get a copy.
  subroutine ebb_keeps(x)
    type(*) :: x(..)
    call describe(keeps, x)
  end subroutine

end module
