! The analysis knows flang's runtime by summaries. Each route below takes reals through one of its
! functions, or has one overwrite a factor that the reverse sweep needs.
module routes
  implicit none
  integer, parameter :: n = 16, moves = 15, overwrites = 6, large = 20000

  type :: field
    real(8), allocatable :: values(:)
  end type

  real(8) :: x(n, moves), y(overwrites), identity(n, n)
  logical :: everywhere(n)
  real(8), allocatable :: t1(:), t2(:), t3(:), t4(:, :), t5(:), t6(:), t7(:), t8(:), t9(:), t10(:)
  real(8), allocatable :: t11(:), t12(:), t13(:), t14(:), t15(:), zeros(:)
  real(8), allocatable :: assigned(:), gappy(:), moved(:)
  real(8) :: listed(n), parsed(n)
  type(field) :: original, replaced

  integer :: length
  real(8), allocatable :: weights(:), state(:), turned(:)
  namelist /sizes/ length
  namelist /table/ listed

contains

  subroutine set_up
    character(40) :: text
    integer :: i
    identity = 0
    do i = 1, n
      identity(i, i) = 1
    end do
    everywhere = .true.
    allocate (zeros(n), assigned(n), gappy(2 * n), moved(n), original%values(n), replaced%values(n))
    zeros = 0
    assigned = 3; gappy = 3; moved = 3; listed = 3; parsed = 3
    original%values = 5
    replaced%values = 3
    write (text, '(a, i0, a)') '&sizes length=', large, ' /'
    read (text, nml=sizes)
    allocate (weights(length), state(length))
    weights = 2
  end subroutine

  subroutine move(v)
    real(8) :: v(:, :)
    type(field) :: first, second
    complex(8) :: z(n)
    integer :: i
    t1 = v(:, 1)
    t2 = cshift(cshift(v(:, 2), 1), -1)
    t3 = [(eoshift(zeros(:1), 1, v(i, 3)), i = 1, n)]
    t4 = transpose(v(:, 4:4))
    t5 = reshape(zeros(:0), [n], pad=v(:, 5))
    t6 = pack(zeros, .not. everywhere, v(:, 6))
    t7 = unpack(zeros, .not. everywhere, v(:, 7))
    t8 = matmul(identity, v(:, 8))
    t9 = matmul(v(:, 9), identity)
    t10 = [(dot_product(identity(:, i), v(:, 10)), i = 1, n)]
    t11 = maxval(v(:, 11:11), 2)
    t12 = transfer(v(:, 12), zeros)
    allocate (first%values, source=v(:, 13))
    second = first
    t13 = second%values
    z = v(:, 14)
    t14 = [(real(dot_product(cmplx(identity(:, i), kind=8), z)), i = 1, n)]
    t15 = [v(:2, 15), v(3:, 15)]
  end subroutine

  real(8) function through_intrinsics() result(total)
    integer :: turn, i
    total = 0
    do turn = 1, 2
      call move(turn * x)
      do i = 1, n
        total = total + t1(i)**2 + t2(i)**2 + t3(i)**2 + t4(1, i)**2 + t5(i)**2 + t6(i)**2 &
          + t7(i)**2 + t8(i)**2 + t9(i)**2 + t10(i)**2 + t11(i)**2 + t12(i)**2 + t13(i)**2 &
          + t14(i)**2 + t15(i)**2
      end do
    end do
  end function

  subroutine clear(values)
    real(8) :: values(n)
    values = 0
  end subroutine

  subroutine overwrite
    character(40) :: text
    real(8), allocatable :: other(:), scribble(:)
    assigned = zeros
    call clear(gappy(::2))
    text = '&table listed=16*0 /'
    read (text, nml=table)
    text = '16*0'
    read (text, *) parsed
    other = zeros
    call move_alloc(other, moved)
    replaced = original
    scribble = zeros
  end subroutine

  real(8) function overwritten() result(total)
    integer :: i
    total = 0
    do i = 1, n
      total = total + assigned(i) * y(1) + gappy(2 * i - 1) * y(2) + listed(i) * y(3) &
        + parsed(i) * y(4) + moved(i) * y(5) + replaced%values(i) * y(6)
    end do
    call overwrite
  end function

  real(8) function weighted()
    integer :: i
    state = y(1)
    turned = cshift(weights, 1)
    state = cshift(state, -1)
    weighted = 0
    do i = 1, length
      weighted = weighted + weights(i) * state(i)
    end do
  end function

end module

program main
  use, intrinsic :: iso_c_binding
  use ebb
  use routes
  implicit none
  interface
    integer(c_size_t) function bytes_taped() bind(c, name='ebb_bytes_taped')
      import
    end function
  end interface
  real(8) :: dx(n, moves), dy(overwrites), value
  integer :: k

  call set_up
  x = reshape([(0.5d0 + mod(k, 9) / 8d0, k = 1, n * moves)], shape(x))
  dx = 0
  value = ebb_gradient(through_intrinsics, [ebb_wrt(x, dx)])
  do k = 1, moves
    if (all(dx(:, k) == 10 * x(:, k))) cycle
    print *, 'WRONG: move', k
    error stop
  end do

  y = 1
  dy = 0
  value = ebb_gradient(overwritten, [ebb_wrt(y, dy)])
  if (any(dy /= 3 * n)) then
    print *, 'WRONG: overwrite', findloc(dy /= 3 * n, .true.)
    error stop
  end if

  dy = 0
  value = ebb_gradient(weighted, [ebb_wrt(y, dy)])
  if (dy(1) /= 2 * large) error stop 'WRONG: the weights'
  if (bytes_taped() > large) error stop 'the weights or the state are taped'
end program
