/* Requests in a process with many threads, vast mappings, or mappings that come late. The argument
 * names the case, and the exit status says whether the derivatives were right. */
#define _GNU_SOURCE
#include "every_mode.h"
#include "peak_memory.h"

#include <ebb/rules.h>

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static const size_t MiB = 1 << 20, GiB = 1 << 30, TiB = (size_t)1 << 40;

/* What the objective does, apart from its arithmetic. */
static _Thread_local struct {
  double *(*find_work)(void);
  double *work;
  size_t allocated;
  pthread_barrier_t *meeting;
  void (*at_end)(void);
} plan;

/* The runtime is told nothing of what these do. */
__attribute__((noinline)) static double *find_work(void) {
  return plan.find_work ? plan.find_work() : plan.work;
}
__attribute__((noinline)) static void meet(void) {
  if (plan.meeting)
    pthread_barrier_wait(plan.meeting);
}
__attribute__((noinline)) static void finish(void) {
  if (plan.at_end)
    plan.at_end();
}
EBB_INACTIVE(find_work);
EBB_INACTIVE(meet);
EBB_INACTIVE(finish);

__attribute__((noinline)) static void fill(volatile double *work, volatile float *single,
                                           double x) {
  *single = (float)x;
  *work = x * *single;
}

/* x^3, by way of both planes. */
static double objective(void *input) {
  double x = *(double *)input, local, *work = find_work();
  float single;
  meet();
  double *block = plan.allocated ? malloc(plan.allocated) : NULL;
  work = block ? block : work ? work : &local;
  fill(work, &single, x);
  meet();
  double cube = *(volatile double *)work * x;
  free(block);
  finish();
  return cube;
}

static void check(int mode, double x) { expect_derivative(mode, x, 3 * x * x, 6 * x); }

static void check_every_mode(void) {
  for (int mode = 0; mode < MODES; ++mode)
    check(mode, 3);
}

static double *map(size_t address, size_t bytes, int access, int flags) {
  void *pages = mmap((void *)address, bytes, access, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  expect(pages != MAP_FAILED, "the program's own mapping");
  return pages;
}

static double *map_private(size_t bytes) {
  return map(0, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE);
}

enum { MOST_THREADS = 256 };
static struct {
  int mode;
  size_t allocated;
  pthread_barrier_t *meeting;
  double *work;
} crowd;

/* Keeps a request under way while the next threads start. */
static void linger(void) { usleep(20000); }

static void *join_crowd(void *number) {
  size_t own = (size_t)number;
  plan.allocated = crowd.allocated;
  plan.meeting = crowd.meeting;
  plan.at_end = linger;
  plan.work = crowd.work ? crowd.work + own * GiB : NULL;
  check(crowd.mode < MODES ? crowd.mode : (int)own % MODES, 1 + own);
  return NULL;
}

/* If they `depend` on each other, none leaves its request before all are in theirs. */
static void run_crowd(int threads, int mode, int depend) {
  pthread_t all[MOST_THREADS];
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 8 * MiB);
  pthread_barrier_t meeting;
  pthread_barrier_init(&meeting, NULL, threads);
  crowd.mode = mode;
  crowd.meeting = depend ? &meeting : NULL;
  for (size_t i = 0; i < (size_t)threads; ++i)
    expect(pthread_create(&all[i], &attributes, join_crowd, (void *)i) == 0, "a thread");
  for (int i = 0; i < threads; ++i)
    pthread_join(all[i], NULL);
}

static void many_threads(void) {
  run_crowd(MOST_THREADS, FORWARD_LANES, 1);
  run_crowd(MOST_THREADS, MODES, 1);
  expect(peak_bytes() < (long)GiB, "small requests took much memory");
}

static void many_heaps(void) {
  crowd.allocated = 200 * MiB;
  run_crowd(MOST_THREADS, FORWARD_LANES, 1);
}

/* There is room for one request of eight lanes, but not for two. */
static void vast_memory(void) {
  run_crowd(48, MODES, 1);
  crowd.work = map_private(4 * TiB);
  run_crowd(48, MODES, 0);
}

/* With vast memory, the requests cannot all be under way at once. */
static void vast_and_dependent(void) {
  crowd.work = map_private(4 * TiB);
  run_crowd(8, FORWARD_LANES, 1);
}

