// each-cflags: -O0 | -O2
// paths: 1
// complete: yes
// Words have operations of their own for each kind of operand. Values of 128 bits have none, so
// they show what the result must be.
#include <klee/klee.h>
#include <stdint.h>

static volatile const int64_t EDGES[] = {
    0,         1,         2,          -1,        -2,        127,           128,      255,
    INT16_MAX, INT16_MIN, UINT32_MAX, INT32_MAX, INT32_MIN, INT64_MAX - 1, INT64_MAX, INT64_MIN};
enum { COUNT = sizeof EDGES / sizeof *EDGES };

#define EXPECT(condition) if (!(condition)) klee_abort()

// As a value and as a branch, with the constant on either side.
#define COMPARE(T, op, k)                                                                          \
  {                                                                                                \
    volatile __int128 wide = x, wide_k = (T)(k);                                                   \
    volatile T variable = (T)(k);                                                                  \
    volatile int expected = wide op wide_k, mirrored = wide_k op wide, taken = 0;                  \
    EXPECT((x op(T)(k)) == expected && ((T)(k)op x) == mirrored && (x op variable) == expected);   \
    if (x op(T)(k)) taken = 1;                                                                     \
    EXPECT(taken == expected);                                                                     \
  }
#define COMPARE_ALL(T, k)                                                                          \
  COMPARE(T, <, k) COMPARE(T, <=, k) COMPARE(T, >, k) COMPARE(T, >=, k) COMPARE(T, ==, k)          \
  COMPARE(T, !=, k)

#define COMPUTE(T, U, op)                                                                          \
  {                                                                                                \
    volatile unsigned __int128 wide = x, wide_y = y;                                               \
    volatile unsigned __int128 expected = wide op wide_y;                                          \
    EXPECT((U)((U)x op(U) y) == (U)expected);                                                      \
  }

#define CHECK(T, U, least, most)                                                                   \
  for (int i = 0; i < COUNT; i++) {                                                                \
    T x = (T)EDGES[i], y = (T)EDGES[(i * 7 + 3) % COUNT];                                          \
    COMPARE_ALL(T, 0) COMPARE_ALL(T, -1) COMPARE_ALL(T, least) COMPARE_ALL(T, most)                \
    COMPUTE(T, U, +) COMPUTE(T, U, -) COMPUTE(T, U, *) COMPUTE(T, U, ^)                            \
    volatile __int128 wide = x, wide_y = y;                                                        \
    volatile int by = i % 8;                                                                       \
    EXPECT((T)(x >> by) == (T)(wide >> by));                                                       \
    if (y != 0 && y != (T)-1) EXPECT(x / y == (T)(wide / wide_y) && x % y == (T)(wide % wide_y));  \
  }

int main(void) {
  CHECK(int8_t, uint32_t, INT8_MIN, INT8_MAX)
  CHECK(int32_t, uint32_t, INT32_MIN, INT32_MAX)
  CHECK(uint32_t, uint32_t, 1, INT32_MAX)
  CHECK(int64_t, uint64_t, INT64_MIN, INT64_MAX)
  CHECK(uint64_t, uint64_t, 1, INT64_MIN)
  return 0;
}
