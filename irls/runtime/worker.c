// Runs the jobs that hold a loop's checks. Each thread of the program gets a worker of its own on
// first use, so that no loop waits for another thread's checks.
#ifndef _XOPEN_SOURCE
#define _XOPEN_SOURCE 700
#endif

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include "checks.h"
#include "forking.h"

typedef struct {
  pthread_t thread;
  pthread_mutex_t mutex;
  pthread_cond_t changed;
  // While it is set the two fields below are the worker's, and otherwise its owner's.
  atomic_bool busy;
  void (*job)(void *);  // Null tells the worker to end.
  void *arguments;
} worker;

static _Thread_local worker *own;
static _Thread_local bool has_owner;  // Whether this thread is a worker that someone waits for.
static pthread_key_t at_thread_exit;
static bool is_set_up;

// Waking a sleeping thread takes longer than many jobs do, so each side polls for a while first.
enum { POLLS = 100 };

static void await(worker *w, bool busy) {
  for (int i = 0; i < POLLS; i++) {
    if (atomic_load(&w->busy) == busy) return;
    sched_yield();
  }
  int cancellation;  // The program had no cancellation point here.
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  pthread_mutex_lock(&w->mutex);
  while (atomic_load(&w->busy) != busy) pthread_cond_wait(&w->changed, &w->mutex);
  pthread_mutex_unlock(&w->mutex);
  pthread_setcancelstate(cancellation, &cancellation);
}

static void announce(worker *w, bool busy) {
  pthread_mutex_lock(&w->mutex);
  atomic_store(&w->busy, busy);
  pthread_mutex_unlock(&w->mutex);
  pthread_cond_broadcast(&w->changed);
}

static void hand_over(worker *w, void (*job)(void *), void *arguments) {
  await(w, false);
  w->job = job;
  w->arguments = arguments;
  announce(w, true);
}

static void *work(void *self) {
  worker *w = self;
  has_owner = true;
  for (await(w, true); w->job; await(w, true)) {
    w->job(w->arguments);
    if (!has_owner) break;  // The job has forked, and this is the child.
    announce(w, false);
  }
  return NULL;
}

static void discard(worker *w) {
  pthread_cond_destroy(&w->changed);
  pthread_mutex_destroy(&w->mutex);
  free(w);
}

static void retire(void *self) {
  worker *w = self;
  own = NULL;
  hand_over(w, NULL, NULL);
  pthread_join(w->thread, NULL);
  discard(w);
}

// A child of `fork` has only the thread that called it.
static void disown(void) {
  has_owner = false;
  free(own);  // Not `discard`, which would wait for the parent's worker to wake.
  own = NULL;
  pthread_setspecific(at_thread_exit, NULL);
}

// A child could neither finish a job that is half done nor repeat it, so `fork` waits for it.
IRLS_GUARDS_JOBS static void set_up(void) {
  is_set_up = !pthread_key_create(&at_thread_exit, retire) &&
              !pthread_atfork(__sc_par_wait_for_completion, NULL, disown);
}

// The program's signal handlers must not run on a thread that it does not know. Faults still do.
static bool start(worker *w) {
  sigset_t blocked, previous;
  sigfillset(&blocked);
  const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  bool started = !pthread_create(&w->thread, NULL, work, w);
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  return started;
}

static worker *hire(void) {
  worker *w = is_set_up ? calloc(1, sizeof *w) : NULL;
  if (!w) return NULL;
  pthread_mutex_init(&w->mutex, NULL);
  pthread_cond_init(&w->changed, NULL);
  if (!start(w)) {
    discard(w);
    return NULL;
  }
  pthread_setspecific(at_thread_exit, w);
  return w;
}

void __sc_par_enqueue_code_dup(void (*job)(void *), void *arguments) {
  int error = errno;
  if (!own) own = hire();
  if (own)
    hand_over(own, job, arguments);
  else  // Without a thread to be had, the checks still run.
    job(arguments);
  errno = error;
}

void __sc_par_wait_for_completion(void) {
  if (own) await(own, false);
}
