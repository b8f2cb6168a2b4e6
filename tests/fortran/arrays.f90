! Array intrinsics, sections and assignment.
module array_objectives
  implicit none
contains

  ! Gives each element a weight of its own, so that one in the wrong place shows.
  real(8) function weighted(values, n)
    integer, intent(in) :: n
    real(8), intent(in) :: values(n)
    integer :: i
    weighted = 0
    do i = 1, n
      weighted = weighted + sin(real(i, 8))*values(i)**2
    end do
  end function

  real(8) function reshaping(x) result(total) bind(c)
    real(8) :: x(32), a(4, 8)
    a = reshape(x, shape(a))
    total = weighted(reshape(a(1:3, 2:8:2), [2, 6]), 12) + weighted(transpose(a(4:1:-1, :)), 32)
    total = total + weighted(reshape(x(1:9:2), [2, 3, 2], pad=x(20:22), order=[2, 3, 1]), 12)
    total = total + weighted(spread(a(1:2, 1:3), 2, 3), 18) + weighted(spread(x(5), 1, 3), 3)
  end function

  real(8) function shifting(x) result(total) bind(c)
    real(8) :: x(32), a(4, 8)
    a = reshape(x, shape(a))
    total = weighted(cshift(a, -11, dim=2), 32) + weighted(cshift(x(::3), 4), 11)
    total = total + weighted(cshift(a, [1, 0, -1, 2, 7, 4, 3, 1]), 32)
    total = total + weighted(eoshift(a, [1, -2, 9, 0], x(1:4), 2), 32) + weighted(eoshift(a, -1), 32)
    total = total + weighted(eoshift(x(1:7), 2, x(30)), 7)
  end function

  real(8) function packing(x) result(total) bind(c)
    real(8) :: x(32), a(4, 8)
    logical :: mask(4, 8)
    integer :: i
    a = reshape(x, shape(a))
    mask = reshape([(mod(i, 3) == 0, i=1, 32)], shape(mask))
    total = weighted(pack(a, mask), 10) + weighted(pack(a, mask, x(32:1:-2)), 16)
    total = total + weighted(unpack(x(2::2), mask, a), 32) + weighted(unpack(x, mask, x(7)), 32)
    total = total + weighted(pack(a(1:2, :), .true.), 16)
  end function

  real(8) function transferring(x) result(total) bind(c)
    real(8) :: x(32)
    complex(8) :: z(4)
    integer(1), allocatable :: bytes(:)
    z = transfer(x(1:16:2), z)
    bytes = transfer(x(20:25), [0_1])
    total = aimag(z(2)*z(3)) + weighted(transfer(bytes, 0d0, 5), 5) + transfer(z(4)**2, 0d0)
  end function

  real(8) function reducing(x) result(total) bind(c)
    real(8) :: x(32), a(2, 4, 4)
    logical :: mask(2, 4, 4)
    integer :: i
    a = reshape(x, shape(a))
    mask = reshape([(mod(i, 5) /= 0, i=1, 32)], shape(mask))
    total = sum(a(:, 2:, :)**2, mask(:, :3, :))*product(a(1, :, ::2)) + norm2(a(:, :, 3:))
    total = total + maxval(a, mask)*minval(a(2, :, :)) + sum(x(1:0)) + product(x, .false.)
    total = total + weighted(sum(a, 2, mask), 8) + weighted(product(a, 3), 8)
    total = total + weighted(maxval(a, 1), 16) + weighted(minval(a, 2, mask), 8)
    total = total + weighted(norm2(a, 3), 8) + norm2(1d200*x(1:3))/1d200
    total = total + norm2(1d-200*x(4:6))/1d-200 + norm2(0*x)
  end function

  real(8) function locating(x) result(total) bind(c)
    real(8) :: x(32), a(4, 8)
    integer :: place(2), counts(4, 8)
    a = reshape(x, shape(a))
    place = maxloc(a)
    counts = merge(2, 1, spread([.true., .false., .true., .true.], 2, 8))
    total = a(place(1), place(2))**2*x(minloc(x, 1)) + weighted(x(maxloc(a, 2)), 4)
    total = total + weighted(x(sum(counts, 2)), 4) + weighted(x(1 + count(counts > 1, 2)), 4)
    total = total + weighted(x(matmul(counts(:, 1:4), counts(:, 1))), 4) + x(findloc(counts(:, 1), 1, 1))
    if (any(all(a > 0, 1))) total = total*x(3)
  end function

  real(8) function multiplying(x) result(total) bind(c)
    real(8) :: x(32), a(4, 8)
    integer :: steps(4)
    a = reshape(x, shape(a))
    steps = [2, -1, 3, 1]
    total = weighted(matmul(a(:, 1:3), a(3:1:-1, 4:8)), 20) + weighted(matmul(a, x(1:8)), 4)
    total = total + weighted(matmul(x(1:8:2), a), 8) + weighted(matmul(transpose(a), a(:, 1:2)), 16)
    total = total + weighted(matmul(steps, a), 8) + dot_product(a(2, :), x(32:25:-1))
    total = total + dot_product(steps, a(:, 2))**2 + dot_product(a(:, 3), real(steps, 4))**2
  end function

  real(8) function complex_arrays(x) result(total) bind(c)
    real(8) :: x(32)
    complex(8) :: z(4, 4), w
    integer :: n
    z = reshape(cmplx(x(:16), x(17:), 8), shape(z))
    n = size(pack(x(1:3), x(1:3) > 0))
    w = sum(z(2, :)**n) + product(z(:, 3)) + dot_product(z(1, :), z(:, 4))/z(2, 2)**(-n)
    w = w + sum(matmul(z, x(1:4))*sum(z, 1)) + sum(cshift(z, 1, 2)*transpose(z)) + z(1, 1)**int(n, 8)
    total = real(w) + 0.3d0*aimag(w) + abs(sqrt(w))
  end function

  real(8) function single_precision(x) result(total) bind(c)
    real(8) :: x(32)
    real :: a(4, 8), b(4)
    complex :: z(4)
    a = reshape(real(x), shape(a))
    b = matmul(a, a(2, :))/8 + sum(cshift(a, 1)*a, 2)/8
    z = cmplx(b, a(:, 1))
    total = norm2(b) + dot_product(b, a(:, 3)) + product(b(1:2)) + real(dot_product(z, z**2))/20
  end function

  real(8) function elementals(x) result(total) bind(c)
    real(8) :: x(32)
    integer :: n
    n = count(x > 0)/8
    total = modulo(-x(1) - 4, x(2) + 9)*mod(x(3) + 11, x(4) + 7) + erfc_scaled(x(5))
    total = total + 99*erfc_scaled(30*x(6)) + fraction(x(7) + 4)*scale(x(8), n)
    total = total + set_exponent(x(9) + 4, n) + nearest(x(10), 1d0)**2 + 1d-15*rrspacing(x(11) + 4)
    total = total + x(12)**n + x(13)**int(-n, 8) + sign(x(14), -x(15))*dim(x(16) + 2, x(17))
    total = total + hypot(x(18), x(19)) + floor(x(20)/9 + 2)*x(21) + spacing(x(22)) + gamma(x(23))
  end function

  real(8) function overlapping(x) result(total) bind(c)
    real(8), target :: x(32)
    real(8), pointer :: p(:), q(:, :)
    real(8) :: a(4, 8)
    integer :: i
    p => x(31:1:-2)
    x(3:18) = p
    q(0:3, 1:8) => x
    q(:, 2:) = q(:, :7)
    a = q
    a([4, 1], [2, 5, 3]) = a(1:2, 1:3)*x(1)
    forall (i=1:4, a(i, 1) > 0) a(i, i:i + 2) = a(5 - i, 1:3)*a(i, 8)
    where (a(:, 8) > 0) a(:, 7) = a(4:1:-1, 7)*a(:, 8)
    call running_sum(a(2, :), 8)
    total = weighted(a, 32)
  end function

  subroutine running_sum(u, n)
    integer :: n, i
    real(8) :: u(n)
    do i = 2, n
      u(i) = u(i) + u(i - 1)/2
    end do
  end subroutine

  real(8) function growing(x) result(total) bind(c)
    real(8) :: x(32)
    real(8), allocatable :: u(:), v(:), m(:, :)
    integer :: i, j, status
    allocate (u(0))
    do i = 1, 12
      u = [u, x(i)*(1 + sum(u)/20), [(x(j), j=i, 2*i, 7)]]
      if (mod(i, 4) == 0) u = u(4:)
    end do
    allocate (v(-1:size(u) - 2), source=u)
    allocate (v(3), stat=status)
    if (status /= 0) v(-1) = v(0)*x(32)
    allocate (m(2, 3), source=x(31))
    m = reshape(x(1:8)*m(2, 2), [4, 2])
    call move_alloc(v, u)
    total = weighted(u, size(u))*lbound(u, 1) + weighted(m, 8)
  end function

end module
