#include "runtime/libraries/blas/fftw.h"

EBB_FFTW_PRECISION(fftwf, float)
