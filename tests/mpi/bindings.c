#include "objectives.h"

EXTERNAL_OBJECTIVE(from_fortran)
