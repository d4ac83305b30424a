/* The flags of operations whose results need no help. The loader puts a call before each operation
 * (crates/module/src/link/float_environment.rs). */
#include "float_environment.h"
#include <errno.h>
#include <float.h>
#include <klee/klee.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define current __klee_float_environment

/* What a comparison does with a quiet NaN. Unless the code is strict, the compiler chooses. */
enum { UNSPECIFIED, QUIET, SIGNALLING };

#define DEFINE_INSTRUCTIONS(width, Type, suffix, LIMIT)                                            \
  static bool signals_##width(Type value) {                                                        \
    uint##width##_t bits = __builtin_bit_cast(uint##width##_t, value);                             \
    return IS_NAN(value) & !(bits >> (LIMIT##_MANT_DIG - 2) & 1);                                  \
  }                                                                                                \
                                                                                                   \
  void __klee_float_note_compare_##width(Type left, Type right, int manner) {                      \
    bool has_nan = IS_NAN(left) | IS_NAN(right);                                                   \
    bool signals = signals_##width(left) | signals_##width(right);                                 \
    current.raised |= WHEN(signals | (has_nan & (manner == SIGNALLING)), FE_INVALID);              \
    current.unknown |= WHEN(has_nan & (manner == UNSPECIFIED), FE_INVALID);                        \
  }                                                                                                \
                                                                                                   \
  /* x86 converts only to signed integers of 32 and 64 bits. The rest take several steps. */       \
  void __klee_float_note_integer_##width(Type value, int bits, int is_signed) {                    \
    Type whole = __builtin_trunc##suffix(value), limit = 1ULL << (bits - 1);                       \
    bool fits = (whole >= (is_signed ? -limit : 0)) & (whole < limit);                             \
    bool is_direct = is_signed && (bits == 32 || bits == 64);                                      \
    bool subtracts = !is_signed && bits >= 8 * (int)sizeof(long);                                  \
    current.raised |= WHEN(fits & (whole != value), FE_INEXACT);                                   \
    current.raised |= WHEN(!fits & is_direct, FE_INVALID);                                         \
    current.unknown |= WHEN(!fits & !is_direct, FE_INVALID | FE_INEXACT);                          \
    current.unknown |= WHEN(subtracts, FE_INEXACT);                                                \
    current.unknown |= WHEN(subtracts & (value < 0), FE_INVALID);                                  \
  }

DEFINE_INSTRUCTIONS(32, float, f, FLT)
DEFINE_INSTRUCTIONS(64, double, , DBL)

/* Whether the flags of a function of libm can be told from this operand. If not, notes that. */
#define IS_PLAIN(width, value)                                                                     \
  is_plain(!klee_is_symbolic(__builtin_bit_cast(uint##width##_t, value) % UINT32_MAX) &&           \
           !signals_##width(value))

static bool is_plain(bool is_ordinary) {
  if (is_ordinary && current.mode == FE_TONEAREST)
    return true;
  __klee_float_untracked(FE_ALL_EXCEPT, true);
  return false;
}

/* For a power of finite operands whose true value is not zero. C leaves it open whether a result in
 * range is flagged as inexact. */
static void note_power(double result, double least_normal) {
  current.raised |= isnan(result)   ? FE_INVALID
                    : isinf(result) ? FE_OVERFLOW | FE_INEXACT
                    : result == 0   ? FE_UNDERFLOW | FE_INEXACT
                                    : 0;
  current.unknown |= WHEN(!isnan(result), FE_INEXACT);
  current.unknown |= WHEN(fabs(result) <= least_normal, FE_UNDERFLOW);
}

#define DEFINE_FUNCTIONS(width, Type, suffix, LIMIT)                                               \
  void __klee_float_note_log_##width(Type value) {                                                 \
    if (!IS_PLAIN(width, value))                                                                   \
      return;                                                                                      \
    current.raised |= WHEN(value == 0, FE_DIVBYZERO) | WHEN(value < 0, FE_INVALID);                \
    current.unknown |= WHEN(value > 0, FE_INEXACT);                                                \
  }                                                                                                \
                                                                                                   \
  void __klee_float_note_exp_##width(Type value) {                                                 \
    int error = errno;                                                                             \
    if (IS_PLAIN(width, value) && isfinite(value))                                                 \
      note_power(exp##suffix(value), LIMIT##_MIN);                                                 \
    errno = error;                                                                                 \
  }                                                                                                \
                                                                                                   \
  void __klee_float_note_pow_##width(Type base, Type exponent) {                                   \
    if (!IS_PLAIN(width, base) || !IS_PLAIN(width, exponent))                                      \
      return;                                                                                      \
    int error = errno;                                                                             \
    if (base == 0 && exponent < 0)                                                                 \
      *(isinf(exponent) ? &current.unknown : &current.raised) |= FE_DIVBYZERO;                     \
    else if (base != 0 && isfinite(base) && isfinite(exponent))                                    \
      note_power(pow##suffix(base, exponent), LIMIT##_MIN);                                        \
    errno = error;                                                                                 \
  }

DEFINE_FUNCTIONS(32, float, f, FLT)
DEFINE_FUNCTIONS(64, double, , DBL)