static void turns(void) { run_crowd(24, MODES, 0); }
static void team(void) { run_crowd(24, MODES, 1); }

static size_t next_size;
static double *after_reservation(void) {
  double *arena = map(0, next_size, PROT_NONE, MAP_PRIVATE);
  mprotect(arena, 4096, PROT_READ | PROT_WRITE);
  return arena;
}
static double *in_large_mapping(void) { return plan.work = map_private(next_size); }
static double *in_shared_memory(void) {
  return map(0, next_size, PROT_READ | PROT_WRITE, MAP_SHARED);
}
static double *far_away(void) {
  static size_t address = 0x600000000000;
  return map(address += 50 * GiB, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE);
}
static void unmap_work(void) { munmap(plan.work, next_size); }

/* Maps the work array between two requests, and then within one. */
static void check_late(double *(*find)(void)) {
  for (int mode = 0; mode < MODES; ++mode) {
    plan.find_work = NULL;
    plan.work = find();
    check(mode, 3);
    plan.find_work = find;
    check(mode, 3);
  }
}

static void late_mappings(void) {
  check_every_mode();
  next_size = 70 * GiB;
  check_late(after_reservation);
  check_late(in_large_mapping);
  check_late(in_shared_memory);
}

static void far_mappings(void) {
  check_every_mode();
  check_late(far_away);
}

/* The reverse sweep is the first to touch the mirror of memory that is gone by then. */
static void passing_mapping(void) {
  plan.find_work = in_large_mapping;
  plan.at_end = unmap_work;
  for (int mode = 0; mode < MODES; ++mode) {
    next_size += 100 * GiB;
    check(mode, 3);
  }
}

/* Eight lanes of it fill the address space. */
static void vast_growth(void) {
  next_size = 4 * TiB;
  plan.find_work = in_large_mapping;
  check(FORWARD_LANES, 3);
}

static double *at_low_address(void) {
  return map(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_32BIT);
}

static void unused_low_mapping(void) {
  at_low_address();
  check_every_mode();
}

static void low_reals(void) {
  plan.find_work = at_low_address;
  check(GRADIENT, 3);
}

static char *locked_page;
static volatile sig_atomic_t own_faults;
static void unlock_page(int number, siginfo_t *info, void *machine) {
  (void)number, (void)machine;
  expect(info->si_addr == locked_page, "the program's handler got a fault of the mirror");
  mprotect(locked_page, 4096, PROT_READ | PROT_WRITE);
  ++own_faults;
}
static void touch_locked_page(void) {
  mprotect(locked_page, 4096, PROT_NONE);
  *(volatile char *)locked_page = 1;
}

static void own_handler(void) {
  check(GRADIENT, 3);
  struct sigaction action = {.sa_sigaction = unlock_page, .sa_flags = SA_SIGINFO}, found;
  sigaction(SIGSEGV, &action, &found);
  expect(found.sa_handler == SIG_DFL, "a handler was left behind");
  locked_page = (char *)map_private(4096);
  next_size = 70 * GiB;
  plan.find_work = after_reservation;
  plan.at_end = touch_locked_page;
  check_every_mode();
  sigaction(SIGSEGV, NULL, &found);
  expect(own_faults == MODES && found.sa_sigaction == unlock_page, "the program's handler");
}

static void touch_null(void) { *(volatile char *)locked_page = 1; }

static void own_crash(void) {
  pid_t child = fork();
  if (child == 0) {
    plan.at_end = touch_null;
    check(GRADIENT, 3);
    _exit(0);
  }
  int status;
  waitpid(child, &status, 0);
  expect(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV, "the program's own fault");
}

int main(int argc, char **argv) {
  const struct {
    const char *name;
    void (*run)(void);
  } cases[] = {{"threads", many_threads},
               {"heaps", many_heaps},
               {"vast", vast_memory},
               {"vast-dependent", vast_and_dependent},
               {"turns", turns},
               {"team", team},
               {"late", late_mappings},
               {"far", far_mappings},
               {"passing", passing_mapping},
               {"growth", vast_growth},
               {"low", unused_low_mapping},
               {"low-reals", low_reals},
               {"handler", own_handler},
               {"crash", own_crash}};
  for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; ++i)
    if (strcmp(argv[1], cases[i].name) == 0) {
      cases[i].run();
      return 0;
    }
  return 3;
}
