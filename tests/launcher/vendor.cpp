#include "vendor.h"

Timer::Timer(int depth) : depth(depth) {}
Timer::~Timer() { depth = 0; }
int Timer::lap() const { return depth; }

void note(int) {}
void note(const char *) {}
void note(const std::string &) {}
template <typename T, int N> void tally(T) {}
template void tally<long, 2>(long);
int vendor_version() { return 1; }
void giveUp(double) { __builtin_trap(); }

// The test never gets as far as running these.
Field::Field(const double *, int) : values(nullptr) {}
void copy(void *, const void *, std::size_t) {}
void setGain(double) {}
double gain() { return 0; }
