/* What a kernel's set-up uses, under ebb's harness and under a peer's alike. */
#include "kernel.h"

#include <stdio.h>
#include <stdlib.h>

int hidden(int size) {
  volatile int copy = size;
  return copy;
}

double uniform(double low, double high) {
  static unsigned short state[3] = {0x330e, 1, 0};
  return low + (high - low) * erand48(state);
}

void *allocate(size_t count, size_t element_size) {
  void *memory = calloc(count, element_size);
  if (!memory) {
    perror("calloc");
    exit(1);
  }
  return memory;
}
