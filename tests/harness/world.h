// The processes that run a test program: one, or all ranks of MPI_COMM_WORLD.
#ifndef EBB_TESTS_HARNESS_WORLD_H
#define EBB_TESTS_HARNESS_WORLD_H

namespace world {

void start(int &argc, char **&argv);
void stop();
int rank();
double sum(double value);

} // namespace world

#endif
