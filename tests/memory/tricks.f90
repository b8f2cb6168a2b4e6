! Ways in which Fortran makes memory active, or overwrites it, and set-ups that are proved not to.
! Trick k copies the squares of column k of the inputs into a table of its own, twice.
module tricks
  use, intrinsic :: iso_c_binding
  implicit none
  integer, parameter :: n = 24, count = 13, large = 20000

  type :: field
    real(8), allocatable :: values(:)
  end type
  type :: view
    integer :: tag
    real(8), pointer :: values(:) => null()
  end type

  real(8) :: x(n, count)
  real(8), target :: pointed(n), remapped(n), viewed(n), addressed(n), strided(2 * n)
  real(8), pointer :: alias(:), matrix(:, :), from_address(:)
  type(view), allocatable :: views(:)
  real(8), allocatable, target :: moved(:), moved_from(:)
  real(8), pointer :: before_move(:)
  type(field), target :: original, copied
  real(8) :: overlaid(n), overlay(n + 2), filed(n), spread_to(n), beyond(n), base(n)
  equivalence (overlaid, overlay(3))
  integer(8) :: offset
  real(8), allocatable :: plain(:)
  type(field), allocatable :: tiles(:)

contains

  subroutine set_up
    type(view) :: first(1)
    integer(c_intptr_t), volatile :: handle
    alias => pointed
    matrix(1:4, 1:n / 4) => remapped
    first(1)%values => viewed
    views = first
    handle = transfer(c_loc(addressed), handle)
    call c_f_pointer(transfer(handle, c_null_ptr), from_address, [n])
    allocate (moved_from(n), original%values(n), plain(large), tiles(2))
    before_move => moved_from
    call move_alloc(moved_from, moved)
    original%values = 0
    copied = original
    offset = (loc(beyond) - loc(base)) / 8
    plain = 0.5d0
    allocate (tiles(2)%values(large))
    tiles(2)%values = 2
  end subroutine

  subroutine copy(to, from)
    real(8) :: to(n), from(n)
    to = from
  end subroutine

  subroutine overwrite(v)
    real(8) :: v(n, count), shared(n), pointee(n)
    common /block/ shared
    pointer (cray, pointee)
    integer :: i
    alias = v(:, 1)
    matrix = reshape(v(:, 2), [4, n / 4])
    views(1)%values = v(:, 3)
    from_address = v(:, 4)
    before_move = v(:, 5)
    copied%values = v(:, 6)
    overlay(3:) = v(:, 7)
    shared = v(:, 8)
    call copy(strided(::2), v(:, 9))
    open (10, status='scratch', form='unformatted')
    write (10) v(:, 10)
    rewind (10)
    read (10) filed
    close (10)
    do i = 1, n
      base(offset + i) = v(i, 11)
    end do
    spread_to = sum(spread(v(:, 12), 2, 2), 2) / 2
    cray = loc(original%values)
    pointee = v(:, 13)
  end subroutine

  real(8) function objective()
    real(8) :: halves(n / 2, 2)
    common /block/ halves
    integer :: turn, i
    objective = 0
    do turn = 1, 2
      call overwrite(turn * x**2)
      do i = 1, n
        objective = objective + pointed(i)**2 * x(i, 1) + remapped(i)**2 * x(i, 2) &
          + viewed(i)**2 * x(i, 3) + addressed(i)**2 * x(i, 4) + moved(i)**2 * x(i, 5) &
          + copied%values(i)**2 * x(i, 6) + overlaid(i)**2 * x(i, 7) &
          + halves(mod(i - 1, n / 2) + 1, (i - 1) / (n / 2) + 1)**2 * x(i, 8) &
          + strided(2 * i - 1)**2 * x(i, 9) + filed(i)**2 * x(i, 10) + beyond(i)**2 * x(i, 11) &
          + spread_to(i)**2 * x(i, 12) + original%values(i)**2 * x(i, 13)
      end do
    end do
  end function

  real(8) function weighted()
    integer :: i
    weighted = 0
    do i = 1, large
      weighted = weighted + plain(i) * tiles(2)%values(i) * x(1, 1)
    end do
  end function

end module

program main
  use ebb
  use tricks
  implicit none
  interface
    integer(c_size_t) function bytes_taped() bind(c, name='ebb_bytes_taped')
      import
    end function
  end interface
  real(8) :: dx(n, count), value
  integer :: k

  call set_up
  x = reshape([(0.5d0 + mod(k, 9) / 8d0, k = 1, n * count)], shape(x))
  dx = 0
  value = ebb_gradient(objective, [ebb_wrt(x, dx)])
  do k = 1, count
    if (all(abs(dx(:, k) - 25 * x(:, k)**4) < 1d-11)) cycle
    print *, 'WRONG: trick', k
    error stop
  end do

  dx = 0
  value = ebb_gradient(weighted, [ebb_wrt(x, dx)])
  if (dx(1, 1) /= large) error stop 'WRONG: the plain tables'
  if (bytes_taped() > 2048) error stop 'the plain tables are taped'
end program
