! MATMUL of all small shapes and layouts. Whole numbers make the sums exact.
module operands
  implicit none
  integer, parameter :: most = 11
  real(8) :: a(2 * most, most), b(2 * most, most), w(most, most)
  integer :: rows, inner, columns, gap
  logical :: turned

contains

  real(8) function weighted()
    weighted = weigh(a(::gap, :), b(::3 - gap, :))
  end function

  real(8) function weigh(left, right)
    real(8), intent(in) :: left(:, :), right(:, :)
    if (turned) then
      weigh = sum(w(:rows, :columns) * matmul(transpose(left(:inner, :rows)), right(:inner, :columns)))
    else
      weigh = sum(w(:rows, :columns) * matmul(left(:rows, :inner), right(:inner, :columns)))
    end if
  end function
end module

program products
  use ebb
  use operands
  implicit none
  real(8) :: da(2 * most, most), db(2 * most, most), value
  integer :: k, layout

  a = reshape([(mod(7 * k, 13) - 6, k = 1, size(a))], shape(a))
  b = reshape([(mod(5 * k, 11) - 4, k = 1, size(b))], shape(b))
  w = reshape([(mod(3 * k, 7) + 1, k = 1, size(w))], shape(w))
  do layout = 0, 3
    gap = 1 + mod(layout, 2)
    turned = layout >= 2
    do rows = 0, most
      do inner = 0, most
        do columns = 0, 3
          da = 0
          db = 0
          value = ebb_gradient(weighted, [ebb_wrt(a, da), ebb_wrt(b, db)])
          if (value /= weighted()) error stop 'the value is wrong'
          call take_off(a(::gap, :), da(::gap, :), b(::3 - gap, :), db(::3 - gap, :))
          if (any(da /= 0) .or. any(db /= 0)) error stop 'the gradient is wrong'
        end do
      end do
    end do
  end do

contains

  subroutine take_off(left, by_left, right, by_right)
    real(8) :: left(:, :), by_left(:, :), right(:, :), by_right(:, :)
    integer :: i, j, k, row, column
    do j = 1, columns
      do i = 1, rows
        do k = 1, inner
          row = merge(k, i, turned)
          column = merge(i, k, turned)
          by_left(row, column) = by_left(row, column) - w(i, j) * right(k, j)
          by_right(k, j) = by_right(k, j) - w(i, j) * left(row, column)
        end do
      end do
    end do
  end subroutine
end program
