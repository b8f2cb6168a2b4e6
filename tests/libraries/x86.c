/* The intrinsics of SSE and AVX2. The harness also checks that each value is the hardware's. */
#include "objectives.h"

#include <immintrin.h>

#define DEFINE_DIGEST(name, Vector, lanes)                                                         \
  static double name(Vector v) {                                                                   \
    double sum = 0;                                                                                \
    for (int i = 0; i < lanes; ++i)                                                                \
      sum += (1 + i) * v[i] * (1 + 0.1 * v[i]);                                                    \
    return sum;                                                                                    \
  }
DEFINE_DIGEST(d2, __m128d, 2)
DEFINE_DIGEST(d4, __m256d, 4)
DEFINE_DIGEST(f4, __m128, 4)
DEFINE_DIGEST(f8, __m256, 8)

/* Not constant, so that the optimiser leaves the intrinsics that take them. */
long long lanes64[4] = {-1, 2, -3, 0}, indices64[4] = {7, -2, 7, 3};
int lanes32[8] = {-5, 3, -2, 6, 1, -8, 0, -1}, indices32[8] = {4, 0, -3, 4, 9, 1, 2, 2};
int distance = 52;

static __m256i load(const void *integers) { return _mm256_loadu_si256(integers); }
static __m128i load_half(const void *integers) { return _mm_loadu_si128(integers); }

/* Far from ties and from whole numbers, whatever x is. */
static __m256 floats(const double *x, int offset) {
  float values[8];
  for (int i = 0; i < 8; ++i)
    values[i] = 0.1 * x[i] + 1.2 + (i * 3 + offset) % 4;
  return _mm256_loadu_ps(values);
}

OBJECTIVE(double_arithmetic) {
  __m256d a = _mm256_loadu_pd(x), b = _mm256_loadu_pd(x + 4), c = _mm256_loadu_pd(x + 8);
  __m128d p = _mm_loadu_pd(x + 12), q = _mm_loadu_pd(x + 14);
  return d4(_mm256_min_pd(a, b)) + d4(_mm256_max_pd(a, c)) + d2(_mm_min_sd(p, q)) +
         d2(_mm_max_pd(p, q)) + d4(_mm256_hadd_pd(a, b)) + d4(_mm256_hsub_pd(b, c)) +
         d2(_mm_hsub_pd(p, q)) + d4(_mm256_addsub_pd(a, c)) + d4(_mm256_fmaddsub_pd(a, b, c)) +
         d4(_mm256_fmsubadd_pd(b, c, a)) + d2(_mm_dp_pd(p, q, 0x32)) + d2(_mm_dp_pd(p, q, 0x21)) +
         d4(a * _mm256_floor_pd(3 * b)) + d2(p * _mm_ceil_sd(p, q)) +
         d4(b * _mm256_round_pd(3 * c, _MM_FROUND_NINT)) + x[0] * _mm256_movemask_pd(a - b) +
         x[1] * _mm_cvttsd_si32(5 * p) + x[2] * _mm_comilt_sd(p, q);
}

OBJECTIVE(double_moves) {
  __m256d a = _mm256_loadu_pd(x), b = _mm256_loadu_pd(x + 4), mask = (__m256d)load(lanes64);
  _mm256_maskstore_pd(x + 20, load(lanes64), a * b);
  return d4(_mm256_blendv_pd(a, b, mask)) + d4(_mm256_permutevar_pd(a, load(lanes64))) +
         d4(_mm256_maskload_pd(x + 9, load(lanes64))) + d4(_mm256_loadu_pd(x + 20)) +
         d4(_mm256_mask_i64gather_pd(b, x + 8, load(indices64), mask, 8)) +
         d2(_mm_i32gather_pd(x + 5, load_half(indices32), 8)) +
         d4((__m256d)_mm256_lddqu_si256((__m256i *)(x + 3))) +
         d4(a * (__m256d)_mm256_slli_epi64(_mm256_set1_epi64x(1024), distance));
}

OBJECTIVE(float_arithmetic, .single = true) {
  __m256 a = floats(x, 0), b = floats(x + 8, 1);
  __m128 p = _mm256_castps256_ps128(b), q = _mm256_extractf128_ps(a, 1);
  return f8(_mm256_max_ps(a, b)) + f4(_mm_min_ss(p, q)) + f8(_mm256_hadd_ps(a, b)) +
         f4(_mm_hsub_ps(p, q)) + f8(_mm256_addsub_ps(a, b)) + f8(_mm256_dp_ps(a, b, 0xb6)) +
         f8(a * _mm256_round_ps(b, _MM_FROUND_TRUNC)) + f4(_mm256_cvtpd_ps(_mm256_loadu_pd(x))) +
         f4(_mm_cvtpd_ps(_mm_loadu_pd(x + 4))) + f4(_mm_cvtsd_ss(p, _mm_loadu_pd(x + 6)));
}

OBJECTIVE(float_moves, .single = true) {
  __m256 a = floats(x, 0), table[2] = {floats(x + 8, 1), floats(x + 16, 2)};
  const float *middle = (const float *)table + 4;
  return f8(_mm256_permutevar8x32_ps(a, load(lanes32))) +
         f8(_mm256_permutevar_ps(a, load(lanes32))) +
         f8(_mm256_blendv_ps(a, table[0], (__m256)load(lanes32))) +
         f8(_mm256_i32gather_ps(middle, load(indices32), 4)) +
         f4(_mm_i64gather_ps(middle, load_half(indices64), 4));
}

/* A step of Newton's method makes the estimates smooth enough to be differenced. */
OBJECTIVE(estimates, .single = true) {
  __m256 a = floats(x, 0), inverse = _mm256_rcp_ps(a), root = _mm256_rsqrt_ps(a);
  return f8(inverse * (2 - a * inverse)) + f8(root * (1.5f - 0.5f * a * root * root));
}

OBJECTIVE(assembly_that_steers_the_compiler) {
  __m256d a = _mm256_loadu_pd(x), b = _mm256_loadu_pd(x + 4), sum = a, least;
  __m128d most = _mm_loadu_pd(x + 8);
  long long bits = _mm256_castpd_si256(b)[1];
  __asm__("vfmadd231pd %1, %2, %0" : "+x"(sum) : "x"(a), "x"(b));
  __asm__("vminpd %1, %2, %0" : "=x"(least) : "x"(a), "x"(b + 2));
  __asm__("maxpd %1, %0" : "+x"(most) : "x"(_mm_loadu_pd(x + 10) + 2));
  __asm__("" : "+x,m"(sum));
  __asm__ volatile("" : "+x"(least), "+r"(bits) : : "memory");
  return d4(sum * least) + d2(most) * d4((__m256d)_mm256_set1_epi64x(bits));
}
