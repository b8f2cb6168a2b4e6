// The entry points that read files, or read or write them in the background. What is read depends
// on no input. A replay takes it from the journal, and touches no file.
#include "runtime/mpi/image.h"
#include "runtime/mpi/interface.h"
#include "runtime/mpi/session.h"

using namespace ebb::runtime;
using namespace ebb::runtime::mpi;

namespace {

/// Runs a transfer to or from a file, unless this step has done so before. Returns MPI's code.
template <class Transfer>
int transferOnce(MPI_Status *place, MPI_Status &status, Transfer transfer) {
  status = {};
  int code = replaying() ? MPI_SUCCESS : transfer(&status);
  journal(&code, sizeof code);
  journal(&status, sizeof status);
  deliverStatus(place, status);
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

template <class Write, class... Arguments>
int writeNow(MPI_Request *request, Write write, Arguments... arguments) {
  return completeNow(request, [&](MPI_Status *status) {
    return transferOnce(MPI_STATUS_IGNORE, *status,
                        [&](MPI_Status *outcome) { return write(arguments..., outcome); });
  });
}

} // namespace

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
