! The module ebb_rules.
module smoothing
  use ebb_rules
  implicit none

  interface
    subroutine foreign_fill(values, n) bind(c)
      real(8) :: values(*)
      integer, value :: n
    end subroutine
  end interface

contains

  subroutine declarations
    call ebb_inactive(noise)
    call ebb_inactive(read_table)
    call ebb_input_output("trace_")
    call ebb_second_order_rule(cube, describe_cube, cube_forward, cube_reverse, cube_second)
  end subroutine

  ! These two would be refused, if ebb looked inside.
  real(8) function noise()
    integer :: status
    call execute_command_line("true", exitstat=status)
    noise = 2 + status
  end function

  subroutine trace_state(u)
    real(8), intent(in) :: u(2)
    if (u(1) > 0) call execute_command_line("true")
  end subroutine

  subroutine read_table(table)
    real(8), intent(inout) :: table(:)
    character(16) :: line
    line = "0.25 0.5 0.75"
    read (line, *) table
  end subroutine

  subroutine cube(n, u)
    integer, intent(in) :: n
    real(8), intent(inout) :: u(n)
    integer :: i
    do i = 1, n
      u(i) = ebb_detach(u(i))**3
    end do
  end subroutine

  subroutine describe_cube(n, u)
    integer, intent(in) :: n
    real(8), intent(in) :: u(n)
    call ebb_keeps(n)
    call ebb_updates(u)
  end subroutine

  subroutine cube_forward(n, u, du)
    integer, intent(in) :: n
    real(8), intent(in) :: u(n)
    real(8), intent(inout) :: du(n)
    du = 3 * u**2 * du
  end subroutine

  subroutine cube_reverse(n, u, du)
    integer, intent(in) :: n
    real(8), intent(in) :: u(n)
    real(8), intent(inout) :: du(n)
    call cube_forward(n, u, du)
  end subroutine

  subroutine cube_second(n, u, tu, du)
    integer, intent(in) :: n
    real(8), intent(in) :: u(n), tu(n)
    real(8), intent(inout) :: du(n)
    du = 6 * u * tu * du
  end subroutine

  real(8) function rules_in_fortran(x) bind(c)
    real(8), intent(inout) :: x(32)
    integer :: n
    do n = 2, 3
      call cube(n, x(n:))
    end do
    call ebb_will_overwrite(x(5:6))
    call foreign_fill(x(5), 2)
    call read_table(x(8:12:2))
    call trace_state(x)
    rules_in_fortran = noise() * sum(x(1:12)**2) * x(8) * x(9)
  end function

end module
