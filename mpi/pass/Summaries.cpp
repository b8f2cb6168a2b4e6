//===- Summaries.cpp - What MPI does with pointers ------------------------===//
//
// A message may hold an address, and come back. The arguments after the communicator are a request
// or a status, and Fortran's error code. A datatype can lead out of its buffer's object only by
// addresses from MPI_Get_address, which has no row and so lets them escape.
//
//===----------------------------------------------------------------------===//

#include "mpi/pass/Summaries.h"

#include "libraries/pass/NameTable.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InstrTypes.h"

using namespace llvm;

namespace ebb {

/// Zero if it is not known.
static int64_t bytesOf(const Value &Datatype) {
  return StringSwitch<int64_t>(Datatype.getName())
      .Case("ompi_mpi_int", sizeof(int))
      .Case("ompi_mpi_long", sizeof(long))
      .Case("ompi_mpi_float", sizeof(float))
      .Case("ompi_mpi_double", sizeof(double))
      .Default(0);
}

std::optional<Summary> summarizeMPIFunction(StringRef Name, const CallBase &Call) {
  using enum PointerEffect::Kind;
  auto From = Pointers::from;
  // clang-format off
  static const NameTable<Summary>::Row Rows[] = {
      {{{Sends, 0}, {Changes, From(6)}}, "mpi_{,i}{,s,b,r}send"},
      {{{Receives, 0}, {Changes, From(6)}}, "mpi_recv"},
      {{{Keeps, 0}, {Changes, From(6)}}, "mpi_irecv"},
      {{{Sends, 0}, {Receives, 5}, {Changes, From(11)}}, "mpi_sendrecv"},
      {{{Sends, 0}, {Receives, 0}, {Changes, From(5)}}, "mpi_bcast"},
      {{{Sends, 0}, {Sends, 1}, {Receives, 1}, {Changes, From(6)}},
       "mpi_{reduce,allreduce,scan,exscan}"},
      {{{Sends, 0}, {Sends, 3}, {Receives, 3}, {Changes, From(7)}},
       "mpi_{gather,allgather}{,v} mpi_scatter mpi_alltoall"},
      {{{Sends, 0}, {Sends, 4}, {Receives, 4}, {Changes, From(9)}}, "mpi_scatterv mpi_alltoallv"},
      {{{Changes, From(0)}}, "mpi_{wait,test}{,all,any,some} mpi_comm_{rank,size,dup,split,free} "
                             "mpi_cart_{create,coords,rank,shift,get} mpi_dims_create mpi_get_count "
                             "mpi_type_{contiguous,vector,indexed,create_subarray,commit,free,size} "
                             "mpi_{barrier,abort,finalize,initialized,probe,iprobe}"},
      {{{Writes, 0}}, "__ebb_mpi_detach"},
  };
  // Where the count is. These often get a field of the struct that holds the arrays, which would
  // escape if the message might reach their addresses.
  static const NameTable<unsigned>::Row CountRows[] = {
      {1, "mpi_bcast"}, {2, "mpi_{reduce,allreduce,scan,exscan}"}};
  // clang-format on
  static const NameTable<Summary> Table{Rows};
  static const NameTable<unsigned> Counts{CountRows};
  const Summary *Row = Table.find(Name);
  if (!Row)
    return std::nullopt;
  Summary Found = *Row;
  if (const unsigned *Place = Counts.find(Name); Place && *Place + 1 < Call.arg_size())
    for (PointerEffect &Effect : Found) {
      Effect.Count = Call.getArgOperand(*Place);
      Effect.Bytes = bytesOf(*Call.getArgOperand(*Place + 1));
    }
  return Found;
}

} // namespace ebb
