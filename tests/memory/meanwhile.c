/* A table that the request only reads, but that other code overwrites before the reverse sweep. A
 * macro says which: OTHER_THREAD, MAIN_THREAD, TEAM, or else the caller of a recording. */
#include "checks.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

static double x[SIZE], dx[SIZE], table[SIZE];
static atomic_int stage;

OPAQUE static void pass_turn_and_wait(void) {
  for (++stage; stage == 1;)
    sched_yield();
}

static double objective(void *context) {
  double sum = 0;
  for (int i = 0; i < SIZE; ++i)
    sum += table[i] * x[i];
  pass_turn_and_wait();
  return sum;
}

static void *request(void *unused) {
  ebb_var input = ebb_wrt(x, dx, SIZE);
  ebb_gradient(objective, NULL, &input, 1);
  return unused;
}

static void *overwrite(void *unused) {
  while (stage == 0)
    sched_yield();
  for (int i = 0; i < SIZE; ++i)
    table[i] = 0;
  ++stage;
  return unused;
}

CHECK(overwritten_meanwhile) {
  start_inputs(x, dx);
  start_inputs(table, dx);
#if defined(OTHER_THREAD) || defined(MAIN_THREAD)
  pthread_t thread;
#ifdef OTHER_THREAD
  pthread_create(&thread, NULL, overwrite, NULL);
  request(NULL);
#else
  pthread_create(&thread, NULL, request, NULL);
  overwrite(NULL);
#endif
  pthread_join(thread, NULL);
#elif defined(TEAM)
#pragma omp parallel sections num_threads(2)
  {
    request(NULL);
#pragma omp section
    overwrite(NULL);
  }
#else
  ebb_var input = ebb_wrt(x, dx, SIZE);
  stage = 1;
  ebb_recording *recording = ebb_record(objective, NULL, &input, 1, NULL);
  overwrite(NULL);
  ebb_pull_back(recording, 1);
  ebb_release(recording);
#endif
  return is_power(dx, 1, 1);
}
