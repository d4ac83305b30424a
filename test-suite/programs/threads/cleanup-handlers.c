// paths: 1
// complete: no
// stderr-not: calling external
// stderr-not: ran none of
// each-cflags: -O0 | -fexceptions
// Leaving a thread runs the handlers that are still pushed, newest first.
#include <klee/klee.h>
#include <pthread.h>

static long order;

static void note(void *digit) { order = 10 * order + (long)digit; }

static void *leave(void *result) {
  pthread_cleanup_push(note, (void *)1);
  pthread_cleanup_push(note, (void *)2);
  pthread_cleanup_pop(0);
  pthread_cleanup_push(note, (void *)3);
  pthread_exit(result);
  pthread_cleanup_pop(0);
  pthread_cleanup_pop(0);
}

int main(void) {
  pthread_t thread;
  void *result;
  pthread_create(&thread, NULL, leave, &thread);
  pthread_join(thread, &result);
  if (order != 31 || result != &thread)
    klee_abort();
}
