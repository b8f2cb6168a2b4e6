// The entry points that send no derivatives: the process, memory, operators, packing and files.
#include "runtime/derivatives.h"
#include "runtime/error.h"
#include "runtime/mirror.h"
#include "runtime/mpi/image.h"
#include "runtime/mpi/interface.h"
#include "runtime/mpi/kinds.h"
#include "runtime/mpi/operators.h"

using namespace ebb::runtime;
using namespace ebb::runtime::mpi;

namespace {

int adoptWorld(int code) {
  if (code == MPI_SUCCESS)
    Shadow::adopt(MPI_COMM_WORLD);
  return code;
}

/// The sizes of what MPI_Alloc_mem has given out in this request.
struct Allocations : Extension {
  std::unordered_map<void *, size_t> sizes;
};

/// Runs a transfer to or from a file, unless this step has done so before. Returns MPI's code.
template <class Transfer>
int transferOnce(MPI_Status *place, MPI_Status &status, Transfer transfer) {
  status = {};
  int code = replaying() ? MPI_SUCCESS : transfer(&status);
  journal(&code, sizeof code);
  journal(&status, sizeof status);
  if (place != MPI_STATUS_IGNORE)
    deliver(place, status);
  return code;
}

template <class Read, class... Position>
int readFile(Read read, void *buffer, int count, MPI_Datatype type, MPI_Status *place,
             Position... position) {
  Guard guard;
  Region region = session().region(buffer, count, type);
  region.willWrite();
  MPI_Status status;
  int code = transferOnce(place, status, [&](MPI_Status *outcome) {
    Unguard unguard;
    return read(position..., buffer, count, type, outcome);
  });
  if (code != MPI_SUCCESS)
    return code;
  region.bytes =
      std::min<size_t>(region.bytes, ask<MPI_Count>(MPI_Get_elements_x, &status, MPI_BYTE));
  region.forEachRun([](char *run, size_t, size_t length) { journal(run, length); });
  noteOverwritten(region);
  return code;
}

/// Does at once what the program wants done in the background.
template <class Call> int completeNow(MPI_Request *request, Call call) {
  MPI_Status status = {};
  int code = call(&status);
  Guard guard;
  session().requests.hand(std::make_unique<Finished>(status), request);
  return code;
}

template <class Write, class... Arguments>
int writeNow(MPI_Request *request, Write write, Arguments... arguments) {
  return completeNow(request, [&](MPI_Status *status) {
    return transferOnce(MPI_STATUS_IGNORE, *status,
                        [&](MPI_Status *outcome) { return write(arguments..., outcome); });
  });
}

} // namespace

int ebb::runtime::mpi::createOperator(MPI_User_function *function, int commutes, MPI_Op *op,
                                      bool fortran,
                                      int (*create)(MPI_User_function *, int, MPI_Op *)) {
  MPI_Op made = MPI_OP_NULL;
  if (!replaying()) {
    if (int code = create(function, commutes, &made))
      return code;
    rememberOperator(made, function, fortran);
  }
  journal(&made, sizeof made);
  deliver(op, made);
  return MPI_SUCCESS;
}

int __ebb_MPI_Op_create(MPI_User_function *function, int commutes, MPI_Op *op) {
  return createOperator(function, commutes, op, /*fortran=*/false, MPI_Op_create);
}

int __ebb_MPI_Op_free(MPI_Op *op) {
  return retire(op, MPI_OP_NULL, [](MPI_Op handle) {
    forgetOperator(handle);
    return MPI_Op_free(&handle);
  });
}

int __ebb_MPI_Init(int *argc, char ***argv) { return adoptWorld(MPI_Init(argc, argv)); }

int __ebb_MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
  return adoptWorld(MPI_Init_thread(argc, argv, required, provided));
}

int __ebb_MPI_Finalize() {
  if (sweep() != Sweep::None)
    fail("MPI_Finalize was called within a derivative, which still needs MPI. Call it afterwards.");
  Shadow::checkAtExit();
  return MPI_Finalize();
}

double __ebb_MPI_Wtime() {
  double now = MPI_Wtime();
  journal(&now, sizeof now);
  return now;
}

