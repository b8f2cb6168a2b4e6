! Input, output and random numbers, also in checkpointed loops.
module effect_objectives
  use ebb
  implicit none

  type :: setting
    integer :: count
    real(8) :: bounds(2)
  end type

contains

  real(8) function reading(x) result(total) bind(c)
    real(8) :: x(32), a, b, c(6)
    complex(8) :: z
    type(setting) :: s
    character(64) :: text
    integer :: status
    namelist /tuning/ a, c
    a = x(1)
    b = x(2)
    c = x(3:8)
    z = cmplx(x(9), x(10), 8)
    s = setting(1, x(11:12))
    text = "0.25,, (1, 2) 3 4,, 7 0.5"
    read (text, *, iostat=status) a, b, z, c(1:5:2), s
    total = a*b*real(z)*product(c)*product(s%bounds)*s%count
    a = x(13)
    text = "&tuning c(2) = 0.125 /"
    read (text, nml=tuning)
    total = total + a*c(2)*c(4)
  end function

  real(8) function writing(x) result(total) bind(c)
    real(8) :: x(32), table(3)
    character(200) :: text
    character(:), allocatable :: label
    integer :: unit
    write (text, "(a, 3f8.3, l2)") "state", x(1:6:2)**2, x(1) > 0
    label = trim(adjustl(text))//repeat("-", index(text, "e"))
    open (newunit=unit, status="scratch", form="unformatted")
    write (unit) [1d0, 2d0, 3d0], x
    rewind (unit)
    table = x(7:9)
    read (unit) table(1:2)
    close (unit)
    total = len(label)*sum(table*x(10:12)**2)
  end function

  subroutine reseed() bind(c)
    call random_init(repeatable=.true., image_distinct=.false.)
  end subroutine

  ! A replay must get the same noise and the same numbers from the file, and write no line again.
  real(8) function checkpointed_effects(x) result(total) bind(c)
    real(8) :: x(32), noise(8), forcing, started
    real(8), allocatable :: u(:), history(:)
    real(8), pointer :: peak(:)
    character(16) :: text
    integer :: step, source, log, lines, status
    open (newunit=source, status="scratch")
    open (newunit=log, status="scratch")
    write (source, "(f6.2)") [(0.01d0*step, step=1, 20)]
    rewind (source)
    u = x(1:8)
    history = x(9:9)
    allocate (peak(1), source=x(10))
    do step = 1, 20
      call ebb_checkpoint_binomial(3)
      noise = u
      call random_number(noise(::2))
      call cpu_time(started)
      read (source, *) forcing
      write (text, "(i0)") step
      u = 0.8d0*cshift(u, 1) + forcing*sin(noise*x(11:18)) + 0.01d0*len_trim(trim(text))*peak(1)
      if (mod(step, 6) == 0) then
        history = [history, sum(u)]
        deallocate (peak)
        allocate (peak(step), source=history(size(history))*x(19))
      end if
      write (log, *) step, u(1)
    end do
    rewind (log)
    do lines = 0, 100
      read (log, *, iostat=status)
      if (status /= 0) exit
    end do
    close (source)
    close (log)
    deallocate (peak)
    total = lines*sum(u**2) + sum(history**2)
  end function

  real(8) function unsupported_intrinsic(x) result(total) bind(c)
    real(8) :: x(32)
    total = reduce(x, times)
  end function

  pure real(8) function times(a, b)
    real(8), intent(in) :: a, b
    times = a*b
  end function

end module
