#include "ring.h"

#include <stddef.h>
#include <string.h>

enum { CONSTRUCTORS = 12, CELLS = 48 };

/* A type that selects some of CELLS doubles. */
static MPI_Datatype construct(int which) {
  MPI_Datatype type, inner;
  int lengths[] = {2, 1, 3}, starts[] = {9, 0, 4}, sizes[] = {4, 3, 4};
  MPI_Aint bytes[] = {72, 0, 32};
  MPI_Type_vector(2, 1, 2, MPI_DOUBLE, &inner);
  switch (which) {
  case 0:
    MPI_Type_contiguous(4, inner, &type);
    break;
  case 1:
    MPI_Type_vector(3, 2, 5, inner, &type);
    break;
  case 2:
    MPI_Type_create_hvector(3, 2, 40, MPI_DOUBLE, &type);
    break;
  case 3:
    MPI_Type_indexed(3, lengths, starts, inner, &type);
    break;
  case 4:
    MPI_Type_create_hindexed(3, lengths, bytes, MPI_DOUBLE, &type);
    break;
  case 5:
    MPI_Type_create_indexed_block(3, 2, starts, MPI_DOUBLE, &type);
    break;
  case 6:
    MPI_Type_create_hindexed_block(3, 1, bytes, inner, &type);
    break;
  case 7:
    MPI_Type_create_struct(3, lengths, bytes, (MPI_Datatype[]){inner, MPI_DOUBLE, MPI_DOUBLE},
                           &type);
    break;
  case 8:
  case 9:
    MPI_Type_create_subarray(3, sizes, lengths, (int[]){1, 2, 1},
                             which == 8 ? MPI_ORDER_C : MPI_ORDER_FORTRAN, MPI_DOUBLE, &type);
    break;
  case 10:
    MPI_Type_create_darray(
        4, 1, 2, (int[]){5, 9}, (int[]){MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC},
        (int[]){MPI_DISTRIBUTE_DFLT_DARG, 2}, (int[]){2, 2}, MPI_ORDER_C, MPI_DOUBLE, &type);
    break;
  default:
    MPI_Type_dup(inner, &type);
  }
  MPI_Type_free(&inner);
  MPI_Type_commit(&type);
  return type;
}

/* Each type is sent and received against plain doubles, the second time in a message that is short.
 */
