/* Starting, ending and joining threads. */
#include "threads.h"
#include "verdict.h"
#include <klee/klee.h>
#include <stdlib.h>

/* Records stay, so a stale pthread_t gets an error. */
static struct thread first, *newest;
_Thread_local struct thread *__klee_current_thread = &first;
#define current __klee_current_thread
static unsigned unfinished = 1;

void (*__klee_destroy_keys)(void);
void (*__klee_run_cleanups)(void *result);
/* The C library has it if the program has thread_local objects with destructors. */
__attribute__((weak)) void __klee_run_thread_handlers(void);

static _Noreturn void finish(void *result);

static void finish_unwinding(struct thread **thread) { finish((*thread)->result); }

static void run(void *record) {
  /* The last cleanup that pthread_exit comes to. */
  __attribute__((cleanup(finish_unwinding))) struct thread *thread = current = record;
  if (thread->stack_size)
    __klee_set_stack_size(thread->stack_size);
  exchange_floats(thread->floats);
  if (__klee_adopt_signals)
    __klee_adopt_signals(&thread->signals);
  thread->result = thread->start(thread->argument);
}

int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*start)(void *),
                   void *argument) {
  int detach_state = PTHREAD_CREATE_JOINABLE;
  if (attributes)
    pthread_attr_getdetachstate(attributes, &detach_state);
  struct thread *thread = malloc(sizeof *thread);
  *thread = (struct thread){newest, start, argument,
                            .is_detached = detach_state == PTHREAD_CREATE_DETACHED};
  if (attributes)
    pthread_attr_getstacksize(attributes, &thread->stack_size);
  thread->floats = current_floats();
  if (__klee_inherit_signals)
    __klee_inherit_signals(&thread->signals);
  newest = thread;
  unfinished++;
  *id = (pthread_t)thread;
  __klee_thread_create(run, thread);
  preempt();
  return 0;
}

void pthread_exit(void *result) {
  /* An exception with no handler, in the layout of _Unwind_Exception. */
  static const long forced_unwinding[8];
  current->result = result;
  current->refuses_cancellation = true;
  if (__klee_run_cleanups)
    __klee_run_cleanups(result);
  if (current != &first)
    __klee_thread_unwind(forced_unwinding);
  __klee_thread_abandon_frames();
  finish(result);
}

static void finish(void *result) {
  if (__klee_run_thread_handlers)
    __klee_run_thread_handlers();
  if (__klee_destroy_keys)
    __klee_destroy_keys();
  current->argument = NULL;
  current->result = current->is_detached ? NULL : result;
  current->is_finished = true;
  __klee_thread_retire();
  __klee_thread_release(current);
  __klee_thread_release(&unfinished);
  __klee_thread_wake(current);
  if (--unfinished) {
    if (__klee_refuse_signals)
      __klee_refuse_signals();
    __klee_thread_exit();
  }
  __klee_thread_acquire(&unfinished);
  exit(0);
}

void __klee_forget_other_threads(void) { unfinished = 1; }

int pthread_join(pthread_t id, void **result) {
  struct thread *thread = (struct thread *)id;
  if (thread->is_detached)
    klee_report_error(__FILE__, __LINE__, "joining a detached thread", "ptr.err");
  if (thread->is_joined)
    klee_report_error(__FILE__, __LINE__, "joining a thread that was already joined", "ptr.err");
  if (thread == current)
    return EDEADLK;
  if (thread->has_joiner)
    return EINVAL;
  while (!thread->is_finished) {
    cancellation_point();
    thread->has_joiner = true;
    await_cancellably(thread, NULL);
    thread->has_joiner = false;
  }
  thread->is_joined = true;
  __klee_thread_acquire(thread);
  if (result)
    *result = thread->result;
  thread->result = NULL;
  return 0;
}

int pthread_detach(pthread_t id) {
  struct thread *thread = (struct thread *)id;
  /* No sanitizer reports this, and glibc's answer depends on what has reused the thread's memory. */
  if (thread->is_joined || (thread->is_detached && thread->is_finished))
    __klee_unmodelled("detaching a thread that is gone, which is undefined");
  if (thread->is_detached || thread->is_joined || thread->has_joiner)
    return EINVAL;
  thread->is_detached = true;
  if (thread->is_finished)
    thread->result = NULL;
  return 0;
}

pthread_t pthread_self(void) { return (pthread_t)current; }

int pthread_equal(pthread_t one, pthread_t other) { return one == other; }

int pthread_setcancelstate(int state, int *old) {
  if (state != PTHREAD_CANCEL_ENABLE && state != PTHREAD_CANCEL_DISABLE)
    return EINVAL;
  if (old)
    *old = current->refuses_cancellation;
  current->refuses_cancellation = state == PTHREAD_CANCEL_DISABLE;
  return 0;
}

int pthread_setcanceltype(int type, int *old) {
  if (type != PTHREAD_CANCEL_DEFERRED && type != PTHREAD_CANCEL_ASYNCHRONOUS)
    return EINVAL;
  if (old)
    *old = current->is_cancelled_at_once;
  current->is_cancelled_at_once = type == PTHREAD_CANCEL_ASYNCHRONOUS;
  return 0;
}

int sched_yield(void) {
  begin_pause(NULL);
  __klee_thread_yield();
  resume_thread();
  return 0;
}
