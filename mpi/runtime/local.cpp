// The entry points that send no derivatives: the process, error handlers, memory and packing.
#include "mpi/runtime/image.h"
#include "mpi/runtime/interface.h"
#include "mpi/runtime/kinds.h"
#include "runtime/shadow/derivatives.h"
#include "runtime/shadow/mirror.h"
#include "runtime/support/error.h"

using namespace ebb::runtime;
using namespace ebb::runtime::mpi;

namespace {

int adoptWorld(int code) {
  if (code == MPI_SUCCESS)
    Shadow::adopt(MPI_COMM_WORLD);
  return code;
}

/// The program's own may be gone by the time of a replay.
MPI_Comm forPacking(MPI_Comm comm) { return replaying() ? MPI_COMM_SELF : comm; }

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

double __ebb_MPI_Wtime() { return loggedValue(MPI_Wtime()); }

#define EBB_ERROR_HANDLER(Name)                                                                    \
  int __ebb_MPI_##Name##_create_errhandler(MPI_##Name##_errhandler_function *function,             \
                                           MPI_Errhandler *handler) {                              \
    return callOnce([&] { return MPI_##Name##_create_errhandler(function, handler); }, handler);   \
  }
EBB_ERROR_HANDLER(Comm)
EBB_ERROR_HANDLER(File)
EBB_ERROR_HANDLER(Win)

int __ebb_MPI_Type_get_contents(MPI_Datatype type, int integerCount, int addressCount,
                                int typeCount, int *integers, MPI_Aint *addresses,
                                MPI_Datatype *types) {
  auto call = [&] {
    return MPI_Type_get_contents(type, integerCount, addressCount, typeCount, integers, addresses,
                                 types);
  };
  return callOnce(call, std::span(integers, integerCount), std::span(addresses, addressCount),
                  std::span(types, typeCount));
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
  Region from = session().region(data, count, type);
  Region to = Region::ofBytes(static_cast<char *>(packed) + *position, from.bytes);
  from.willRead();
  to.willWrite();
  willWrite(position, sizeof *position);
  check(MPI_Pack(data, count, type, packed, room, position, forPacking(comm)));
  noteMoved(to, from);
  return MPI_SUCCESS;
}

int __ebb_MPI_Unpack(const void *packed, int room, int *position, void *data, int count,
                     MPI_Datatype type, MPI_Comm comm) {
  Guard guard;
  Region to = session().region(data, count, type);
  Region from = Region::ofBytes(static_cast<const char *>(packed) + *position, to.bytes);
  from.willRead();
  to.willWrite();
  willWrite(position, sizeof *position);
  check(MPI_Unpack(packed, room, position, data, count, type, forPacking(comm)));
  noteMoved(to, from);
  return MPI_SUCCESS;
}
