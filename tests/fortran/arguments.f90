! Dummy arguments that overlap, which the standard forbids and real programs do, and hosts whose
! frames hold the state of a checkpointed loop.
module argument_objectives
  use ebb
  implicit none
contains

  subroutine update(n, old, forcing, new)
    integer, intent(in) :: n
    real(8), intent(in) :: old(n), forcing(n)
    real(8), intent(out) :: new(n)
    integer :: i
    do i = 1, n
      new(i) = sin(old(i))*forcing(i) + old(i)**2/4
    end do
  end subroutine

  subroutine update_sections(old, new)
    real(8), intent(in) :: old(:, :)
    real(8), intent(out) :: new(:, :)
    integer :: i, j
    do j = 1, size(old, 2)
      do i = 1, size(old, 1)
        new(i, j) = cos(old(i, j))*old(i, j)
      end do
    end do
  end subroutine

  real(8) function overlapping_dummies(x) result(total) bind(c)
    real(8) :: x(32), u(4, 8)
    integer :: n
    n = count(x > 0)
    call update(n, x, x, u)
    call update(n, x, u, u)
    call update(n, u, x, u)
    call update(n - 1, x, x(2), u)
    call update(n, u, u, u)
    call update_sections(u(:, :n/4), u(:, :n/4))
    total = sum(u**2)
  end function

  subroutine repeat_step(step, count)
    interface
      subroutine step(number)
        integer, intent(in) :: number
      end subroutine
    end interface
    integer, intent(in) :: count
    integer :: number
    do number = 1, count
      call ebb_checkpoint_binomial(2)
      call step(number)
    end do
  end subroutine

  real(8) function state_in_host(x) result(total) bind(c)
    real(8) :: x(32)
    real(8), allocatable :: u(:)
    u = x(1:3)
    total = 0
    call repeat_step(advance, 9)
    total = total*sum(u)
  contains
    subroutine advance(number)
      integer, intent(in) :: number
      u = [0.5d0*u + sin(u(1)*x(number)), x(32 - number)]
      total = total + u(number)**2
    end subroutine
  end function

end module
