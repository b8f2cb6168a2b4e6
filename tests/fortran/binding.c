/* C code that makes descriptors for Fortran, within the steps of a marked loop. */
#include "objectives.h"

#include <ISO_Fortran_binding.h>
#include <math.h>

double weigh(const CFI_cdesc_t *);
void release(CFI_cdesc_t *);

static CFI_cdesc_t *describe(void *room, void *base, CFI_attribute_t attribute,
                             const CFI_index_t *extents) {
  return CFI_establish(room, base, attribute, CFI_type_double, 0, 2, extents) ? NULL : room;
}

OBJECTIVE(descriptors) {
  const CFI_index_t extents[] = {4, 8}, lower[] = {1, 2}, upper[] = {3, 6}, strides[] = {2, 2};
  double sum = 0;
  for (int step = 0; step < 6; ++step) {
    ebb_checkpoint_binomial(2);
    CFI_CDESC_T(2) rooms[4];
    CFI_cdesc_t *whole = describe(&rooms[0], x, CFI_attribute_other, extents);
    CFI_cdesc_t *part = describe(&rooms[1], NULL, CFI_attribute_other, NULL);
    CFI_cdesc_t *owned = describe(&rooms[2], NULL, CFI_attribute_pointer, NULL);
    CFI_cdesc_t *alias = describe(&rooms[3], NULL, CFI_attribute_pointer, NULL);
    if (CFI_section(part, whole, lower, upper, strides) || CFI_is_contiguous(part) ||
        CFI_allocate(owned, lower, upper, 0) || CFI_setpointer(alias, owned, NULL) ||
        CFI_deallocate(whole) == CFI_SUCCESS)
      return NAN;
    for (CFI_index_t i = 1; i <= 3; ++i)
      for (CFI_index_t j = 2; j <= 6; ++j)
        *(double *)CFI_address(owned, (CFI_index_t[]){i, j}) = sin(sum) * x[i + j];
    sum += 0.01 * weigh(part) * (1 + weigh(alias));
    step % 2 ? release(owned) : (void)CFI_deallocate(owned);
  }
  return sum;
}