int __ebb_MPI_Comm_idup(MPI_Comm comm, MPI_Comm *copy, MPI_Request *request) {
  using namespace kinds;
  return completeNow(request, [&](MPI_Status *) {
    return Signature<Comm, Out<Comm>>::newComm<MPI_Comm_dup>(comm, copy);
  });
}

int __ebb_MPI_Alloc_mem(MPI_Aint bytes, MPI_Info info, void *place) {
  using namespace kinds;
  auto *memory = static_cast<void **>(place);
  if (int code = Signature<Aint, Info, OutAddress>::once<MPI_Alloc_mem>(bytes, info, memory))
    return code;
  ensureMirrored(*memory, bytes);
  if (carriesTangents())
    clearDerivatives(*memory, bytes);
  Guard guard;
  request().extension<Allocations>().sizes[*memory] = bytes;
  return MPI_SUCCESS;
}

/// Memory of unknown size cannot be cleared, so its address must not be used again.
int __ebb_MPI_Free_mem(void *memory) {
  Guard guard;
  auto free = [memory] { return MPI_Free_mem(memory); };
  auto known = request().extension<Allocations>().sizes.extract(memory);
  if (known && !context().concurrent) {
    noteOverwritten(memory, known.mapped());
    session().dispose(free);
  } else {
    session().disposeAtEnd(free);
  }
  return MPI_SUCCESS;
}

int __ebb_MPI_Pack(const void *data, int count, MPI_Datatype type, void *packed, int room,
                   int *position, MPI_Comm comm) {
  Guard guard;
  hold(comm);
  Region from = session().region(data, count, type);
  Region to = Region::ofBytes(static_cast<char *>(packed) + *position, from.bytes);
  from.willRead();
  to.willWrite();
  willWrite(position, sizeof *position);
  check(MPI_Pack(data, count, type, packed, room, position, comm));
  noteMoved(to, from);
  return MPI_SUCCESS;
}

int __ebb_MPI_Unpack(const void *packed, int room, int *position, void *data, int count,
                     MPI_Datatype type, MPI_Comm comm) {
  Guard guard;
  hold(comm);
  Region to = session().region(data, count, type);
  Region from = Region::ofBytes(static_cast<const char *>(packed) + *position, to.bytes);
  from.willRead();
  to.willWrite();
  willWrite(position, sizeof *position);
  check(MPI_Unpack(packed, room, position, data, count, type, comm));
  noteMoved(to, from);
  return MPI_SUCCESS;
}

#define EBB_READ(Name)                                                                             \
  int __ebb_MPI_##Name(MPI_File file, void *to, int count, MPI_Datatype type,                      \
                       MPI_Status *status) {                                                       \
    return readFile(MPI_##Name, to, count, type, status, file);                                    \
  }
#define EBB_READ_AT(Name)                                                                          \
  int __ebb_MPI_##Name(MPI_File file, MPI_Offset at, void *to, int count, MPI_Datatype type,       \
                       MPI_Status *status) {                                                       \
    return readFile(MPI_##Name, to, count, type, status, file, at);                                \
  }
EBB_READ(File_read)
EBB_READ(File_read_all)
EBB_READ(File_read_shared)
EBB_READ(File_read_ordered)
EBB_READ_AT(File_read_at)
EBB_READ_AT(File_read_at_all)

int __ebb_MPI_File_iread(MPI_File file, void *to, int count, MPI_Datatype type,
                         MPI_Request *request) {
  return completeNow(request, [&](MPI_Status *status) {
    return __ebb_MPI_File_read(file, to, count, type, status);
  });
}

int __ebb_MPI_File_iread_at(MPI_File file, MPI_Offset at, void *to, int count, MPI_Datatype type,
                            MPI_Request *request) {
  return completeNow(request, [&](MPI_Status *status) {
    return __ebb_MPI_File_read_at(file, at, to, count, type, status);
  });
}

int __ebb_MPI_File_iwrite(MPI_File file, const void *from, int count, MPI_Datatype type,
                          MPI_Request *request) {
  return writeNow(request, MPI_File_write, file, from, count, type);
}

int __ebb_MPI_File_iwrite_at(MPI_File file, MPI_Offset at, const void *from, int count,
                             MPI_Datatype type, MPI_Request *request) {
  return writeNow(request, MPI_File_write_at, file, at, from, count, type);
}
