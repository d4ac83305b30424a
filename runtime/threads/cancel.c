/* Cancelling a thread. It ends at its next cancellation point, or at the one that it waits in. */
#include "threads.h"
#include "verdict.h"

static bool is_cancelled(void) {
  const struct thread *self = __klee_current_thread;
  return self->is_cancelled && !self->refuses_cancellation;
}

void __klee_test_cancellation(void) {
  if (is_cancelled())
    pthread_exit(PTHREAD_CANCELED);
}

void pthread_testcancel(void) {
  __klee_thread_preempt();
  __klee_test_cancellation();
}

int pthread_cancel(pthread_t id) {
  struct thread *thread = (struct thread *)id;
  __klee_thread_preempt();
  __klee_leave_unchecked("cancellation in calls that do not wait, other than read and write");
  thread->is_cancelled = true;
  if (thread->is_cancelled_at_once && !thread->is_finished && !thread->awaited)
    __klee_unmodelled("asynchronous cancellation, which comes at a cancellation point instead");
  if (!thread->refuses_cancellation)
    __klee_thread_wake(thread->awaited);
  __klee_thread_wake(NULL);
  return 0;
}

bool __klee_await_cancellably(const void *channel, const struct patience *patience) {
  if (is_cancelled())
    return true;
  __klee_current_thread->awaited = channel;
  bool was_woken = await(channel, patience);
  __klee_current_thread->awaited = NULL;
  return was_woken;
}
