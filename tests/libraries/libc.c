/* libc: what overwrites, moves or sorts reals, and what a replay must not repeat. */
#define _GNU_SOURCE
#include "objectives.h"

#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static double digest(const double *u, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += (1 + i) * u[i] * u[(i + 1) % n];
  return sum;
}

static void require(int condition) {
  if (!condition)
    abort();
}

OBJECTIVE(scanned_until_a_mismatch) {
  char word[8], letters[8];
  int position;
  require(sscanf("2.5 skip 7% abc]d 0.5 no", "%lf %*s %lg%% %[]a-c]%n%1s %le %lf", x + 1, x + 3,
                 letters, &position, word, x + 4, x + 6) == 5);
  require(!strcmp(letters, "abc]") && !strcmp(word, "d"));
  return position * digest(x, 8);
}

OBJECTIVE(short_reads) {
  double stored[] = {0.25, 4, 3};
  FILE *file = tmpfile();
  require(fwrite(stored, sizeof *stored, 3, file) == 3);
  rewind(file);
  require(fread(x + 1, sizeof *x, 6, file) == 3);
  require(pread(fileno(file), x + 8, 4 * sizeof *x, sizeof *x) == 2 * sizeof *x);
  fclose(file);
  return digest(x, 14);
}

struct Sample {
  int key;
  double value;
};

static int by_key(const void *a, const void *b) {
  return ((const struct Sample *)a)->key - ((const struct Sample *)b)->key;
}

static int by_distance(const void *a, const void *b, void *centre) {
  double c = *(double *)centre;
  return fabs(*(const double *)a - c) < fabs(*(const double *)b - c) ? -1 : 1;
}

/* Equal keys keep their order, as they do in the library. */
OBJECTIVE(sorted) {
  struct Sample samples[13], wanted = {4, 0};
  double levels[6], centre = 0.2, sum = 0;
  for (int i = 0; i < 13; ++i)
    samples[i] = (struct Sample){7 * i % 5, x[i] * x[i + 1]};
  qsort(samples, 13, sizeof *samples, by_key);
  for (int i = 0; i < 13; ++i)
    sum += i * samples[i].value;
  for (int i = 0; i < 6; ++i)
    levels[i] = 5 * i % 6 + 0.3 * x[i];
  qsort_r(levels, 6, sizeof *levels, by_distance, &centre);
  return sum + digest(levels, 6) *
                   ((struct Sample *)bsearch(&wanted, samples, 13, sizeof wanted, by_key))->value;
}

void *(*copy_through)(void *, const void *, size_t) = memmove;

OBJECTIVE(moved_by_calls) {
  copy_through(x + 1, x, 5 * sizeof *x);
  bcopy(x + 9, x + 7, 2 * sizeof *x);
  explicit_bzero(x + 10, sizeof *x);
  return digest(x, 12);
}

static int describe(char *text, size_t room, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(text, room, format, arguments);
  va_end(arguments);
  return length;
}

OBJECTIVE(text) {
  char line[64], *copy, *rest;
  describe(line, sizeof line, "%d,%.1f,%s", 3, 2.5, "4");
  strcat(line, ",1e-1");
  require(asprintf(&copy, "%s,%d", line, 2) > 0);
  double sum = 0;
  int i = 0;
  for (char *field = strtok(copy, ","); field; field = strtok(NULL, ","))
    sum += strtod(field, &rest) * x[i++] * x[0];
  free(copy);
  return sum;
}

OBJECTIVE(rounding_mode) {
  fenv_t saved;
  feholdexcept(&saved);
  double product = x[0] * x[1] * (fegetround() == FE_TONEAREST);
  fesetenv(&saved);
  return product;
}

enum { STEPS = 12 };
static FILE *forcing, *report;

static void open_files(void) {
  if (report) {
    require(ftell(report) == 4 * STEPS);
    fclose(report);
    fclose(forcing);
  }
  report = tmpfile();
  forcing = tmpfile();
  for (int step = 0; step < STEPS; ++step)
    fprintf(forcing, "step%d %g\nremark %*d\n", step, 0.1 * step, step, step);
  rewind(forcing);
  srand48(3);
}

OBJECTIVE(replayed_input_and_output, .setup = open_files) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  char label[16], *line = NULL;
  size_t room = 0;
  unsigned seed = 1;
  struct timeval now;
  for (int step = 0; step < STEPS; ++step) {
    ebb_checkpoint_binomial(2);
    pthread_mutex_lock(&mutex);
    require(fscanf(forcing, "%s %lf ", label, x + 7) == 2);
    double kick = drand48() + rand_r(&seed) % 3 + 0.1 * getline(&line, &room, forcing);
    gettimeofday(&now, NULL);
    for (int i = 0; i < 7; ++i)
      x[i] += 0.02 * kick * strlen(label) * sin(x[i + 1] + line[7]);
    fprintf(report, "%3d\n", step);
    pthread_mutex_unlock(&mutex);
  }
  free(line);
  return digest(x, 8);
}

static jmp_buf on_error;

__attribute__((noinline)) static double checked_root(double value) {
  if (value < 0)
    longjmp(on_error, 1);
  return __builtin_sqrt(value);
}

OBJECTIVE(no_jump) {
  double value = x[0];
  for (int step = 1; step < 6; ++step) {
    if (setjmp(on_error))
      return 0;
    value = checked_root(value + x[step]);
  }
  return value;
}

static char *formatted(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = NULL;
  int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  return length < 0 ? NULL : text;
}

OBJECTIVE(names_of_places) {
  char folder[4096], padded[8], *text = formatted("%d", 12345);
  size_t length = strlen(text);
  double weight = stpncpy(padded, text, length + 2) - padded;
  free(text);
  return x[0] * x[1] * weight * (getcwd(folder, sizeof folder - length) && folder[0] == '/');
}

OBJECTIVE(jumps, .by_name = true) {
  static jmp_buf back;
  if (!setjmp(back))
    longjmp(back, 1);
  return x[0];
}

OBJECTIVE(forks, .by_name = true) { return fork() * x[0]; }

static void begin_tokens(void) {
  static char words[8];
  strtok(strcpy(words, "a b c"), " ");
}

OBJECTIVE(continues_strtok, .setup = begin_tokens, .by_name = true) {
  return strtok(NULL, " ") ? x[0] : x[1];
}

OBJECTIVE(numbered_conversion, .by_name = true) { return sscanf("1", "%1$lf", x) * x[1]; }
