/* The arithmetic of a program that uses <fenv.h> (crates/module/src/link/float_environment.rs).
 *
 * Each operation is done to nearest. An exact comparison then tells on which side the true result
 * lies, and from that follow the flags and the other modes. Nothing here forks on an operand. */
#include "float_environment.h"
#include "verdict.h"
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define current __klee_float_environment

void __klee_float_untracked(int flags, int follows_mode) {
  current.unknown |= flags;
  if (follows_mode && current.mode != FE_TONEAREST)
    __klee_unmodelled("the rounding mode, in a library function or with long doubles or vectors");
}

/* Wide holds any product of two values of Type exactly. */
#define DEFINE_OPERATIONS(width, Type, Wide, LIMIT)                                                \
  static bool is_finite_##width(Type value) {                                                      \
    return (value >= -LIMIT##_MAX) & (value <= LIMIT##_MAX);                                       \
  }                                                                                                \
                                                                                                   \
  static uint##width##_t bits_##width(Type value) {                                                \
    return __builtin_bit_cast(uint##width##_t, value);                                             \
  }                                                                                                \
                                                                                                   \
  /* `is_real` says whether the true result is a finite number, and the last two where it lies. */ \
  static Type round_##width(Type nearest, bool is_real, bool is_above, bool is_below) {            \
    bool is_negative = bits_##width(nearest) >> (width - 1);                                       \
    bool overflows = is_real & !is_finite_##width(nearest);                                        \
    is_above = is_real & ((overflows & is_negative) | (!overflows & is_above));                    \
    is_below = is_real & ((overflows & !is_negative) | (!overflows & is_below));                   \
    bool is_inexact = is_above | is_below, is_nearest = current.mode == FE_TONEAREST;              \
    bool is_outside = (is_above & !is_negative) | (is_below & is_negative);                        \
    bool moves = ((current.mode == FE_UPWARD) & is_above) |                                        \
                 ((current.mode == FE_DOWNWARD) & is_below) |                                      \
                 ((current.mode == FE_TOWARDZERO) & is_inexact & !is_outside);                     \
    uint##width##_t bits = bits_##width(nearest) + (moves & is_outside) - (moves & !is_outside);   \
    Type result = __builtin_bit_cast(Type, bits), size = __builtin_elementwise_abs(result);        \
    bool is_huge = is_real & !is_finite_##width(result);                                           \
    current.raised |= WHEN(is_inexact, FE_INEXACT) | WHEN(is_huge, FE_OVERFLOW) |                  \
                      WHEN(is_inexact & (size < LIMIT##_MIN), FE_UNDERFLOW);                       \
    /* At the very ends of the range, the flags depend on bits that have been rounded away. */     \
    current.unknown |= WHEN(overflows & !is_nearest, FE_OVERFLOW) |                                \
                       WHEN(is_inexact & (size == LIMIT##_MIN), FE_UNDERFLOW);                     \
    return result;                                                                                 \
  }                                                                                                \
                                                                                                   \
  /* Notes an invalid operation, and gives whether both operands are finite. */                    \
  static bool check_##width(Type left, Type right, Type result) {                                  \
    bool has_nan = IS_NAN(left) | IS_NAN(right);                                                   \
    current.raised |= WHEN(IS_NAN(result) & !has_nan, FE_INVALID);                                 \
    current.unknown |= WHEN(has_nan, FE_INVALID);                                                  \
    return is_finite_##width(left) & is_finite_##width(right);                                     \
  }                                                                                                \
                                                                                                   \
  Type __klee_float_fadd_##width(Type left, Type right) {                                          \
    /* Downward, a sum that cancels is a negative zero. */                                         \
    Type sum = left + right;                                                                       \
    uint##width##_t signs = bits_##width(left) | bits_##width(right);                              \
    uint##width##_t cancels = (current.mode == FE_DOWNWARD) & (sum == 0);                          \
    sum = __builtin_bit_cast(Type, bits_##width(sum) | (signs & cancels << (width - 1)));          \
    /* Taking the larger operand from the sum is exact. */                                         \
    bool is_left = __builtin_elementwise_abs(left) >= __builtin_elementwise_abs(right);            \
    bool is_above = (is_left & (right > sum - left)) | (!is_left & (left > sum - right));          \
    bool is_below = (is_left & (right < sum - left)) | (!is_left & (left < sum - right));          \
    return round_##width(sum, check_##width(left, right, sum), is_above, is_below);                \
  }                                                                                                \
                                                                                                   \
  Type __klee_float_fsub_##width(Type left, Type right) {                                          \
    uint##width##_t sign = (uint##width##_t) !IS_NAN(right) << (width - 1);                        \
    return __klee_float_fadd_##width(left, __builtin_bit_cast(Type, bits_##width(right) ^ sign));  \
  }                                                                                                \
                                                                                                   \
  Type __klee_float_fmul_##width(Type left, Type right) {                                          \
    Type product = left * right;                                                                   \
    Wide exact = (Wide)left * right;                                                               \
    return round_##width(product, check_##width(left, right, product), exact > product,            \
                         exact < product);                                                         \
  }                                                                                                \
                                                                                                   \
  Type __klee_float_fdiv_##width(Type left, Type right) {                                          \
    Type quotient = left / right;                                                                  \
    bool are_finite = check_##width(left, right, quotient);                                        \
    current.raised |= WHEN(are_finite & (right == 0) & (left != 0), FE_DIVBYZERO);                 \
    Wide back = (Wide)quotient * right;                                                            \
    bool is_more = left > back, is_less = left < back, is_positive = right > 0;                    \
    return round_##width(quotient, are_finite & (right != 0),                                      \
                         (is_positive & is_more) | (!is_positive & is_less),                       \
                         (is_positive & is_less) | (!is_positive & is_more));                      \
  }                                                                                                \
                                                                                                   \
  /* `signed_width` is that of a signed integer, or 0. */                                          \
  Type __klee_float_itofp_##width(uint64_t bits, int signed_width) {                               \
    int unused = 64 - signed_width;                                                                \
    long double exact = signed_width ? (long double)((int64_t)(bits << unused) >> unused) : bits;  \
    Type nearest = exact;                                                                          \
    return round_##width(nearest, true, exact > nearest, exact < nearest);                         \
  }

