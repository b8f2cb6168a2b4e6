! Reals in Fortran's records, unformatted and formatted.
module record_objectives
  use ebb
  implicit none

  type :: cell
    integer :: kind
    real(8) :: state(2)
  end type

contains

  real(8) function sequential_records(x) result(total) bind(c)
    real(8) :: x(32), a(6), b
    type(cell) :: cells(2)
    integer :: unit, count
    cells = [cell(1, x(1:2)**2), cell(2, x(3:4))]
    open (newunit=unit, status="scratch", form="unformatted")
    write (unit) 3, x(5:15:2)*x(1)
    write (unit) x(20)
    write (unit) cells
    backspace (unit)
    read (unit) cells(2), cells(1)
    rewind (unit)
    read (unit) count, a(1:count)
    read (unit) b
    close (unit)
    total = b*sum(sin(a(1:3))) + product(cells(1)%state)*cells(2)%state(1)
  end function

  real(8) function direct_and_stream(x) result(total) bind(c)
    real(8) :: x(32), u(4)
    integer :: table, stream, step
    open (newunit=table, status="scratch", access="direct", form="unformatted", recl=40)
    open (newunit=stream, status="scratch", access="stream")
    write (table, rec=1) x(1:4)
    write (stream) "abc"
    do step = 1, 8
      call ebb_checkpoint_binomial(2)
      read (table, rec=2 - mod(step, 2)) u
      u = u + 0.1d0*x(step)*cos(cshift(u, 1))
      write (table, rec=1 + mod(step, 2)) u
      write (stream) u(1)
    end do
    read (stream, pos=4 + 8*4) u(1:2)
    read (stream) u(3)
    close (table)
    close (stream)
    total = sum(u**2)
  end function

  real(8) function input_beside_output(x) result(total) bind(c)
    real(8) :: x(32), rate, logged
    character(40) :: line
    integer :: unit, count
    open (newunit=unit, status="scratch")
    write (unit, *) x(1)
    write (unit, "(f6.2)") 0.25d0
    write (line, "(i0, f8.3)") 3, x(2)
    read (line, *) count
    write (unit, "(a)") line
    rewind (unit)
    read (unit, *)
    read (unit, *) rate
    close (unit)
    line = "1.5"
    read (line, *) logged
    total = count*rate*logged*x(1)*x(2)
  end function

  real(8) function internal_text_in_fortran(x) result(total) bind(c)
    real(8) :: x(32)
    character(40) :: line
    write (line, "(2es20.10)") x(1:2)
    line = adjustl(line)
    read (line, *) total
    total = total*x(3)
  end function

  real(8) function formatted_file_in_fortran(x) result(total) bind(c)
    real(8) :: x(32), speed
    integer :: unit
    namelist /settings/ speed
    speed = x(1)
    open (newunit=unit, status="scratch")
    write (unit, nml=settings)
    rewind (unit)
    read (unit, nml=settings)
    total = speed*x(2)
  end function

  real(8) function line_of_a_file_in_fortran(x) result(total) bind(c)
    real(8) :: x(32)
    character(60) :: line
    integer :: unit
    open (newunit=unit, status="scratch")
    write (unit, *) x(1)
    rewind (unit)
    read (unit, "(a)") line
    read (line, *) total
    total = total*x(2)
  end function

end module
