! A stencil on pointers in a derived type. The nest reads their descriptors only if its rows are not
! empty, and its reverse must still find their elements next to each other.
module tracers
  implicit none
  integer, parameter :: n = 40
  type field
    real(8), pointer :: values(:, :)
  end type
  type model
    integer :: columns, rows
    type(field) :: old(2), new(2)
  end type
  type(model) :: state

contains

  subroutine step(this, tracer)
    class(model) :: this
    integer :: tracer, i, j
    do j = 1, this%rows
      do i = 2, this%columns - 1
        this%new(tracer)%values(i, j) = this%old(tracer)%values(i - 1, j) * this%old(tracer)%values(i + 1, j)
      end do
    end do
  end subroutine

  real(8) function total()
    integer :: tracer
    total = 0
    do tracer = 1, state%rows / n
      call step(state, tracer)
      total = total + sum(state%new(tracer)%values)
    end do
  end function
end module

program components
  use ebb
  use tracers
  implicit none
  real(8), target :: inputs(n, n) = 3, gradient(n, n) = 0
  real(8) :: value

  state%columns = n
  state%rows = n
  state%old(1)%values => inputs
  allocate (state%new(1)%values(n, n), source=0d0)
  value = ebb_gradient(total, [ebb_wrt(inputs, gradient)])
  if (value /= 9 * n * (n - 2)) error stop 'the value is wrong'
  if (any(gradient(3:n - 2, :) /= 6) .or. any(gradient([1, 2, n - 1, n], :) /= 3)) error stop 'the gradient is wrong'
end program
