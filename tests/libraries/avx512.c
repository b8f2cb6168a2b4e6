/* Each rule of AVX-512, with masks and rounding arguments. The harness also checks that each value
 * is the hardware's. This runs only where the machine has them. */
#include "objectives.h"

#include <immintrin.h>
#include <math.h>

/* Not constant, so that the optimiser leaves the intrinsics that take them. Some indices repeat. */
long long indices64[8] = {3, 0, 14, 7, 3, 1, 12, 5};
int indices32[16] = {2, 13, 7, 0, 2, 9, 4, 11, 15, 6, 1, 8, 7, 3, 10, 12};
long long selectors64[8] = {11, 2, 24, 7, 13, 0, 6, 9};
int selectors32[16] = {18, 3, 39, 0, 29, 9, 4, 27, 15, 22, 1, 8, 7, 19, 10, 12};
__mmask16 mask = 0x6db6;
unsigned distance = 52, too_far = 70;
double huge = 1030;

__attribute__((noinline)) static double digest_doubles(const double *v, int lanes) {
  double sum = 0;
  for (int i = 0; i < lanes; ++i)
    sum += (1 + i) * v[i] * (1 + 0.1 * v[i]);
  return sum;
}

__attribute__((noinline)) static double digest_floats(const float *v, int lanes) {
  double sum = 0;
  for (int i = 0; i < lanes; ++i)
    sum += (1 + i) * v[i] * (1 + 0.1 * v[i]);
  return sum;
}

#define ADD(vector)                                                                                \
  do {                                                                                             \
    __auto_type added = vector;                                                                    \
    sum += _Generic(added[0], float: digest_floats, double: digest_doubles)(                       \
        (void *)&added, sizeof added / sizeof added[0]);                                           \
  } while (0)

/* Three vectors that are far from ties and from multiples of a quarter, whatever x is. */
#define OPERANDS(Real, Vector, prefix, suffix)                                                     \
  Real values[48];                                                                                 \
  for (int i = 0; i < 48; ++i)                                                                     \
    values[i] = 0.05 * x[i % INPUTS] + 1.3 + (i * 3 + i / 16) % 4;                                 \
  Vector a = prefix##_loadu_##suffix(values), b = prefix##_loadu_##suffix(values + 16),            \
         c = prefix##_loadu_##suffix(values + 32);                                                 \
  double sum = 0

#define LOAD(bits, array) (*(__m##bits##i_u *)(array))

