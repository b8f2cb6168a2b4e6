// The C entry points that are generated from the table.
#include "mpi/runtime/interface.h"
#include "mpi/runtime/kinds.h"

using namespace ebb::runtime::mpi::kinds;

#define EBB_PARAMETER(Kind, name) Kind::C name
#define EBB_WRAP(manner, Name, ...)                                                                \
  extern "C" int __ebb_MPI_##Name(EBB_EACH(EBB_PARAMETER, x, __VA_ARGS__)) {                       \
    return Signature<__VA_ARGS__>::manner<MPI_##Name>(EBB_EACH(EBB_NAME, x, __VA_ARGS__));         \
  }

#define EBB_BLOCKING(Name, Immediate, ...)                                                         \
  int __ebb_MPI_##Name(EBB_EACH(EBB_PARAMETER, x, __VA_ARGS__)) {                                  \
    return __ebb_MPI_##Immediate(EBB_EACH(EBB_NAME, x, __VA_ARGS__), nullptr);                     \
  }
#define EBB_QUERY(...) EBB_WRAP(query, __VA_ARGS__)
#define EBB_ONCE(...) EBB_WRAP(once, __VA_ARGS__)
#define EBB_NEW_COMM(...) EBB_WRAP(newComm, __VA_ARGS__)
#define EBB_FREE(...) EBB_WRAP(free, __VA_ARGS__)
#include "mpi/runtime/functions.def"
