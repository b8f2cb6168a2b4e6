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
  public :: ebb_gradients, ebb_directionals, ebb_jacobian, ebb_hessian_vector
  public :: ebb_recording, ebb_record, ebb_pull_back, ebb_push_forward, ebb_release
  public :: ebb_check, ebb_check_ranks, ebb_count_once, ebb_sum_shares
  public :: ebb_set_errors, ebb_errors_abort, ebb_errors_return, ebb_status, ebb_last_error
  public :: ebb_rounding, ebb_place, ebb_rounding_error
  public :: ebb_checkpoint_binomial, ebb_checkpoint_periodic, ebb_checkpoint_within, ebb_fixed_point

  ! The structs of ebb.h.
  type, bind(c) :: c_var
    type(c_ptr) :: values, derivatives
    integer(c_size_t) :: count
    integer(c_int) :: element_size, role
  end type

  type, bind(c) :: c_place
    type(c_ptr) :: where
    real(c_double) :: bound
  end type

  type, bind(c) :: c_rounding
    real(c_double) :: bound
    integer(c_size_t) :: count
    type(c_place) :: places(8)
  end type

  ! A scalar or a contiguous array, real or complex, and its part in a request.
  type, bind(c) :: ebb_var
    private
    type(c_var) :: plain
    integer(c_size_t) :: lanes ! that the derivatives have room for, or 0 for any number
  end type

  type :: ebb_place
    character(:), allocatable :: where ! procedure, file and line, if it was compiled with -g
    real(c_double) :: bound
  end type

  type :: ebb_rounding
    real(c_double) :: bound ! on the result's absolute error, to first order
    type(ebb_place), allocatable :: places(:) ! that add most to it, the worst first
  end type

  enum, bind(c)
    enumerator :: input_role = 1, constant_role, output_role
  end enum

  enum, bind(c)
    enumerator :: ebb_errors_abort, ebb_errors_return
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

  type :: ebb_recording
    private
    type(c_ptr) :: handle = c_null_ptr
    type(closure), pointer :: context => null()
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
    ! What this thread's errors do. By default they end the process.
    subroutine ebb_set_errors(errors) bind(c)
      import
      integer(c_int), value :: errors
    end subroutine

    type(c_ptr) function c_last_error() bind(c, name="ebb_last_error")
      import
    end function

    subroutine describe(var, role, values, derivatives) bind(c, name="__ebb_fortran_variable")
      import
      type(ebb_var), intent(out) :: var
      integer(c_int), value :: role
      type(*) :: values(..)
      type(*), optional :: derivatives(..)
    end subroutine

    subroutine check_lanes(vars, count, lanes) bind(c, name="__ebb_fortran_check_lanes")
      import
      type(ebb_var), intent(in) :: vars(*)
      integer(c_size_t), value :: count, lanes
    end subroutine

    subroutine check_matrix(vars, count, rows, columns) bind(c, name="__ebb_fortran_check_matrix")
      import
      type(ebb_var), intent(in) :: vars(*)
      integer(c_size_t), value :: count, rows, columns
    end subroutine

    pure integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function

    real(c_double) function c_gradient(f, context, vars, count) &
        bind(c, name="ebb_gradient")
      import
      type(c_funptr), value :: f
      type(c_ptr), value :: context
      type(c_var), intent(in) :: vars(*)
      integer(c_size_t), value :: count
    end function

    real(c_double) function c_directional(f, context, vars, count, slope) &
        bind(c, name="ebb_directional")
      import
      type(c_funptr), value :: f
      type(c_ptr), value :: context
      type(c_var), intent(in) :: vars(*)
      integer(c_size_t), value :: count
      real(c_double), intent(out) :: slope
    end function

    real(c_double) function c_gradients(lanes, f, context, vars, count, weights) &
        bind(c, name="ebb_gradients")
      import
      integer(c_int), value :: lanes
      type(c_funptr), value :: f
      type(c_ptr), value :: context
      type(c_var), intent(in) :: vars(*)
      integer(c_size_t), value :: count
      real(c_double), intent(in) :: weights(*)
    end function

    real(c_double) function c_directionals(lanes, f, context, vars, count, slopes) &
        bind(c, name="ebb_directionals")
      import
      integer(c_int), value :: lanes
      type(c_funptr), value :: f
      type(c_ptr), value :: context
      type(c_var), intent(in) :: vars(*)
      integer(c_size_t), value :: count
      real(c_double), intent(out) :: slopes(*)
    end function

    real(c_double) function c_jacobian(f, context, vars, count, matrix) &
        bind(c, name="ebb_jacobian")
      import
      type(c_funptr), value :: f
      type(c_ptr), value :: context
      type(c_var), intent(in) :: vars(*)
      integer(c_size_t), value :: count
      real(c_double), intent(out) :: matrix(*)
    end function

    real(c_double) function c_hessian_vector(f, context, vars, count, products) &
        bind(c, name="ebb_hessian_vector")
      import
      type(c_funptr), value :: f
      type(c_ptr), value :: context
      type(c_var), intent(in) :: vars(*)
      integer(c_size_t), value :: count
      type(c_var), intent(in) :: products(*)
    end function

    real(c_double) function c_rounding_error(f, context, vars, count, error) &
        bind(c, name="ebb_rounding_error")
      import
      type(c_funptr), value :: f
      type(c_ptr), value :: context
      type(c_var), intent(in) :: vars(*)
      integer(c_size_t), value :: count
      type(c_rounding), intent(inout) :: error
    end function

    type(c_ptr) function c_record(f, context, vars, count, value) &
        bind(c, name="ebb_record")
      import
      type(c_funptr), value :: f
      type(c_ptr), value :: context
      type(c_var), intent(in) :: vars(*)
      integer(c_size_t), value :: count
      real(c_double), intent(out), optional :: value
    end function

    subroutine c_pull_back(recording, weight) bind(c, name="ebb_pull_back")
      import
      type(c_ptr), value :: recording
      real(c_double), value :: weight
    end subroutine

    real(c_double) function c_push_forward(recording) bind(c, name="ebb_push_forward")
      import
      type(c_ptr), value :: recording
    end function

    subroutine c_release(recording) bind(c, name="ebb_release")
      import
      type(c_ptr), value :: recording
    end subroutine

    integer(c_int) function c_check(f, context, vars, count) bind(c, name="ebb_check")
      import
      type(c_funptr), value :: f
      type(c_ptr), value :: context
      type(c_var), intent(in) :: vars(*)
      integer(c_size_t), value :: count
    end function

    integer(c_int) function c_check_ranks(f, context, vars, count, comm) &
        bind(c, name="__ebb_fortran_check_ranks")
      import
      type(c_funptr), value :: f
      type(c_ptr), value :: context
      type(c_var), intent(in) :: vars(*)
      integer(c_size_t), value :: count
      integer(c_int), value :: comm
    end function

    subroutine c_sum_shares(input, comm) bind(c, name="__ebb_fortran_sum_shares")
      import
      type(c_var), intent(in) :: input
      integer(c_int), value :: comm
    end subroutine

    subroutine detach(value) bind(c, name="__ebb_mpi_detach")
      import
      real(c_double), intent(inout) :: value
    end subroutine
  end interface

