// klee: --max-preemptions=9
// status: 2
// A thread's own variables end with it, and so keep no block alive.
#include <pthread.h>
#include <stdlib.h>

static __thread void *buffer;

static void *work(void *argument) {
  buffer = malloc(4); //~ leak
  return argument;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, NULL);
  return pthread_join(thread, NULL);
}
