! Each kind of argument that the Fortran bindings convert.
subroutine compose(first, second, count, datatype)
  implicit none
  integer :: count, datatype, bytes, code
  real(8) :: first(2, count), second(2, count)
  call mpi_type_size(datatype, bytes, code)
  second(2, :) = second(2, :) + second(1, :)*first(2, :)*16/bytes
  second(1, :) = second(1, :)*first(1, :)
end subroutine

function from_fortran(x) result(total) bind(c)
  implicit none
  include 'mpif.h'
  real(8) :: x(32), total
  external :: compose
  real(8) :: u(8), v(8), best(2)
  real(8), save, target :: far(2)
  integer :: rank, ranks, left, right, ring, pair, absolute, op, code, k, which, done, count, file
  integer :: requests(4), indices(4), status(mpi_status_size), counts(8), offsets(8), types(8)
  integer(mpi_address_kind) :: address(1)

  call mpi_comm_size(mpi_comm_world, ranks, code)
  call mpi_cart_create(mpi_comm_world, 1, [ranks], [.true.], .false., ring, code)
  call mpi_comm_rank(ring, rank, code)
  call mpi_cart_shift(ring, 0, 1, left, right, code)
  u = x(1:8)*x(9:16)
  v = x(17:24)

  call mpi_irecv(v(1), 2, mpi_double_precision, left, 0, ring, requests(1), code)
  call mpi_irecv(v(3), 2, mpi_real8, right, 1, ring, requests(2), code)
  call mpi_isend(u(1), 2, mpi_double_precision, right, 0, ring, requests(3), code)
  call pmpi_isend(u(3), 2, mpi_real8, left, 1, ring, requests(4), code)
  call mpi_waitany(4, requests, which, mpi_status_ignore, code)
  total = x(1)*merge(1, 100, requests(which) == mpi_request_null)
  do
    call mpi_waitsome(4, requests, done, indices, mpi_statuses_ignore, code)
    if (done == mpi_undefined) exit
    if (requests(indices(1)) /= mpi_request_null) call mpi_abort(ring, 1, code)
  end do
  call mpi_sendrecv(u(5), 1, mpi_double_precision, right, 2, v(5), 3, mpi_double_precision, left, 2, &
                    ring, status, code)
  call mpi_get_count(status, mpi_double_precision, count, code)
  if (count /= 1 .or. status(mpi_source) /= left) call mpi_abort(ring, 1, code)

  call mpi_allreduce(mpi_in_place, v(7), 1, mpi_double_complex, mpi_prod, ring, code)
  best = [x(3) + 2*rank, x(4)]
  call mpi_allreduce(mpi_in_place, best, 1, mpi_2double_precision, mpi_maxloc, ring, code)
  call mpi_type_contiguous(2, mpi_double_precision, pair, code)
  call mpi_type_commit(pair, code)
  call mpi_op_create(compose, .false., op, code)
  call mpi_scan(mpi_in_place, v, 2, pair, op, ring, code)
  call mpi_op_free(op, code)
  call mpi_type_free(pair, code)

  far = x(5:6)**2
  call mpi_get_address(far, address(1), code)
  call mpi_type_create_struct(1, [2], address, [mpi_double_precision], absolute, code)
  call mpi_type_commit(absolute, code)
  call mpi_bcast(mpi_bottom, 1, absolute, 0, ring, code)
  call mpi_type_free(absolute, code)

  counts = 1
  offsets = [(8*k, k=0, 7)]
  types = mpi_double_precision
  call mpi_alltoallw(x(25), counts, offsets, types, u, counts, offsets, types, ring, code)

  call mpi_file_open(ring, ' from-fortran ', mpi_mode_create + mpi_mode_wronly + mpi_mode_delete_on_close, &
                     mpi_info_null, file, code)
  if (code /= mpi_success) call mpi_abort(ring, 1, code)
  call mpi_file_close(file, code)
  call mpi_barrier(ring, code)
  call mpi_comm_free(ring, code)

  total = total + best(1)*best(2) + (rank + 1)*far(1)*far(2) + 0*mpi_wtime()
  do k = 1, 8
    total = total + (k + rank)*u(k)*v(k)
  end do
end function

module tally
  implicit none
  real(8) :: total
contains
  subroutine note_deletion(comm, key, value, extra, code)
    integer :: comm, key, code
    integer(8) :: value, extra
    total = total + value*extra/(10 + total**2)
    code = 0
  end subroutine
end module

! Steps that count in an attribute, a name and an info object.
function state_from_fortran(x) result(u) bind(c)
  use ebb
  use tally
  implicit none
  include 'mpif.h'
  real(8) :: x(32), u
  integer :: comm, info, key, old_key, old_count, step, letters, code
  integer(mpi_address_kind) :: count
  character(mpi_max_object_name) :: name
  character(8) :: text
  logical :: found

  call mpi_comm_dup(mpi_comm_world, comm, code)
  call mpi_info_create(info, code)
  call mpi_comm_create_keyval(mpi_comm_dup_fn, note_deletion, key, 3_mpi_address_kind, code)
  call mpi_keyval_create(mpi_null_copy_fn, mpi_null_delete_fn, old_key, 0, code)
  call mpi_comm_set_attr(comm, key, 1_mpi_address_kind, code)
  call mpi_attr_put(comm, old_key, -1, code)
  call mpi_comm_set_name(comm, 'a', code)
  total = x(1)
  do step = 1, 5
    call ebb_checkpoint_binomial(2)
    call mpi_comm_get_attr(comm, key, count, found, code)
    call mpi_comm_set_attr(comm, key, count + 1, code)
    call mpi_attr_get(comm, old_key, old_count, found, code)
    call mpi_attr_put(comm, old_key, old_count - 1, code)
    call mpi_comm_get_name(comm, name, letters, code)
    call mpi_comm_set_name(comm, trim(name)//'a', code)
    text = 'none'
    call mpi_info_get(info, 'last', len(text), text, found, code)
    if (.not. found .neqv. text == 'none') call mpi_abort(comm, 1, code)
    call mpi_info_set(info, 'last', name, code)
    total = total + x(step)*(count - old_count + letters + len_trim(text))/(20 + total)
  end do
  call mpi_info_free(info, code)
  call mpi_comm_free(comm, code)
  call mpi_comm_free_keyval(key, code)
  call mpi_keyval_free(old_key, code)
  u = total
end function
