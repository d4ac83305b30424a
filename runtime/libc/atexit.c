/* Functions to call at exit, last registered first. */
#include "start.h"
#include <stdlib.h>

struct handler {
  struct handler *earlier;
  enum handler_kind { TAKES_NOTHING, TAKES_ARGUMENT, TAKES_STATUS_AND_ARGUMENT } kind;
  void *function, *argument, *shared_object;
};

static struct handler *process_handlers;
/* The destructors of this thread's thread_local objects. */
static _Thread_local struct handler *thread_handlers;

/* Its address tells __cxa_atexit which shared object a handler belongs to. */
void *__dso_handle;

static int add(struct handler **list, enum handler_kind kind, void *function, void *argument,
               void *shared_object) {
  struct handler *handler = malloc(sizeof *handler);
  if (!handler)
    return -1;
  *handler = (struct handler){*list, kind, function, argument, shared_object};
  *list = handler;
  return 0;
}

static inline __attribute__((always_inline)) void run_first(struct handler **list, int status) {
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

/* A handler may register others, or call exit again. */
static void run(struct handler **list, int status) {
  while (*list)
    run_first(list, status);
}

void __klee_run_handlers_of(void *shared_object) {
  for (struct handler **list = &process_handlers; *list;)
    if ((*list)->shared_object == shared_object) {
      run_first(list, 0);
      list = &process_handlers;
    } else {
      list = &(*list)->earlier;
    }
}

void __klee_run_thread_handlers(void) { run(&thread_handlers, 0); }

void __klee_run_exit_handlers(int status) {
  __klee_run_thread_handlers();
  run(&process_handlers, status);
}

/* The loader sends a plug-in's calls of atexit here. */
int __klee_atexit_of(void (*function)(void), void *shared_object) {
  return add(&process_handlers, TAKES_NOTHING, function, NULL, shared_object);
}

int atexit(void (*function)(void)) { return __klee_atexit_of(function, NULL); }

int on_exit(void (*function)(int, void *), void *argument) {
  return add(&process_handlers, TAKES_STATUS_AND_ARGUMENT, function, argument, NULL);
}

int __cxa_atexit(void (*function)(void *), void *argument, void *shared_object) {
  return add(&process_handlers, TAKES_ARGUMENT, function, argument, shared_object);
}

int __cxa_thread_atexit_impl(void (*function)(void *), void *argument, void *shared_object) {
  return add(&thread_handlers, TAKES_ARGUMENT, function, argument, shared_object);
}
