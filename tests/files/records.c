#include "common.h"

EXTERNAL_OBJECTIVE(sequential_records)
EXTERNAL_OBJECTIVE(direct_and_stream)
EXTERNAL_OBJECTIVE(input_beside_output)

#define STOPS_IN_FORTRAN(f)                                                                        \
  double f##_in_fortran(double *);                                                                 \
  STOPPING_OBJECTIVE(f) { return f##_in_fortran(x); }

STOPS_IN_FORTRAN(internal_text)
STOPS_IN_FORTRAN(formatted_file)
STOPS_IN_FORTRAN(line_of_a_file)
