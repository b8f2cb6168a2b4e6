//===- Summaries.cpp - What MPI does with pointers ------------------------===//
//
// A message may hold an address, and come back. The arguments after the communicator are a request
// or a status, and Fortran's error code. A datatype can lead out of its buffer's object only by
// addresses from MPI_Get_address, which has no row and so lets them escape.
//
//===----------------------------------------------------------------------===//

#include "mpi/pass/Summaries.h"

#include "libraries/pass/NameTable.h"

#include "llvm/IR/InstrTypes.h"

using namespace llvm;

namespace ebb {

/// Whether a call names a datatype that is too narrow for an address, or is a real.
static bool namesNumbers(const CallBase &Call) {
  return any_of(Call.args(), [](const Value *Argument) {
    return is_contained({"ompi_mpi_double", "ompi_mpi_float", "ompi_mpi_int"}, Argument->getName());
  });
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
      {{{Writes, 1}, {Copies, 1, 0}, {Changes, From(6)}}, "mpi_{reduce,allreduce,scan,exscan}"},
      {{{Sends, 0}, {Sends, 3}, {Receives, 3}, {Changes, From(7)}},
       "mpi_{gather,allgather}{,v} mpi_scatter mpi_alltoall"},
      {{{Sends, 0}, {Sends, 4}, {Receives, 4}, {Changes, From(9)}}, "mpi_scatterv mpi_alltoallv"},
      {{{Changes, From(0)}}, "mpi_{wait,test}{,all,any,some} mpi_comm_{rank,size,dup,split,free} "
                             "mpi_cart_{create,coords,rank,shift,get} mpi_dims_create mpi_get_count "
                             "mpi_type_{contiguous,vector,indexed,create_subarray,commit,free,size} "
                             "mpi_{barrier,abort,finalize,initialized,probe,iprobe}"},
      {{{Writes, 0}}, "__ebb_mpi_detach"},
  };
  // These often get a field of the struct that holds the arrays.
  static const NameTable<Summary>::Row NumberRows[] = {
      {{{Writes, 0}}, "mpi_bcast"},
      {{{Writes, 1}}, "mpi_{reduce,allreduce,scan,exscan}"},
  };
  // clang-format on
  static const NameTable<Summary> Table{Rows}, OfNumbers{NumberRows};
  const Summary *Found = namesNumbers(Call) ? OfNumbers.find(Name) : nullptr;
  if (!Found)
    Found = Table.find(Name);
  return Found ? std::optional(*Found) : std::nullopt;
}

} // namespace ebb
