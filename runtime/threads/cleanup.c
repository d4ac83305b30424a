/* What glibc's pthread_cleanup_push and pthread_cleanup_pop call.
 *
 * In code without exceptions, each buffer is a setjmp point that runs its handler and then calls
 * __pthread_unwind_next. */
/* Without this, the header would declare only what code with exceptions uses. */
#undef __EXCEPTIONS
#include "threads.h"
#include <setjmp.h>

/* A buffer's first spare word points to the one before. */
static _Thread_local __pthread_unwind_buf_t *newest;
static _Thread_local void *exit_result;

static void run_cleanups(void *result) {
  __pthread_unwind_buf_t *buffer = newest;
  if (!buffer)
    return;
  __klee_thread_abandon_frames();
  newest = buffer->__pad[0];
  exit_result = result;
  _longjmp((void *)buffer, 1);
}

void __pthread_register_cancel(__pthread_unwind_buf_t *buffer) {
  __klee_run_cleanups = run_cleanups;
  buffer->__pad[0] = newest;
  newest = buffer;
}

void __pthread_unregister_cancel(__pthread_unwind_buf_t *buffer) { newest = buffer->__pad[0]; }

void __pthread_unwind_next(__pthread_unwind_buf_t *) { pthread_exit(exit_result); }

/* With -fexceptions, each handler is the cleanup of a variable. The header only inlines this. */
void __pthread_cleanup_routine(struct __pthread_cleanup_frame *frame) {
  if (frame->__do_it)
    frame->__cancel_routine(frame->__cancel_arg);
}
