#include <ebb/ebb.h>

void step(void) { ebb_checkpoint_binomial(3); }
