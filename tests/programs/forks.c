// Forks while the runtimes are busy in the way that the argument names. A hang ends in SIGALRM.
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "checks.h"

void poolinit(irls_pool *, uint64_t, uint32_t);
void *poolalloc(irls_pool *, uint64_t);
void poolfree(irls_pool *, void *);
void pooldestroy(irls_pool *);

enum { FORKS = 30, OBJECTS = 64, THREADS = 2, CHILD_SECONDS = 20, SECONDS = 120 };

static irls_pool pool;
static char kept[OBJECTS][8], passing[8];
static atomic_bool stop;
static atomic_int started;

// ---- Uses of the runtimes

// Of more objects than a thread remembers, so that each check takes the lock.
static void check_all(void) {
  for (int i = 0; i < OBJECTS; i++) poolcheck(&pool, kept[i]);
}

static void register_one(void) {
  poolregister(&pool, passing, sizeof passing);
  poolunregister(&pool, passing);
}

static void allocate(void) {
  int *objects[OBJECTS];
  for (int i = 0; i < OBJECTS; i++) *(objects[i] = poolalloc(&pool, 8 + 8 * i)) = i;
  for (int i = 0; i < OBJECTS; i++) assert(*objects[i] == i), poolfree(&pool, objects[i]);
  irls_pool brief;  // Takes a spare slab, and gives it back.
  poolinit(&brief, 16, 16);
  assert(poolalloc(&brief, 16));
  pooldestroy(&brief);
}

static void job(void *runs) {
  check_all();
  register_one();
  allocate();
  ++*(int *)runs;
}

static void run_a_job(void) {
  int runs = 0;
  __sc_par_enqueue_code_dup(job, &runs);
  __sc_par_wait_for_completion();
  assert(runs == 1);
}

// ---- Children

static void limit_child(void) {
  sigset_t none;  // A worker blocks SIGALRM, and so would the child of a job.
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, NULL);
  alarm(CHILD_SECONDS);
}

static bool forked(void) {
  pid_t child = fork();
  assert(child >= 0);
  if (!child) limit_child();
  return !child;
}

static void reap(void) {
  int status;
  assert(wait(&status) > 0 && status == 0);
}

static void fork_and_use_everything(void) {
  if (forked()) {
    run_a_job();
    if (forked()) run_a_job(), _exit(0);
    reap();
    _exit(0);
  }
  reap();
}

// ---- The cases

static void (*activity)(void);

static void *repeat(void *unused) {
  activity();
  started++;
  while (!stop) activity();
  return unused;
}

static void fork_during(void (*work)(void)) {
  pthread_t threads[THREADS];
  activity = work;
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, repeat, NULL);
  while (started < THREADS) usleep(100);
  for (int i = 0; i < FORKS; i++) fork_and_use_everything();
  stop = true;
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

static void slow_job(void *runs) {
  usleep(20000);
  job(runs);
}

static void fork_with_jobs_pending(void) {
  for (int round = 0; round < 4; round++) {
    int runs = 0;
    __sc_par_enqueue_code_dup(job, &runs);
    __sc_par_enqueue_code_dup(slow_job, &runs);
    if (round % 2) usleep(5000);  // So that it is running, and not just queued.
    bool in_child = forked();
    __sc_par_wait_for_completion();
    assert(runs == 2);
    run_a_job();
    if (in_child) _exit(0);
    reap();
  }
}

static void end_child(void *unused) { _exit(0); }

static void forking_job(void *unused) {
  if (!forked()) return reap();
  run_a_job();
  // The child's one thread must now end. A sanitizer may have another, which would live on.
  static pthread_key_t at_thread_exit;
  pthread_key_create(&at_thread_exit, end_child);
  pthread_setspecific(at_thread_exit, &at_thread_exit);
}

static void fork_in_a_job(void) {
  __sc_par_enqueue_code_dup(forking_job, NULL);
  __sc_par_wait_for_completion();
}

static void in_child_handler(void) {
  limit_child();
  run_a_job();
}

static void fork_with_handlers(void) {
  pthread_atfork(run_a_job, run_a_job, in_child_handler);
  run_a_job();
  fork_and_use_everything();
}

static void failing_job(void *unused) {
  usleep(50000);
  poolcheck(&pool, passing);
}

static void fork_past_a_failing_job(void) {
  __sc_par_enqueue_code_dup(failing_job, NULL);
  bool in_child = forked();
  __sc_par_wait_for_completion();
  if (in_child) assert(write(STDOUT_FILENO, "unchecked", 9) == 9);
}

int main(int argc, char **argv) {
  alarm(SECONDS);
  poolinit(&pool, 16, 16);
  for (int i = 0; i < OBJECTS; i++) poolregister(&pool, kept[i], sizeof kept[i]);
#define CASE(name, action) if (!strcmp(argv[1], name)) return action, 0
  CASE("writers", fork_during(register_one));
  CASE("readers", fork_during(check_all));
  CASE("pools", fork_during(allocate));
  CASE("other-jobs", fork_during(run_a_job));
  CASE("jobs", fork_with_jobs_pending());
  CASE("in-a-job", fork_in_a_job());
  CASE("handlers", fork_with_handlers());
  CASE("failing-job", fork_past_a_failing_job());
  CASE("alone", fork_and_use_everything());
  return 2;
}
