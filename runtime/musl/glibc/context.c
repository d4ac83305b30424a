/* <ucontext.h>. The engine keeps each context's frames, so its stack only gives them their room. */
#include "float_environment.h"
#include "libc/engine.h"
#include "threads/scheduler.h"
#include "verdict.h"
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
  void (*function)(void);
  int count;
  long arguments[MOST_ARGUMENTS];
};
_Static_assert(sizeof(struct registers) <= sizeof(gregset_t));

static _Noreturn void enter(const ucontext_t *context, bool drops_stack);

/* The last byte of the running context's stack. Null on a thread's own stack, and after a return to
 * a call of getcontext. */
static _Thread_local const char *stack_top;

/* What a place has for the call of getcontext in swapcontext, once that has run. */
static unsigned swapping_call;

/* No sanitizer sees frames in freed memory, so they are a loss and not a finding. */
static void move_to_stack(const char *top) {
  stack_top = top;
  if (top && !__klee_readable_bytes(top, 1))
    __klee_unmodelled("running a context whose stack has been freed, which is undefined");
}

static void call(const struct registers *made) {
  const long *it = made->arguments;
#define FOUR_FROM(first) it[first], it[first + 1], it[first + 2], it[first + 3]
#define CASE(count, ...)                                                                           \
  case count:                                                                                      \
    return ((void (*)(long, ...))made->function)(__VA_ARGS__)
  switch (made->count) {
    CASE(1, it[0]);
    CASE(2, it[0], it[1]);
    CASE(3, it[0], it[1], it[2]);
    CASE(4, FOUR_FROM(0));
    CASE(5, FOUR_FROM(0), it[4]);
    CASE(6, FOUR_FROM(0), it[4], it[5]);
    CASE(7, FOUR_FROM(0), it[4], it[5], it[6]);
    CASE(8, FOUR_FROM(0), FOUR_FROM(4));
    CASE(9, FOUR_FROM(0), FOUR_FROM(4), it[8]);
    CASE(10, FOUR_FROM(0), FOUR_FROM(4), it[8], it[9]);
    CASE(11, FOUR_FROM(0), FOUR_FROM(4), it[8], it[9], it[10]);
    CASE(12, FOUR_FROM(0), FOUR_FROM(4), FOUR_FROM(8));
  default:
    return made->function();
  }
}

static void start(const ucontext_t *context) {
  struct registers made = *(const struct registers *)&context->uc_mcontext;
  const ucontext_t *successor = context->uc_link;
  move_to_stack((const char *)context->uc_stack.ss_sp + context->uc_stack.ss_size - 1);
  __klee_set_stack_size(context->uc_stack.ss_size);
  call(&made);
  if (!successor)
    exit(0);
  enter(successor, true);
}

static void enter(const ucontext_t *context, bool drops_stack) {
  const struct registers *registers = (const void *)&context->uc_mcontext;
  sigprocmask(SIG_SETMASK, &context->uc_sigmask, NULL);
  stack_top = NULL;
  /* Only swapcontext keeps the floating-point environment that it natively saves. */
  if (__klee_lose_float_environment &&
      !(registers->place.token && registers->place.call == swapping_call))
    __klee_lose_float_environment();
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
  struct registers made = {.function = function, .count = count};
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
  const char *volatile own_top = stack_top;
  volatile struct float_environment floats = current_floats();
  getcontext(old);
  if (has_left) {
    exchange_floats(floats);
    move_to_stack(own_top);
    return 0;
  }
  has_left = true;
  swapping_call = ((const struct registers *)&old->uc_mcontext)->place.call;
  enter(context, false);
}
