! The module `ebb`. With an argument, the program makes the mistake of that name.
module model
  use ebb
  implicit none

  type :: parsed
    real(8) :: value
  contains
    procedure :: parse
    generic :: read(formatted) => parse
  end type

  real(8) :: a(2, 2) = reshape([1, 2, 3, 4], [2, 2]), weights(2) = [10, 100], y(2)
  real :: gain = 2
  complex(8) :: z = (3, 4)

  ! Only flang's runtime reads these.
  character(8) :: scheme = "upwind", label = "abc"
  integer :: priorities(2, 2) = reshape([1, 5, 2, 3], [2, 2]), multiples(2) = [1, 2]
  logical :: wet(2, 2) = .true.

contains

  real(8) function cost()
    y = matmul(a, weights)
    cost = gain*a(1, 2)**2 + abs(z)
  end function

  subroutine parse(self, unit, kind, list, status, message)
    class(parsed), intent(inout) :: self
    integer, intent(in) :: unit, list(:)
    character(*), intent(in) :: kind
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    read (unit, *, iostat=status, iomsg=message) self%value
  end subroutine

  real(8) function defined_input()
    type(parsed) :: p
    character(4) :: text = "1.5"
    read (text, *) p
    defined_input = p%value*a(1, 1)
  end function

  subroutine expect(what, got, wanted)
    character(*), intent(in) :: what
    real(8), intent(in) :: got(:), wanted(:)
    if (all(abs(got - wanted) <= 1d-13*abs(wanted))) return
    print *, what, " is ", got, ", not ", wanted
    error stop
  end subroutine

  subroutine check_module_variables()
    real(8) :: da(2, 2), dy(2), value, slope
    real :: dgain
    complex(8) :: dz
    da = 1
    dgain = 0
    dz = 0
    dy = [1, -1]
    value = ebb_gradient(cost, [ebb_wrt(a, da), ebb_wrt(gain, dgain), ebb_wrt(z, dz), &
                                ebb_const(weights), ebb_output(y, dy)])
    call expect("the gradient", [value, da, real(dgain, 8), dz%re, dz%im], &
                [23d0, 11d0, -9d0, 113d0, -99d0, 9d0, 0.6d0, 0.8d0])
    da = reshape([0, 1, 2, 0], shape(da))
    value = ebb_directional(cost, [ebb_wrt(a, da), ebb_output(y, dy)], slope)
    call expect("the slope", [value, slope, dy], [23d0, 24d0, 200d0, 10d0])
  end subroutine

  subroutine check_host_variables(x)
    real(8), intent(in) :: x(:)
    real(8) :: dx(size(x)), value
    dx = 0
    value = ebb_gradient(cubes, [ebb_wrt(x, dx)])
    call expect("the gradient by the host's variables", [value, dx], [sum(x**3), 3*x**2])
  contains
    real(8) function cubes()
      cubes = sum(x**3)
    end function
  end subroutine

  subroutine check_lanes_and_jacobian()
    real(8) :: da(2, 2, 2), dy(2, 2), slopes(2), matrix(2, 4), value
    da = 0
    dy = reshape([1, 0, 0, 1], shape(dy))
    value = ebb_gradients(cost, [ebb_wrt(a, da), ebb_output(y, dy)], [0d0, 1d0])
    call expect("two gradients", [value, da], [real(8) :: 23, 10, 0, 100, 0, 0, 10, 12, 100])
    da = reshape([1, 0, 0, 0, 0, 0, 1, 1], shape(da))
    value = ebb_directionals(cost, [ebb_wrt(a, da), ebb_output(y, dy)], slopes)
    call expect("two slopes", [value, slopes, dy], [real(8) :: 23, 0, 12, 10, 0, 100, 100])
    value = ebb_jacobian(cost, [ebb_wrt(a), ebb_output(y)], matrix)
    call expect("the Jacobian", [value, matrix], [real(8) :: 23, 10, 0, 0, 10, 100, 0, 0, 100])
  end subroutine

  subroutine check_hessian()
    real(8) :: value
    complex(8) :: direction, product
    direction = (1, 0)
    product = 0
    value = ebb_hessian_vector(cost, [ebb_const(weights), ebb_wrt(z, direction)], [ebb_wrt(z, product)])
    call expect("the Hessian product", [value, product%re, product%im], [23d0, 16/125d0, -12/125d0])
  end subroutine

  subroutine check_recordings()
    real(8), target :: da(2, 2)
    real(8) :: value
    type(ebb_recording) :: first, second
    da = 0
    first = ebb_record(cost, [ebb_wrt(a, da)], value)
    a(1, 2) = 5
    second = ebb_record(cost, [ebb_wrt(a, da)])
    a(1, 2) = 3
    call ebb_pull_back(second, 100d0)
    call ebb_release(second)
    call ebb_pull_back(first, 1d0)
    call ebb_release(first)
    call ebb_release(first)
    call expect("two recordings", [value, da], [real(8) :: 23, 0, 0, 2012, 0])
    first = ebb_record(cost, [ebb_wrt(a, da)])
    da = reshape([0, 1, 2, 0], shape(da))
    call expect("a push-forward", [ebb_push_forward(first)], [24d0])
    call ebb_release(first)
  end subroutine

  real(8) function stepped()
    integer :: step
    stepped = 0
    do step = 1, 6
      call ebb_checkpoint_binomial(2)
      if (scheme == "upwind") stepped = stepped + a(1, 1)*len(trim(label))
      stepped = stepped + a(2, 1)*sum(maxloc(priorities, 1)) + a(1, 2)*product(count(wet, 2))
      stepped = stepped + dot_product(multiples, a(2, 2)*weights)
    end do
  end function

  subroutine check_replayed_intrinsics()
    real(8), target :: da(2, 2)
    type(ebb_recording) :: recording
    da = 0
    recording = ebb_record(stepped, [ebb_wrt(a, da)])
    scheme = "central"
    label = "a"
    priorities = 0
    multiples = 0
    wet = .false.
    call ebb_pull_back(recording, 1d0)
    call ebb_release(recording)
    call expect("a replayed recording", [da], 6*[real(8) :: 3, 4, 4, 210])
  end subroutine

  real(8) function cancelling()
    cancelling = exp(a(1, 1)*1d-9)
    cancelling = cancelling - a(1, 1)
  end function

  subroutine check_rounding()
    type(ebb_rounding) :: error
    real(8) :: value, exact
    value = ebb_rounding_error(cancelling, [ebb_var ::], error)
    exact = 1d-9 + 0.5d-18
    if (error%bound < abs(value - exact) .or. error%bound > 1d-15) error stop "the rounding bound"
    if (index(error%places(1)%where, "cancelling") == 0) error stop "the place of the rounding"
    call expect("the places' bounds", [sum(error%places%bound)], [error%bound])
  end subroutine

  subroutine gradient_by_assumed_size(x)
    real(8) :: x(*), dx(4)
    print *, ebb_gradient(cost, [ebb_wrt(x, dx)])
  end subroutine

