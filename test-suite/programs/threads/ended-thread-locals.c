// klee: --max-preemptions=1
// status: 2
// The thread-local variables of a thread that has ended keep no block from being a leak.
#include <pthread.h>
#include <stdlib.h>

static _Thread_local void *cache;
static void *kept;

int main(void) {
  kept = malloc(8);
  cache = malloc(8); //~ leak
  pthread_exit(NULL);
}
