// The check runtime's own test. With an argument, it commits the violation of that name.
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "checks.h"

void poolcheck_serial(irls_pool *, void *) __asm__("poolcheck.serial");

static irls_pool pool, other_pool;
static char memory[64];

typedef struct {
  char *object;
  int checked;
  pthread_t ran_on;
} task;

static void job(void *argument) {
  task *t = argument;
  for (int i = 0; i < 16; i++, t->checked++) poolcheck_serial(&pool, t->object + i);
  t->ran_on = pthread_self();
}

static void job_with_a_job(void *argument) {
  __sc_par_enqueue_code_dup(job, argument);
  __sc_par_wait_for_completion();
}

static void *hand_out_jobs(void *unused) {
  __sc_par_wait_for_completion();  // With nothing enqueued.
  for (int round = 0; round < 200; round++) {
    task t = {.object = malloc(16)};
    poolregister(&pool, t.object, 16);
    __sc_par_enqueue_code_dup(job, &t);
    __sc_par_enqueue_code_dup(round % 2 ? job : job_with_a_job, &t);
    poolcheck(&pool, t.object);
    __sc_par_wait_for_completion();
    assert(t.checked == 32 && !pthread_equal(t.ran_on, pthread_self()));
    poolunregister(&pool, t.object);
    free(t.object);
    if (round == 100) usleep(20000);  // So that the worker falls asleep.
  }
  return unused;
}

static void pass_every_check(void) {
  poolcheck(&pool, memory + 8);
  poolcheck(&pool, memory + 23);
  poolcheckui(&pool, memory + 60);
  poolcheckalign(&pool, memory + 12, 4);
  poolcheckalignui(&pool, memory + 60, 4);
  assert(boundscheck(&pool, memory + 8, memory + 24) == memory + 24);
  boundscheck(&pool, memory + 24, memory + 8);  // Back from the end, where another object starts.
  boundscheck(&pool, memory + 32, memory + 24);
  boundscheck(&pool, memory + 40, memory + 40);
  boundscheckui(&pool, memory + 50, memory);
  funccheck(2, job, job_with_a_job, job);
  assert(exactcheck(3, 4, memory) == memory);
  assert(exactcheck2(memory, memory + 3, 4) == memory + 3);
  poolregister(NULL, memory, 1);
  poolcheck(NULL, memory);
}

static void run_in_a_child(void) {
  hand_out_jobs(NULL);
  int status;
  if (!fork()) _exit(hand_out_jobs(NULL) != NULL);
  assert(wait(&status) > 0 && status == 0);
}

static void violate(const char *name) {
#define IF(case) if (!strcmp(name, case))
  IF("past") poolcheck(&pool, memory + 32);
  IF("before") poolcheck(&pool, memory + 7);
  IF("empty") poolcheck(&pool, memory + 40);
  IF("other-pool") poolcheck(&other_pool, memory + 8);
  IF("unregistered") poolunregister(&pool, memory + 8), poolcheck(&pool, memory + 8);
  IF("replaced") poolregister(&pool, memory + 6, 4), poolcheck(&pool, memory + 12);
  IF("released") irls_release_registry(&pool), poolcheck(&pool, memory + 8);
  IF("null") poolcheckui(&pool, NULL);
  IF("align") poolcheckalign(&pool, memory + 13, 4);
  IF("alignui") poolcheckalignui(&pool, memory + 13, 4);
  IF("bounds") boundscheck(&pool, memory + 8, memory + 25);
  IF("boundsui") boundscheckui(&pool, memory + 9, memory + 7);
  IF("function") funccheck(1, job, job_with_a_job);
  IF("index") exactcheck(-1, 4, memory);
  IF("exact") exactcheck2(memory, memory + 4, 4);
  IF("job") job_with_a_job(&(task){.object = memory + 17});
  IF("fork") run_in_a_child();
}

int main(int argc, char **argv) {
  poolregister(&pool, memory + 8, 16);
  poolregister(&pool, memory + 24, 8);
  poolregister(&pool, memory + 40, 0);
  pass_every_check();
  if (argc > 1) return violate(argv[1]), 0;

  pthread_t threads[4];
  for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, hand_out_jobs, NULL);
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
  irls_release_registry(&pool);
  assert(!pool.registry);
}
