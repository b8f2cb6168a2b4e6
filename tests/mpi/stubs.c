/* MPI for one process, as programs bring it along to build without a library. */
#include "stubs.h"

#include <string.h>

int MPI_Init(int *argc, char ***argv) { return 0; }
int MPI_Finalize(void) { return 0; }
int MPI_Comm_free(MPI_Comm *comm) { return *comm = 0; }

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *copy) {
  *copy = comm + 1;
  return 0;
}

int MPI_Allreduce(const void *from, void *to, int count, int type, int op, MPI_Comm comm) {
  memcpy(to, from, (size_t)count * type);
  return 0;
}