end module

program requests
  use model
  implicit none
  character(32) :: mistake
  real(8) :: d(2), square(2, 2)
  integer :: counts(2)
  call get_command_argument(1, mistake)
  select case (mistake)
  case ("strided")
    print *, ebb_gradient(cost, [ebb_wrt(a(1, :), d)])
  case ("sizes")
    print *, ebb_gradient(cost, [ebb_wrt(a, d)])
  case ("lanes")
    print *, ebb_gradient(cost, [ebb_wrt(weights, square)])
  case ("matrix")
    print *, ebb_jacobian(cost, [ebb_wrt(a), ebb_output(y)], square)
  case ("products")
    print *, ebb_hessian_vector(cost, [ebb_wrt(a, square), ebb_wrt(weights, d)], [ebb_wrt(a, square)])
  case ("integers")
    print *, ebb_gradient(cost, [ebb_output(counts)])
  case ("assumed-size")
    call gradient_by_assumed_size(a)
  case ("defined-input")
    print *, ebb_gradient(defined_input, [ebb_wrt(a(:, 1), d)])
  case default
    call check_module_variables()
    call check_host_variables([1d0, 2d0, 3d0])
    call check_lanes_and_jacobian()
    call check_hessian()
    call check_recordings()
    call check_replayed_intrinsics()
    call check_rounding()
    if (.not. ebb_check(cost, [ebb_wrt(a)])) error stop "the check"
  end select
end program
