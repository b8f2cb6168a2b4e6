/* Intrinsics of AVX-512 that have no rule. The build names each of them. */
#include "objectives.h"

#include <immintrin.h>

enum { UP = _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC };

OBJECTIVE(refused) {
  __m512d a = _mm512_loadu_pd(x), b = _mm512_loadu_pd(x + 8);
  return _mm512_add_round_pd(a, b, UP)[0] + _mm512_fmaddsub_round_pd(a, b, a, UP)[1] +
         _mm512_scalef_round_pd(a, b, UP)[2] + _mm512_cvt_roundpd_ps(a, UP)[3] +
         _mm512_getmant_pd(a, _MM_MANT_NORM_1_2, _MM_MANT_SIGN_src)[4];
}
