/* Reals that pass through files and memory streams as bytes, in every mode. */
#define _GNU_SOURCE
#include "common.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>

enum { N = 6, BYTES = N * sizeof(double) };

static void save(const char *name, const char *mode, const double *values, int n) {
  FILE *file = fopen(name, mode);
  REQUIRE(fwrite(values, sizeof *values, n, file) == (size_t)n);
  fclose(file);
}

static double load(const char *name, long offset, int n) {
  double values[2 * N];
  FILE *file = fopen(name, "rb");
  fseek(file, offset, SEEK_SET);
  REQUIRE(fread(values, sizeof *values, n, file) == (size_t)n);
  fclose(file);
  return consume(values, n);
}

FILE_OBJECTIVE(header_seek_and_two_reads) {
  double u[N], v[N];
  produce(u, N, x);
  FILE *file = tmpfile();
  fprintf(file, "%d\n", 12);
  fwrite(u, sizeof *u, N, file);
  fseek(file, 3 + 2 * sizeof *u, SEEK_SET);
  fwrite_unlocked(x + 20, sizeof *x, 1, file);
  double sum = 0;
  for (int start = 0; start < 2; ++start) {
    fseek(file, 3 + start * sizeof *u, SEEK_SET);
    REQUIRE(fread(v, sizeof *v, N - 1, file) == N - 1);
    sum += consume(v, N - 1);
  }
  fclose(file);
  return sum;
}

FILE_OBJECTIVE(appended_renamed_and_cut) {
  save(first_name, "wb", x, N);
  save(first_name, "ab", x + 10, N);
  rename(first_name, second_name);
  double sum = load(second_name, 0, 2 * N);
  REQUIRE(!truncate(second_name, BYTES) && !truncate(second_name, 2 * BYTES));
  return sum * load(second_name, 8, N + 2);
}

FILE_OBJECTIVE(copied_byte_by_byte) {
  save(first_name, "wb", x, N);
  FILE *from = fopen(first_name, "rb"), *to = fopen(second_name, "wb");
  fputc('#', to);
  for (int byte; (byte = fgetc(from)) != EOF;)
    putc_unlocked(byte, to);
  fclose(from);
  fclose(to);
  return load(second_name, 1, N);
}

FILE_OBJECTIVE(descriptors) {
  double u[N], v[N];
  produce(u, N, x);
  int file = open(first_name, O_RDWR | O_CREAT | O_TRUNC, 0600), twin = dup(file);
  struct iovec out[] = {{u, 12}, {(char *)u + 12, BYTES - 12}}, in[] = {{v + 3, 24}, {v, 24}};
  REQUIRE(writev(file, out, 2) == BYTES && write(twin, x + 8, 16) == 16);
  REQUIRE(pwrite(file, x + 30, 8, 24) == 8 && lseek(twin, 16, SEEK_SET) == 16);
  REQUIRE(readv(file, in, 2) == BYTES && pread(twin, u, 16, 0) == 16);
  close(file);
  close(twin);
  return consume(v, N) * consume(u, 2);
}

FILE_OBJECTIVE(mapped) {
  save(first_name, "wb", x, N);
  int file = open(first_name, O_RDWR);
  double *view = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0), early;
  view[1] *= view[2];
  REQUIRE(pread(file, &early, sizeof early, 8) == sizeof early);
  view[1] = exp(view[1]);
  munmap(view, BYTES);
  close(file);
  return early * load(first_name, 0, N);
}

/* The state goes from step to step through one file, and each step leaves a record. */
FILE_OBJECTIVE(state_on_disk) {
  double u[N];
  save(first_name, "wb", x, N);
  FILE *history = fopen(second_name, "wb");
  for (int step = 0; step < 9; ++step) {
    ebb_checkpoint_binomial(2);
    FILE *file = fopen(first_name, "rb");
    REQUIRE(fread(u, sizeof *u, N, file) == N);
    fclose(file);
    for (int i = 0; i < N; ++i)
      u[i] += 0.1 * x[step + i] * cos(u[(i + 1) % N]);
    save(first_name, "wb", u, N);
    fwrite(u, sizeof *u, 1, history);
  }
  fclose(history);
  return load(first_name, 0, N) + load(second_name, 0, 9);
}

OBJECTIVE(written_by_threads) {
  FILE *file = tmpfile();
  double sum = 0;
#pragma omp parallel reduction(+ : sum)
  {
#pragma omp for
    for (int i = 0; i < N; ++i) {
      double product = x[i] * x[i + 1];
      REQUIRE(pwrite(fileno(file), &product, 8, 8 * i) == 8);
    }
#pragma omp for
    for (int i = 1; i < N; ++i) {
      double pair[2];
      REQUIRE(pread(fileno(file), pair, 16, 8 * (N - 1 - i)) == 16);
      sum += consume(pair, 2);
    }
  }
  fclose(file);
  return sum;
}

__attribute__((noinline)) static double through_memory_streams(double u, int step) {
  char digits[16], *grown;
  size_t length;
  double pair[2] = {u, u * u}, back;
  FILE *stream = fmemopen(digits, sizeof digits, "w");
  fprintf(stream, "%d", step % 3);
  fclose(stream);
  stream = open_memstream(&grown, &length);
  fwrite(pair, sizeof *pair, 2, stream);
  fclose(stream);
  stream = fmemopen(grown, length, "r");
  fseek(stream, sizeof back, SEEK_SET);
  REQUIRE(fread(&back, sizeof back, 1, stream) == 1);
  fclose(stream);
  free(grown);
  return sin(back) * atoi(digits);
}

OBJECTIVE(memory_streams_and_errno_in_steps) {
  double u = x[0];
  for (int step = 0; step < 7; ++step) {
    ebb_checkpoint_binomial(2);
    errno = 0;
    double rate = access("no/such/file", F_OK) && errno == ENOENT ? 0.2 : 0.7;
    u += rate * x[step] * through_memory_streams(u, step);
  }
  return u;
}
