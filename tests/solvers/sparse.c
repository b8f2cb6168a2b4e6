/* Sparse Jacobians, each compared with single directional derivatives. With an argument, a misuse.
 */
#include <ebb/ebb.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 7, MOST = 80 };
static int rank, ranks, count, failures;
static double x[MOST], y[MOST];
static float gain, total;

static void expect(int condition, const char *name, const char *what) {
  if (!condition)
    failures += printf("%s on rank %d: %s\n", name, rank, what) > 0;
}

/* Five points, on rows of the grid that are spread over the ranks. */
static double stencil(void *calls) {
  double below[WIDTH] = {0}, above[WIDTH] = {0};
  int down = rank ? rank - 1 : MPI_PROC_NULL, up = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
  MPI_Sendrecv(x, WIDTH, MPI_DOUBLE, down, 0, above, WIDTH, MPI_DOUBLE, up, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  MPI_Sendrecv(x + count - WIDTH, WIDTH, MPI_DOUBLE, up, 0, below, WIDTH, MPI_DOUBLE, down, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (int i = 0; i < count; ++i) {
    double west = i % WIDTH ? x[i - 1] : 0, east = (i + 1) % WIDTH ? x[i + 1] : 0;
    double south = i < WIDTH ? below[i] : x[i - WIDTH];
    double north = i + WIDTH < count ? x[i + WIDTH] : above[i % WIDTH];
    y[i] = exp(x[i]) + x[i] * (east - west) + south * north;
  }
  return ++*(int *)calls;
}

/* A dense row needs more lanes than one sweep has. There is a dense column too, of a float. */
static double arrow(void *calls) {
  double sum = 0;
  for (int i = 0; i < count; ++i) {
    sum += x[i] * x[i];
    y[i] = i % 3 ? gain * sqrt(1 + x[i]) - gain * sqrt(1 + x[(5 * i + 1) % count]) : 1;
  }
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  total = (float)sum;
  return ++*(int *)calls;
}

static void compare(const char *name, double (*f)(void *), const ebb_sparse *m) {
  for (int owner = 0, column = 0; owner < ranks; ++owner)
    for (int j = 0; j <= WIDTH * (3 + owner); ++j, ++column) {
      double dx[MOST] = {0}, dy[MOST], slope;
      float d_gain = rank == owner && j == count, d_total;
      int calls = 0;
      dx[j] = rank == owner;
      ebb_var vars[] = {ebb_wrt(x, dx, count), ebb_wrt(&gain, &d_gain, 1), ebb_output(y, dy, count),
                        ebb_output(&total, &d_total, 1)};
      ebb_directional(f, &calls, vars, 4, &slope);
      dy[count] = d_total;
      for (size_t row = 0; row < m->rows; ++row) {
        double entry = 0;
        for (size_t k = m->row_starts[row]; k < m->row_starts[row + 1]; ++k)
          entry += m->column_indices[k] == (size_t)column ? m->values[k] : 0;
        expect(fabs(entry - dy[row]) <= 1e-14 * fabs(entry), name, "an entry differs");
      }
    }
}

/* The pattern is found where most slopes are zero, and must serve at another point. */
static void check(const char *name, double (*f)(void *), size_t entries) {
  ebb_var vars[] = {ebb_wrt(x, NULL, count), ebb_wrt(&gain, NULL, 1), ebb_output(y, NULL, count),
                    ebb_output(&total, NULL, 1)};
  int calls = 0;
  memset(x, 0, sizeof x);
  gain = 1;
  ebb_sparse *m = ebb_sparse_pattern(f, &calls, vars, 4);
  expect(calls == 1, name, "memory is not as after one call");
  for (int i = 0; i < count; ++i)
    x[i] = 0.5 + sin(i + 10 * rank) / 4;
  gain = 1.5F;
  expect(ebb_sparse_jacobian(f, &calls, vars, 4, m) == 2 && calls == 2, name, "the value is wrong");
  size_t columns = ranks + WIDTH * (3 * ranks + ranks * (ranks - 1) / 2);
  expect(m->rows == (size_t)count + 1 && m->columns == columns, name, "the size is wrong");
  expect(m->row_starts[m->rows] == entries, name, "the pattern has other entries");
  compare(name, f, m);
  ebb_sparse_free(m);
}

static double upwind(void *context) {
  for (int i = 1; i + 1 < count; ++i)
    y[i] = x[i] > 0 ? x[i] * x[i - 1] : exp(x[i + 1]);
  return 0;
}

static void misuse(const char *how) {
  ebb_var vars[] = {ebb_wrt(x, NULL, count), ebb_output(y, NULL, count)};
  for (int i = 0; i < count; ++i)
    x[i] = 1;
  ebb_sparse *m = ebb_sparse_pattern(upwind, NULL, vars, 2);
  if (!strcmp(how, "changed"))
    x[5] = -1;
  if (!strcmp(how, "resized"))
    --vars[0].count;
  if (!strcmp(how, "freed"))
    ebb_sparse_free(m);
  ebb_sparse_jacobian(upwind, NULL, vars, 2, m);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int lines = 3 + rank, edges = (rank == 0) + (rank == ranks - 1);
  count = WIDTH * lines;
  if (argc > 1) {
    misuse(argv[1]);
  } else {
    check("stencil", stencil, 5 * count - 2 * lines - WIDTH * edges);
    size_t entries = WIDTH * (3 * ranks + ranks * (ranks - 1) / 2);
    for (int i = 0; i < count; ++i)
      entries += i % 3 ? 2 + ((5 * i + 1) % count != i) : 0;
    check("arrow", arrow, entries);
  }
  MPI_Finalize();
  return failures != 0;
}
