#include "objectives.h"

EXTERNAL_OBJECTIVE(through_mpif)
EXTERNAL_OBJECTIVE(through_use_mpi)
EXTERNAL_OBJECTIVE(through_mpi_f08)
EXTERNAL_OBJECTIVE(threaded)
