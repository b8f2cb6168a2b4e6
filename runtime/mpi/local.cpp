// The entry points that send no derivatives: the process, memory and packing.
#include "runtime/derivatives.h"
#include "runtime/error.h"
#include "runtime/mirror.h"
#include "runtime/mpi/image.h"
#include "runtime/mpi/interface.h"
#include "runtime/mpi/kinds.h"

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

} // namespace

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

static int duplicateAtOnce(MPI_Comm comm, MPI_Comm *copy) {
  Guard guard;
  auto copying = ask<MPI_Request>(MPI_Comm_idup, comm, copy);
  session().await(
      [&] { return test(copying); },
      [] {
        inform("waiting for all ranks to call MPI_Comm_idup, which blocks within a derivative. If "
               "they wait for this one, copy the communicator before the request.");
      });
  return MPI_SUCCESS;
}

/// This blocks, as making the shadow does.
int __ebb_MPI_Comm_idup(MPI_Comm comm, MPI_Comm *copy, MPI_Request *request) {
  using namespace kinds;
  return completeNow(request, [&](MPI_Status *) {
    return Signature<Comm, Out<Comm>>::newComm<duplicateAtOnce>(comm, copy);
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
