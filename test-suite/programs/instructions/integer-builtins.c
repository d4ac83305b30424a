// paths: 1
// each-clang: 13 | 16 | 19 | 22
// each-cflags: -O0 | -O2
// complete: yes
// Builtins and idioms that become integer intrinsics.
#include "inputs/check.h"
#include <limits.h>

#define CHECK_BUILTIN(name, type, value)                                                           \
  CHECK(__builtin_##name(HIDE(type, value)) == __builtin_##name(value))
#define CHECK_ROTATION(name, type, value, count)                                                   \
  CHECK(__builtin_##name(HIDE(type, value), HIDE(type, count)) == __builtin_##name(value, count))
#define CHECK_OVERFLOW(name, type, lhs, rhs, overflows, expected)                                  \
  do {                                                                                             \
    type result;                                                                                   \
    CHECK(__builtin_##name##_overflow(HIDE(type, lhs), HIDE(type, rhs), &result) == overflows);    \
    CHECK(result == (type)(expected));                                                             \
  } while (0)

static short add_saturating(short lhs, short rhs) {
  int sum = lhs + rhs;
  return sum > SHRT_MAX ? SHRT_MAX : sum < SHRT_MIN ? SHRT_MIN : sum;
}

static unsigned subtract_saturating(unsigned lhs, unsigned rhs) { return lhs > rhs ? lhs - rhs : 0; }

static void checks(void) {
  CHECK_BUILTIN(popcountl, unsigned long, 0xF0F0000000000301);
  CHECK_BUILTIN(parity, unsigned, 0x10301);
  CHECK_BUILTIN(clz, unsigned, 0x12345);
  CHECK_BUILTIN(ctzl, unsigned long, 0x5000000000);
  CHECK_BUILTIN(ffs, int, 0);
  CHECK_BUILTIN(clrsb, int, -300);
  CHECK_BUILTIN(bswap16, unsigned short, 0x1234);
  CHECK_BUILTIN(bswap64, unsigned long, 0x0123456789ABCDEF);
  CHECK_BUILTIN(bitreverse32, unsigned, 0x80C00013);
  CHECK_BUILTIN(abs, int, -7);
  CHECK_ROTATION(rotateleft8, unsigned char, 0x93, 11);
  CHECK_ROTATION(rotateleft32, unsigned, 0x80000013, 0);
  CHECK_ROTATION(rotateright32, unsigned, 0x80000013, 32);
  CHECK_ROTATION(rotateright64, unsigned long, 0x8000000000000013, 3);

  CHECK_OVERFLOW(add, int, INT_MAX, 1, 1, INT_MIN);
  CHECK_OVERFLOW(add, int, INT_MIN, -1, 1, INT_MAX);
  CHECK_OVERFLOW(add, int, INT_MIN, INT_MAX, 0, -1);
  CHECK_OVERFLOW(add, unsigned, UINT_MAX, 2, 1, 1);
  CHECK_OVERFLOW(sub, long, 0, LONG_MIN, 1, LONG_MIN);
  CHECK_OVERFLOW(sub, long, -1, LONG_MIN, 0, LONG_MAX);
  CHECK_OVERFLOW(sub, long, LONG_MIN, 0, 0, LONG_MIN);
  CHECK_OVERFLOW(sub, unsigned char, 1, 2, 1, 255);
  CHECK_OVERFLOW(mul, int, INT_MIN, -1, 1, INT_MIN);
  CHECK_OVERFLOW(mul, int, -65536, 32768, 0, INT_MIN);
  CHECK_OVERFLOW(mul, unsigned long, 1ul << 32, 1ul << 32, 1, 0);

  CHECK(add_saturating(HIDE(short, 30000), HIDE(short, 30000)) == SHRT_MAX);
  CHECK(add_saturating(HIDE(short, -30000), HIDE(short, -30000)) == SHRT_MIN);
  CHECK(subtract_saturating(HIDE(unsigned, 3), HIDE(unsigned, 4)) == 0);
  CHECK(__builtin_expect(HIDE(long, 5), 1) == 5);
  CHECK(!__builtin_constant_p(HIDE(int, 5)));
}
