// complete: yes
// no-replay: natively it waits for ever
// A wait for a signal that was sent before is a deadlock in the default schedule.
#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ready = PTHREAD_COND_INITIALIZER;

int main(void) {
  pthread_cond_signal(&ready);
  pthread_mutex_lock(&mutex);
  return pthread_cond_wait(&ready, &mutex); //~ deadlock
}
