/* Threads that the objective starts, in a program without OpenMP. Each objective has the same value
 * whichever thread comes first, but its adjoints need the order. */
#include "objectives.h"

#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <threads.h>

enum { WORKERS = 3, CELLS = 96 };

struct job {
  const double *x;
  int number;
  double result;
};

static void start_all(pthread_t *threads, struct job *jobs, const double *x,
                      void *(*routine)(void *)) {
  for (int w = 0; w < WORKERS; ++w) {
    jobs[w] = (struct job){x, w, 0};
    pthread_create(&threads[w], NULL, routine, &jobs[w]);
  }
}

static double join_all(const pthread_t *threads, const struct job *jobs) {
  double sum = 0;
  for (int w = 0; w < WORKERS; ++w) {
    pthread_join(threads[w], NULL);
    sum += (w + 1) * jobs[w].result;
  }
  return sum;
}

static double run_all(const double *x, void *(*routine)(void *)) {
  pthread_t threads[WORKERS];
  struct job jobs[WORKERS];
  start_all(threads, jobs, x, routine);
  return join_all(threads, jobs);
}

static inline double scattered_sum(const double *x, unsigned seed) {
  double sum = 0;
  for (int i = 0; i < 100000; ++i, seed = seed * 1664525 + 1013904223)
    sum += 1e-5 * x[seed >> 30] * x[seed >> 28 & 3];
  return sum;
}

static void *read_much(void *given) {
  struct job *job = given;
  job->result = scattered_sum(job->x, job->number);
  return NULL;
}

/* The thread that starts the others adds to the same adjoints meanwhile. */
OBJECTIVE(shared_reads) {
  pthread_t threads[WORKERS];
  struct job jobs[WORKERS];
  start_all(threads, jobs, x, read_much);
  double own = scattered_sum(x, 7);
  return own * join_all(threads, jobs);
}

static double field[2][CELLS];
static pthread_barrier_t barrier;

static void *relax(void *given) {
  struct job *job = given;
  for (int step = 0; step < 4; ++step) {
    const double *old = field[step % 2];
    for (int i = job->number; i < CELLS; i += WORKERS)
      job->result += field[1 - step % 2][i] = sin(old[i] + job->x[step] * old[(i + 1) % CELLS]);
    pthread_barrier_wait(&barrier);
  }
  return NULL;
}

OBJECTIVE(barriers_in_steps) {
  double sum = 0;
  for (int i = 0; i < CELLS; ++i)
    field[0][i] = x[i % INPUTS];
  pthread_barrier_init(&barrier, NULL, WORKERS);
  for (int step = 0; step < 6; ++step) {
    ebb_checkpoint_binomial(2);
    sum += run_all(x + step, relax);
  }
  pthread_barrier_destroy(&barrier);
  return sum;
}

static sem_t turns[WORKERS];
static double baton;

static void *pass_on(void *given) {
  struct job *job = given;
  for (int lap = 0; lap < 5; ++lap) {
    sem_wait(&turns[job->number]);
    job->result += baton = sin(baton) + job->x[3 * lap + job->number];
    sem_post(&turns[(job->number + 1) % WORKERS]);
  }
  return NULL;
}

OBJECTIVE(semaphores) {
  baton = x[20];
  for (int w = 0; w < WORKERS; ++w)
    sem_init(&turns[w], 0, w == 0);
  double sum = run_all(x, pass_on);
  for (int w = 0; w < WORKERS; ++w)
    sem_destroy(&turns[w]);
  return sum;
}

static _Thread_local double running = 1;

/* Later threads get the stacks of earlier ones, and must find no derivatives in their variables. */
static void *descend(void *given) {
  struct job *job = given, inner = {job->x + 1, job->number - 1, 0};
  double *result = malloc(sizeof *result);
  running = running * job->x[0] + job->x[1];
  *result = running * running;
  for (int child = 0; child < 2 && job->number; ++child) {
    pthread_t thread;
    void *returned;
    pthread_create(&thread, NULL, descend, &inner);
    pthread_join(thread, &returned);
    *result += sin(*(double *)returned);
    free(returned);
  }
  pthread_exit(result);
}

OBJECTIVE(threads_of_threads) {
  struct job job = {x, 3, 0};
  pthread_t thread;
  void *returned;
  pthread_create(&thread, NULL, descend, &job);
  pthread_join(thread, &returned);
  double result = *(double *)returned;
  free(returned);
  return result;
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t finished = PTHREAD_COND_INITIALIZER;
static int reported;

static void *report(void *given) {
  struct job *job = given;
  pthread_mutex_lock(&mutex);
  baton = hypot(baton, job->x[job->number]);
  ++reported;
  pthread_cond_signal(&finished);
  pthread_mutex_unlock(&mutex);
  return NULL;
}

OBJECTIVE(detached_threads) {
  static struct job jobs[WORKERS];
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setstacksize(&attributes, 300000);
  baton = x[9], reported = 0;
  for (int w = 0; w < WORKERS; ++w) {
    pthread_t thread;
    jobs[w] = (struct job){x, w, 0};
    pthread_create(&thread, w ? &attributes : NULL, report, &jobs[w]);
    if (!w)
      pthread_detach(thread);
  }
  pthread_attr_destroy(&attributes);
  pthread_mutex_lock(&mutex);
  while (reported < WORKERS)
    pthread_cond_wait(&finished, &mutex);
  pthread_mutex_unlock(&mutex);
  return baton;
}

static int square(void *value) {
  *(double *)value *= *(double *)value;
  return 3;
}

OBJECTIVE(c11_threads) {
  thrd_t thread;
  int status;
  thrd_create(&thread, square, x);
  x[1] *= x[2];
  thrd_join(thread, &status);
  return status * x[0] * x[1];
}

static void *rest(void *unused) { return unused; }
static pthread_t lingering;

OBJECTIVE(unjoined, .by_name = true) { return x[pthread_create(&lingering, NULL, rest, NULL)]; }

OBJECTIVE(across_steps, .by_name = true) {
  for (int step = 0; step < 4; ++step) {
    ebb_checkpoint_binomial(2);
    step % 2 ? pthread_join(lingering, NULL) : pthread_create(&lingering, NULL, rest, NULL);
    x[0] *= x[1];
  }
  return x[0];
}

static void start_early(void) { pthread_create(&lingering, NULL, rest, NULL); }

OBJECTIVE(older_thread, .setup = start_early, .by_name = true) {
  return x[pthread_join(lingering, NULL)];
}

static void *serve(void *unused) {
  sem_wait(&turns[0]);
  baton *= baton;
  sem_post(&turns[1]);
  return unused;
}

static void start_server(void) {
  sem_init(&turns[0], 0, 0), sem_init(&turns[1], 0, 0);
  pthread_create(&lingering, NULL, serve, NULL);
}

OBJECTIVE(older_worker, .setup = start_server, .by_name = true) {
  baton = x[0];
  sem_post(&turns[0]);
  sem_wait(&turns[1]);
  return baton;
}

__attribute__((noinline)) static void leave_if(int done) {
  if (done)
    pthread_exit(NULL);
}

static void *leave_early(void *given) {
  leave_if(((struct job *)given)->number);
  return NULL;
}

OBJECTIVE(nested_exit, .by_name = true) { return x[0] + run_all(x, leave_early); }
