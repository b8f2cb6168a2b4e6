#include "objectives.h"

EXTERNAL_OBJECTIVE(from_fortran)
EXTERNAL_OBJECTIVE(state_from_fortran)
