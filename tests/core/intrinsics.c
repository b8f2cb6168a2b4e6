/* The rows of core/rules/Math.cpp that no function of libm leads to. */
#include "objectives.h"

/* Other front ends emit these two. */
double minimum(double, double) __asm__("llvm.minimum.f64");
double maximum(double, double) __asm__("llvm.maximum.f64");

OBJECTIVE(minimum_and_maximum) {
  double sum = 0;
  for (int i = 0; i < 8; ++i)
    sum += minimum(x[i], x[i + 1]) * x[i] + maximum(x[i], x[i + 2]) * x[i + 1];
  return sum;
}

OBJECTIVE(fence) {
#pragma clang fp reassociate(on)
  return __arithmetic_fence(x[0] * x[1] + x[2]) * x[3];
}
