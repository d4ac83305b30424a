/* A thread's floating-point environment. */
#ifndef KLEE_MUSL_FLOAT_ENVIRONMENT_H
#define KLEE_MUSL_FLOAT_ENVIRONMENT_H

#include <fenv.h>

struct float_environment {
  int mode;
  /* The flags that are set, and those that an operation which is not tracked may have set. Both
   * may be symbolic. */
  int raised, unknown;
};
extern _Thread_local struct float_environment __klee_float_environment;

#define WHEN(condition, flags) (-(int)(condition) & (flags))
#define IS_NAN(value) ((value) != (value))

/* Notes the flags that an operation may have raised, and whether its result depends on the mode. */
void __klee_float_untracked(int flags, int follows_mode);

/* These two are null unless the program uses <fenv.h>. The first gives that variable's address. */
__attribute__((weak)) struct float_environment *__klee_own_float_environment(void);
/* Stands for a return to some earlier environment, which has not been kept. */
__attribute__((weak)) void __klee_lose_float_environment(void);

static inline struct float_environment current_floats(void) {
  return __klee_own_float_environment ? *__klee_own_float_environment()
                                      : (struct float_environment){0};
}

/* Sets the running thread's environment, and gives the one that it had. */
static inline struct float_environment exchange_floats(struct float_environment next) {
  if (!__klee_own_float_environment)
    return next;
  struct float_environment *own = __klee_own_float_environment(), previous = *own;
  *own = next;
  return previous;
}

#endif
