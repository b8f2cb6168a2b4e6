! How the temperature in the middle of a rod depends on its conductivity, through a checkpointed
! time loop.
!
!   ebb fc -O2 examples/heat.f90 -o heat && ./heat
program heat
  use ebb
  implicit none
  integer, parameter :: cells = 40, steps = 2000
  real(8) :: conductivity(0:cells), gradient(0:cells), temperature, difference
  integer :: i

  conductivity = 0.2d0
  gradient = 0
  temperature = ebb_gradient(simulate, [ebb_wrt(conductivity, gradient)])

  print "(a, f9.6)", "temperature in the middle:", temperature
  print "(a5, 2a14)", "face", "ebb", "differences"
  do i = 0, cells, 8
    conductivity(i) = 0.2d0 + 1d-5
    difference = simulate()
    conductivity(i) = 0.2d0 - 1d-5
    difference = (difference - simulate())/2d-5
    conductivity(i) = 0.2d0
    print "(i5, 2f14.8)", i, gradient(i), difference
    if (abs(gradient(i)/difference - 1) > 1d-6) error stop "they disagree"
  end do

contains

  ! The rod starts cold, and its left end is held at 1.
  real(8) function simulate()
    real(8) :: u(0:cells + 1), flux(0:cells)
    integer :: step
    u = 0
    u(0) = 1
    do step = 1, steps
      call ebb_checkpoint_binomial(20)
      flux = conductivity*(u(1:) - u(:cells))
      u(1:cells) = u(1:cells) + flux(1:) - flux(:cells - 1)
    end do
    simulate = u(cells/2)
  end function

end program
