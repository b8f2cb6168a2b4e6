#include "objectives.h"

void renew_kept(void), reseed(void);

/* arrays.f90 */
EXTERNAL_OBJECTIVE(reshaping)
EXTERNAL_OBJECTIVE(shifting)
EXTERNAL_OBJECTIVE(packing)
EXTERNAL_OBJECTIVE(transferring)
EXTERNAL_OBJECTIVE(reducing)
EXTERNAL_OBJECTIVE(locating)
EXTERNAL_OBJECTIVE(multiplying)
EXTERNAL_OBJECTIVE(complex_arrays)
EXTERNAL_OBJECTIVE(single_precision, .single = true)
EXTERNAL_OBJECTIVE(elementals)
EXTERNAL_OBJECTIVE(overlapping)
EXTERNAL_OBJECTIVE(growing)

/* objects.f90 */
EXTERNAL_OBJECTIVE(deep_copies)
EXTERNAL_OBJECTIVE(polymorphism)
EXTERNAL_OBJECTIVE(finalizers)
EXTERNAL_OBJECTIVE(linked_list)
EXTERNAL_OBJECTIVE(lasting_pointer, .setup = renew_kept)
EXTERNAL_OBJECTIVE(internal_procedures)

/* effects.f90 */
EXTERNAL_OBJECTIVE(reading)
EXTERNAL_OBJECTIVE(writing)
EXTERNAL_OBJECTIVE(checkpointed_effects, .setup = reseed)
EXTERNAL_OBJECTIVE(unsupported_intrinsic, .by_name = true)

/* legacy.f */
EXTERNAL_OBJECTIVE(legacy)

/* arguments.f90 */
EXTERNAL_OBJECTIVE(overlapping_dummies)
EXTERNAL_OBJECTIVE(state_in_host)