double send_every_type(const double *x) {
  double sum = 0;
  for (int which = 0; which < CONSTRUCTORS; ++which) {
    MPI_Datatype type = construct(which);
    int bytes;
    MPI_Type_size(type, &bytes);
    int n = bytes / (int)sizeof(double);
    fill(a, CELLS, x);
    MPI_Sendrecv(a, 1, type, right, 0, b, n, MPI_DOUBLE, left, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(b + 1, n - 1, MPI_DOUBLE, right, 0, a, 1, type, left, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
    sum += score(a, CELLS) + score(b, n);
  }
  return sum;
}

RING_OBJECTIVE(every_constructor) { return send_every_type(x); }

/* Columns that interleave, by a resized type. */
RING_OBJECTIVE(transposed_gather) {
  MPI_Datatype strided, column;
  MPI_Type_vector(length, 1, size, MPI_DOUBLE, &strided);
  MPI_Type_create_resized(strided, 0, sizeof(double), &column);
  MPI_Type_commit(&column);
  fill(a, length, x);
  MPI_Allgather(a, length, MPI_DOUBLE, b, 1, column, WORLD);
  MPI_Type_free(&column);
  MPI_Type_free(&strided);
  return score(b, size * length);
}

RING_OBJECTIVE(absolute_addresses) {
  static double single;
  double *on_heap;
  single = x[0] * x[1];
  MPI_Alloc_mem(2 * sizeof *on_heap, MPI_INFO_NULL, &on_heap);
  fill(on_heap, 2, x);
  fill(a, length, x);
  MPI_Aint addresses[3];
  MPI_Get_address(&single, &addresses[0]);
  MPI_Get_address(on_heap, &addresses[1]);
  MPI_Get_address(a, &addresses[2]);
  MPI_Datatype scattered;
  MPI_Type_create_hindexed(3, (int[]){1, 2, length}, addresses, MPI_DOUBLE, &scattered);
  MPI_Type_commit(&scattered);
  MPI_Bcast(MPI_BOTTOM, 1, scattered, size - 1, WORLD);
  MPI_Type_free(&scattered);
  double sum = single * score(on_heap, 2) + score(a, length);
  MPI_Free_mem(on_heap);
  return sum;
}

typedef struct {
  int cell;
  double mass;
  float charge;
  char kind;
  double speed;
} Particle;
enum { PARTICLES = 3 };

static void create(Particle *p, const double *x) {
  for (int k = 0; k < PARTICLES; ++k)
    p[k] = (Particle){k + rank, x[k] * x[k + 1], (float)x[k + 5], 'e', x[k + 9] * x[k]};
}

static double energy(const Particle *p, const double *x) {
  double sum = 0;
  for (int k = 0; k < PARTICLES; ++k)
    sum += (rank + 1) * p[k].mass * p[k].speed * x[p[k].cell] + p[k].charge * x[k];
  return sum;
}

static MPI_Datatype describe_particle(void) {
  MPI_Aint offsets[] = {offsetof(Particle, cell), offsetof(Particle, mass),
                        offsetof(Particle, charge), offsetof(Particle, kind),
                        offsetof(Particle, speed)};
  MPI_Datatype types[] = {MPI_INT, MPI_DOUBLE, MPI_FLOAT, MPI_CHAR, MPI_DOUBLE}, record;
  MPI_Type_create_struct(5, (int[]){1, 1, 1, 1, 1}, offsets, types, &record);
  MPI_Type_commit(&record);
  return record;
}

/* The two ends of each message disagree on its type, and the reals in it are not aligned. */
RING_OBJECTIVE(mixed_records, .single = true) {
  Particle p[PARTICLES], q[PARTICLES];
  char packed[sizeof p];
  MPI_Datatype record = describe_particle();
  int position = 0, bytes;
  MPI_Type_size(record, &bytes);
  create(p, x);
  MPI_Sendrecv(p, PARTICLES, record, right, 0, packed, sizeof packed, MPI_PACKED, left, 0, WORLD,
               MPI_STATUS_IGNORE);
  MPI_Unpack(packed, sizeof packed, &position, q, PARTICLES, record, WORLD);
  double sum = energy(q, x) + energy(p, x);

  position = 0;
  MPI_Pack(q, PARTICLES, record, packed, sizeof packed, &position, WORLD);
  if (rank == 0)
    MPI_Bcast(packed, PARTICLES * bytes, MPI_PACKED, 0, WORLD);
  else
    MPI_Bcast(p, PARTICLES, record, 0, WORLD);
  sum += energy(p, x);

  MPI_Sendrecv(p, sizeof p, MPI_BYTE, left, 0, q, sizeof q, MPI_BYTE, right, 0, WORLD,
               MPI_STATUS_IGNORE);
  MPI_Type_free(&record);
  return sum + energy(q, x);
}

/* A buffer that the program packs by itself, sent twice so that adjoints meet at odd addresses. */
RING_OBJECTIVE(reals_as_bytes) {
  enum { HEADER = 3, BYTES = HEADER + 2 * sizeof(double) };
  char out[BYTES] = "abc", in[2][BYTES + 2];
  double pair[2];
  fill(pair, 2, x);
  memcpy(out + HEADER, pair, sizeof pair);
  MPI_Sendrecv(out, BYTES, MPI_CHAR, right, 0, in[0] + 1, BYTES, MPI_CHAR, left, 0, WORLD,
               MPI_STATUS_IGNORE);
  MPI_Sendrecv(out, BYTES, MPI_CHAR, left, 0, in[1], BYTES, MPI_CHAR, right, 0, WORLD,
               MPI_STATUS_IGNORE);
  MPI_Bcast(in[1], BYTES, MPI_CHAR, 0, WORLD);
  memcpy(a, in[0] + 1 + HEADER, sizeof pair);
  memcpy(a + 2, in[1] + HEADER, sizeof pair);
  return score(a, 4);
}
