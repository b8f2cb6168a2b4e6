/* C as it is written in solvers, interpreters and translated Fortran. */
#include "objectives.h"

#include <alloca.h>
#include <complex.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

OBJECTIVE(threaded_interpreter) {
  static void *const handlers[] = {&&push, &&add, &&multiply, &&sine, &&repeat, &&halt};
  static const unsigned char code[] = {0, 0, 2, 3, 0, 1, 4, 5};
  double stack[8], *top = stack;
  const unsigned char *at = code;
  int next = 0;
#define DISPATCH goto *handlers[*at++]
  DISPATCH;
push:
  *top++ = x[next++];
  DISPATCH;
add:
  --top, top[-1] += *top;
  DISPATCH;
multiply:
  --top, top[-1] *= *top;
  DISPATCH;
sine:
  top[-1] = sin(top[-1]);
  DISPATCH;
repeat:
  if (next < 20)
    at = code + 1;
  DISPATCH;
halt:
  return stack[0];
}

struct Cell {
  unsigned boundary : 1, level : 4;
  int count : 11;
  double values[];
};

OBJECTIVE(bit_fields_and_duffs_device) {
  struct Cell *cell = malloc(sizeof *cell + 11 * sizeof(double));
  *cell = (struct Cell){1, 3, 11};
  double *to = cell->values, sum = 0;
  int rounds = (cell->count + 3) / 4;
  switch (cell->count % 4) {
  case 0:
    do {
      *to++ = *x++ * cell->level;
    case 3:
      *to++ = exp(*x++);
    case 2:
      *to++ = *x++ * x[3];
      ++cell->level;
    case 1:
      *to++ = 1 / *x++;
    } while (--rounds);
  }
  for (int i = cell->boundary; i < cell->count; ++i)
    sum += cell->values[i] * cell->values[i - 1];
  free(cell);
  return sum;
}

/* Indices from one, arguments by address and static locals, as f2c leaves them. */
static int eliminate_(double *a, int *lda, int *n, double *determinant) {
  static int i, j, k;
  static double factor;
  a -= 1 + *lda;
  *determinant = 1;
  for (k = 1; k <= *n; ++k) {
    *determinant *= a[k + k * *lda];
    for (i = k + 1; i <= *n; ++i) {
      factor = a[i + k * *lda] / a[k + k * *lda];
      for (j = k; j <= *n; ++j)
        a[i + j * *lda] -= factor * a[k + j * *lda];
    }
  }
  return 0;
}

OBJECTIVE(translated_fortran) {
  int lead = 5, n = 4;
  double determinant;
  for (int i = 0; i < n; ++i)
    x[6 * i] += 5;
  eliminate_(x, &lead, &n, &determinant);
  return determinant;
}

OBJECTIVE(volatile_sum_on_alloca) {
  volatile double sum = 0, lost = 0;
  for (int n = 3; n < 9; ++n) {
    double *terms = alloca(n * sizeof *terms);
    for (int i = 0; i < n; ++i)
      terms[i] = pow(x[i + n], i) * (1 + 0.01 * sum);
    for (int i = 0; i < n; ++i) {
      volatile double corrected = terms[i] - lost, next = sum + corrected;
      lost = (next - sum) - corrected;
      sum = next;
    }
  }
  return sum;
}

typedef double Lanes __attribute__((vector_size(32), aligned(8)));
typedef long Mask __attribute__((vector_size(32)));

OBJECTIVE(vector_extensions) {
  Lanes sum = {0}, *blocks = (Lanes *)x;
  for (int i = 0; i + 1 < INPUTS / 4; ++i) {
    Lanes a = blocks[i], b = __builtin_shufflevector(a, blocks[i + 1], 1, 2, 3, 4);
    Mask rising = b > a;
    sum += (Lanes)((rising & (Mask)(a * a)) | (~rising & (Mask)(b / a)));
    sum[i % 4] *= a[3 - i % 4];
  }
  return sum[0] * sum[1] + sum[2] * sum[3];
}

static _Thread_local double scratch[4];

OBJECTIVE(atomics_and_thread_locals) {
  _Atomic double total = 0, peak = 0;
  for (int i = 0; i < 12; ++i) {
    scratch[i % 4] = i < 4 ? x[i] : scratch[i % 4] * x[i];
    total += scratch[i % 4];
    double seen = atomic_load(&peak), candidate = i % 5 + 0.3 * x[i];
    while (candidate > seen && !atomic_compare_exchange_weak(&peak, &seen, candidate))
      ;
  }
  return atomic_exchange(&total, 0) * peak;
}

