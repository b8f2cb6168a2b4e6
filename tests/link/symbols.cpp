// What must still hold when a program's functions are compiled apart from its variables and from
// each other. The checks run before main.
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <thread>

#define APART __attribute__((noinline))
#define REQUIRE(condition) ((condition) ? (void)0 : (std::puts(#condition), std::abort()))

extern "C" {
[[gnu::weak]] void absent();
// The C library has a function of this name, on which the runtime relies.
APART static int mmap(int n) { return n * std::atoi("3"); }
[[gnu::used]] static int namedInAssembly = 7;
APART int aliased(int n) { return n + namedInAssembly; }
[[gnu::alias("aliased")]] int alias(int);
[[gnu::weak]] int replaceable() { return 5; }
}

namespace {

volatile int one = 1;
thread_local int perThread;
const char *const Sentinel = "sentinel";

int small(int n) { return n + 1; }
int (*volatile pointerToSmall)(int) = small;
APART const char *sentinel() { return one ? Sentinel : nullptr; }
APART int count() { return ++perThread; }
APART void raiseAssembly() { ++namedInAssembly; }

APART int readByAssembly() {
  int value;
  asm volatile("movl namedInAssembly(%%rip), %0" : "=r"(value) : : "memory");
  return value;
}

APART int jump(int to) {
  static void *const Labels[] = {&&first, &&second};
  goto *Labels[to];
first:
  return count();
second:
  return -small(to);
}

__attribute__((target_clones("avx2", "default"))) int versioned(int n) { return 2 * n; }

struct Base {
  virtual ~Base() = default;
  virtual int fail() const { return 0; }
};

struct Failing : Base {
  int fail() const override { throw std::out_of_range("thrown"); }
};

APART bool throws(const Base &object) {
  try {
    return object.fail() < 0;
  } catch (const std::out_of_range &) {
    return true;
  }
}

[[gnu::constructor]] void check() {
  REQUIRE(!absent && replaceable() == 5 && mmap(one) == 3);
  REQUIRE(pointerToSmall == small && pointerToSmall(1) == small(one) && sentinel() == Sentinel);
  REQUIRE(count() == 1);
  std::thread([] { REQUIRE(count() == 1); }).join();
  REQUIRE(jump(one - 1) == 2 && jump(one) == -2 && versioned(one) == 2);
  raiseAssembly();
  REQUIRE(readByAssembly() == 8 && alias(one) == 9 && aliased(one) == 9);
  REQUIRE(!throws(Base()) && throws(Failing()));
  std::puts("symbols are right");
}

} // namespace
