#include "world.h"

void world::start(int &, char **&) {}
void world::stop() {}
int world::rank() { return 0; }
double world::sum(double value) { return value; }
