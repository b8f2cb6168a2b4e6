! OpenMP as flang emits it.
function fortran_loops(x) result(total) bind(c)
  use omp_lib
  implicit none
  real(8), intent(in) :: x(32)
  real(8) :: total, u(32), v(32), gain, last, peak, product, bins(3)
  integer :: i
  gain = x(1)*x(2)
  total = x(3)
  peak = x(4)
  product = x(5)
  bins = x(6:8)
  !$omp parallel do schedule(dynamic, 3) firstprivate(gain) lastprivate(last) if (x(1) > 0)
  do i = 1, 32
    last = gain*x(i)*x(33 - i)
    u(i) = sin(last)
  end do
  !$omp parallel
  !$omp workshare
  v = u*x
  !$omp end workshare
  !$omp do reduction(+:total) reduction(max:peak) reduction(*:product)
  do i = 1, 32
    total = total + v(i)*u(modulo(i, 32) + 1)
    peak = max(peak, x(i) + 2*i)
    product = product*(1 + x(i)/32)
  end do
  !$omp do reduction(+:bins)
  do i = 1, 32
    bins(modulo(i, 3) + 1) = bins(modulo(i, 3) + 1) + u(i)*x(i)
  end do
  !$omp end parallel
  total = total*last + peak*product + bins(1)*bins(2)/bins(3)
end function

function fortran_threads(x) result(total) bind(c)
  use omp_lib
  implicit none
  real(8), intent(in) :: x(32)
  real(8) :: total, handed, norm, product, parts(2)
  real(8), save :: carried
  !$omp threadprivate(carried)
  integer(omp_lock_kind) :: lock
  carried = x(1)*x(2)
  norm = x(3)
  product = x(4)
  total = 0
  call omp_init_lock(lock)
  !$omp parallel private(handed) copyin(carried)
  !$omp single
  !$omp task shared(parts) depend(out:norm)
  parts(1) = x(5)*x(6)
  !$omp end task
  !$omp task shared(parts) depend(in:norm)
  parts(2) = parts(1)*x(7)
  !$omp end task
  !$omp taskwait
  handed = parts(1) + parts(2)
  !$omp end single copyprivate(handed)
  carried = carried*x(10 + omp_get_thread_num())
  !$omp critical
  norm = sqrt(norm**2 + carried**2)
  !$omp end critical
  !$omp atomic
  product = product*carried
  call omp_set_lock(lock)
  total = sqrt(total**2 + (handed*carried)**2)
  call omp_unset_lock(lock)
  !$omp end parallel
  call omp_destroy_lock(lock)
  total = total*norm + product
end function
