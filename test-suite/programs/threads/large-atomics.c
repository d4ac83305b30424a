// cflags: -Wno-atomic-alignment -Wno-unused-command-line-argument -Wl,--no-as-needed -latomic
// klee: --max-preemptions=1
// complete: no
// Atomics too large for an instruction are calls of libatomic, and no update is lost.
#include <klee/klee.h>
#include <pthread.h>
#include <stdatomic.h>

struct Triple {
  long first, second, third;
};
static _Atomic struct Triple shared;

static void *increment(void *unused) {
  struct Triple old = shared;
  while (!atomic_compare_exchange_weak(&shared, &old, ((struct Triple){0, 0, old.third + 1})))
    continue;
  return NULL;
}

int main(void) {
  pthread_t thread;
  shared = (struct Triple){0, 0, 5};
  pthread_create(&thread, NULL, increment, NULL);
  increment(NULL);
  pthread_join(thread, NULL);
  struct Triple old = atomic_exchange(&shared, ((struct Triple){1, 2, 3})), now = shared;
  if (old.third != 7 || now.second != 2)
    klee_abort();
}
