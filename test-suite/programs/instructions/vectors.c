// paths: 1
// each-clang: 13 | 16 | 19 | 22
// each-cflags: -O0 | -O2
// complete: yes
// Vector types, and loops that the optimiser vectorises.
#include "inputs/check.h"

typedef int ints __attribute__((vector_size(16)));
typedef unsigned char bytes __attribute__((vector_size(16)));
typedef float floats __attribute__((vector_size(16)));
typedef short three_shorts __attribute__((ext_vector_type(3)));

#define CHECK_LANES(vector, a, b, c, d)                                                            \
  do {                                                                                             \
    __typeof__(vector) lanes = (vector);                                                           \
    CHECK((lanes[0] == a) & (lanes[1] == b) & (lanes[2] == c) & (lanes[3] == d));                  \
  } while (0)

__attribute__((noinline)) static ints scale(ints lanes, int factor) { return lanes * factor; }

__attribute__((noinline)) int sum_of_distances(const bytes *text, int length) {
  int sum = 0;
  for (int index = 0; index < length; index++)
    sum += __builtin_abs(((const unsigned char *)text)[index] - 8);
  return sum;
}

static void checks(void) {
  ints left = HIDE(ints, {1, -20, 300, 0x04030201}), right = HIDE(ints, {2, 3, -4, 5});
  CHECK_LANES(left - right, -1, -23, 304, 0x040301FC);
  CHECK_LANES(left / right, 0, -6, -75, 0x04030201 / 5);
  CHECK_LANES(left >> (right & 3), 0, -3, 300, 0x02018100);
  CHECK_LANES(left < right, -1, -1, 0, 0);
  CHECK_LANES(scale(right, HIDE(int, -2)), -4, -6, 8, -10);
  CHECK_LANES(__builtin_shufflevector(left, right, 7, 0, 4, 1), 5, 1, 2, -20);
  CHECK_LANES(__builtin_convertvector(right, floats) * 0.5f, 1, 1.5, -2, 2.5);
  CHECK(((bytes)left)[14] == 3);

  CHECK(left[HIDE(int, 2)] == 300);
  right[HIDE(int, 1)] = 9;
  CHECK_LANES(right, 2, 9, -4, 5);
  three_shorts odd = HIDE(three_shorts, {1, 2, 3});
  CHECK(odd.zyx.x == 3);

  bytes text = HIDE(bytes, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
  CHECK(sum_of_distances(&text, 16) == 64);
}
