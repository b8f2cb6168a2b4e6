! The nonlinear shallow-water equations in a closed basin, on a staggered grid with forward-backward
! steps. The inputs are the depth and the initial surface. kernel.h describes the interface.
module shallow_water
  use, intrinsic :: iso_c_binding
  implicit none
  private

  real(8), parameter :: gravity = 9.81d0, dt = 0.05d0, dx = 1, friction = 0.01d0
  integer :: nx, ny, steps
  real(8), allocatable, target :: depth(:, :), initial(:, :)
  real(8), allocatable :: eta(:, :), u(:, :), v(:, :), flux_x(:, :), flux_y(:, :)
  real(8), allocatable :: head(:, :)

  interface
    integer(c_int) function hidden(size) bind(c)
      import
      integer(c_int), value :: size
    end function
    subroutine declare_input(values, count) bind(c)
      import
      type(c_ptr), value :: values
      integer(c_size_t), value :: count
    end subroutine
  end interface

contains

  subroutine move_water()
    integer :: i, j
    do j = 1, ny
      do i = 1, nx - 1
        flux_x(i, j) = u(i, j)*(depth(i, j) + eta(i, j) + depth(i + 1, j) + eta(i + 1, j))/2
      end do
    end do
    do j = 1, ny - 1
      do i = 1, nx
        flux_y(i, j) = v(i, j)*(depth(i, j) + eta(i, j) + depth(i, j + 1) + eta(i, j + 1))/2
      end do
    end do
    eta = eta - dt/dx*(flux_x(1:, :) - flux_x(:nx - 1, :) + flux_y(:, 1:) - flux_y(:, :ny - 1))
  end subroutine

  ! The flow has no vorticity, so the gradient of Bernoulli's head drives it.
  subroutine accelerate()
    integer :: i, j
    do j = 1, ny
      do i = 1, nx
        head(i, j) = gravity*eta(i, j) &
                     + (u(i - 1, j)**2 + u(i, j)**2 + v(i, j - 1)**2 + v(i, j)**2)/4
      end do
    end do
    u(1:nx - 1, :) = (1 - dt*friction)*u(1:nx - 1, :) - dt/dx*(head(2:, :) - head(:nx - 1, :))
    v(:, 1:ny - 1) = (1 - dt*friction)*v(:, 1:ny - 1) - dt/dx*(head(:, 2:) - head(:, :ny - 1))
  end subroutine

  ! The potential energy at the end. The module holds the problem.
  real(c_double) function objective(problem) bind(c)
    type(c_ptr), value :: problem
    integer :: step
    eta = initial
    u = 0
    v = 0
    do step = 1, steps
      call move_water()
      call accelerate()
    end do
    objective = gravity*sum(eta**2)/2
  end function

  type(c_ptr) function set_up() bind(c)
    integer :: i, j
    nx = hidden(200)
    ny = hidden(150)
    steps = hidden(150)
    allocate (depth(nx, ny), initial(nx, ny), eta(nx, ny), head(nx, ny))
    allocate (u(0:nx, ny), flux_x(0:nx, ny), v(nx, 0:ny), flux_y(nx, 0:ny))
    flux_x = 0
    flux_y = 0
    do j = 1, ny
      do i = 1, nx
        depth(i, j) = 4 + sin(0.05d0*i)*cos(0.07d0*j)
        initial(i, j) = 0.3d0*exp(-((i - 0.4d0*nx)**2 + (j - 0.5d0*ny)**2)/200)
      end do
    end do
    call declare_input(c_loc(depth), size(depth, kind=c_size_t))
    call declare_input(c_loc(initial), size(initial, kind=c_size_t))
    set_up = c_null_ptr
  end function

end module
