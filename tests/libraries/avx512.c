/* The intrinsics of AVX-512 that the optimiser keeps. This runs only where the machine has them. */
#include "objectives.h"

#include <immintrin.h>

long long indices[8] = {3, 0, 14, 7, 9, 1, 12, 5};
__mmask8 mask = 0xb5;

OBJECTIVE(avx512) {
  __m512i at = _mm512_loadu_si512(indices);
  __m512d a = _mm512_loadu_pd(x), b = _mm512_mask_i64gather_pd(a, mask, at, x + 8, 8);
  __m512d inverse = _mm512_rcp14_pd(a), root = _mm512_mask_rsqrt14_pd(a, mask, b);
  for (int step = 0; step < 2; ++step)
    inverse *= 2 - a * inverse;
  __m512d sum = inverse + _mm512_max_pd(a, b + 2) + _mm512_fmaddsub_pd(a, b, a);
  sum += _mm512_permutex2var_pd(a, at, b) * _mm512_permutevar_pd(b, at);
  sum += _mm512_mask_compress_pd(a, mask, b) * _mm512_mask_expand_pd(b, mask, a);
  sum += _mm512_scalef_pd(a, _mm512_set1_pd(mask % 4)) * _mm512_roundscale_pd(3 * b, 9);
  sum += _mm512_maskz_mov_pd(~mask, root) + _mm512_cvtps_pd(_mm512_cvtpd_ps(_mm512_getexp_pd(a)));
  _mm512_mask_i64scatter_pd(x + 16, _mm512_cmp_pd_mask(a, b + 2, _CMP_LT_OQ), at, sum, 8);
  return _mm512_reduce_add_pd(_mm512_loadu_pd(x + 16) * _mm512_loadu_pd(x + 24));
}
