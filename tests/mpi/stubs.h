#ifndef EBB_TESTS_MPI_STUBS_H
#define EBB_TESTS_MPI_STUBS_H

typedef int MPI_Comm;
enum { MPI_COMM_WORLD = 1, MPI_SUM, MPI_DOUBLE = sizeof(double) };

int MPI_Init(int *argc, char ***argv);
int MPI_Finalize(void);
int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *copy);
int MPI_Comm_free(MPI_Comm *comm);
int MPI_Allreduce(const void *from, void *to, int count, int type, int op, MPI_Comm comm);

#endif
