/* Reals that C programs handle as integers. */
#include "objectives.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

static uint64_t bits_of(double real) {
  return (union {
           double real;
           uint64_t bits;
         }){real}
      .bits;
}
static double real_of(uint64_t bits) {
  return (union {
           uint64_t bits;
           double real;
         }){bits}
      .real;
}

/* Small integers hide in the payload of a NaN. */
static const uint64_t BOX = 0x7ffc000000000000;

__attribute__((noinline)) static double unbox(uint64_t value) {
  return (value & BOX) == BOX ? (int32_t)value : real_of(value);
}

OBJECTIVE(nan_boxing) {
  uint64_t values[12];
  double sum = 0;
  for (int i = 0; i < 12; ++i)
    values[i] = i % 3 ? bits_of(x[i] * x[i + 1]) : BOX | i;
  for (int i = 1; i < 12; ++i)
    sum += unbox(values[i]) * unbox(values[i - 1]);
  return sum;
}

OBJECTIVE(memoised_by_bits) {
  struct {
    uint64_t key;
    double value;
  } table[64] = {0};
  double sum = 0;
  for (int i = 0; i < 40; ++i) {
    double argument = x[i % 9] * x[20];
    uint64_t key = bits_of(argument), slot = (key ^ key >> 29) * 0x9e3779b97f4a7c15 >> 58;
    while (table[slot].key && table[slot].key != key)
      slot = (slot + 1) % 64;
    if (!table[slot].key)
      table[slot].key = key, table[slot].value = tgamma(argument);
    sum += i * table[slot].value;
  }
  return sum;
}

/* The first guess is far from smooth, but Newton's method forgets it. */
OBJECTIVE(magic_inverse_root) {
  double sum = 0;
  for (int i = 0; i < 6; ++i) {
    double a = x[i] * x[i + 6], root = real_of(0x5fe6eb50c7b537a9 - (bits_of(a) >> 1));
    for (int step = 0; step < 6; ++step)
      root *= 1.5 - 0.5 * a * root * root;
    sum += root;
  }
  return sum;
}

/* Adding a large number rounds to an integer, which then becomes an exponent. */
OBJECTIVE(exponential_by_shifts) {
  double sum = 0;
  for (int i = 0; i < 8; ++i) {
    double a = (i - 3) * x[i], shifted = a * M_LOG2E + 0x1.8p52,
           rest = a - (shifted - 0x1.8p52) * M_LN2;
    double series = 1;
    for (int k = 16; k > 0; --k)
      series = 1 + series * rest / k;
    sum += real_of(bits_of(series) + (bits_of(shifted) << 52));
  }
  return sum;
}

OBJECTIVE(periodic_image_by_shifts) {
  double sum = 0;
  for (int i = 0; i < 8; ++i) {
    double gap = i - 3.3 + 0.1 * x[i], shift = copysign(0x1p52, gap);
    sum += x[8] * (gap - ((gap + shift) - shift)) + x[9] * (((float)gap + 0x1.8p23f) - 0x1.8p23f);
  }
  return sum;
}

OBJECTIVE(radix_sorted) {
  uint64_t keys[2][11];
  for (int i = 0; i < 11; ++i) {
    uint64_t bits = bits_of(4 * i % 11 - 5.25 + 0.3 * x[i] * x[i + 11]);
    keys[0][i] = bits ^ (-(bits >> 63) | 1ULL << 63);
  }
  for (int pass = 0; pass < 8; ++pass) {
    int starts[257] = {0};
    for (int i = 0; i < 11; ++i)
      ++starts[(keys[pass % 2][i] >> 8 * pass & 255) + 1];
    for (int i = 0; i < 256; ++i)
      starts[i + 1] += starts[i];
    for (int i = 0; i < 11; ++i)
      keys[1 - pass % 2][starts[keys[pass % 2][i] >> 8 * pass & 255]++] = keys[pass % 2][i];
  }
  double sum = 0;
  for (int i = 0; i < 11; ++i)
    sum += i * sin(real_of(keys[0][i] ^ (((keys[0][i] >> 63) - 1) | 1ULL << 63)));
  return sum;
}

__attribute__((noinline)) static void put(unsigned char *to, double real) {
  uint64_t swapped = __builtin_bswap64(bits_of(real));
  memcpy(to, &swapped, sizeof swapped);
}

__attribute__((noinline)) static double get(const unsigned char *from) {
  uint64_t swapped;
  memcpy(&swapped, from, sizeof swapped);
  return real_of(__builtin_bswap64(swapped));
}

OBJECTIVE(big_endian_message) {
  unsigned char message[4 * 9];
  for (int i = 0; i < 4; ++i) {
    message[9 * i] = i;
    put(message + 9 * i + 1, x[i] * x[i + 4]);
  }
  return get(message + 1) * get(message + 10) + get(message + 28) * message[27];
}
