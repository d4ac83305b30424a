// paths: 1
// complete: no
// A timed wait that gives up does so before a longer sleep ends.
#include <assert.h>
#include <pthread.h>
#include <semaphore.h>
#include <time.h>
#include <unistd.h>

static volatile int has_slept;

static void *sleeper(void *) {
  sleep(3);
  has_slept = 1;
  return NULL;
}

int main(void) {
  pthread_t thread;
  sem_t never;
  struct timespec deadline, now;
  sem_init(&never, 0, 0);
  pthread_create(&thread, NULL, sleeper, NULL);
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += 2;
  assert(sem_timedwait(&never, &deadline) == -1 && !has_slept);
  clock_gettime(CLOCK_REALTIME, &now);
  assert(now.tv_sec >= deadline.tv_sec);
}
