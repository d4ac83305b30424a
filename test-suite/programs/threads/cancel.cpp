// each-cflags: -stdlib=libstdc++ -O0 | -stdlib=libstdc++ -O2
// paths: 1
// complete: no
// stderr-not: destructors
// A thread that exits or is cancelled runs its destructors and its cleanup handlers.
#include <klee/klee.h>
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static int destroyed;

struct Guard {
  ~Guard() { destroyed++; }
};

static void *exits(void *result) {
  Guard guard;
  pthread_exit(result);
}

static void *sleeps(void *) {
  Guard guard;
  for (;;)
    sleep(100);
}

static void *waits(void *) {
  Guard guard;
  pthread_mutex_lock(&mutex);
  pthread_cleanup_push([](void *) { pthread_mutex_unlock(&mutex); }, nullptr);
  for (;;)
    pthread_cond_wait(&never, &mutex);
  pthread_cleanup_pop(0);
}

static void *result_of(void *(*start)(void *), bool cancels) {
  pthread_t thread;
  void *result;
  pthread_create(&thread, nullptr, start, &destroyed);
  usleep(1000);
  if (cancels)
    pthread_cancel(thread);
  pthread_join(thread, &result);
  return result;
}

int main() {
  if (result_of(exits, false) != &destroyed || result_of(sleeps, true) != PTHREAD_CANCELED ||
      result_of(waits, true) != PTHREAD_CANCELED || destroyed != 3 || pthread_mutex_trylock(&mutex))
    klee_abort();
}
