/* Ways in which C makes memory active, or overwrites it, and set-ups that are proved not to. */
#include "checks.h"

#include <cblas.h>
#include <ebb/rules.h>
#include <immintrin.h>
#include <pthread.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES = SIZE * sizeof(double) };

#define COPY(to, from)                                                                             \
  for (int i = 0; i < SIZE; ++i)                                                                   \
  (to)[i] = (from)[i]

/* Addresses that are copied. */

struct holder {
  int before;
  double *first, *second;
};

ALIAS(copied_struct) {
  struct holder one = {1, NULL, table}, other = one;
  return other.second;
}

ALIAS(copied_by_bytes) {
  double *copy;
  for (size_t i = 0; i < sizeof copy; ++i)
    ((char *)&copy)[i] = ((char *)&table)[i];
  return copy;
}

ALIAS(shifted_in_array) {
  struct holder list[6] = {{.second = table}};
  size_t bytes = 5 * sizeof *list;
  for (int turn = 0; turn < 3; ++turn)
    memmove(list + 1, list, bytes);
  return list[3].second;
}

ALIAS(packed_at_odd_offset) {
  char buffer[32];
  double *copy;
  memcpy(buffer + 3, &table, sizeof table);
  memcpy(buffer + 17, buffer + 1, 12);
  memcpy(&copy, buffer + 19, sizeof copy);
  return copy;
}

ALIAS(moved_by_realloc) {
  double **list = malloc(2 * sizeof *list);
  list[1] = table;
  list = realloc(list, 1 << 20);
  double *copy = list[1];
  free(list);
  return copy;
}

ALIAS(punned_as_real) {
  union {
    double *address, real;
  } one = {table}, other;
  other.real = one.real;
  return other.address;
}

ALIAS(from_inner_field) {
  struct holder whole = {0, NULL, table};
  char *field = (char *)&whole.first;
  return ((struct holder *)(field - offsetof(struct holder, first)))->second;
}

ALIAS(exchanged_atomically) {
  static double *slot;
  __atomic_exchange_n(&slot, table, __ATOMIC_SEQ_CST);
  return __atomic_exchange_n(&slot, NULL, __ATOMIC_SEQ_CST);
}

OPAQUE static double *last_argument(int count, ...) {
  va_list list;
  va_start(list, count);
  double *last = NULL;
  while (count--)
    last = va_arg(list, double *);
  va_end(list);
  return last;
}
ALIAS(variadic_argument) { return last_argument(2, (double *)NULL, table); }

/* Addresses as numbers. */

ALIAS(tagged_integer) {
  uintptr_t handle = (uintptr_t)table | 3;
  return (double *)(handle & ~(uintptr_t)7);
}

ALIAS(two_halves) {
  uint32_t halves[] = {(uint32_t)(uintptr_t)table, (uintptr_t)table >> 32};
  return (double *)((uintptr_t)halves[1] << 32 | halves[0]);
}

ALIAS(converted_to_real) {
  double handle = (double)(uintptr_t)table;
  return (double *)(uintptr_t)handle;
}

ALIAS(offset_from_other_array) {
  static double base[1];
  ptrdiff_t offset = table - base;
  return base + offset;
}

/* As old Fortran declares it. */
extern intptr_t calloc_as_integer(size_t, size_t) __asm__("calloc");
static double work[SIZE];
static intptr_t work_offset;
OPAQUE static double *allocate_beyond_work(void) {
  intptr_t address = calloc_as_integer(SIZE, sizeof(double));
  work_offset = (address - (intptr_t)work) / (intptr_t)sizeof(double);
  double *table;
  memcpy(&table, &address, sizeof table);
  return table;
}
ROUTE_TO(offset_of_integer_address, allocate_beyond_work()) { COPY(work + work_offset, values); }

/* Addresses that leave the program, and come back. */

ALIAS(written_to_file) {
  FILE *file = tmpfile();
  double *copy = NULL;
  fwrite(&table, sizeof table, 1, file);
  rewind(file);
  if (fread(&copy, sizeof copy, 1, file) != 1)
    abort();
  fclose(file);
  return copy;
}

ALIAS(printed_as_pointer) {
  char text[32];
  void *copy;
  snprintf(text, sizeof text, "%p", (void *)table);
  sscanf(text, "%p", &copy);
  return copy;
}

ALIAS(printed_with_width) {
  char text[32];
  void *copy;
  snprintf(text, sizeof text, "%20p", (void *)table);
  sscanf(text, "%30p", &copy);
  return copy;
}

ALIAS(printed_by_variable_format) {
  char text[32], format[] = {'%', 'p', 0};
  void *copy;
  snprintf(text, sizeof text, format, (void *)table);
  sscanf(text, format, &copy);
  return copy;
}

