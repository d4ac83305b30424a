/* Cancelling a thread. It ends at its next cancellation point, or at the one that it waits in. */
#include "threads.h"
#include "verdict.h"

bool __klee_is_cancelled(void) {
  const struct thread *self = __klee_current_thread;
  return self->is_cancelled && !self->refuses_cancellation;
}

void __klee_test_cancellation(void) {
  if (__klee_is_cancelled())
    pthread_exit(PTHREAD_CANCELED);
}

void pthread_testcancel(void) {
  preempt();
  __klee_test_cancellation();
}

void __klee_doubt_cancellation(void) {
  if (__klee_is_cancelled())
    __klee_unmodelled("whether this function of a library acts on a pending cancellation");
}

/* The functions that are cancellation points in glibc whether or not they wait. */
static const char cancellation_points[] =
    "accept accept4 clock_nanosleep close connect copy_file_range creat epoll_pwait epoll_wait "
    "fallocate fcntl fdatasync fsync getrandom msync nanosleep open openat pause poll ppoll pread "
    "preadv pselect pwrite pwritev read readv recv recvfrom recvmsg select send sendmsg sendto "
    "sigsuspend sigtimedwait sigwait sigwaitinfo sleep thrd_sleep usleep wait wait3 wait4 waitid "
    "waitpid write writev";

void __klee_cancel_in_call(bool is_transfer) {
  if (__klee_is_called_as(cancellation_points))
    pthread_testcancel();
  /* Streams have no locks, so no other thread may come in between their transfers. */
  else if (is_transfer)
    __klee_test_cancellation();
  else
    __klee_doubt_cancellation();
}

int pthread_cancel(pthread_t id) {
  struct thread *thread = (struct thread *)id;
  preempt();
  thread->is_cancelled = true;
  if (thread->is_cancelled_at_once && !thread->is_finished && !thread->awaited)
    __klee_unmodelled("asynchronous cancellation, which comes at a cancellation point instead");
  if (!thread->refuses_cancellation)
    __klee_thread_wake(thread->awaited);
  __klee_thread_wake(NULL);
  return 0;
}

bool __klee_await_cancellably(const void *channel, const struct patience *patience) {
  if (__klee_is_cancelled())
    return true;
  __klee_current_thread->awaited = channel;
  bool was_woken = await(channel, patience);
  __klee_current_thread->awaited = NULL;
  return was_woken;
}
