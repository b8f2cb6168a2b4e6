/* Reading replaces numbers that depend on x by ones that do not. */
#include "ring.h"

#include <stdio.h>
#include <unistd.h>

#define IGNORE MPI_STATUS_IGNORE

static MPI_File create(char name[32], int mode) {
  MPI_File file;
  int process = getpid();
  MPI_Bcast(&process, 1, MPI_INT, 0, WORLD);
  snprintf(name, 32, "forcing-%d", process);
  MPI_File_open(WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR | mode, MPI_INFO_NULL, &file);
  return file;
}

static void settle(MPI_File file) {
  MPI_File_sync(file);
  MPI_Barrier(WORLD);
  MPI_File_sync(file);
}

double write_and_read(const double *x) {
  char name[32];
  MPI_File file = create(name, MPI_MODE_DELETE_ON_CLOSE);
  MPI_Request request;
  const double forcing[2] = {0.5, 0.25 + rank};
  MPI_Offset at = rank * (MPI_Offset)sizeof forcing;
  fill(a, 8, x);
  MPI_File_write_at_all(file, at, forcing, 2, MPI_DOUBLE, IGNORE);
  settle(file);
  MPI_File_read_at(file, at, a, 2, MPI_DOUBLE, IGNORE);
  MPI_File_iread_at(file, 0, a + 3, 1, MPI_DOUBLE, &request);
  MPI_Wait(&request, IGNORE);
  MPI_File_seek(file, at, MPI_SEEK_SET);
  MPI_File_read_all(file, a + 5, 2, MPI_DOUBLE, IGNORE);
  int mode, atomic;
  MPI_Aint extent;
  MPI_File_get_amode(file, &mode);
  MPI_File_get_atomicity(file, &atomic);
  MPI_File_get_type_extent(file, MPI_DOUBLE, &extent);
  MPI_File_close(&file);
  EXPECT(mode & MPI_MODE_RDWR && !atomic && extent == sizeof(double));
  EXPECT(a[1] == forcing[1] && a[3] == forcing[0] && a[6] == forcing[1]);
  return score(a, 8);
}

/* Each rank sees a row of its own. */
static double use_own_pointers(MPI_File file, const double *x) {
  enum { ROW = 5 };
  const double row[ROW] = {0.1, 0.2, 0.3 + rank, 0.4, 0.5};
  MPI_Offset bytes = sizeof row, found;
  MPI_Request request;
  fill(a, 2 * ROW, x);
  MPI_File_preallocate(file, 8);
  MPI_File_set_size(file, size * bytes);
  MPI_File_get_size(file, &found);
  EXPECT(found == size * bytes);
  MPI_File_set_view(file, rank * bytes, MPI_DOUBLE, MPI_DOUBLE, "native", MPI_INFO_NULL);
  MPI_File_write(file, row, 1, MPI_DOUBLE, IGNORE);
  MPI_File_write_all(file, row + 1, 1, MPI_DOUBLE, IGNORE);
  /* Open MPI's aggregator may still be writing back the gaps between the ranks' numbers. */
  settle(file);
  MPI_File_iwrite(file, row + 2, 1, MPI_DOUBLE, &request);
  MPI_Wait(&request, IGNORE);
  MPI_File_write_at(file, 3, row + 3, 1, MPI_DOUBLE, IGNORE);
  MPI_File_iwrite_at(file, 4, row + 4, 1, MPI_DOUBLE, &request);
  MPI_Wait(&request, IGNORE);
  MPI_File_get_position(file, &found);
  MPI_File_get_byte_offset(file, found, &found);
  EXPECT(found == rank * bytes + 3 * (int)sizeof *row);
  settle(file);
  MPI_File_seek(file, 0, MPI_SEEK_SET);
  MPI_File_read(file, a, 2, MPI_DOUBLE, IGNORE);
  MPI_File_iread(file, a + 3, 1, MPI_DOUBLE, &request);
  MPI_Wait(&request, IGNORE);
  MPI_File_read_at_all(file, 3, a + 6, 2, MPI_DOUBLE, IGNORE);
  EXPECT(a[0] == row[0] && a[1] == row[1] && a[3] == row[2] && a[6] == row[3] && a[7] == row[4]);
  return score(a, 2 * ROW);
}

static double use_shared_pointer(MPI_File file, const double *x) {
  const double own = 0.25 + rank, common = 0.75;
  MPI_Offset found;
  fill(a, 4, x);
  MPI_File_set_view(file, 0, MPI_DOUBLE, MPI_DOUBLE, "native", MPI_INFO_NULL);
  MPI_File_seek_shared(file, 0, MPI_SEEK_SET);
  MPI_File_write_ordered(file, &own, 1, MPI_DOUBLE, IGNORE);
  MPI_Barrier(WORLD);
  MPI_File_write_shared(file, &common, 1, MPI_DOUBLE, IGNORE);
  settle(file);
  MPI_File_get_position_shared(file, &found);
  EXPECT(found == 2 * size);
  MPI_Barrier(WORLD);
  MPI_File_seek_shared(file, 0, MPI_SEEK_SET);
  MPI_File_read_ordered(file, a, 1, MPI_DOUBLE, IGNORE);
  MPI_Barrier(WORLD);
  MPI_File_read_shared(file, a + 2, 1, MPI_DOUBLE, IGNORE);
  EXPECT(a[0] == own && a[2] == common);
  return score(a, 4);
}

RING_OBJECTIVE(files) { return write_and_read(x); }

RING_OBJECTIVE(file_pointers) {
  char name[32];
  MPI_File file = create(name, 0);
  MPI_Info hints, copy;
  MPI_Info_create(&hints);
  MPI_Info_dup(hints, &copy);
  MPI_File_set_info(file, copy);
  MPI_Info_free(&copy);
  MPI_Info_free(&hints);
  MPI_File_set_atomicity(file, 0);
  double sum = use_own_pointers(file, x) + use_shared_pointer(file, x);
  MPI_File_close(&file);
  if (rank == 0)
    EXPECT(MPI_File_delete(name, MPI_INFO_NULL) == MPI_SUCCESS);
  return sum;
}