ALIAS(printed_as_integer) {
  char text[32];
  uintptr_t handle = (uintptr_t)table;
  snprintf(text, sizeof text, "%lu", handle);
  return (double *)atol(text);
}

ALIAS(kept_by_library) {
  pthread_key_t key;
  pthread_key_create(&key, NULL);
  pthread_setspecific(key, table);
  return pthread_getspecific(key);
}

static double *seen_by_callback;
static int compare_and_keep(const void *key, const void *element) {
  seen_by_callback = (double *)key;
  return element == NULL;
}
ALIAS(handed_to_callback) {
  int elements[2] = {0};
  void *(*volatile search)(const void *, const void *, size_t, size_t,
                           int (*)(const void *, const void *)) = bsearch;
  search(table, elements, 1, sizeof *elements, compare_and_keep);
  return seen_by_callback;
}

ALIAS(through_assembly) {
  double *copy;
  __asm__("mov %1, %0" : "=r"(copy) : "r"(table));
  return copy;
}

/* Where the table lives. */

OPAQUE static void *from_pool(size_t bytes) {
  static _Alignas(8) char pool[4 * BYTES], *top = pool;
  return (top += bytes) - bytes;
}
ROUTE_TO(pool_allocator, (from_pool(24), from_pool(BYTES))) { COPY(table, values); }

static _Thread_local double own_table[SIZE];
ROUTE_TO(thread_local_table, own_table) { COPY(own_table, values); }

OPAQUE static double *aligned_table(void) {
  void *table;
  return posix_memalign(&table, 64, BYTES) ? NULL : table;
}
ROUTE_TO(aligned_allocation, aligned_table()) { COPY(table, values); }

static double initial_target[SIZE];
static struct holder initial_holders[] = {{0}, {1, NULL, initial_target}};
ROUTE_TO(static_initializer, initial_target) { COPY(initial_holders[1].second, values); }

/* How the values get there. */

ROUTE(bulk_copy) { memcpy(table, values, BYTES); }

ROUTE(bytewise_copy) {
  for (int i = 0; i < BYTES; ++i)
    ((char *)table)[i] = ((char *)values)[i];
}

ROUTE(copy_as_integers) {
  for (int i = 0; i < SIZE; ++i) {
    uint64_t bits;
    memcpy(&bits, values + i, sizeof bits);
    bits &= ~(UINT64_C(1) << 63);
    memcpy(table + i, &bits, sizeof bits);
  }
}

__attribute__((target("avx"))) static void copy_with_masks(double *table, const double *values) {
  for (int i = 0; i < SIZE; i += 4)
    _mm256_storeu_pd(table + i, _mm256_maskload_pd(values + i, _mm256_set1_epi64x(-(i < SIZE))));
}
ROUTE(masked_loads) { copy_with_masks(table, values); }

ROUTE(through_file) {
  FILE *file = tmpfile();
  fwrite(values, BYTES, 1, file);
  rewind(file);
  if (fread(table, BYTES, 1, file) != 1)
    abort();
  fclose(file);
}

ROUTE(blas_copy) { cblas_dcopy(SIZE, values, 1, table, 1); }

ROUTE(blas_result) {
  static const double one = 1;
  for (int i = 0; i < SIZE; ++i)
    table[i] = cblas_ddot(1, values + i, 1, &one, 1);
}

#define SETTER(name)                                                                               \
  OPAQUE static void name(double *table, double *values, char unused) { COPY(table, values); }     \
  static void name(double *, double *, char)
SETTER(set0);
SETTER(set1);
SETTER(set2);
SETTER(set3);
SETTER(set4);
static void (*setters[])(double *, double *, char) = {set0, set1, set2, set3, set4};
ROUTE(indirect_call) { setters[(size_t)values % 5](table, values, 0); }

ROUTE(checkpointed_steps) {
  for (int i = 0; i < SIZE; ++i) {
    ebb_checkpoint_binomial(3);
    table[i] = values[i];
  }
}

/* The source of this function passes no derivative. Only its rule does. */
OPAQUE static void fill_by_rule(double *table, const double *values) {
  for (int i = 0; i < SIZE; ++i)
    table[i] = (double)(int)(256 * values[i]) / 256;
}
static void describe_fill(double *table, const double *values) {
  ebb_writes(table, SIZE);
  ebb_reads(values, SIZE);
}
static void reverse_fill(const double *table, double *d_table, const double *values,
                         double *d_values) {
  for (int i = 0; i < SIZE; ++i)
    d_values[i] += d_table[i];
}
EBB_RULE(fill_by_rule, describe_fill, NULL, reverse_fill);
ROUTE(user_rule) { fill_by_rule(table, values); }

