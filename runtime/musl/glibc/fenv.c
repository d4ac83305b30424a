/* The floating-point environment. The flags that the program raises itself are kept. Those that
 * arithmetic raises are not, so asking for one that is not known to be set counts as a loss. */
#include "libc/engine.h"
#include "verdict.h"
#include <fenv.h>

/* All exceptions masked and rounding to nearest, on the x87 and for SSE. */
enum { X87_MODES = 0x37f, SSE_MODES = 0x1f80, SSE_FLAGS = 0x3f };

static _Thread_local int raised;

int feclearexcept(int flags) {
  raised &= ~flags;
  return 0;
}

int feraiseexcept(int flags) {
  raised |= flags & FE_ALL_EXCEPT;
  return 0;
}

/* The library itself asks only in order to restore the flags later. */
__attribute__((noinline)) int fetestexcept(int flags) {
  if (__klee_is_called_by_program() && flags & FE_ALL_EXCEPT & ~raised)
    __klee_unmodelled("the floating-point exception flags that arithmetic raises");
  return raised & flags;
}

int fegetround(void) { return FE_TONEAREST; }

int fegetenv(fenv_t *environment) {
  *environment = (fenv_t){.__control_word = X87_MODES, .__status_word = raised};
#ifdef __x86_64__
  environment->__mxcsr = SSE_MODES;
#endif
  return 0;
}

static bool has_default_modes(const fenv_t *environment) {
#ifdef __x86_64__
  if ((environment->__mxcsr & ~SSE_FLAGS) != SSE_MODES)
    return false;
#endif
  return environment->__control_word == X87_MODES;
}

int fesetenv(const fenv_t *environment) {
  if (environment == FE_DFL_ENV)
    return feclearexcept(FE_ALL_EXCEPT);
  if (environment == FE_NOMASK_ENV || !has_default_modes(environment))
    __klee_unsupported("a floating-point environment with modes other than the default");
  raised = environment->__status_word & FE_ALL_EXCEPT;
  return 0;
}
