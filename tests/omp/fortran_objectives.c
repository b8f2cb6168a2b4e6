/* The objectives of fortran.f90. */
#include "objectives.h"

EXTERNAL_OBJECTIVE(fortran_loops)
EXTERNAL_OBJECTIVE(fortran_threads)
