/* Reals that are packed with memcpy into buffers of other types, and copied by those types. */
#include "objectives.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

enum { BYTES = 48 };
int backwards = 1;

/* Copies each element to the same place, but not in a way that could become a memcpy. */
#define BUFFER_OF(name, Element, Real, ...)                                                        \
  __attribute__((noinline)) static void put_##name(Element *to, Element value) { *to = value; }    \
  __attribute__((noinline)) static void copy_##name(Element *to, Element *from, int count) {       \
    for (int i = 0; i < count; ++i) {                                                              \
      int at = backwards ? count - 1 - i : i;                                                      \
      if (i % 3)                                                                                   \
        to[at] = from[at];                                                                         \
      else                                                                                         \
        put_##name(to + at, from[at]);                                                             \
    }                                                                                              \
  }                                                                                                \
  OBJECTIVE(name, __VA_ARGS__) {                                                                   \
    enum { REALS = BYTES / sizeof(Real), ELEMENTS = BYTES / sizeof(Element) };                     \
    static Element first[ELEMENTS], second[ELEMENTS];                                              \
    Real reals[REALS];                                                                             \
    for (int i = 0; i < REALS; ++i)                                                                \
      reals[i] = x[i] * x[i + 1];                                                                  \
    memcpy(first, reals, BYTES);                                                                   \
    memcpy(second, x, BYTES);                                                                      \
    copy_##name(second, first, ELEMENTS);                                                          \
    for (int i = 0; i < 8 / (int)sizeof(Element); ++i)                                             \
      put_##name(second + i, 0);                                                                   \
    memcpy(reals, second, BYTES);                                                                  \
    double sum = 0;                                                                                \
    for (int i = 0; i < REALS; ++i)                                                                \
      sum += sin(reals[i]);                                                                        \
    return sum;                                                                                    \
  }

typedef void *pointer;
BUFFER_OF(doubles_in_ints, int, double)
BUFFER_OF(doubles_in_shorts, unsigned short, double)
BUFFER_OF(doubles_in_pointers, pointer, double)
BUFFER_OF(doubles_in_floats, float, double)
BUFFER_OF(floats_in_shorts, short, float, .single = true)
BUFFER_OF(floats_in_pointers, pointer, float, .single = true)
BUFFER_OF(floats_in_doubles, double, float, .single = true)

/* Nothing in this function shows that the words are reals. */
__attribute__((noinline)) static void scale_words(uint64_t *words, int count, int64_t exponent) {
  for (int i = 0; i < count; ++i)
    words[i] += (uint64_t)exponent << 52;
}

OBJECTIVE(exponents_in_words) {
  static uint64_t words[BYTES / 8];
  double reals[BYTES / 8];
  memcpy(words, x, BYTES);
  scale_words(words, BYTES / 8, backwards + 2);
  memcpy(reals, words, BYTES);
  return reals[0] * reals[5];
}

__attribute__((noinline)) static void widen(long *to, const int *from, int count) {
  for (int i = 0; i < count; ++i)
    to[i] = from[i];
}

__attribute__((noinline)) static void narrow(int *to, const long *from, int count) {
  for (int i = 0; i < count; ++i)
    to[i] = (int)from[i];
}

OBJECTIVE(halves_with_their_signs_extended) {
  double real = -x[0] * x[1];
  int halves[2], back[2];
  long wide[2];
  memcpy(halves, &real, sizeof real);
  widen(wide, halves, backwards + 1);
  narrow(back, wide, backwards + 1);
  memcpy(&real, back, sizeof real);
  return sin(real);
}
