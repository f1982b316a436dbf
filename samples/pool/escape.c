// Neither allocation is pooled: a thread gets the job, and through it the text.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

struct job {
  char *text;
};

static void *work(void *argument) {
  struct job *job = argument;
  puts(job->text);
  free(job->text);
  free(job);
  return NULL;
}

int main(void) {
  struct job *job = malloc(sizeof *job);
  job->text = malloc(32);
  snprintf(job->text, 32, "job %d", 1);
  pthread_t thread;
  pthread_create(&thread, NULL, work, job);
  return pthread_join(thread, NULL);
}
