/* <ucontext.h>. The engine keeps each context's frames, so its stack only gives them their room. */
#include "libc/engine.h"
#include "threads/scheduler.h"
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <ucontext.h>

/* Makes the call of getcontext that filled `place` return again. */
_Noreturn void __klee_context_resume(const void *place, int drops_stack);
/* Calls `start`, which must not return, on a new stack. */
_Noreturn void __klee_context_start(void (*start)(const ucontext_t *), const ucontext_t *context,
                                    int drops_stack);
__attribute__((returns_twice)) int getcontext(ucontext_t *context);

enum { MOST_ARGUMENTS = 12 };

/* What a context has in place of registers. getcontext fills in the place alone. */
struct registers {
  /* Zero after makecontext. */
  struct {
    unsigned thread, depth, token, call;
  } place;
  void (*function)(long, long, long, long, long, long, long, long, long, long, long, long);
  long arguments[MOST_ARGUMENTS];
};
_Static_assert(sizeof(struct registers) <= sizeof(gregset_t));

static _Noreturn void enter(const ucontext_t *context, bool drops_stack);

static void start(const ucontext_t *context) {
  struct registers made = *(const struct registers *)&context->uc_mcontext;
  const ucontext_t *successor = context->uc_link;
  const long *it = made.arguments;
  __klee_set_stack_size(context->uc_stack.ss_size);
  made.function(it[0], it[1], it[2], it[3], it[4], it[5], it[6], it[7], it[8], it[9], it[10],
                it[11]);
  if (!successor)
    exit(0);
  enter(successor, true);
}

static void enter(const ucontext_t *context, bool drops_stack) {
  const struct registers *registers = (const void *)&context->uc_mcontext;
  sigprocmask(SIG_SETMASK, &context->uc_sigmask, NULL);
  if (registers->place.token)
    __klee_context_resume(registers, drops_stack);
  /* A handler's third argument has no registers. */
  if (!registers->function)
    __klee_unsupported("resuming the context of a signal");
  __klee_context_start(start, context, drops_stack);
}

void makecontext(ucontext_t *context, void (*function)(void), int count, ...) {
  if (count > MOST_ARGUMENTS)
    __klee_unsupported("makecontext with more than 12 arguments");
  struct registers made = {.function = (void *)function};
  va_list arguments;
  va_start(arguments, count);
  for (int index = 0; index < count; index++)
    made.arguments[index] = va_arg(arguments, long);
  va_end(arguments);
  /* Natively the first frame is written to the top of the stack. */
  ((volatile char *)context->uc_stack.ss_sp)[context->uc_stack.ss_size - 1] = 0;
  *(struct registers *)&context->uc_mcontext = made;
}

int setcontext(const ucontext_t *context) { enter(context, false); }

int swapcontext(ucontext_t *old, const ucontext_t *context) {
  volatile bool has_left = false;
  getcontext(old);
  if (has_left)
    return 0;
  has_left = true;
  enter(context, false);
}
