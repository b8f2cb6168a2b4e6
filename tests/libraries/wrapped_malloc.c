/* Allocates within a request, from the malloc of header_malloc.c. */
#include "objectives.h"

#include <stdlib.h>

static double *volatile block;

OBJECTIVE(on_the_heap) {
  block = malloc(sizeof *block);
  *block = x[0] * x[1];
  double product = *block * x[2];
  free(block);
  return product;
}
