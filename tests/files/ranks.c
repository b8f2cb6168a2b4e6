/* Reals that one rank writes to a file and another reads. */
#include "../mpi/ring.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define IGNORE MPI_STATUS_IGNORE

enum { N = 4 };
static char name[32];

static void name_file(void) {
  int process = getpid();
  find_ring();
  MPI_Bcast(&process, 1, MPI_INT, 0, WORLD);
  snprintf(name, sizeof name, "field-%d", process);
}

static MPI_File open_file(int mode) {
  MPI_File file;
  MPI_File_open(WORLD, name, mode, MPI_INFO_NULL, &file);
  return file;
}

static void settle(MPI_File file) {
  MPI_File_sync(file);
  MPI_Barrier(WORLD);
  MPI_File_sync(file);
}

/* Each rank writes a column, and reads a row. The ranks exchange no message. */
OBJECTIVE(transposed_by_views, .setup = name_file) {
  MPI_Datatype column;
  MPI_Request request;
  MPI_Type_vector(N, 1, size, MPI_DOUBLE, &column);
  MPI_Type_commit(&column);
  fill(a, N, x);
  MPI_File file = open_file(MPI_MODE_CREATE | MPI_MODE_WRONLY);
  MPI_File_set_view(file, 4 + 8 * rank, MPI_DOUBLE, column, "native", MPI_INFO_NULL);
  MPI_File_write_all(file, a, 1, MPI_DOUBLE, IGNORE);
  settle(file);
  MPI_File_write_all_begin(file, a + 1, N - 1, MPI_DOUBLE);
  MPI_File_write_all_end(file, a + 1, IGNORE);
  MPI_File_close(&file);
  MPI_Type_free(&column);
  file = open_file(MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE);
  MPI_File_iread_at_all(file, 4 + 8 * size * (rank % 2), b, 2 * size, MPI_DOUBLE, &request);
  MPI_Wait(&request, IGNORE);
  MPI_File_close(&file);
  return score(b, 2 * size);
}

OBJECTIVE(shared_pointer, .setup = name_file) {
  MPI_File file = open_file(MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE);
  fill(a, size + 1, x);
  MPI_File_write_ordered(file, a, rank + 1, MPI_DOUBLE, IGNORE);
  MPI_Barrier(WORLD);
  if (rank == 0)
    MPI_File_write_shared(file, a + size, 1, MPI_DOUBLE, IGNORE);
  settle(file);
  MPI_File_seek_shared(file, 8, MPI_SEEK_SET);
  MPI_File_read_ordered(file, b, size - rank, MPI_DOUBLE, IGNORE);
  MPI_File_close(&file);
  return score(b, size - rank);
}

OBJECTIVE(stdio_between_ranks_in_steps, .setup = name_file) {
  char own[48], other[48];
  snprintf(own, sizeof own, "%s-%d", name, rank);
  snprintf(other, sizeof other, "%s-%d", name, left);
  fill(a, N, x);
  for (int step = 0; step < 5; ++step) {
    ebb_checkpoint_binomial(2);
    FILE *file = fopen(own, "wb");
    fwrite(a, sizeof *a, N, file);
    fclose(file);
    MPI_Barrier(WORLD);
    file = fopen(other, "rb");
    EXPECT(fread(b, sizeof *b, N, file) == N);
    fclose(file);
    MPI_Barrier(WORLD);
    for (int i = 0; i < N; ++i)
      a[i] = 0.5 * a[i] + 0.3 * x[step] * b[i] * b[(i + 1) % N];
  }
  remove(own);
  return score(a, N);
}

OBJECTIVE(appended_at_once, .setup = name_file, .by_name = true) {
  FILE *file = fopen(name, "a+");
  fwrite(x, sizeof *x, 1, file);
  MPI_Barrier(WORLD);
  fflush(file);
  MPI_Barrier(WORLD);
  rewind(file);
  EXPECT(fread(a, sizeof *a, size, file) == (size_t)size);
  fclose(file);
  MPI_Barrier(WORLD);
  remove(name);
  return a[0] * a[1];
}

OBJECTIVE(mapped_at_once, .setup = name_file, .by_name = true) {
  int file = open(name, O_RDWR | O_CREAT, 0600);
  EXPECT(!ftruncate(file, 8 * size));
  double *all = mmap(NULL, 8 * size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  all[rank] = x[0];
  MPI_Barrier(WORLD);
  remove(name);
  return all[left] * x[1];
}

RING_OBJECTIVE(text_between_ranks, .by_name = true) {
  char text[32];
  if (rank == 0)
    snprintf(text, sizeof text, "%g", x[0]);
  MPI_Bcast(text, sizeof text, MPI_CHAR, 0, WORLD);
  return rank == 0 ? x[1] : atof(text) * x[1];
}
