// A library that is compiled without ebb, with functions that C++ can hardly name.
#ifndef EBB_TESTS_LAUNCHER_VENDOR_H
#define EBB_TESTS_LAUNCHER_VENDOR_H

#include <cstddef>
#include <string>

struct Timer {
  explicit Timer(int depth);
  ~Timer();
  [[nodiscard]] int lap() const;
  int depth;
};

void note(int code);
void note(const char *text);
void note(const std::string &text);
template <typename T, int N> void tally(T count);
extern "C" int vendor_version();
[[noreturn]] void giveUp(double residual);

// Reals pass through these.
struct Field {
  Field(const double *from, int n);
  double *values;
};
void copy(void *to, const void *from, std::size_t bytes);
void setGain(double value);
double gain();

#endif
