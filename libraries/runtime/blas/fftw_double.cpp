#include "libraries/runtime/blas/fftw.h"

EBB_FFTW_PRECISION(fftw, double)
