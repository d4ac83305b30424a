// complete-runs: 0 of 3
// A race that only one input causes is found, and ThreadSanitizer agrees. Its twins have none.
// RUN: %clang %s -o faulty.bc
// RUN: %klee --max-preemptions=1 --output-dir=out faulty.bc 2>&1 | grep 'race.c:.*data race with the'
// RUN: %cc -fsanitize=thread %s -o native
// RUN: for error in out/*.race.err; do \
// RUN:   KTEST_FILE="${error%%.race.err}.ktest" not setarch -R ./native 2>&1 | grep 'data race'; \
// RUN: done
// RUN: for twin in LOCKED ATOMIC; do \
// RUN:   %clang -D$twin %s -o twin.bc && %klee --max-preemptions=2 --output-dir=$twin twin.bc; \
// RUN:   not ls $twin/*.err; \
// RUN: done
#include <klee/klee.h>
#include <pthread.h>

#ifdef ATOMIC
static _Atomic int counter;
#else
static int counter;
#endif
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static char own[2];
static int is_hasty;

static void *count(void *byte) {
  *(char *)byte = 1;
  if (!is_hasty)
    pthread_mutex_lock(&mutex);
  counter++;
  if (!is_hasty)
    pthread_mutex_unlock(&mutex);
  return NULL;
}

int main(void) {
#ifndef LOCKED
  is_hasty = klee_int("mode") == 42;
#endif
  pthread_t threads[2];
  for (int i = 0; i < 2; i++)
    pthread_create(&threads[i], NULL, count, &own[i]);
  for (int i = 0; i < 2; i++)
    pthread_join(threads[i], NULL);
  if (counter != 2 || own[0] + own[1] != 2)
    klee_abort();
  return 0;
}
