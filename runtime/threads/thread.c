/* Starting, ending and joining threads. */
#include "threads.h"
#include <stdlib.h>

struct thread {
  struct thread *older;
  void *(*start)(void *);
  void *argument, *result;
  size_t stack_size;
  bool is_detached, is_finished, is_joined;
};

/* Records stay, so a stale pthread_t gets an error. */
static struct thread first, *newest;
static _Thread_local struct thread *current = &first;
static unsigned unfinished = 1;

void (*__klee_destroy_keys)(void);
void (*__klee_run_cleanups)(void *result);
/* The C library has it if the program has thread_local objects with destructors. */
__attribute__((weak)) void __klee_run_thread_handlers(void);

static void run(void *record) {
  current = record;
  if (current->stack_size)
    __klee_set_stack_size(current->stack_size);
  pthread_exit(current->start(current->argument));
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
  newest = thread;
  unfinished++;
  *id = (pthread_t)thread;
  __klee_thread_create(run, thread);
  __klee_thread_preempt();
  return 0;
}

void pthread_exit(void *result) {
  __klee_thread_abandon_frames();
  if (__klee_run_cleanups)
    __klee_run_cleanups(result);
  if (__klee_run_thread_handlers)
    __klee_run_thread_handlers();
  if (__klee_destroy_keys)
    __klee_destroy_keys();
  current->result = result;
  current->is_finished = true;
  __klee_thread_release(current);
  __klee_thread_release(&unfinished);
  __klee_thread_wake(current);
  if (--unfinished)
    __klee_thread_exit();
  __klee_thread_acquire(&unfinished);
  exit(0);
}

int pthread_join(pthread_t id, void **result) {
  struct thread *thread = (struct thread *)id;
  if (thread == current)
    return EDEADLK;
  if (thread->is_detached || thread->is_joined)
    return EINVAL;
  thread->is_joined = true;
  while (!thread->is_finished)
    await(thread, NULL);
  __klee_thread_acquire(thread);
  if (result)
    *result = thread->result;
  return 0;
}

int pthread_detach(pthread_t id) {
  struct thread *thread = (struct thread *)id;
  if (thread->is_detached || thread->is_joined)
    return EINVAL;
  thread->is_detached = true;
  return 0;
}

pthread_t pthread_self(void) { return (pthread_t)current; }

int pthread_equal(pthread_t one, pthread_t other) { return one == other; }

int sched_yield(void) {
  __klee_thread_yield();
  return 0;
}
