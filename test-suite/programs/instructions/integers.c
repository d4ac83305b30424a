// paths: 1
// each-clang: 13 | 16 | 19 | 22
// each-cflags: -O0 | -O2
// complete: yes
// Arithmetic, comparisons and casts at the usual widths.
#include "inputs/check.h"

#define CHECK_TYPE(type, large, small)                                                             \
  CHECK_OPERATOR(type, large, +, small);                                                           \
  CHECK_OPERATOR(type, small, -, large);                                                           \
  CHECK_OPERATOR(type, large, *, small);                                                           \
  CHECK_OPERATOR(type, large, /, small);                                                           \
  CHECK_OPERATOR(type, large, %, small);                                                           \
  CHECK_OPERATOR(type, large, &, small);                                                           \
  CHECK_OPERATOR(type, large, |, small);                                                           \
  CHECK_OPERATOR(type, large, ^, small);                                                           \
  CHECK_OPERATOR(type, small, <<, small);                                                          \
  CHECK_OPERATOR(type, large, >>, small);                                                          \
  CHECK_OPERATOR(type, large, <, small);                                                           \
  CHECK_OPERATOR(type, large, >=, small);                                                          \
  CHECK_OPERATOR(type, large, <=, large);                                                          \
  CHECK_OPERATOR(type, large, >, large);                                                           \
  CHECK_CAST(type, large, _Bool);                                                                  \
  CHECK_CAST(type, large, signed char);                                                            \
  CHECK_CAST(type, large, unsigned short);                                                         \
  CHECK_CAST(type, large, long);                                                                   \
  CHECK_CAST(type, large, unsigned __int128)

struct fields {
  int low : 3;
  unsigned middle : 17;
  long high : 41;
};

static void checks(void) {
  CHECK_TYPE(signed char, -101, 5);
  CHECK_TYPE(unsigned short, 0xFEDC, 7);
  CHECK_TYPE(int, -123456789, 11);
  CHECK_TYPE(unsigned, 0xF1234567, 13);
  CHECK_TYPE(long, -0x123456789ABCDEF, 37);
  CHECK_TYPE(unsigned long, 0xFEDCBA9876543211, 61);
  CHECK_TYPE(__int128, -((__int128)0x123456789 << 70) - 99, 67);

  struct fields fields = HIDE(struct fields, {-3, 70000, -5000000000});
  fields.middle += 70000;
  CHECK(fields.low == -3 && fields.middle == 140000 % 131072 && fields.high == -5000000000);
}