/* Tables that are passive, but gone or changed by the time of the reverse sweep. */

#define SPOILT(name)                                                                               \
  OPAQUE static void name(double *table);                                                          \
  static double *name##_table;                                                                     \
  static double name##_objective(void *context) {                                                  \
    double *x = context, sum = 0;                                                                  \
    for (int i = 0; i < SIZE; ++i)                                                                 \
      sum += name##_table[i] * x[i];                                                               \
    name(name##_table);                                                                            \
    return sum;                                                                                    \
  }                                                                                                \
  CHECK(name##_check) {                                                                            \
    static double x[SIZE], dx[SIZE];                                                               \
    start_inputs(x, dx);                                                                           \
    name##_table = memcpy(malloc(BYTES), x, BYTES);                                                \
    ebb_var input = ebb_wrt(x, dx, SIZE);                                                          \
    ebb_gradient(name##_objective, x, &input, 1);                                                  \
    return is_power(dx, 1, 1);                                                                     \
  }                                                                                                \
  OPAQUE static void name(double *table)

SPOILT(cleared) { memset(table, 0, BYTES); }
SPOILT(freed) { free(table); }
SPOILT(reallocated) { free(realloc(table, 1 << 20)); }
SPOILT(overwritten_with_text) { snprintf((char *)table, BYTES, "%100d", 1); }

OPAQUE static void overwrite(double *table) { table[3] = 0; }
EBB_INACTIVE(overwrite);
SPOILT(overwritten_by_inactive_function) { overwrite(table); }

/* What the requests themselves do. */

static double earlier_x[SIZE], earlier_dx[SIZE];
static double cube_sum(void *context) {
  double sum = 0;
  for (int i = 0; i < SIZE; ++i)
    sum += earlier_x[i] * earlier_x[i] * earlier_x[i];
  return sum;
}
CHECK(inputs_listed_at_run_time) {
  volatile size_t count = SIZE;
  ebb_var *inputs = malloc(count * sizeof *inputs);
  start_inputs(earlier_x, earlier_dx);
  for (size_t i = 0; i < count; ++i)
    inputs[i] = ebb_wrt(earlier_x + i, earlier_dx + i, 1);
  ebb_gradient(cube_sum, NULL, inputs, count);
  free(inputs);
  return is_power(earlier_dx, 3, 2);
}

static double sometimes_input[SIZE];
static double square_sum(void *context) {
  double sum = 0;
  for (int i = 0; i < SIZE; ++i)
    sum += sometimes_input[i] * sometimes_input[i];
  return sum;
}
CHECK(constant_in_one_request_only) {
  static double dx[SIZE];
  start_inputs(sometimes_input, dx);
  ebb_var inputs[] = {ebb_wrt(earlier_x, earlier_dx, SIZE), ebb_const(sometimes_input, SIZE)};
  ebb_gradient(square_sum, NULL, inputs, 2);
  inputs[1] = ebb_wrt(sometimes_input, dx, SIZE);
  ebb_gradient(square_sum, NULL, inputs, 2);
  return is_power(dx, 2, 1);
}

/* Plain set-ups. */

#define FILL(element, value)                                                                       \
  for (int i = 0; i < LARGE; ++i)                                                                  \
  element = value

static double global_table[LARGE];
PROVED(proved_global, FILL(global_table[i], 0.5), global_table[i])

OPAQUE static void *allocate(size_t bytes) {
  void *memory = malloc(bytes);
  if (!memory)
    abort();
  return memory;
}

/* The same wrapper makes an array that is active. */
ROUTE_TO(wrapped_malloc, allocate(BYTES)) { COPY(table, values); }

static struct mesh {
  char name[16];
  int *neighbours;
  double *weights, **rows;
} *mesh;
OPAQUE static void make_mesh(void) {
  mesh = allocate(sizeof *mesh);
  strcpy(mesh->name, "mesh");
  mesh->neighbours = allocate(LARGE * sizeof(int));
  mesh->weights = allocate(LARGE * sizeof(double));
  mesh->rows = allocate(LARGE * sizeof(double *));
  FILL(mesh->neighbours[i], 7 * i % LARGE);
  FILL(mesh->weights[i], 0.5);
  FILL(mesh->rows[i], mesh->weights + i / 2);
}
PROVED(proved_struct_of_arrays, make_mesh(), mesh->weights[mesh->neighbours[i]])
PROVED(proved_row_pointers, make_mesh(), mesh->rows[i][i % 3])

static double *read_table;
OPAQUE static void read_from_text(void) {
  read_table = calloc(LARGE, sizeof *read_table);
  for (int i = 0; i < LARGE; ++i)
    sscanf("0.5", "%lf", read_table + i);
}
PROVED(proved_parsed, read_from_text(), read_table[i])