/* What all widths and precisions have. Two steps of Newton's method make an estimate smooth. */
#define COMMON(name, Real, Vector, p, s, bits, selectors, ...)                                     \
  OBJECTIVE(name, __VA_ARGS__) {                                                                   \
    OPERANDS(Real, Vector, p, s);                                                                  \
    ADD(p##_mask_max_##s(c, mask, a, b));                                                          \
    ADD(p##_maskz_min_##s(mask, a, b));                                                            \
    ADD(p##_mask3_fmaddsub_##s(a, b, c, mask));                                                    \
    ADD(p##_mask_fmsubadd_##s(a, mask, b, c));                                                     \
    ADD(p##_mask_permutex2var_##s(a, mask, LOAD(bits, selectors), b));                             \
    ADD(p##_mask_permutevar_##s(c, mask, a, LOAD(bits, selectors)));                               \
    ADD(p##_mask_compress_##s(a, mask, b));                                                        \
    ADD(p##_maskz_compress_##s(mask, b));                                                          \
    ADD(p##_mask_expand_##s(a, mask, b));                                                          \
    ADD(p##_mask_expandloadu_##s(a, mask, values + 20));                                           \
    ADD(b *p##_mask_roundscale_##s(c, mask, a, _MM_FROUND_TO_POS_INF));                            \
    ADD(b *p##_mask_roundscale_##s(c, mask, a, 0x20 | _MM_FROUND_TO_ZERO));                        \
    ADD(b *p##_roundscale_##s(a, _MM_FROUND_CUR_DIRECTION | _MM_FROUND_NO_EXC));                   \
    ADD(b *p##_mask_getexp_##s(c, mask, a));                                                       \
    ADD(p##_mask_scalef_##s(c, mask, a, 2 - b));                                                   \
    ADD(p##_mask_sqrt_##s(c, p##_cmp_##s##_mask(a, b, _CMP_LT_OQ), a));                            \
    ADD(p##_mask_blend_##s(p##_fpclass_##s##_mask(a - b, 0x40), a, c));                            \
    Vector inverse = p##_rcp14_##s(a), root = p##_rsqrt14_##s(b);                                  \
    for (int step = 0; step < 2; ++step)                                                           \
      inverse *= 2 - a * inverse, root *= (Real)1.5 - b * root * root / 2;                         \
    ADD(inverse + root);                                                                           \
    ADD(p##_maskz_mov_##s(~mask,                                                                   \
                          p##_mask_rcp14_##s(c, mask, a) * p##_mask_rsqrt14_##s(b, mask, a)));     \
    p##_mask_compressstoreu_##s(values, mask, b *c);                                               \
    p##_mask_storeu_##s(values + 1, mask >> 1, a * c);                                             \
    ADD(p##_mask_loadu_##s(b, ~(mask >> 2), values));                                              \
    return sum;                                                                                    \
  }

COMMON(doubles_512, double, __m512d, _mm512, pd, 512, selectors64)
COMMON(doubles_256, double, __m256d, _mm256, pd, 256, selectors64)
COMMON(doubles_128, double, __m128d, _mm, pd, 128, selectors64)
COMMON(floats_512, float, __m512, _mm512, ps, 512, selectors32, .single = true)
COMMON(floats_256, float, __m256, _mm256, ps, 256, selectors32, .single = true)
COMMON(floats_128, float, __m128, _mm, ps, 128, selectors32, .single = true)

OBJECTIVE(gathered_doubles) {
  OPERANDS(double, __m512d, _mm512, pd);
  __m256d half = _mm512_castpd512_pd256(c);
  __m128d quarter = _mm512_castpd512_pd128(b);
  ADD(_mm512_mask_i64gather_pd(a, mask, LOAD(512, indices64), x, 8));
  ADD(_mm512_i32gather_pd(_mm256_sub_epi32(_mm256_setzero_si256(), LOAD(256, indices32)), x + 20,
                          8));
  ADD(_mm256_mmask_i64gather_pd(half, mask, LOAD(256, indices64) * 2, x, 4));
  ADD(_mm256_mmask_i32gather_pd(half, mask, LOAD(128, indices32), x, 8));
  ADD(_mm_mmask_i64gather_pd(quarter, mask, LOAD(128, indices64), x, 8));
  ADD(_mm_mmask_i32gather_pd(quarter, mask, LOAD(128, indices32), x, 8));
  _mm512_i64scatter_pd(values, LOAD(512, indices64), a * b, 8);
  _mm512_mask_i32scatter_pd(values + 16, mask, LOAD(256, indices32), b * c, 8);
  _mm256_mask_i64scatter_pd(values + 8, mask, LOAD(256, indices64), half * half, 8);
  _mm_mask_i32scatter_pd(values + 32, mask, LOAD(128, indices32), quarter * 3, 8);
  return sum + digest_doubles(values, 48);
}

OBJECTIVE(gathered_floats, .single = true) {
  OPERANDS(float, __m512, _mm512, ps);
  __m256 half = _mm512_castps512_ps256(c);
  __m128 quarter = _mm512_castps512_ps128(b);
  ADD(_mm512_mask_i32gather_ps(a, mask, LOAD(512, indices32), values + 9, 4));
  ADD(_mm512_mask_i64gather_ps(half, mask, LOAD(512, indices64), values, 8));
  ADD(_mm256_mmask_i64gather_ps(quarter, mask, LOAD(256, indices64), values, 4));
  ADD(_mm_mmask_i64gather_ps(quarter, mask, LOAD(128, indices64), values, 4));
  _mm512_i32scatter_ps(values, LOAD(512, indices32), a * b, 4);
  _mm512_mask_i64scatter_ps(values + 16, mask, LOAD(512, indices64), half * half, 4);
  _mm_mask_i64scatter_ps(values + 32, mask, LOAD(128, indices64), quarter * 3, 4);
  return sum + digest_floats(values, 48);
}

OBJECTIVE(only_in_full_width) {
  OPERANDS(double, __m512d, _mm512, pd);
  __m512i bits = _mm512_castpd_si512(a), exponent = _mm512_set1_epi64(1024);
  ADD(_mm512_max_round_pd(a, b, _MM_FROUND_NO_EXC));
  ADD(_mm512_mask_min_round_pd(c, mask, a, b, _MM_FROUND_NO_EXC));
  ADD(_mm512_fmaddsub_round_pd(a, b, c, _MM_FROUND_CUR_DIRECTION));
  ADD(b * _mm512_mask_roundscale_round_pd(c, mask, a, _MM_FROUND_TO_NEG_INF, _MM_FROUND_NO_EXC));
  ADD(b * _mm512_mask_getexp_round_pd(c, mask, a, _MM_FROUND_NO_EXC));
  ADD(_mm512_mask_permutexvar_pd(c, mask, LOAD(512, selectors64), a));
  ADD(_mm256_permutexvar_pd(LOAD(256, selectors64), _mm512_castpd512_pd256(b)));
  ADD(_mm512_castsi512_pd(_mm512_permutexvar_epi64(LOAD(512, selectors64), bits)));
  ADD(_mm512_castsi512_pd(_mm512_maskz_compress_epi64(mask, bits)));
  ADD(a * _mm512_castsi512_pd(_mm512_slli_epi64(exponent, distance)));
  ADD(a * _mm512_cvtepi64_pd(_mm512_srai_epi64(-exponent, too_far) +
                             _mm512_srli_epi64(bits, distance)));
  ADD(a * _mm512_cvtepi32_pd(_mm512_cvt_roundpd_epi32(b, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC)));
  ADD(a * _mm512_cvtepu64_pd(_mm512_maskz_cvttpd_epu64(mask, b)));
  ADD(_mm512_abs_pd(a - b));
  /* The power of two is out of range, and the product is not. */
  ADD(_mm512_scalef_pd(a * 0x1p-1000, _mm512_set1_pd(huge)) * 0x1p-30);
  __m128d p = _mm512_castpd512_pd128(a), q = _mm512_castpd512_pd128(b);
  return sum + _mm512_mask_reduce_add_pd(mask, a * b) +
         _mm512_reduce_max_pd(c + _mm512_set_pd(0, 0, 0, 0, 0, 0, 0, 9)) +
         x[0] * _mm_comi_round_sd(p, q, _CMP_LT_OQ, _MM_FROUND_NO_EXC) + x[1] * _mm_cvttsd_u32(p);
}

long long signs[8] = {-1, 0, 0, -1, -1, 0, -1, 0}, no_shift[8];

OBJECTIVE(reals_as_integers) {
  OPERANDS(double, __m512d, _mm512, pd);
  __m512i u = (__m512i)a, v = (__m512i)(b - c), sign = _mm512_set1_epi64(1ULL << 63);
  __m512i swap =
      (__m512i)_mm512_set4_epi64(0x0706050403020100, 0x0f0e0d0c0b0a0908, -1, 0x0f0e0d0c0b0a0908);
  ADD((__m512d)_mm512_ternarylogic_epi64(u, v, sign, 0xd8));
  ADD((__m512d)_mm512_ternarylogic_epi64(LOAD(512, signs), u, v, 0xca));
  ADD((__m512d)_mm512_mask_ternarylogic_epi32(u, 0x0fcc, sign, sign, 0x78));
  ADD((__m512d)_mm512_shuffle_epi8(u, swap + LOAD(512, no_shift)));
  ADD((__m512d)_mm512_srlv_epi64(_mm512_sllv_epi64(v, LOAD(512, no_shift) + 1),
                                 LOAD(512, no_shift) + 1));
  ADD((__m512d)_mm512_srl_epi64(_mm512_sll_epi64(v, LOAD(128, no_shift) + 1),
                                LOAD(128, no_shift) + 1));
  ADD(a * _mm512_cvtepi64_pd(_mm512_srav_epi64(v, LOAD(512, indices64) + 58)));
  return sum;
}

OBJECTIVE(between_precisions, .single = true) {
  OPERANDS(float, __m512, _mm512, ps);
  __m512d wide = _mm512_loadu_pd(x);
  __m256 half = _mm512_castps512_ps256(b);
  ADD(_mm512_cvtpd_ps(wide));
  ADD(_mm512_mask_cvtpd_ps(half, mask, wide));
  ADD(_mm512_mask_cvt_roundps_pd(wide, mask, half, _MM_FROUND_NO_EXC));
  ADD(_mm512_mask_permutexvar_ps(c, mask, LOAD(512, selectors32), a));
  return sum;
}

/* Plain loops, which the link turns into vectors of 512 bits. */
OBJECTIVE(vectorised) {
  enum { CELLS = 203 };
  static double u[CELLS], v[CELLS];
  int n = CELLS - (int)distance / 26;
  for (int i = 0; i < n; ++i)
    u[i] = v[i] = x[i % INPUTS] + 0.01 * i;
  for (int step = 0; step < 3; ++step) {
    for (int i = 1; i + 1 < n; ++i)
      v[i] = u[i] + 0.1 * (u[i - 1] - 2 * u[i] + u[i + 1]) / (1 + u[i] * u[i]);
    for (int i = 0; i < n; ++i)
      if (i % 3)
        u[i] = fmax(v[i], 0.1) + 0.1 * v[indices32[i % 16]];
  }
  return digest_doubles(u, n);
}
