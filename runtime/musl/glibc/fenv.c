/* The floating-point environment. float_modes.c makes arithmetic follow it. */
#include "float_environment.h"
#include "libc/engine.h"
#include "verdict.h"

/* All exceptions masked and rounding to nearest, on the x87 and for SSE. */
enum { X87_MODES = 0x37f, SSE_MODES = 0x1f80, SSE_FLAGS = 0x3f };
/* Where the x87 has its rounding mode, and how far to the left of that SSE has it. */
enum { MODE_BITS = FE_TOWARDZERO, SSE_MODE_SHIFT = 3 };

/* The loader defines it once it has sent all of the program's arithmetic to float_modes.c. */
__attribute__((weak)) extern const int __klee_tracks_floats;

_Thread_local struct float_environment __klee_float_environment;
#define current __klee_float_environment

struct float_environment *__klee_own_float_environment(void) { return &current; }

static bool has_left_nearest;

void __klee_lose_float_environment(void) {
  if (has_left_nearest)
    __klee_unmodelled("the rounding mode that getcontext has saved");
  current.raised = 0;
  current.unknown = FE_ALL_EXCEPT;
}

int feclearexcept(int flags) {
  current.raised &= ~flags;
  current.unknown &= ~flags;
  return 0;
}

int feraiseexcept(int flags) {
  current.raised |= flags & FE_ALL_EXCEPT;
  return 0;
}

/* The library itself asks only in order to restore the flags later. */
__attribute__((noinline)) int fetestexcept(int flags) {
  int unknown = &__klee_tracks_floats ? current.unknown : FE_ALL_EXCEPT;
  if (__klee_is_called_by_program() && flags & unknown & ~current.raised)
    __klee_unmodelled("the floating-point exception flags of an operation that is not tracked");
  return current.raised & flags;
}

int fegetround(void) { return current.mode; }

int fesetround(int mode) {
  if (mode & ~MODE_BITS)
    return 1;
  if (mode != FE_TONEAREST && !&__klee_tracks_floats)
    __klee_unsupported("a rounding mode other than to nearest, together with --link-llvm-lib");
  has_left_nearest |= mode != FE_TONEAREST;
  current.mode = mode;
  return 0;
}

int fegetenv(fenv_t *environment) {
  /* The tags say nothing that a program could use, so they keep what is unknown. */
  *environment = (fenv_t){.__control_word = X87_MODES | current.mode,
                          .__status_word = current.raised,
                          .__tags = current.unknown};
#ifdef __x86_64__
  environment->__mxcsr = SSE_MODES | current.mode << SSE_MODE_SHIFT;
#endif
  return 0;
}

static bool only_rounds(const fenv_t *environment) {
  int mode = environment->__control_word & MODE_BITS;
#ifdef __x86_64__
  if ((int)(environment->__mxcsr & ~SSE_FLAGS) != (SSE_MODES | mode << SSE_MODE_SHIFT))
    return false;
#endif
  return environment->__control_word == (X87_MODES | mode);
}

int fesetenv(const fenv_t *environment) {
  if (environment == FE_DFL_ENV) {
    current = (struct float_environment){0};
    return 0;
  }
  if (environment == FE_NOMASK_ENV || !only_rounds(environment))
    __klee_unsupported("a floating-point environment with traps or another precision");
  current.raised = environment->__status_word & FE_ALL_EXCEPT;
  current.unknown = environment->__tags & FE_ALL_EXCEPT;
  return fesetround(environment->__control_word & MODE_BITS);
}

int feholdexcept(fenv_t *environment) {
  fegetenv(environment);
  return feclearexcept(FE_ALL_EXCEPT);
}

int feupdateenv(const fenv_t *environment) {
  struct float_environment held = current;
  fesetenv(environment);
  current.unknown |= held.unknown;
  return feraiseexcept(held.raised);
}

int fegetexceptflag(fexcept_t *saved, int flags) {
  if (flags & (&__klee_tracks_floats ? current.unknown : FE_ALL_EXCEPT) & ~current.raised)
    __klee_unmodelled("the floating-point exception flags of an operation that is not tracked");
  *saved = current.raised & flags;
  return 0;
}
