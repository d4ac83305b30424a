/* Functions to call at exit, last registered first. */
#include "start.h"
#include <stdlib.h>

struct handler {
  struct handler *earlier;
  enum handler_kind { TAKES_NOTHING, TAKES_ARGUMENT, TAKES_STATUS_AND_ARGUMENT } kind;
  void *function, *argument;
};

static struct handler *process_handlers;
/* The destructors of this thread's thread_local objects. */
static _Thread_local struct handler *thread_handlers;

/* Its address tells __cxa_atexit which shared object a handler belongs to. */
void *__dso_handle;

static int add(struct handler **list, enum handler_kind kind, void *function, void *argument) {
  struct handler *handler = malloc(sizeof *handler);
  if (!handler)
    return -1;
  *handler = (struct handler){*list, kind, function, argument};
  *list = handler;
  return 0;
}

/* A handler may register others, or call exit again. */
static void run(struct handler **list, int status) {
  while (*list) {
    struct handler handler = **list;
    free(*list);
    *list = handler.earlier;
    if (handler.kind == TAKES_NOTHING)
      ((void (*)(void))handler.function)();
    else if (handler.kind == TAKES_ARGUMENT)
      ((void (*)(void *))handler.function)(handler.argument);
    else
      ((void (*)(int, void *))handler.function)(status, handler.argument);
  }
}

void __klee_run_thread_handlers(void) { run(&thread_handlers, 0); }

void __klee_run_exit_handlers(int status) {
  __klee_run_thread_handlers();
  run(&process_handlers, status);
}

int atexit(void (*function)(void)) { return add(&process_handlers, TAKES_NOTHING, function, NULL); }

int on_exit(void (*function)(int, void *), void *argument) {
  return add(&process_handlers, TAKES_STATUS_AND_ARGUMENT, function, argument);
}

int __cxa_atexit(void (*function)(void *), void *argument, void *shared_object) {
  (void)shared_object;
  return add(&process_handlers, TAKES_ARGUMENT, function, argument);
}

int __cxa_thread_atexit_impl(void (*function)(void *), void *argument, void *shared_object) {
  (void)shared_object;
  return add(&thread_handlers, TAKES_ARGUMENT, function, argument);
}
