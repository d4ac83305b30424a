/* Sending a signal to one thread. */
#include "threads.h"
#include <signal.h>

static int send(pthread_t id, int number, int code, void *value) {
  struct thread *thread = (struct thread *)id;
  preempt();
  return -__klee_signal_thread(thread->start ? &thread->signals : NULL, number, code, value);
}

int pthread_kill(pthread_t id, int number) { return send(id, number, SI_TKILL, NULL); }

int pthread_sigqueue(pthread_t id, int number, const union sigval value) {
  return send(id, number, SI_QUEUE, value.sival_ptr);
}