DEFINE_OPERATIONS(32, float, double, FLT)
DEFINE_OPERATIONS(64, double, __float128, DBL)

/* The library's sqrt sets errno, and the intrinsic does not. */
#define DEFINE_ROOT(width, Type, Wide, suffix)                                                     \
  Type __klee_float_sqrt_##width(Type value, int is_intrinsic) {                                   \
    Type root = is_intrinsic ? __builtin_sqrt##suffix(value) : sqrt##suffix(value);                \
    Wide square = (Wide)root * root;                                                               \
    bool is_real = check_##width(value, value, root) & (value >= 0);                               \
    return round_##width(root, is_real, value > square, value < square);                           \
  }

DEFINE_ROOT(32, float, double, f)
DEFINE_ROOT(64, double, __float128, )

int __klee_float_rounds(void) {
  int mode = current.mode;
  return mode == FE_TOWARDZERO ? 0 : mode == FE_TONEAREST ? 1 : mode == FE_UPWARD ? 2 : 3;
}

float __klee_float_fptrunc_32(double exact) {
  float nearest = exact;
  current.unknown |= WHEN(IS_NAN(exact), FE_INVALID);
  return round_32(nearest, is_finite_64(exact), exact > nearest, exact < nearest);
}

/* rint and its kin. The loader gives lrint the width of its result. */
#define DEFINE_ROUNDING(width, Type, suffix)                                                       \
  Type __klee_float_nearbyint_##width(Type value) {                                                \
    current.unknown |= WHEN(IS_NAN(value), FE_INVALID);                                            \
    return current.mode == FE_UPWARD       ? __builtin_ceil##suffix(value)                         \
           : current.mode == FE_DOWNWARD   ? __builtin_floor##suffix(value)                        \
           : current.mode == FE_TOWARDZERO ? __builtin_trunc##suffix(value)                        \
                                           : __builtin_rint##suffix(value);                        \
  }                                                                                                \
                                                                                                   \
  Type __klee_float_rint_##width(Type value) {                                                     \
    Type whole = __klee_float_nearbyint_##width(value);                                            \
    current.raised |= WHEN((whole < value) | (whole > value), FE_INEXACT);                         \
    return whole;                                                                                  \
  }                                                                                                \
                                                                                                   \
  int64_t __klee_float_lrint_##width(Type value, int bits) {                                       \
    Type whole = __klee_float_nearbyint_##width(value), limit = 1ULL << (bits - 1);                \
    bool fits = (whole >= -limit) & (whole < limit);                                               \
    current.raised |= WHEN(!fits, FE_INVALID) | WHEN(fits & (whole != value), FE_INEXACT);         \
    return (__builtin_llrint##suffix(whole) & -(int64_t)fits) | (uint64_t)!fits << (bits - 1);     \
  }

DEFINE_ROUNDING(32, float, f)
DEFINE_ROUNDING(64, double, )
DEFINE_ROUNDING(80, long double, l)