contains

  ! An input. A gradient is added to dx, and a directional derivative takes its direction from dx.
  type(ebb_var) function ebb_wrt(x, dx) result(var)
    type(*), target :: x(..)
    type(*), target, intent(inout), optional :: dx(..)
    call describe(var, input_role, x, dx)
  end function

  ! A result left in memory. In a gradient dy weights it. Otherwise dy gets its tangent.
  type(ebb_var) function ebb_output(y, dy) result(var)
    type(*), target, intent(inout) :: y(..)
    type(*), target, intent(inout), optional :: dy(..)
    call describe(var, output_role, y, dy)
  end function

  ! A promise that the array never depends on an input.
  type(ebb_var) function ebb_const(a) result(var)
    type(*), target :: a(..)
    call describe(var, constant_role, a)
  end function

  ! Returns f(), and adds to each dx the derivative by what x held on entry.
  real(c_double) function ebb_gradient(f, vars)
    procedure(ebb_objective) :: f
    type(ebb_var), intent(in), contiguous :: vars(:)
    type(closure), target :: context
    context%f => f
    ebb_gradient = c_gradient(c_funloc(evaluate), c_loc(context), listed(vars, 1), length(vars))
  end function

  ! Returns f(), and sets slope to its derivative in the direction given by the dx.
  real(c_double) function ebb_directional(f, vars, slope)
    procedure(ebb_objective) :: f
    type(ebb_var), intent(in), contiguous :: vars(:)
    real(c_double), intent(out) :: slope
    type(closure), target :: context
    context%f => f
    ebb_directional = c_directional(c_funloc(evaluate), c_loc(context), listed(vars, 1), &
                                    length(vars), slope)
  end function

  ! Several derivatives from one run of f. There is one lane for each weight or slope of the value,
  ! and each dx and dy has the lanes as a further, last dimension.
  real(c_double) function ebb_gradients(f, vars, weights)
    procedure(ebb_objective) :: f
    type(ebb_var), intent(in), contiguous :: vars(:)
    real(c_double), intent(in), contiguous :: weights(:)
    type(closure), target :: context
    context%f => f
    ebb_gradients = c_gradients(size(weights), c_funloc(evaluate), c_loc(context), &
                                listed(vars, size(weights)), length(vars), weights)
  end function

  real(c_double) function ebb_directionals(f, vars, slopes)
    procedure(ebb_objective) :: f
    type(ebb_var), intent(in), contiguous :: vars(:)
    real(c_double), intent(out), contiguous :: slopes(:)
    type(closure), target :: context
    context%f => f
    ebb_directionals = c_directionals(size(slopes), c_funloc(evaluate), c_loc(context), &
                                      listed(vars, size(slopes)), length(vars), slopes)
  end function

  ! Returns f(), and sets matrix(i, j) to the derivative of output i by input j. It uses no dx or dy.
  real(c_double) function ebb_jacobian(f, vars, matrix)
    procedure(ebb_objective) :: f
    type(ebb_var), intent(in), contiguous :: vars(:)
    real(c_double), intent(out) :: matrix(:, :)
    real(c_double), allocatable :: by_rows(:, :)
    type(closure), target :: context
    context%f => f
    call check_matrix(vars, length(vars), size(matrix, 1, c_size_t), size(matrix, 2, c_size_t))
    allocate (by_rows(size(matrix, 2), size(matrix, 1)))
    ebb_jacobian = c_jacobian(c_funloc(evaluate), c_loc(context), vars%plain, length(vars), by_rows)
    if (ebb_status() == 0) matrix = transpose(by_rows)
  end function

  ! Returns f(). The dx of vars is a direction. Adds the Hessian times it to the dx of products, a
  ! list of the same inputs.
  real(c_double) function ebb_hessian_vector(f, vars, products)
    procedure(ebb_objective) :: f
    type(ebb_var), intent(in), contiguous :: vars(:), products(:)
    type(closure), target :: context
    ! The runtime skips constants, and looks at no more products than there are variables.
    type(c_var) :: padding(size(vars))
    padding = c_var(c_null_ptr, c_null_ptr, 0, 1, constant_role)
    context%f => f
    ebb_hessian_vector = c_hessian_vector(c_funloc(evaluate), c_loc(context), listed(vars, 1), &
                                          length(vars), [listed(products, 1), padding])
  end function

  ! Returns f(), and bounds its rounding error. Outputs in vars count with their weights.
  real(c_double) function ebb_rounding_error(f, vars, error)
    procedure(ebb_objective) :: f
    type(ebb_var), intent(in), contiguous :: vars(:)
    type(ebb_rounding), intent(out) :: error
    type(closure), target :: context
    type(c_rounding) :: found
    integer :: i
    context%f => f
    found%bound = huge(found%bound)
    found%count = 0
    ebb_rounding_error = c_rounding_error(c_funloc(evaluate), c_loc(context), listed(vars, 1), &
                                          length(vars), found)
    error%bound = found%bound
    allocate (error%places(found%count))
    do i = 1, size(error%places)
      error%places(i)%where = text_at(found%places(i)%where)
      error%places(i)%bound = found%places(i)%bound
    end do
  end function

  ! The forward sweep now, and any number of reverse sweeps later. Each weights the value, reads each
  ! dy and adds to each dx, so those must have the attribute `target`.
  type(ebb_recording) function ebb_record(f, vars, value) result(recording)
    procedure(ebb_objective) :: f
    type(ebb_var), intent(in), contiguous :: vars(:)
    real(c_double), intent(out), optional :: value
    allocate (recording%context)
    recording%context%f => f
    recording%handle = c_record(c_funloc(evaluate), c_loc(recording%context), listed(vars, 1), &
                                length(vars), value)
  end function

  subroutine ebb_pull_back(recording, weight)
    type(ebb_recording), intent(in) :: recording
    real(c_double), intent(in) :: weight
    call c_pull_back(recording%handle, weight)
  end subroutine

  ! Returns the slope in the direction given by the dx, and sets each dy to its tangent.
  real(c_double) function ebb_push_forward(recording)
    type(ebb_recording), intent(in) :: recording
    ebb_push_forward = c_push_forward(recording%handle)
  end function

  subroutine ebb_release(recording)
    type(ebb_recording), intent(inout) :: recording
    call c_release(recording%handle)
    if (associated(recording%context)) deallocate (recording%context)
    recording%handle = c_null_ptr
  end subroutine

  ! Zero if this thread's last request succeeded.
  integer function ebb_status()
    ebb_status = merge(1, 0, c_associated(c_last_error()))
  end function

  ! The message of that request, or an empty string.
  function ebb_last_error() result(message)
    character(:), allocatable :: message
    message = ""
    if (ebb_status() /= 0) message = text_at(c_last_error())
  end function

  ! Prints a Taylor test and a dot-product test, and returns whether the derivatives are right.
  logical function ebb_check(f, vars)
    procedure(ebb_objective) :: f
    type(ebb_var), intent(in), contiguous :: vars(:)
    type(closure), target :: context
    context%f => f
    ebb_check = c_check(c_funloc(evaluate), c_loc(context), listed(vars, 1), length(vars)) /= 0
  end function

  ! The same for the sum of f over the ranks of comm, which all make the call.
  logical function ebb_check_ranks(f, vars, comm)
    procedure(ebb_objective) :: f
    type(ebb_var), intent(in), contiguous :: vars(:)
    integer, intent(in) :: comm
    type(closure), target :: context
    context%f => f
    ebb_check_ranks = c_check_ranks(c_funloc(evaluate), c_loc(context), listed(vars, 1), &
                                    length(vars), comm) /= 0
  end function

  ! For a cost that all ranks of comm hold. Only the first one's result has a derivative.
  real(c_double) function ebb_count_once(cost, comm)
    real(c_double), intent(in) :: cost
    integer, intent(in) :: comm
    integer :: rank, code
    external :: mpi_comm_rank
    call mpi_comm_rank(comm, rank, code)
    ebb_count_once = cost
    if (rank /= 0) call detach(ebb_count_once)
  end function

  ! For an input that all ranks of comm hold. Replaces each rank's share of dx by the sum.
  subroutine ebb_sum_shares(input, comm)
    type(ebb_var), intent(in) :: input
    integer, intent(in) :: comm
    type(c_var) :: all_lanes
    all_lanes = input%plain
    all_lanes%count = all_lanes%count*input%lanes
    call c_sum_shares(all_lanes, comm)
  end subroutine

  pure integer(c_size_t) function length(vars)
    type(ebb_var), intent(in) :: vars(:)
    length = size(vars, kind=c_size_t)
  end function

  ! The list as ebb.h takes it, once its derivatives are known to have so many lanes.
  function listed(vars, lanes)
    type(ebb_var), intent(in), contiguous :: vars(:)
    integer, intent(in) :: lanes
    type(c_var) :: listed(size(vars))
    call check_lanes(vars, length(vars), int(lanes, c_size_t))
    listed = vars%plain
  end function

  function text_at(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(address, letters, [strlen(address)])
    text = transfer(letters, repeat(" ", size(letters)))
  end function

  real(c_double) function evaluate(address) bind(c, name="ebb_fortran_objective")
    type(c_ptr), value :: address
    type(closure), pointer :: context
    call c_f_pointer(address, context)
    evaluate = context%f()
  end function

end module
