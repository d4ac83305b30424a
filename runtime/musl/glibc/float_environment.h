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

#endif
