#include "objectives.h"

EXTERNAL_OBJECTIVE(threaded_blas)