OBJECTIVE(mapped_arena) {
  double sum = 0;
  for (int round = 0; round < 3; ++round) {
    ebb_checkpoint_periodic(2);
    double *arena = mmap(NULL, 1 << 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < INPUTS; ++i)
      arena[100 * (i % 7)] += x[i] * cos(sum);
    sum += 0.1 * arena[0] * arena[300];
    munmap(arena, 1 << 16);
  }
  return sum;
}

static void release(double **block) { free(*block); }
#define LARGER(a, b)                                                                               \
  ({                                                                                               \
    __auto_type a_ = (a);                                                                          \
    __auto_type b_ = (b);                                                                          \
    a_ > b_ ? a_ : b_;                                                                             \
  })

struct Options {
  double weights[3];
  struct {
    double (*shape)(double), (*join)(double, double);
  } functions;
};

static double respond(struct Options o, double u) {
  return o.functions.join(o.weights[0], o.functions.shape(o.weights[2] * u)) + o.weights[1];
}

OBJECTIVE(pointers_into_libm) {
  static double (*const shapes[])(double) = {sin, exp, sqrt, tanh, log1p, erf};
  __attribute__((cleanup(release))) double *responses = calloc(6, sizeof *responses);
  double sum = 0;
  for (int i = 0; i < 6; ++i)
    responses[i] = respond(
        (struct Options){{x[i], [2] = LARGER(x[i + 6], 0.1)}, {shapes[i], i % 2 ? hypot : atan2}},
        x[20]);
  for (int i = 0; i < 6; ++i)
    sum += responses[i] * responses[5 - i];
  return sum;
}

static void transform(int n, int stride, const double complex *in, double complex out[n]) {
  if (n == 1) {
    *out = *in;
    return;
  }
  double complex halves[2][n / 2];
  for (int h = 0; h < 2; ++h)
    transform(n / 2, 2 * stride, in + h * stride, halves[h]);
  for (int k = 0; k < n; ++k)
    out[k] = halves[0][k % (n / 2)] + cexp(-2 * M_PI * I * k / n) * halves[1][k % (n / 2)];
}

OBJECTIVE(recursive_transform) {
  double complex spectrum[INPUTS / 2];
  transform(INPUTS / 2, 1, (double complex *)x, spectrum);
  return cabs(spectrum[1] / spectrum[0]) + creal(spectrum[5] * spectrum[2]);
}

/* A binary heap of elements of any size. */
struct Heap {
  char *elements;
  size_t count, size;
  int (*before)(const void *, const void *);
};

static void push(struct Heap *heap, const void *element) {
  size_t at = heap->count++, size = heap->size;
  heap->elements = realloc(heap->elements, heap->count * size);
  for (; at && heap->before(element, heap->elements + (at - 1) / 2 * size); at = (at - 1) / 2)
    memcpy(heap->elements + at * size, heap->elements + (at - 1) / 2 * size, size);
  memcpy(heap->elements + at * size, element, size);
}

struct Event {
  short kind;
  long double time;
  double energy;
};

static int earlier(const void *a, const void *b) {
  return ((const struct Event *)a)->time < ((const struct Event *)b)->time;
}

OBJECTIVE(generic_event_queue) {
  struct Heap heap = {NULL, 0, sizeof(struct Event), earlier};
  for (int i = 0; i < 13; ++i)
    push(&heap, &(struct Event){i, 5 * i % 13 + 0.5L * x[i], x[i] * x[i + 13]});
  double sum = 0;
  for (size_t i = 0; i < heap.count; ++i) {
    const struct Event *event = (struct Event *)heap.elements + i;
    sum += (i + event->kind) * event->energy * expl(-0.1L * event->time);
  }
  free(heap.elements);
  return sum;
}

static double integrate(double (*f)(double, const double *), const double *p, double a, double b,
                        double whole, int depth) {
  double middle = (a + b) / 2, left = (middle - a) * f((a + middle) / 2, p),
         right = (b - middle) * f((middle + b) / 2, p);
  if (depth == 0)
    return left + right + (left + right - whole) / 3;
  return integrate(f, p, a, middle, left, depth - 1) + integrate(f, p, middle, b, right, depth - 1);
}

static double bessel_beam(double r, const double *p) {
  return j0(p[0] * r) * jn(2, p[1] * r) + yn(1, 1 + r);
}
static double nested_beam(double r, const double *p) {
  return integrate(bessel_beam, p, 0, r, 0, 1) * p[2];
}

OBJECTIVE(nested_quadrature) { return integrate(nested_beam, x, x[3], 2 + x[4], 0, 2); }
